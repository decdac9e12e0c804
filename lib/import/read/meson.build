import_sources += files(
  'clues.c',
  'csv.c',
  'decode.c',
  'header.c',
  'notes.c',
  'outline.c',
  'sheet.c',
)

import_sources += files(
  'clues.c',
  'csv.c',
  'decode.c',
  'header.c',
  'notes.c',
  'profile.c',
  'quotes.c',
  'records.c',
  'separator.c',
  'sheet.c',
)

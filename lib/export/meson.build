# Part of the library taula-text.
export_sources = files(
  'defaults.c',
  'export.c',
  'header.c',
  'json_rows.c',
  'naming.c',
  'workbook.c',
  'workbook_text.c',
)

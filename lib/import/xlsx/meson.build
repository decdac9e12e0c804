import_sources += files(
  'book.c',
  'cells.c',
  'legend.c',
  'merged.c',
  'package.c',
  'plain.c',
  'table.c',
  'values.c',
  'xml.c',
)

import_sources += files(
  'book.c',
  'cells.c',
  'legend.c',
  'merged.c',
  'package.c',
  'table.c',
  'values.c',
  'xml.c',
)

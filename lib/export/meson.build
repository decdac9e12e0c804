# Part of the library taula-text.
export_sources = files(
  'export.c',
  'header.c',
  'naming.c',
)

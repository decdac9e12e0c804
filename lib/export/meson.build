# Part of the library taula-text.
export_sources = files(
  'c_names.c',
  'export.c',
  'header.c',
  'naming.c',
)

import_sources += files(
  'entries.c',
  'match.c',
  'merge.c',
  'names.c',
  'paths.c',
  'store.c',
)

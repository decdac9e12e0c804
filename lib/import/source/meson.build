import_sources += files(
  'entries.c',
  'merge.c',
  'names.c',
  'store.c',
)

import_sources += files(
  'json.c',
)

import_sources += files(
  'clean.c',
  'folders.c',
  'json.c',
  'members.c',
  'objects.c',
  'shape.c',
)

import_sources += files(
  'editors.c',
  'project.c',
  'tiled.c',
  'unpack.c',
)

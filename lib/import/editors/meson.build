import_sources += files(
  'castledb.c',
  'castledb_columns.c',
  'editors.c',
  'ldtk.c',
  'ldtk_fields.c',
  'ldtk_files.c',
  'ldtk_layers.c',
  'ldtk_names.c',
  'project.c',
  'tables.c',
  'tiled.c',
  'unpack.c',
)

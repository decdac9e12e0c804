import_sources += files(
  'cells.c',
  'columns.c',
  'conflicts.c',
  'edges.c',
  'old_rows.c',
  'pairing.c',
  'recall.c',
  'remember.c',
  'removals.c',
  'tiles.c',
  'tokens.c',
  'versions.c',
)

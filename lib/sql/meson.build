sqlite = dependency(
  'sqlite3',
  version: '>=3.38',
  required: get_option('sql').disable_auto_if(meson.is_subproject()),
  include_type: 'system',
)

if sqlite.found()
  sources = files(
    'arguments.c',
    'attach.c',
    'cells.c',
    'cursor.c',
    'digests.c',
    'estimate.c',
    'export.c',
    'found.c',
    'joins.c',
    'lookup.c',
    'memory.c',
    'module.c',
    'names.c',
    'plan.c',
    'read.c',
    'refs.c',
    'renames.c',
    'results.c',
    'shape.c',
    'stage.c',
    'system.c',
    'transaction.c',
    'unsigned.c',
    'write.c',
  )
  layers += {
    'sql': {
      'description': 'Taula databases as SQLite virtual tables',
      'sources': sources,
      'needs': [sqlite],
      'requires': ['sqlite3'],
    },
  }
endif

sqlite = dependency(
  'sqlite3',
  version: '>=3.38',
  required: get_option('sql').disable_auto_if(meson.is_subproject()),
  include_type: 'system',
)

if sqlite.found()
  sources = files(
    'arguments.c',
    'checks.c',
    'cursor.c',
    'export.c',
    'joins.c',
    'lookup.c',
    'model.c',
    'module.c',
    'plan.c',
    'read.c',
    'refs.c',
    'row_order.c',
    'stage.c',
    'transaction.c',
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

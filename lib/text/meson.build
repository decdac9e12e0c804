zlib = dependency('zlib', required: get_option('text').disable_auto_if(meson.is_subproject()), include_type: 'system')

if zlib.found()
  sources = files(
    'diff/compare.c',
    'diff/diff.c',
    'diff/naming.c',
    'diff/row_order.c',
    'document/arrange.c',
    'document/document.c',
    'document/form.c',
    'document/from_snapshot.c',
    'document/leaf.c',
    'document/properties.c',
    'document/retype.c',
    'document/rules.c',
    'document/to_snapshot.c',
    'json/read.c',
    'json/read_json.c',
    'json/read_lines.c',
    'json/read_part.c',
    'json/read_value.c',
    'json/write.c',
    'json/write_value.c',
    'merge/cleared.c',
    'merge/decisions.c',
    'merge/field_rules.c',
    'merge/fields.c',
    'merge/inside.c',
    'merge/lines.c',
    'merge/merge.c',
    'merge/order.c',
    'merge/parts.c',
    'merge/repair.c',
    'merge/row_order.c',
    'merge/stand_ins.c',
    'merge/values.c',
  )
  layers += {
    'text': {
      'description': 'Import, export, the text format, diff and merge for Taula',
      'sources': [sources, import_sources, export_sources],
      'needs': [zlib],
    },
  }
endif

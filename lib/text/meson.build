text_wanted = get_option('text').disable_auto_if(meson.is_subproject())
text_needs = []
text_possible = true
foreach package : ['zlib', 'libzstd', 'libzip', 'expat', 'xlsxwriter']
  needed = dependency(package, required: text_wanted, include_type: 'system')
  text_needs += needed
  text_possible = text_possible and needed.found()
endforeach

if text_possible
  sources = files(
    'diff/compare.c',
    'diff/descriptions.c',
    'diff/diff.c',
    'diff/identity.c',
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
    'merge/keyed.c',
    'merge/lines.c',
    'merge/merge.c',
    'merge/named_values.c',
    'merge/order.c',
    'merge/parts.c',
    'merge/renames.c',
    'merge/repair.c',
    'merge/row_order.c',
    'merge/stand_ins.c',
    'merge/values.c',
  )
  layers += {
    'text': {
      'description': 'Import, export, the text format, diff and merge for Taula',
      'sources': [sources, import_sources, export_sources],
      'needs': text_needs,
    },
  }
endif

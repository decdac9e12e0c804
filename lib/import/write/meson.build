import_sources += files(
  'field_rules.c',
  'maps.c',
  'order.c',
  'prune.c',
  'write.c',
)

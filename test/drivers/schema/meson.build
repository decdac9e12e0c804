schema_driver = executable(
  'schema_driver',
  files('dump.c', 'edits.c', 'main.c'),
  dependencies: [test_deps, layer_deps['text']],
)
test('schema_driver', schema_driver, args: slow ? '4' : [], timeout: 600)

sql_sources = files(
  'attach_test.c',
  'checks_test.c',
  'contract_test.c',
  'desk.c',
  'differential_test.c',
  'export_test.c',
  'memory_test.c',
  'order_test.c',
  'placeholder_test.c',
  'read_test.c',
  'transaction_test.c',
  'write_test.c',
)
test('sql', executable('sql', sql_sources, dependencies: [unit_deps, layer_deps['sql']]), timeout: 300)

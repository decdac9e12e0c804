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

ddl_sources = [files('ddl_test.c', 'desk.c'), sandbox_sources]
test('sql ddl', executable('ddl', ddl_sources, dependencies: [unit_deps, tool_dep, layer_deps['sql']]), timeout: 300)

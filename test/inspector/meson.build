inspector_deps = declare_dependency(
  sources: files('client.c', 'follower.c'),
  compile_args: '-D_GNU_SOURCE',
  dependencies: layer_deps['inspector'],
)
test('inspector_threads', executable('inspector_threads', 'threads.c', dependencies: [test_deps, inspector_deps]), timeout: 120)
test('inspector_stack', executable('inspector_stack', 'crowded_stack.c', dependencies: [test_deps, inspector_deps]))

if is_variable('unit_deps')
  inspector = executable(
    'inspector',
    'access_test.c',
    'edge_fields_test.c',
    'edit_test.c',
    'event_test.c',
    'grid_test.c',
    'interface_test.c',
    'nested_test.c',
    'order_test.c',
    'placeholder_test.c',
    'read_test.c',
    'rules_test.c',
    'schema_test.c',
    'shop.c',
    'sql_test.c',
    'switch_test.c',
    'view_test.c',
    c_args: '-DHTTP_INTERFACE="@0@"'.format(meson.current_source_dir() / 'interface.txt'),
    dependencies: [unit_deps, inspector_deps],
  )
  test('inspector', inspector, timeout: 120)
endif

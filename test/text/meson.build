text_sources = files(
)

# The text format, diff and merge.
test(
  'text format',
  executable(
    'format',
    'diff_test.c',
    'draft.c',
    'fixture_test.c',
    'format_test.c',
    'inside_test.c',
    'merge_test.c',
    'nested_test.c',
    'prefer_test.c',
    'property_test.c',
    'refusal_test.c',
    'rename_test.c',
    'row_order_test.c',
    'rules_test.c',
    'schema_test.c',
    c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
    dependencies: [unit_deps, fixture_support, layer_deps['text']],
  ),
  env: unit_env,
  timeout: 300,
)

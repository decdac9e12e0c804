import_test_sources = files('export_test.c', 'fixture_test.c', 'forms_test.c', 'identity_test.c', 'json_test.c', 'project.c', 'tiled_test.c', 'update_test.c')
foreach folder : ['read', 'json', 'xlsx', 'editors', 'nested', 'merge']
  subdir(folder)
endforeach
import_tests = executable(
  'import',
  import_test_sources,
  c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  dependencies: [unit_deps, fixture_support, layer_deps['text']],
)
test('import', import_tests, timeout: 300)

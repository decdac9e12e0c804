grid = executable(
  'grid',
  'edits.c',
  'file_test.c',
  'history_test.c',
  'layer_test.c',
  'level.c',
  'loop_test.c',
  'misuse_test.c',
  'model.c',
  'observer_test.c',
  'office_test.c',
  'random_test.c',
  'ref_test.c',
  'typed_test.c',
  c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [unit_deps, persist_support],
)
test('grid', grid, timeout: 600)

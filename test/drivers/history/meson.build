history_driver_sources = files(
  'answers.c',
  'copies.c',
  'dump.c',
  'edits.c',
  'main.c',
  'pointers.c',
  'relay.c',
  'rows.c',
  'starve.c',
  'step.c',
  'undo.c',
  'verify.c',
  'world.c',
)
history_driver = executable('history_driver', history_driver_sources, dependencies: test_deps)
test('history_driver', history_driver, args: slow ? '4' : [], timeout: 600)

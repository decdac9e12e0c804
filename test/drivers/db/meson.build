db_driver_sources = files(
  'calls.c',
  'choose.c',
  'clone.c',
  'compare.c',
  'feeds.c',
  'loops.c',
  'main.c',
  'mirror.c',
  'model.c',
  'queue.c',
  'sequences.c',
  'step.c',
  'transactions.c',
  'world.c',
)
test('db_driver', executable('db_driver', db_driver_sources, dependencies: test_deps), args: slow ? '6' : [], timeout: 600)
test('db_threads', executable('db_threads', 'threads.c', dependencies: thread_deps), timeout: 600)

fixture_support = declare_dependency(
  link_with: static_library(
    'fixture_support',
    'described.c',
    'sample_rules.c',
    c_args: unit_args,
    include_directories: [public_include, '..'],
  ),
  dependencies: persist_support,
)
executable('write_rules', 'write_rules.c', dependencies: fixture_support)

# A program of their own, since the library's calls on files are wrapped.
wrapped = []
foreach call : ['pwrite', 'pwrite64', 'ftruncate', 'ftruncate64', 'fsync', 'rename', 'renameat2']
  wrapped += '-Wl,--wrap=' + call
endforeach

persist_sources = files(
  'access_test.c',
  'changes_test.c',
  'commit_test.c',
  'convert_test.c',
  'damage_test.c',
  'desk.c',
  'edge_fields_test.c',
  'fixture_test.c',
  'inverse_test.c',
  'journal_test.c',
  'large_test.c',
  'late_test.c',
  'load_test.c',
  'malformed_test.c',
  'memory_test.c',
  'mismatch_test.c',
  'nested_test.c',
  'outsider_test.c',
  'patch_test.c',
  'redeclare_test.c',
  'rename_test.c',
  'row_order_test.c',
  'unknown_test.c',
)
if cc.has_link_argument(wrapped[0])
  persist_sources += files('checkpoint_test.c', 'fault_test.c', 'faults.c')
  checkpoint_driver = executable(
    'checkpoint_driver',
    'checkpoint_driver.c',
    'faults.c',
    dependencies: persist_support,
    link_args: wrapped,
  )
  test('checkpoint_driver', checkpoint_driver, timeout: 600)
else
  wrapped = []
endif

persist = executable(
  'persist',
  persist_sources,
  c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  dependencies: [unit_deps, fixture_support],
  link_args: wrapped,
)
test('persist', persist, timeout: 600)
test('kill_driver', executable('kill_driver', 'kill_driver.c', dependencies: persist_support), timeout: 300)

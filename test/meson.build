sanitizers = get_option('b_sanitize')
# The folders of import/ add scripts like those in cli/, by the names of their tests.
import_scripts = {}
# Criterion crashes under TSan, and is seldom there for a cross build. The drivers need only the C library.
wants_criterion = sanitizers != 'thread' and not meson.is_cross_build()
criterion = dependency('criterion', required: wants_criterion ? get_option('tests') : false, include_type: 'system')

test_deps = declare_dependency(
  sources: files('support/heap.c'),
  include_directories: [private_include, include_directories('.')],
  dependencies: [taula_static, xxhash],
)

foreach name : ['table_driver', 'endurance']
  test(name, executable(name, 'drivers' / name + '.c', dependencies: test_deps), timeout: 300)
endforeach

# Linked whole on Windows, where the tests' POSIX threads would be one more DLL to find.
whole = declare_dependency(link_args: windows ? '-static' : [])
thread_deps = wasm ? disabler() : [test_deps, threads, whole]
test('table_threads', executable('table_threads', 'drivers/table_threads.c', dependencies: thread_deps), timeout: 300)

# Builds that run several times slower take a quarter of the drivers' seeds.
slow = sanitizers != 'none' or get_option('portable')
subdir('drivers/db')
subdir('drivers/history')
subdir('platform')
if windows or wasm
  subdir_done()
endif

subdir('drivers/files')
if 'text' in layer_deps
  subdir('drivers/schema')
endif
subdir('fuzz')

if lua.found() and sanitizers != 'thread' and not meson.is_cross_build()
  subdir('lua')
endif

if wants_criterion and criterion.found()
  # Optimising Criterion's macros takes longer than running every test. The drivers are optimised.
  unit_args = cc.get_supported_arguments('-O0')
  # Each test is a process, at whose start ASan would register the many constants that those macros make.
  if sanitizers.contains('address') and cc.get_id() == 'gcc'
    unit_args += '--param=asan-globals=0'
  endif
  unit_deps = [test_deps, criterion, declare_dependency(sources: files('support/leaks.c'), compile_args: unit_args)]
  table_sources = files(
    'base/id_test.c',
    'table/batch_test.c',
    'table/capacity_test.c',
    'table/hooks_test.c',
    'table/index_test.c',
    'table/rehash_test.c',
    'table/table_test.c',
    'table/typed_test.c',
  )
  test('table', executable('table_tests', table_sources, dependencies: unit_deps), timeout: 300)
  unit_sources = []
  unit_env = environment()
  subdir('schema')
  subdir('db')
  subdir('persist')
  if 'text' in layer_deps
    subdir('import')
  endif
  foreach name : ['text', 'sql']
    if name in layer_deps
      subdir(name)
    endif
  endforeach
  subdir('grid')
  test('unit', executable('unit', unit_sources, dependencies: unit_deps), env: unit_env, timeout: 300)

  planted_leak = executable('planted_leak', 'support/planted_leak.c', dependencies: unit_deps)
  if sanitizers.contains('address')
    test('a leak fails the run', find_program('support/expect_leak.sh'), args: planted_leak)
  endif
endif

if 'inspector' in layer_deps
  subdir('inspector')
endif

if not meson.is_cross_build()
  subdir('usage')
  if is_variable('products')
    subdir('compat')
  endif
  if is_variable('cli')
    subdir('cli')
  endif
endif

add_languages('cpp', native: false)
cxx = meson.get_compiler('cpp')

bench_args = get_option('peers') != '' ? ['-isystem', get_option('peers')] : []
bench_deps = [taula_shared, xxhash, threads]

# A peer that is not found is left out, and the benchmark says so.
foreach name, header : {'BOOST': 'boost/unordered/unordered_flat_map.hpp', 'DENSE': 'ankerl/unordered_dense.h'}
  if cxx.has_header(header, args: bench_args)
    bench_args += '-DHAVE_' + name
  endif
endforeach
if bench_args.contains('-DHAVE_BOOST') and cxx.has_header('entt/entity/registry.hpp', args: bench_args)
  bench_args += '-DHAVE_ENTT'
endif
foreach name, package : {'ABSL': 'absl_flat_hash_map', 'SQLITE': 'sqlite3'}
  peer = dependency(package, required: false, include_type: 'system')
  if peer.found()
    bench_args += '-DHAVE_' + name
    bench_deps += peer
  endif
endforeach
if 'sql' in layer_deps
  bench_args += '-DHAVE_TAULA_SQL'
  bench_deps += dependency('taula-sql')
endif
if 'inspector' in layer_deps
  bench_args += '-DHAVE_TAULA_INSPECTOR'
  bench_deps += declare_dependency(
    sources: files('../inspector/client.c', '../inspector/follower.c'),
    compile_args: '-D_GNU_SOURCE',
    include_directories: include_directories('..'),
    dependencies: dependency('taula-inspector'),
  )
endif

executable(
  'bench',
  'grid_bench.cpp',
  'growth_bench.cpp',
  'harness.cpp',
  'inspector_bench.cpp',
  'link_bench.cpp',
  'main.cpp',
  'pause_bench.cpp',
  'query_bench.cpp',
  'scene_bench.cpp',
  'sql_bench.cpp',
  'store_bench.cpp',
  'table_bench.cpp',
  'term_bench.cpp',
  'write_bench.cpp',
  # Whether a tight loop straddles a cache line is luck, and worth half its speed.
  cpp_args: bench_args + ['-DNDEBUG'] + cxx.get_supported_arguments('-falign-loops=64'),
  include_directories: private_include,
  dependencies: bench_deps,
)

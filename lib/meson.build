# xxHash is compiled in from its header, so a program that uses Taula links nothing else.
xxhash = dependency('libxxhash', version: '>=0.8.0', required: false)
if xxhash.found()
  xxhash = xxhash.partial_dependency(compile_args: true, includes: true)
elif cc.has_header('xxhash.h')
  xxhash = declare_dependency()
else
  error('Taula needs xxhash.h, version 0.8 or later (Debian: libxxhash-dev).')
endif
threads = dependency('threads')
# On Windows the core's one lock is the system's own. For Emscripten, threads are the whole program's choice.
core_threads = windows or wasm ? [] : threads

private_include = include_directories('.')
# These keep no state and use only the core's public calls, so the libraries above it compile them in too.
plain_sources = files(
  'base/arena.c',
  'base/file.c',
  'base/file_posix.c',
  'base/file_replace.c',
  'base/file_windows.c',
  'base/memory.c',
  'base/message.c',
  'base/rise.c',
  'base/vec.c',
  'schema/json.c',
  'schema/number.c',
  'schema/types.c',
  'wire/snapshot.c',
  'wire/wire.c',
)
core_sources = plain_sources + files(
  'base/error.c',
  'base/id.c',
  'base/random.c',
  'base/version.c',
  'table/check.c',
  'table/direct.c',
  'table/hooks.c',
  'table/index.c',
  'table/read.c',
  'table/rehash.c',
  'table/sort.c',
  'table/table.c',
  'table/write.c',
  'schema/access.c',
  'schema/compare.c',
  'schema/compile.c',
  'schema/convert.c',
  'schema/format.c',
  'schema/match.c',
  'schema/optional.c',
  'schema/overlay.c',
  'schema/owned.c',
  'schema/parse.c',
  'schema/refs.c',
  'schema/table.c',
  'schema/unknown.c',
  'schema/value.c',
  'db/conflict.c',
  'db/db.c',
  'db/row_names.c',
  'db/alter/apply.c',
  'db/alter/dependants.c',
  'db/alter/fields.c',
  'db/alter/indexes.c',
  'db/alter/layout.c',
  'db/alter/open.c',
  'db/alter/tables.c',
  'db/catalog/disabled.c',
  'db/catalog/edge_fields.c',
  'db/catalog/feeds.c',
  'db/catalog/ghosts.c',
  'db/catalog/indexes.c',
  'db/catalog/links.c',
  'db/catalog/names.c',
  'db/catalog/ordered.c',
  'db/catalog/reshape.c',
  'db/catalog/tables.c',
  'db/catalog/unknown_fields.c',
  'db/exchange/clone.c',
  'db/exchange/copy.c',
  'db/exchange/schema_map.c',
  'db/exchange/stand_in.c',
  'db/exchange/transfer.c',
  'db/exchange/transfer_edges.c',
  'db/exchange/transfer_order.c',
  'db/index/cells.c',
  'db/index/digest.c',
  'db/index/index.c',
  'db/index/lookup.c',
  'db/index/row_order.c',
  'db/index/tree.c',
  'db/link/cascade.c',
  'db/link/cycles.c',
  'db/link/edges.c',
  'db/link/lists.c',
  'db/link/read.c',
  'db/link/walk.c',
  'db/loan/guard.c',
  'db/loan/loans.c',
  'db/log/commits.c',
  'db/log/list.c',
  'db/log/log.c',
  'db/log/readers.c',
  'db/log/rollback.c',
  'db/log/row_moves.c',
  'db/log/thin.c',
  'db/observe/dispatch.c',
  'db/observe/feed.c',
  'db/observe/inputs.c',
  'db/observe/observer.c',
  'db/observe/replay.c',
  'db/observe/route.c',
  'db/observe/subscribe.c',
  'db/query/any_of.c',
  'db/query/builder.c',
  'db/query/changes.c',
  'db/query/patch.c',
  'db/query/query.c',
  'db/query/refresh.c',
  'db/query/resequence.c',
  'db/query/resort.c',
  'db/query/sequence.c',
  'db/query/spans.c',
  'db/query/sweep.c',
  'db/query/topology.c',
  'db/storage/archetype.c',
  'db/storage/cohort.c',
  'db/storage/entities.c',
  'db/storage/grouping.c',
  'db/storage/pack.c',
  'db/txn/apply.c',
  'db/txn/history.c',
  'db/txn/net.c',
  'db/txn/outdated.c',
  'db/txn/places.c',
  'db/txn/transaction.c',
  'db/upkeep/check.c',
  'db/upkeep/flush.c',
  'db/upkeep/lifetime.c',
  'db/upkeep/mend.c',
  'db/write/cells.c',
  'db/write/defer.c',
  'db/write/destroy.c',
  'db/write/edges.c',
  'db/write/entity.c',
  'db/write/loop.c',
  'db/write/move_rows.c',
  'db/write/nested.c',
  'db/write/preview.c',
  'db/write/put.c',
  'db/write/record.c',
  'db/write/refs.c',
  'db/write/remove.c',
  'db/write/resources.c',
  'db/write/settle.c',
  'db/write/source.c',
  'db/write/spawn.c',
  'grid/bulk.c',
  'grid/cells.c',
  'grid/chunks.c',
  'grid/edits.c',
  'grid/grid.c',
  'grid/iterate.c',
  'persist/change_set.c',
  'persist/changes.c',
  'persist/checkpoint.c',
  'persist/entry.c',
  'persist/files.c',
  'persist/fill.c',
  'persist/frozen.c',
  'persist/journal.c',
  'persist/journal_file.c',
  'persist/kept.c',
  'persist/load.c',
  'persist/referrers.c',
  'persist/replay.c',
  'persist/row.c',
  'persist/row_diff.c',
  'persist/row_patch.c',
  'persist/save.c',
  'persist/slices.c',
)

# GCC's SLP vectoriser spills an id that came in two registers and reloads it as one vector. That load
# cannot be forwarded from the two stores, and stalls until every earlier cache miss has ended.
core_args = cc.get_id() == 'gcc' ? ['-fno-tree-slp-vectorize', '-fno-semantic-interposition'] : []
core_args += '-D_FILE_OFFSET_BITS=64'

# xxHash 0.8.1 forces inlining that GCC refuses at -Og.
if get_option('optimization') == 'g'
  xxhash = declare_dependency(dependencies: xxhash, compile_args: '-DXXH_NO_INLINE_HINTS=1')
endif

core_build = {
  'sources': core_sources,
  'c_args': core_args,
  'include_directories': [public_include, private_include],
  'dependencies': [xxhash, core_threads],
  'gnu_symbol_visibility': 'hidden',
  'install': true,
}
versions = {'version': meson.project_version(), 'soversion': abi}
if wasm
  core_static = static_library('taula', kwargs: core_build)
  core_shared = core_static
elif windows
  # Objects that are marked for export would be exported again by whatever links the static library.
  core_static = static_library('taula', kwargs: core_build)
  core_shared = shared_library(
    'taula',
    kwargs: core_build + versions + {'c_args': core_args + '-DTLI_BUILDING'},
    # GCC's thread-local variables would otherwise need a DLL of its own.
    link_args: cc.get_id() == 'gcc' ? '-static-libgcc' : [],
  )
else
  both = both_libraries('taula', kwargs: core_build + versions)
  core_static = both.get_static_lib()
  core_shared = both.get_shared_lib()
endif
core = [core_shared, core_static]

taula_shared = declare_dependency(link_with: core_shared, include_directories: public_include)
taula_static = declare_dependency(link_with: core_static, include_directories: public_include, dependencies: core_threads)
taula_dep = get_option('default_library') == 'static' ? taula_static : taula_shared
meson.override_dependency('taula', taula_dep)

import('pkgconfig').generate(
  name: 'taula',
  description: 'In-memory tables keyed by UUIDs',
  libraries: ['-L${libdir}', '-ltaula'],
  libraries_private: core_threads,
)

subdir('package')

# What lies above the core needs POSIX and shared libraries.
if windows or wasm
  foreach name : ['text', 'sql', 'inspector', 'cli', 'lua']
    get_option(name).require(false, error_message: 'only the core is built for ' + host_machine.system())
  endforeach
  layer_deps = {}
  lua = dependency('', required: false)
  subdir_done()
endif

subdir('tool')

# Each of these folders may add its library to `layers`: sources, the packages that it needs, and the
# earlier layers that it uses.
layers = {}
subdir('import')
subdir('export')
subdir('text')
subdir('sql')
subdir('sandbox')
subdir('inspector')

layer_deps = {}
shared_layer_deps = {}
foreach name, layer : layers
  below = []
  below_static = []
  packages = ['taula']
  foreach used : layer.get('uses', [])
    below += shared_layer_deps[used]
    below_static += layer_deps[used]
    packages += 'taula-' + used
  endforeach
  library = both_libraries(
    'taula-' + name,
    layer['sources'],
    c_args: layer.get('args', []),
    dependencies: [tool_dep, taula_shared, below, layer['needs']],
    gnu_symbol_visibility: 'hidden',
    kwargs: versions,
    install: true,
    install_rpath: own_folder,
  )
  shared = declare_dependency(link_with: library.get_shared_lib(), dependencies: [taula_shared, below, layer['needs']])
  # Linked as objects, so that programs made of these get no shared Taula.
  static = declare_dependency(
    link_with: static_library(
      name,
      objects: library.get_shared_lib().extract_all_objects(recursive: false),
      link_with: tool_library,
    ),
    dependencies: [below_static, taula_static, layer['needs']],
  )
  layer_deps += {name: static}
  shared_layer_deps += {name: shared}
  meson.override_dependency('taula-' + name, get_option('default_library') == 'static' ? static : shared)
  import('pkgconfig').generate(
    name: 'taula-' + name,
    description: layer['description'],
    libraries: ['-L${libdir}', '-ltaula-' + name],
    requires: packages + layer.get('requires', []),
    libraries_private: layer['needs'],
  )
endforeach

subdir('cli')
subdir('lua')

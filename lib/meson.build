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
  'base/pages.c',
  'base/vec.c',
  'schema/json.c',
  'schema/number.c',
  'wire/fields.c',
  'wire/wire.c',
)
core_sources = plain_sources + files(
  'base/entropy.c',
  'base/error.c',
  'base/id_name.c',
  'base/id_random.c',
  'base/id_text.c',
  'base/version.c',
  'table/batch.c',
  'table/capacity.c',
  'table/check.c',
  'table/hooks.c',
  'table/index.c',
  'table/read.c',
  'table/sort.c',
  'table/table.c',
  'table/write.c',
  'schema/access.c',
  'schema/compare.c',
  'schema/compile.c',
  'schema/convert.c',
  'schema/format.c',
  'schema/items.c',
  'schema/overlay.c',
  'schema/owned.c',
  'schema/parse.c',
  'schema/path.c',
  'schema/table.c',
  'schema/unknown.c',
  'schema/value.c',
  'db/address.c',
  'db/apply.c',
  'db/archetype.c',
  'db/bridge.c',
  'db/builder.c',
  'db/catalog.c',
  'db/catch_up.c',
  'db/changes.c',
  'db/check.c',
  'db/clone.c',
  'db/cohort.c',
  'db/copy.c',
  'db/db.c',
  'db/defer.c',
  'db/destroy.c',
  'db/dispatch.c',
  'db/edges.c',
  'db/enforce.c',
  'db/entity.c',
  'db/feed.c',
  'db/flush.c',
  'db/history.c',
  'db/index.c',
  'db/index_digest.c',
  'db/index_read.c',
  'db/index_tree.c',
  'db/keeper.c',
  'db/link.c',
  'db/link_read.c',
  'db/link_write.c',
  'db/loans.c',
  'db/log.c',
  'db/loop.c',
  'db/net.c',
  'db/observer.c',
  'db/pack.c',
  'db/patch.c',
  'db/query.c',
  'db/refresh.c',
  'db/refs.c',
  'db/reshape.c',
  'db/rollback.c',
  'db/rows.c',
  'db/settle.c',
  'db/shrink.c',
  'db/source.c',
  'db/stand_in.c',
  'db/supplement.c',
  'db/tiles.c',
  'db/transaction.c',
  'db/transfer.c',
  'db/transfer_edges.c',
  'db/walk.c',
  'grid/bulk.c',
  'grid/chunks.c',
  'grid/grid.c',
  'grid/iterate.c',
  'grid/read.c',
  'grid/write.c',
  'persist/changes.c',
  'persist/entry.c',
  'persist/fill.c',
  'persist/journal.c',
  'persist/journal_file.c',
  'persist/load.c',
  'persist/open.c',
  'persist/replace.c',
  'persist/replay.c',
  'persist/row.c',
  'persist/save.c',
  'persist/seen.c',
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
subdir('text')
subdir('sql')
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

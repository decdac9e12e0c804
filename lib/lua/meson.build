lua = dependency(
  ['lua5.4', 'lua-5.4', 'lua54', 'lua'],
  version: ['>=5.4', '<5.5'],
  required: get_option('lua').disable_auto_if(meson.is_subproject()),
  include_type: 'system',
)

if lua.found()
  # The module takes Lua from the program that loads it, and shares the library with that program.
  lua_module = shared_module(
    'taula',
    'archetype.c',
    'attribute.c',
    'call.c',
    'change.c',
    'handle.c',
    'history.c',
    'link.c',
    'observer.c',
    'rank.c',
    'round.c',
    'row.c',
    'sequence.c',
  'source.c',
    'step.c',
    'table.c',
    'values.c',
    'world.c',
    tool_words,
    include_directories: private_include,
    name_prefix: '',
    name_suffix: host_machine.system() == 'windows' ? 'dll' : 'so',
    dependencies: [taula_shared, lua.partial_dependency(compile_args: true, includes: true)],
    # A host's database may free the module's observers after lua_close() has unloaded it.
    link_args: cc.get_supported_link_arguments('-Wl,-z,nodelete'),
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libdir') / 'lua' / '5.4',
    install_rpath: own_folder / '../..',
  )
endif

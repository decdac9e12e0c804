lua_headers = lua.partial_dependency(compile_args: true, includes: true)
lua_host = shared_module(
  'host',
  'host.c',
  'schema.c',
  '../support/heap.c',
  name_prefix: '',
  name_suffix: 'so',
  include_directories: '..',
  dependencies: [taula_shared, lua_headers],
)

# A sanitizer's runtime has to be in the program, which the system's interpreter lacks.
lua_program = find_program('lua5.4', required: false)
if sanitizers != 'none' or not lua_program.found()
  lua_program = executable('interpreter', 'interpreter.c', dependencies: lua)
endif

lua_env = {
  'LUA_PATH_5_4': meson.current_source_dir() / '?.lua',
  'LUA_CPATH_5_4': ';'.join(meson.current_build_dir() / '?.so', meson.current_build_dir() / '../../lib/lua/?.so'),
}
foreach name : [
  'archetype',
  'attribute',
  'callback',
  'collector',
  'example',
  'history',
  'hook',
  'host',
  'link',
  'load',
  'memory',
  'misuse',
  'random',
  'row',
  'sequence',
  'undo',
  'unload',
]
  test(
    'lua ' + name,
    lua_program,
    args: files(name + '_test.lua'),
    env: lua_env,
    workdir: meson.project_source_root(),
    depends: [lua_module, lua_host],
    suite: 'lua',
    timeout: 120,
  )
endforeach

project(
  'taula',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'cpp_std=c++20', 'buildtype=release', 'warning_level=3'],
)

# The number in the soname. It goes up whenever a public struct changes size, whatever the version does.
abi = '1'

cc = meson.get_compiler('c')
windows = host_machine.system() == 'windows'
macos = host_machine.system() == 'darwin'
wasm = host_machine.system() == 'emscripten'
# Where an installed library finds its neighbours.
own_folder = macos ? '@loader_path' : '$ORIGIN'

checked_by_default = get_option('b_sanitize') != 'none' or get_option('buildtype') == 'debug'
checked = get_option('checked').disable_auto_if(not checked_by_default).allowed()

add_project_arguments(
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
  ),
  # MinGW's isnan() and its like convert to float in branches that they do not take.
  windows ? cc.get_supported_arguments('-Wno-float-conversion') : [],
  cc.get_argument_syntax() == 'msvc' ? ['/utf-8', '-D_CRT_SECURE_NO_WARNINGS'] : [],
  get_option('portable') ? ['-DTLI_PORTABLE'] : [],
  checked ? ['-DTLI_CHECKED'] : [],
  language: 'c',
)

subdir('include')
subdir('lib')

foreach part : [['examples', 'docs/examples'], ['tests', 'test'], ['bench', 'test/bench']]
  if get_option(part[0]).disable_auto_if(meson.is_subproject()).allowed()
    subdir(part[1])
  endif
endforeach

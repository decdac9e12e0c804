# Written out here, since Meson's own module for this needs CMake on the machine that builds Taula.
facts = {'VERSION': meson.project_version(), 'ABI': abi, 'POINTER_SIZE': cc.sizeof('void *')}
foreach folder : ['bindir', 'includedir', 'libdir']
  facts += {folder.to_upper(): get_option('prefix') / get_option(folder)}
endforeach
foreach name : ['taula-config.cmake', 'taula-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: facts,
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'taula',
  )
endforeach

if not meson.is_cross_build() and not meson.is_subproject()
  amalgamate = executable('amalgamate', 'amalgamate.c', include_directories: private_include, build_by_default: false)
  custom_target(
    'amalgamation',
    input: core_sources,
    output: ['taula.h', 'taula.c'],
    command: [amalgamate, meson.project_source_root(), '@OUTPUT@', '@INPUT@'],
    # It also depends on every header, and takes no time.
    build_always_stale: true,
    build_by_default: false,
  )
endif

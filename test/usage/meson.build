# The library as its users meet it. Each script gets the source root, the build root and the C compiler.
usage_args = [meson.project_source_root(), meson.project_build_root()] + cc.cmd_array()

if is_variable('catalogue')
  foreach name : ['catalogue', 'catalogue_unity', 'game']
    test(name, find_program(name + '.sh'), args: usage_args, depends: [catalogue, game])
  endforeach
  test('maze', find_program('maze.sh'), args: usage_args, depends: maze)
endif

# An instrumented library does not link as its users would link it.
if sanitizers == 'none' and not get_option('b_coverage') and not meson.is_subproject()
  products = [core, get_variable('lua_module', [])]
  foreach name : ['headers', 'installed']
    test(name, find_program(name + '.sh'), args: usage_args, depends: products, timeout: 300)
  endforeach
  test('manual faults', find_program('manual/faults.sh'), args: usage_args)
  # The manual covers every part.
  if is_variable('cli') and 'inspector' in layer_deps and lua.found()
    test('manual', find_program('manual/samples.sh'), args: usage_args, depends: [products, cli], timeout: 300)
  endif
endif

# .ci/packaging runs these. They are built here for the compilers' warnings and the lint step.
foreach name : ['layer', 'version']
  executable(name, 'project' / name + '.c', dependencies: taula_dep)
endforeach

if add_languages('cpp', required: false, native: false)
  test('macros as C++20', executable('macros', 'macros.cpp', dependencies: taula_dep))
endif

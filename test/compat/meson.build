test('compatibility', find_program('programs.sh'), args: usage_args, depends: products, timeout: 300)
test('fixtures are unchanged', find_program('fixtures.sh'), args: meson.project_source_root())

# The script builds the programs for itself. These targets give the lint their compile commands.
with_layers = 'sql' in layer_deps and 'text' in layer_deps
foreach name : ['items', 'scene', 'backend']
  executable(
    name,
    name + '.c',
    c_args: with_layers ? ['-DWITH_LAYERS'] : [],
    dependencies: with_layers ? [layer_deps['sql'], layer_deps['text']] : taula_static,
    build_by_default: false,
  )
endforeach

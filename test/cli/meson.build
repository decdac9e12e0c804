# Each script gets the arguments of those in ../usage, and finds the program on its PATH.
cli_env = environment()
cli_env.prepend('PATH', meson.project_build_root() / 'lib' / 'cli')
cli_env.set('LSAN_OPTIONS', 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp')
cli_scripts = [
  'arguments',
  'data',
  'rules',
  'checks',
  'import',
  'sql',
  'sql_data',
  'sql_prompt',
  'sql_schema',
  'field',
  'convert',
  'scene',
  'disabled',
  'edge_fields',
  'nested',
  'order',
  'git',
  'merge_schema',
  'git_setup',
  'writers',
]
# These compile programs of their own.
cli_scripts += sanitizers == 'none' ? ['header', 'resave'] : []
cli_scripts += 'inspector' in layer_deps ? ['serve'] : []
foreach name : cli_scripts
  test('cli ' + name, find_program(name + '.sh'), args: usage_args, env: cli_env, depends: [cli, core], timeout: 300)
endforeach
foreach name, script : import_scripts
  test('import ' + name, script, args: usage_args, env: cli_env, depends: [cli, core], timeout: 300)
endforeach

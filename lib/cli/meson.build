has_layers = 'text' in layer_deps and 'sql' in layer_deps
wanted = get_option('cli').require(has_layers, error_message: 'it needs the options text and sql')
libedit = dependency('libedit', required: wanted)
if libedit.found()
  serves = 'inspector' in layer_deps
  cli = executable(
    'taula',
    'arguments.c',
    'check.c',
    'checks.c',
    'convert.c',
    'diff.c',
    'export.c',
    'field.c',
    'git.c',
    'git_resolve.c',
    'git_setup.c',
    'header.c',
    'help.c',
    'import.c',
    'info.c',
    'io/database.c',
    'io/terminal.c',
    'layer.c',
    'link.c',
    'main.c',
    'merge.c',
    'reader.c',
    'refs.c',
    'sql.c',
    'sql/output.c',
    'sql/prompt.c',
    'sql/run.c',
    'sql/table.c',
    'tables.c',
    sandbox_sources,
    serves ? ['serve.c', 'served.c'] : [],
    c_args: ['-D_GNU_SOURCE', '-DCLI_VERSION="@0@"'.format(meson.project_version()), serves ? '-DCLI_SERVES' : []],
    dependencies: [libedit, tool_dep, layer_deps['text'], layer_deps['sql'], layer_deps.get('inspector', [])],
    install: true,
  )
  if meson.can_run_host_binaries()
    custom_target(
      'taula.1',
      output: 'taula.1',
      command: [cli, 'help', '--man'],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endif
endif

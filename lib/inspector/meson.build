wanted = get_option('inspector').disable_auto_if(meson.is_subproject())
wanted = wanted.require('sql' in layers, error_message: 'it needs the option sql')
wanted = wanted.require(host_machine.system() != 'windows', error_message: 'it needs POSIX threads and sockets')
# Debian's civetweb has no usable pkg-config file.
civetweb = cc.find_library('civetweb', has_headers: 'civetweb.h', required: wanted)
wanted = wanted.require(civetweb.found())
node = find_program('node', required: wanted)
npm = find_program('npm', required: wanted)
wanted = wanted.require(node.found() and npm.found())

# Tabulator is installed while configuring, so that where it cannot be had, the rest still builds.
if wanted.allowed()
  foreach name : ['package.json', 'package-lock.json']
    configure_file(input: name, output: name, command: ['cp', '@INPUT@', '@OUTPUT@'])
  endforeach
  install = run_command(
    [npm, 'ci', '--prefix', meson.current_build_dir()],
    ['--omit=dev', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'],
    check: false,
  )
  failure = 'npm could not install Tabulator:\n' + install.stderr()
  wanted = wanted.require(install.returncode() == 0, error_message: failure)
  if not wanted.allowed()
    warning('The inspector is left out, since ' + failure)
  endif
endif

if wanted.allowed()
  tabulator = meson.current_build_dir() / 'node_modules/tabulator-tables'
  page = custom_target(
    'page.c',
    output: 'page.c',
    depfile: 'page.d',
    command: [
      [node, files('embed.js'), '@OUTPUT@', '@DEPFILE@', meson.current_source_dir() / 'page'],
      'tabulator/tabulator.js=' + tabulator / 'dist/js/tabulator_esm.min.js',
      'tabulator/tabulator.css=' + tabulator / 'dist/css/tabulator.min.css',
      'tabulator/LICENSE.txt=' + tabulator / 'LICENSE',
    ],
  )
  sources = files(
    'access.c',
    'args.c',
    'batch.c',
    'bulletin.c',
    'collate.c',
    'criteria.c',
    'deferred.c',
    'draft.c',
    'duplicate.c',
    'entity.c',
    'events.c',
    'expect.c',
    'grids.c',
    'history.c',
    'http.c',
    'inspector.c',
    'janitor.c',
    'job.c',
    'listen.c',
    'mailbox.c',
    'names.c',
    'ops.c',
    'order.c',
    'output.c',
    'own_tables.c',
    'paint.c',
    'paste.c',
    'placeholder.c',
    'preview.c',
    'ranking.c',
    'reply.c',
    'roster.c',
    'routes.c',
    'rows.c',
    'search.c',
    'sql.c',
    'stack.c',
    'subject.c',
    'tables.c',
    'threads.c',
    'views.c',
    'watch.c',
  )
  layers += {
    'inspector': {
      'description': 'An HTTP API and a web page that edit a live Taula database',
      'sources': [sources, page],
      'args': ['-D_GNU_SOURCE'],
      'needs': [civetweb, sqlite, threads],
      'uses': ['sql'],
    },
  }
endif

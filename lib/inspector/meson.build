wanted = get_option('inspector').disable_auto_if(meson.is_subproject())
wanted = wanted.require('sql' in layers, error_message: 'it needs the option sql')
wanted = wanted.require(host_machine.system() != 'windows', error_message: 'it needs POSIX threads and sockets')
# Debian's civetweb has no usable pkg-config file.
civetweb = cc.find_library('civetweb', has_headers: 'civetweb.h', required: wanted)
wanted = wanted.require(civetweb.found())
# The program that embeds the page runs on the build machine.
wanted = wanted.require(add_languages('c', native: true, required: wanted))

if wanted.allowed()
  embed = executable(
    'embed',
    '../package/embed.c',
    include_directories: private_include,
    native: true,
    build_by_default: false,
  )
  page = custom_target(
    'page.c',
    output: 'page.c',
    depfile: 'page.d',
    command: [embed, '@OUTPUT@', '@DEPFILE@', meson.current_source_dir() / 'page'],
  )
  sources = files(
    'channel/event_ring.c',
    'channel/janitor.c',
    'channel/mailbox.c',
    'channel/threads.c',
    'edit/batch.c',
    'edit/draft.c',
    'edit/duplicate.c',
    'edit/expect.c',
    'edit/keys.c',
    'edit/ops.c',
    'edit/paint.c',
    'edit/properties.c',
    'edit/schema.c',
    'edit/tally.c',
    'http/access.c',
    'http/listen.c',
    'http/query.c',
    'http/request.c',
    'http/routes.c',
    'http/stack.c',
    'inspector.c',
    'json/args.c',
    'json/errors.c',
    'json/output.c',
    'model/cells.c',
    'model/names.c',
    'model/reply.c',
    'model/system_tables.c',
    'model/table_model.c',
    'poll/events.c',
    'poll/job.c',
    'poll/poller.c',
    'poll/watch.c',
    'routes/entity.c',
    'routes/grids.c',
    'routes/history.c',
    'routes/preview.c',
    'routes/problems.c',
    'routes/rows.c',
    'routes/search.c',
    'routes/sql.c',
    'routes/tables.c',
    'view/collate.c',
    'view/criteria.c',
    'view/order.c',
    'view/ranking.c',
    'view/roster.c',
    'view/views.c',
  )
  layers += {
    'inspector': {
      'description': 'An HTTP API and a web page that edit a live Taula database',
      'sources': [sources, sandbox_sources, page],
      'args': ['-D_GNU_SOURCE'],
      'needs': [civetweb, sqlite, threads],
      'uses': ['sql'],
    },
  }
endif

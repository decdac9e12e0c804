unit_sources += files(
  'convert_test.c',
  'describe_test.c',
  'large_test.c',
  'optional_test.c',
  'ownership_test.c',
  'sample.c',
  'text_test.c',
  'value_test.c',
)

# A locale with a decimal comma, where the system has its source. Without one, that test is skipped.
localedef = find_program('localedef', required: false)
if localedef.found()
  locale = meson.current_build_dir() / 'de_DE'
  if run_command(localedef, '-i', 'de_DE', '-f', 'ISO-8859-1', locale, check: false).returncode() == 0
    unit_env.set('LOCPATH', meson.current_build_dir())
  endif
endif

import_test_sources += files('exports.c', 'folders_test.c', 'shapes_test.c')
import_scripts += {'json': find_program('options.sh'), 'json data': find_program('data.sh')}

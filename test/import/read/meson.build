import_test_sources += files('damage_test.c', 'doubts_test.c', 'readings_test.c', 'remembered_test.c', 'saved_test.c')
import_scripts += {'blank columns': find_program('blank_columns.sh'), 'sparse file': find_program('sparse_file.sh')}

import_test_sources += files('cells_test.c', 'columns_test.c', 'files_test.c', 'keys_test.c', 'model_test.c')
import_scripts += {'again': find_program('again.sh')}

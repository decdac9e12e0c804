import_test_sources += files('archive.c', 'limits_test.c', 'read_test.c', 'write_test.c')
import_scripts += {
  'workbooks': find_program('workbooks.sh'),
  'libreoffice': find_program('libreoffice.sh'),
  'luban': find_program('luban.sh'),
}

import_test_sources += files()
import_scripts += {}

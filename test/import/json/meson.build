import_test_sources += files('exports.c', 'folders_test.c', 'shapes_test.c')

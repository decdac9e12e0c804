persist_support = declare_dependency(
  link_with: static_library(
    'persist_support',
    '../persist/disk.c',
    '../persist/dump.c',
    '../persist/frames.c',
    '../persist/sample.c',
    '../persist/sample_grid.c',
    '../persist/sample_patches.c',
    '../persist/sample_recipes.c',
    '../persist/sample_schema.c',
    dependencies: test_deps,
  ),
  dependencies: test_deps,
)

# test/fuzz/run builds these, with the library instrumented for them.
fuzzing = get_option('c_args').contains('-fsanitize=fuzzer-no-link')
foreach name : fuzzing ? ['snapshot', 'journal', 'changes'] : []
  executable(name, name + '.c', 'target.c', dependencies: persist_support, link_args: '-fsanitize=fuzzer')
endforeach

# Any other build only compiles them.
if not fuzzing
  static_library('targets', 'snapshot.c', 'journal.c', 'changes.c', 'target.c', dependencies: test_deps)
endif

foreach name : 'text' in layer_deps ? ['text', 'import', 'workbook'] : []
  build_target(
    name,
    name + '.c',
    name == 'workbook' ? ['../import/xlsx/archive.c', '../support/leaks.c'] : [],
    target_type: fuzzing ? 'executable' : 'static_library',
    dependencies: [persist_support, layer_deps['text']],
    link_args: '-fsanitize=fuzzer',
  )
endforeach

# Run in an empty folder, it writes the fixtures of the present format.
executable('write_fixtures', '../persist/write_fixtures.c', dependencies: persist_support)

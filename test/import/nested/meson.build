import_test_sources += files('cells_test.c', 'describe.c', 'paths_test.c', 'round_trip_test.c')
import_scripts += {
  'nested': find_program('nested.sh'),
  'nested data': find_program('data.sh'),
  'nested members': find_program('members.sh'),
}
# This compiles a program of its own.
import_scripts += sanitizers == 'none' ? {'nested header': find_program('header.sh')} : {}

# .ci/platforms runs these. The exchange uses the shared library, so on Windows it tests the DLL.
samples = static_library(
  'samples',
  '../persist/disk.c',
  '../persist/dump.c',
  '../persist/sample.c',
  '../persist/sample_grid.c',
  '../support/heap.c',
  include_directories: [public_include, '..'],
)
executable('exchange', 'exchange.c', include_directories: '..', link_with: samples, dependencies: taula_shared)
executable('system', 'system.c', include_directories: [private_include, '..'], link_with: samples, dependencies: taula_static)

# It stands between the library and the system under glibc's names for the calls, and needs renameat2().
hooked = []
foreach call : ['open64', 'stat64', 'pread64', 'pwrite64', 'ftruncate64', 'fsync', 'flock', 'unlink', 'rename', 'renameat2']
  hooked += '-Wl,--wrap=' + call
endforeach
if 'text' in layer_deps and cc.get_define('__GLIBC__', prefix: '#include <stdio.h>') != '' and cc.has_function('stat64')
  files_driver = executable(
    'files_driver',
    'calls.c',
    'main.c',
    'marks.c',
    'outsider.c',
    '../../persist/disk.c',
    include_directories: '../..',
    dependencies: layer_deps['text'],
    link_args: hooked,
  )
  test('files_driver', files_driver, args: slow ? '100' : '300', timeout: 300)
endif

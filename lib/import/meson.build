# Part of the library taula-text.
import_sources = files('files.c', 'import.c', 'projects.c', 'workbooks.c')
foreach folder : ['source', 'read', 'json', 'xlsx', 'editors', 'plan', 'merge', 'write']
  subdir(folder)
endforeach

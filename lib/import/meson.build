# Part of the library taula-text.
import_sources = files('import.c')
foreach folder : ['source', 'read', 'json', 'xlsx', 'editors', 'plan', 'merge', 'write']
  subdir(folder)
endforeach

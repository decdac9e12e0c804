# Part of the library taula-text.
import_sources = []
foreach folder : ['source', 'read', 'json', 'xlsx', 'editors', 'plan', 'merge']
  subdir(folder)
endforeach

// Reading the files of an import into its plans and maps.
#ifndef TLI_IMPORT_FILES_H
#define TLI_IMPORT_FILES_H

#include "import/plan/importer.h"

/* ---- workbooks.c ---- */

// Reads the sheets of an xlsx file into plans.
tl_status tli_import_read_workbook(tli_import *import, const char *path);

/* ---- projects.c ---- */

// Reads an editor's file, whose JSON has been cleaned, into plans and maps.
tl_status tli_import_read_project(tli_import *import, tli_project_reader *read, const char *name,
                                  const char *path, const char *text, size_t size);

/* ---- files.c ---- */

// Reads all the files into plans and maps.
tl_status tli_import_read(tli_import *import);

#endif

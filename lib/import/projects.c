// Making plans of the sheets that an editor's file gives, and taking over its maps.
#include "import/files.h"

static tl_status note_table_names(tli_import *import) {
    if (!import->taken) import->taken = tl_table_new(&(tl_table_desc){0});
    if (!import->taken) return TL_ERR_NOMEM;
    for (; import->plans_noted < import->plans.count; import->plans_noted++) {
        const char *table = import->plans.data[import->plans_noted].sheet.table;
        TLI_TRY(tl_table_set(import->taken, tli_table_name_id(table), NULL));
    }
    return TL_OK;
}

static tl_status take_results(tli_import *import, tli_project *project) {
    for (size_t i = 0; i < project->maps.count; i++)
        TLI_TRY(tl_table_set(import->taken, tli_grid_name_id(project->maps.data[i].name), NULL));
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->maps, project->maps.count));
    for (size_t i = 0; i < project->maps.count; i++)
        TLI_PUSH(import->maps, project->maps.data[i]);
    project->maps.count = 0;
    for (size_t i = 0; i < project->sheets.count; i++)
        TLI_TRY(tli_import_add_sheet(import, project->sheets.data[i]));
    return TL_OK;
}

tl_status tli_import_read_project(tli_import *import, tli_project_reader *read, const char *name,
                                  const char *path, const char *text, size_t size) {
    TLI_TRY(note_table_names(import));
    tli_project project = {.reading = &import->reading,
                           .db = import->db,
                           .name = name,
                           .file = {.path = path, .text = text, .counted = text, .line = 1},
                           .taken = import->taken,
                           .size = size};
    tli_json whole = {text, text, text + size};
    (void)tli_json_peek(&whole);
    tl_status status = read(&project, whole);
    if (status == TL_OK) status = take_results(import, &project);
    for (size_t i = 0; i < project.sheets.count; i++)
        tli_sheet_free(project.sheets.data[i]);
    for (size_t i = 0; i < project.maps.count; i++) {
        TLI_RELEASE(TLI_HEAP, project.maps.data[i].layers);
        TLI_RELEASE(TLI_HEAP, project.maps.data[i].patches);
    }
    tli_string_free(&project.scratch);
    TLI_RELEASE(TLI_HEAP, project.sheets);
    TLI_RELEASE(TLI_HEAP, project.maps);
    return status;
}

// Telling which editor has written a file of JSON.
#include "import/editors/editors.h"

tli_project_reader *tli_reader_for_json(const char *text, size_t size) {
    // Each editor's file has a member with a rare name, and a member that is an array.
    static const struct {
        const char *rare, *array;
        tli_project_reader *read;
    } editors[] = {{"tilewidth", "layers", tli_read_tiled},
                   {"customTypes", "sheets", tli_read_castledb},
                   {"jsonVersion", "levels", tli_read_ldtk},
                   {"__neighbours", "layerInstances", tli_refuse_ldtk_level}};
    const tli_json whole = {text, text, text + size};
    for (size_t i = 0; i < sizeof editors / sizeof *editors; i++) {
        // This spares most other files a walk through their members.
        if (!strstr(text, editors[i].rare) || !tli_json_member(whole, editors[i].rare).at) continue;
        const tli_json array = tli_json_member(whole, editors[i].array);
        if (array.at && *array.at == '[') return editors[i].read;
    }
    return NULL;
}

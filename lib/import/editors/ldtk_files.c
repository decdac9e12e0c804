// Finding and reading the files of an LDtk project's levels.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "import/editors/ldtk.h"

bool tli_ldtk_is_backup(const tli_project *project) {
    const tl_texts given = project->reading->desc->paths;
    const char *path = project->file.path;
    for (size_t i = 0; i < given.count; i++) {
        const size_t length = strlen(given.items[i]);
        if (!length || strncmp(path, given.items[i], length) != 0) continue;
        // The folder that was given may itself be among the backups.
        if (strstr(path + length - 1, "/backups/")) return true;
    }
    return false;
}

static bool is_in_folder(const char *folder, const char *file) {
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(file, folder, length) == 0 && file[length] == '/';
}

static bool is_level_file(const char *file) {
    const char *dot = strrchr(file, '.');
    struct stat facts;
    return dot && tli_same_letters(dot, ".ldtkl") && stat(file, &facts) == 0 && S_ISREG(facts.st_mode);
}

// A project may come from anyone, so it must not lead to any other file, whether by its path or by a link.
static tl_status check_place(const tli_project *project, const char *at, const char *folder,
                             const char *path) {
    char *real_folder = realpath(*folder ? folder : ".", NULL);
    char *real_file = real_folder ? realpath(path, NULL) : NULL;
    const int error = errno;
    tl_status status = TL_OK;
    if (!real_file) {
        status = TLI_FAIL_AT(TL_ERR_IO, project, at, "cannot read the level's file '%s': %s",
                             tli_short_path(path).text, strerror(error));
    } else if (!is_in_folder(real_folder, real_file) || !is_level_file(real_file)) {
        status = TLI_FAIL_AT(TL_ERR_FORMAT, project, at, "'%s' is not a .ldtkl file in the project's folder",
                             tli_short_path(path).text);
    }
    free(real_folder);
    free(real_file);
    return status;
}

static tl_status find_level(tli_project *project, tli_json source, const char **path) {
    tli_arena *arena = &project->reading->arena;
    const char *relative;
    TLI_TRY(tli_project_string(project, source, &relative));
    if (*relative == '/' || strncmp(relative, "../", 3) == 0 || strstr(relative, "/../"))
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, source.at,
                           "'%s' is not a .ldtkl file in the project's folder",
                           tli_short_path(relative).text);
    const char *slash = strrchr(project->file.path, '/');
    const char *folder =
        tli_arena_text(arena, project->file.path, slash ? (size_t)(slash + 1 - project->file.path) : 0);
    *path = folder ? tli_arena_join(arena, folder, relative, "") : NULL;
    if (!*path) return TL_ERR_NOMEM;
    return check_place(project, source.at, folder, *path);
}

tl_status tli_ldtk_open_level(tli_project *project, tli_json path, tli_arena *arena, tli_json *level) {
    const char *file;
    TLI_TRY(find_level(project, path, &file));
    tli_reading reading = *project->reading;
    reading.arena = *arena;
    char *text;
    size_t size, value_count;
    const tl_status status = tli_read_text(&reading, file, &text, &size);
    *arena = reading.arena;
    TLI_TRY(status);
    TLI_TRY(tli_json_clean(file, text, size, &value_count));
    if (value_count != 1) return TLI_FAIL_FILE(TL_ERR_FORMAT, file, "%s", "one level is expected");
    project->file = (tli_project_file){.path = file, .text = text, .counted = text, .line = 1};
    project->size += size;
    *level = (tli_json){text, text, text + size};
    (void)tli_json_peek(level);
    return TL_OK;
}

tl_status tli_refuse_ldtk_level(tli_project *project, tli_json whole) {
    (void)whole;
    return TLI_FAIL_FILE(
        TL_ERR_FORMAT, project->file.path, "%s",
        "it is one level of an LDtk project; import the project's .ldtk file, which reads it");
}

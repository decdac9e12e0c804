// The paths by which files are remembered. They start from a root, so that they hold in every clone.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "import/source/source.h"

const char *tli_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

tl_status tli_find_root(const char *folder, tli_arena *arena, const char **root) {
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return TLI_FAIL(TL_ERR_IO, "cannot find the folder '%s': %s", folder, strerror(errno));
    *root = tli_arena_join(arena, real, real[1] ? "/" : "", "");
    return *root ? TL_OK : TL_ERR_NOMEM;
}

static bool is_regular_file(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

tl_status tli_path_from_root(const char *root, const char *path, tli_arena *arena, const char **result) {
    char real[PATH_MAX];
    *result = NULL;
    if (!realpath(path, real) || !is_regular_file(real)) return TL_OK;
    size_t shared = 0;
    for (size_t i = 0; root[i] && root[i] == real[i]; i++)
        if (root[i] == '/') shared = i + 1;
    const char *text = tli_arena_text(arena, real + shared, strlen(real + shared));
    for (const char *at = root + shared; *at && text; at++)
        if (*at == '/') text = tli_arena_join(arena, "../", text, "");
    *result = text;
    return text ? TL_OK : TL_ERR_NOMEM;
}

bool tli_file_is_gone(const char *root, const tli_source_file *file) {
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s%s", root, file->path);
    return length < 0 || (size_t)length >= sizeof path || !is_regular_file(path);
}

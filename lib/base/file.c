// The calls of file.h that are the same on every system, which are mostly those that read.
#include <stdio.h>

#include "base/file_system.h"

void tli_path_extend(const tli_path *path, const char *suffix, tli_path *longer) {
    TLI_ASSERT(longer != path);
    (void)snprintf(longer->text, sizeof longer->text, "%.*s%.*s", TLI_PATH_ROOM, path->text,
                   TLI_SUFFIX_ROOM - 1, suffix);
}

bool tli_file_is_named(const tli_file *file) {
    tli_stamp held, named;
    if (tli_file_stamp(file, &held) != TL_OK) return false;
    if (tli_path_stamp(file->path, &named) != TL_OK) return false;
    return tli_stamp_same_file(&held, &named);
}

tl_status tli_file_read_at(const tli_file *file, uint64_t offset, void *data, size_t size) {
    unsigned char *bytes = data;
    size_t done = 0;
    while (done < size) {
        size_t count = 0;
        TLI_TRY(tli_file_take(file, offset + done, bytes + done, size - done, &count));
        if (count == 0) break;
        TLI_ASSERT(count <= size - done);
        done += count;
    }
    if (done < size) memset(bytes + done, 0, size - done);
    return TL_OK;
}

void tli_file_free(const tl_allocator *allocator, unsigned char *data, const tli_stamp *stamp) {
    if (data) tli_free(allocator, data, (size_t)stamp->size, TLI_CACHE_LINE);
}

tl_status tli_file_read_open(const tli_file *file, const tli_stamp *stamp, const tl_allocator *allocator,
                             unsigned char **data) {
    *data = NULL;
    if (stamp->size > PTRDIFF_MAX)
        return tli_file_refuse("read", file->path, "it is too large for the address space");
    const size_t size = (size_t)stamp->size;
    if (!size) return TL_OK;
    unsigned char *block = tli_alloc(allocator, size, TLI_CACHE_LINE);
    if (!block) return TLI_FAIL(TL_ERR_NOMEM, "no memory to read the %zu bytes of '%s'", size, file->path);
    const tl_status status = tli_file_read_at(file, 0, block, size);
    if (status == TL_OK) {
        *data = block;
    } else {
        tli_file_free(allocator, block, stamp);
    }
    return status;
}

tl_status tli_file_read(const char *path, const tl_allocator *allocator, unsigned char **data,
                        tli_stamp *stamp) {
    *data = NULL;
    tli_file file;
    tl_status status = tli_file_open(path, &file, stamp);
    if (status == TL_OK) status = tli_file_read_open(&file, stamp, allocator, data);
    tli_file_close(&file);
    if (status != TL_OK) *stamp = (tli_stamp){0};
    return status;
}

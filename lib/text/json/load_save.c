// Saving and loading text, and choosing between it and the binary format.
#include <taula/text.h>

#include "base/file.h"
#include "text/document/document.h"
#include "tool/format.h"

tl_status tl_db_save_text(tl_db *db, tl_buffer *text) {
    if (!db || !text) return TLI_FAIL_NULL(db ? "text" : "db");
    *text = (tl_buffer){0};
    tli_document document;
    tl_status status = tli_document_of(&document, db);
    tli_string out = {.allocator = document.arena.allocator};
    if (status == TL_OK) status = tli_document_write(&document, &out);
    tli_document_free(&document);
    return tli_string_finish(&out, status, text);
}

tl_status tl_db_load_text(tl_db *db, const void *text, size_t size) {
    if (!db || (!text && size)) return TLI_FAIL_NULL(db ? "text" : "db");
    return tli_load_text(db, text, size, NULL);
}

tl_status tl_db_save_any(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    TLI_TRY(tli_path_check_replaceable(path));
    if (!tli_is_text_name(path)) return tl_db_save(db, path);
    tl_buffer text;
    TLI_TRY(tl_db_save_text(db, &text));
    const tl_status status = tl_db_write_file(db, path, text.data, text.size);
    tl_buffer_free(&text);
    return status;
}

typedef struct text_file {
    tl_db *db;
    const char *path;
} text_file;

static tl_status load_text_file(const void *data, size_t size, void *ctx) {
    const text_file *file = ctx;
    return tli_load_text(file->db, data, size, file->path);
}

tl_status tl_db_load_any(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    if (!tli_is_text_file(path)) return tl_db_load(db, path);
    return tl_db_read_file(db, path, load_text_file, &(text_file){db, path});
}

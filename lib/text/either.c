// Saving and loading text, and choosing between it and the binary format.
#include <taula/text.h>

#include "base/file.h"
#include "text/document.h"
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

// A journal continues the binary file that it lies beside.
static tl_status check_no_journal(const char *path) {
    tli_path resolved, journal;
    tli_file file;
    TLI_TRY(tli_path_resolve(path, &resolved));
    tli_path_extend(&resolved, TLI_JOURNAL_SUFFIX, &journal);
    const tl_status status = tli_file_lock(journal.text, false, &file);
    tli_file_close(&file);
    return status == TL_ERR_NOT_FOUND ? TL_OK : status;
}

tl_status tl_db_save_any(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    TLI_TRY(tli_path_check_replaceable(path));
    if (!tli_is_text_name(path)) return tl_db_save(db, path);
    tl_buffer text;
    TLI_TRY(check_no_journal(path));
    TLI_TRY(tl_db_save_text(db, &text));
    const tl_status status = tli_file_replace(path, text.data, text.size);
    tl_buffer_free(&text);
    return status;
}

tl_status tl_db_load_any(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    if (!tli_is_text_file(path)) return tl_db_load(db, path);
    const tl_allocator allocator = tli_allocator_of(db);
    unsigned char *text;
    size_t size;
    tl_status status = tli_file_read(path, &allocator, &text, &size);
    if (status == TL_ERR_NOT_FOUND) return tl_db_load(db, path);
    if (status == TL_OK) status = tli_load_text(db, (const char *)text, size, path);
    tli_file_free(&allocator, text, size);
    return status;
}

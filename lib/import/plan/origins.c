// The files that each sheet comes from, and what the database remembers of how they were read.
#include "import/plan/importer.h"

static tl_status check_known_path(const tli_import *import) {
    const tli_source *sources = import->sources.items;
    for (size_t i = 0; i < import->sources.count; i++)
        for (size_t file = 0; file < sources[i].files.count; file++)
            if (strcmp(tli_source_file_at(&sources[i], file)->path, import->known_path) == 0) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "--source %s: no table remembers such a file",
                    tli_short_path(import->reading.desc->source).text);
}

// A pipe may be given any name. A file may be given its own, or that of one that is remembered.
static tl_status find_known_path(tli_import *import) {
    const tl_import_desc *desc = import->reading.desc;
    const char *own;
    TLI_TRY(tli_path_from_root(import->root, desc->paths.items[0], &import->reading.arena, &own));
    TLI_TRY(tli_path_from_root(import->root, desc->source, &import->reading.arena, &import->known_path));
    if (!import->known_path) import->known_path = desc->source;
    return !own || strcmp(own, import->known_path) == 0 ? TL_OK : check_known_path(import);
}

tl_status tli_import_open_sources(tli_import *import) {
    const tl_import_desc *desc = import->reading.desc;
    TLI_TRY(tli_find_root(desc->root ? desc->root : ".", &import->reading.arena, &import->root));
    TLI_TRY(tli_sources_read(import->db, &import->sources));
    return desc->source ? find_known_path(import) : TL_OK;
}

// As it is to be remembered.
static tl_status name_file(tli_import *import, const char *path, const char *part, tli_source_file *file) {
    *file = (tli_source_file){.part = part};
    TLI_TRY(tli_path_from_root(import->root, path, &import->reading.arena, &file->path));
    if (!file->path) file->path = import->known_path ? import->known_path : TLI_NAMELESS;
    return TL_OK;
}

// As it may have been remembered.
static tl_status name_old_file(tli_import *import, const char *path, const char *part,
                               tli_source_file *file) {
    *file = (tli_source_file){.path = import->known_path, .part = part};
    return file->path ? TL_OK : name_file(import, path, part, file);
}

static const tli_source *source_of_table(const tli_import *import, const char *table) {
    return tli_find_source(import->db, import->sources, tli_present_name(import->db, table));
}

tl_status tli_recall_table(tli_import *import, const char *path, const char *part, const char **table) {
    if (import->reading.desc->table || !import->sources.count) return TL_OK;
    tli_source_file file;
    TLI_TRY(name_old_file(import, path, part, &file));
    const tli_source *own = source_of_table(import, *table);
    if (tli_is_nameless(&file) || (own && tli_find_source_file(own->files, &file))) return TL_OK;
    for (size_t i = 0; i < import->sources.count; i++) {
        const tli_source *source = (const tli_source *)import->sources.items + i;
        if (!tli_find_source_file(source->files, &file)) continue;
        const char *name = tli_present_name(import->db, source->table.name);
        const bool exists = tli_info_called(import->db, name) || tl_db_find_link(import->db, name);
        if (!exists || source_of_table(import, name) != source) continue;
        *table = tli_import_copy(import, name);
        return *table ? TL_OK : TL_ERR_NOMEM;
    }
    return TL_OK;
}

tl_status tli_is_known_sheet(tli_import *import, const tli_sheet *sheet, bool *is_known) {
    tli_source_file file;
    TLI_TRY(name_file(import, sheet->file ? sheet->file : sheet->path, sheet->part, &file));
    const tli_source *source = source_of_table(import, sheet->table);
    *is_known = source && !tli_is_nameless(&file) && tli_find_source_file(source->files, &file);
    return TL_OK;
}

// The options that an earlier import gave for another file may not suit this one, but readers use them only
// where they fit.
tl_status tli_recall_precedent(tli_import *import, const char *table, const char *path, const char *part) {
    tli_precedent *precedent = &import->reading.precedent;
    *precedent = (tli_precedent){0};
    const tli_source *source = source_of_table(import, table);
    if (!source || !source->files.count) return TL_OK;
    tli_source_file wanted;
    TLI_TRY(name_old_file(import, path, part, &wanted));
    const tli_source_file *file = tli_find_source_file(source->files, &wanted);
    // Nameless files come first, and the one that stands for a table's own rows has no options.
    if (!file) file = tli_source_file_at(source, source->files.count - 1);
    precedent->dialect = file->dialect;
    const char **names = tli_arena_array(&import->reading.arena, source->columns.count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    for (size_t i = 0; i < source->columns.count; i++) {
        const char *name = tli_source_column_at(source, i)->name;
        if (*name) names[precedent->column_count++] = name;
    }
    precedent->columns = names;
    return TL_OK;
}

static tli_dialect dialect_to_remember(const tl_import_desc *desc, tli_dialect dialect) {
    if (desc->encoding) dialect.encoding = desc->encoding;
    if (desc->separator) dialect.separator = desc->separator;
    if (desc->decimal) dialect.decimal = desc->decimal;
    if (desc->header_line || desc->no_header) {
        dialect.header_line = desc->header_line;
        dialect.no_header = desc->no_header;
    }
    if (desc->quotes || desc->no_quotes) {
        dialect.quotes = desc->quotes;
        dialect.no_quotes = desc->no_quotes;
    }
    if (desc->keep_notes || desc->skip_notes) {
        dialect.keep_notes = desc->keep_notes;
        dialect.skip_notes = desc->skip_notes;
    }
    return dialect;
}

static tl_status add_origin(tli_import *import, tli_table_plan *plan, const tli_sheet *sheet,
                            const char *path, size_t row_count) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, plan->origins, 1));
    const size_t first = plan->origins.count ? plan->origins.data[plan->origins.count - 1].end : 0;
    tli_origin origin = {.path = path, .first = first, .end = first + row_count, .old_file = TLI_NO_POSITION};
    origin.file_path = sheet->file ? sheet->file : path;
    TLI_TRY(name_file(import, origin.file_path, sheet->part, &origin.file));
    origin.file.shape = sheet->shape;
    origin.file.dialect = dialect_to_remember(import->reading.desc, sheet->precedent.dialect);
    TLI_PUSH(plan->origins, origin);
    return TL_OK;
}

tl_status tli_add_origins(tli_import *import, tli_table_plan *plan, const tli_sheet *sheet) {
    if (!sheet->height || sheet->file || sheet->replaces_rows)
        return add_origin(import, plan, sheet, sheet->path, sheet->height);
    size_t first = 0;
    for (size_t end = 1; end <= sheet->height; end++) {
        const char *path = sheet->sources.data[first].path;
        if (end < sheet->height && sheet->sources.data[end].path == path) continue;
        TLI_TRY(add_origin(import, plan, sheet, path, end - first));
        first = end;
    }
    return TL_OK;
}

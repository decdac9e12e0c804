// The files that each sheet comes from, and what the database remembers of how they were read.
#include "import/plan/importer.h"

tl_status tli_import_open_sources(tli_import *import) {
    const char *root = import->reading.desc->root;
    TLI_TRY(tli_find_root(root ? root : ".", &import->reading.arena, &import->root));
    return tli_sources_read(import->db, &import->sources);
}

static tl_status name_file(tli_import *import, const char *path, const char *part, tli_source_file *file) {
    const char *given = import->reading.desc->source;
    *file = (tli_source_file){.part = part};
    TLI_TRY(tli_path_from_root(import->root, given ? given : path, &import->reading.arena, &file->path));
    if (!file->path) file->path = given ? given : TLI_NAMELESS;
    return TL_OK;
}

// The options that an earlier import gave for another file may not suit this one, but readers use them only
// where they fit.
tl_status tli_recall_precedent(tli_import *import, const char *table, const char *path, const char *part) {
    tli_precedent *precedent = &import->reading.precedent;
    *precedent = (tli_precedent){0};
    const tli_source *source =
        tli_find_source(import->db, import->sources, tli_present_name(import->db, table));
    if (!source || !source->files.count) return TL_OK;
    tli_source_file wanted;
    TLI_TRY(name_file(import, path, part, &wanted));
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
    TLI_TRY(name_file(import, sheet->file ? sheet->file : path, sheet->part, &origin.file));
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

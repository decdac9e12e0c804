// Storing what the files say now, for the next import.
#include <stdio.h>
#include <stdlib.h>

#include "import/merge/merge.h"

tl_status tli_replace_source(tli_import *import, const tli_source *old, tli_source source) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->new_sources, 1));
    TLI_PUSH(import->new_sources, ((tli_new_source){old, source}));
    return TL_OK;
}

/* ---- The entries of one file ---- */

// Goes through the rows that were read.
typedef struct said_reader {
    const char *at;
    size_t written, deleted;
} said_reader;

// Reads from the table what it has stored for the cells that were taken.
static void read_stored(tli_import *import, const tli_table_plan *plan, size_t row) {
    const tli_table_merge *merge = plan->merge;
    const void *stored = NULL;
    for (size_t column = 0; column < plan->sheet.width; column++) {
        if (column == plan->id_column || tli_cell_is_kept(plan, row, column)) continue;
        tli_cell_tokens *cell = &merge->cells[merge->slot_of_column[column]];
        cell->stored = cell->said;
        const bool is_digits = cell->said && cell->said <= TLI_EXACT_TOKENS;
        if (merge->is_plain[column] && (is_digits || (!cell->said && !plan->kept))) continue;
        if (!stored) stored = tl_table_get(plan->table, plan->ids[row]);
        cell->stored = tli_token_of_field(import, plan->table, stored, plan->columns[column].field);
    }
}

static void write_said_row(tli_import *import, const tli_table_plan *plan, said_reader *reader,
                           tli_entry_writer *writer) {
    const tli_table_merge *merge = plan->merge;
    const bool is_deleted = *reader->at == TLI_DELETED_ROW;
    tli_decode_cells(reader->at + 1, merge->cells, merge->slots.count);
    reader->at += strlen(reader->at) + 1;
    if (is_deleted) {
        tli_write_entry(writer, merge->deleted_marks.data[reader->deleted++], merge->cells);
        return;
    }
    read_stored(import, plan, reader->written);
    tli_write_entry(writer, tli_mark_of(plan->ids[reader->written++]), merge->cells);
}

static void copy_kept_rows(const tli_table_merge *merge, const tli_old_file *old, tli_entry_writer *writer) {
    for (size_t i = old->first; i < old->end; i++)
        if (merge->old_rows.data[i].is_kept) tli_copy_entry(writer, merge->old_rows.data[i].entry);
}

static tl_status make_origin_entries(tli_import *import, const tli_table_plan *plan, tli_origin *origin,
                                     said_reader *reader) {
    const tli_table_merge *merge = plan->merge;
    tli_entry_writer writer = {.arena = &import->entries, .column_count = merge->slots.count};
    if (plan->is_link) {
        tli_entry_reader edges = {.rows = origin->file.rows};
        for (tli_entry entry; tli_next_entry(&edges, &entry);)
            tli_copy_entry(&writer, entry);
    } else {
        for (size_t row = origin->first; row < origin->end; row++)
            write_said_row(import, plan, reader, &writer);
    }
    if (origin->old_file != TLI_NO_POSITION)
        copy_kept_rows(merge, &merge->old_files.data[origin->old_file], &writer);
    return tli_finish_entries(&writer, &origin->file.rows);
}

/* ---- The files of one table ---- */

// An old file stays remembered unless it has a new version or has been pruned. A nameless one has no use but
// for its rows that no other file has.
static tl_status keep_old_file(tli_import *import, const tli_table_merge *merge, const tli_old_file *old,
                               tli_source_file *files, size_t *count) {
    const bool is_pruned = old->is_obsolete && import->reading.desc->prune;
    if (old->origin != TLI_NO_POSITION ? !old->has_copy : is_pruned || !merge->old_rows.count) return TL_OK;
    files[*count] = old->file;
    if (tli_is_nameless(&old->file)) {
        tli_entry_writer writer = {.arena = &import->entries, .column_count = merge->slots.count};
        copy_kept_rows(merge, old, &writer);
        TLI_TRY(tli_finish_entries(&writer, &files[*count].rows));
        if (!files[*count].rows.count) return TL_OK;
    }
    ++*count;
    return TL_OK;
}

// Gives each nameless file a number of its own.
static tl_status number_nameless_files(tli_arena *arena, tli_source_file *files, size_t count) {
    size_t number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!tli_is_nameless(&files[i])) continue;
        char text[24];
        const int length = snprintf(text, sizeof text, "%zu", ++number);
        files[i].part = tli_arena_text(arena, text, (size_t)length);
        if (!files[i].part) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

tl_status tli_make_entries(tli_import *import, tli_table_plan *plan) {
    const char *name = plan->sheet.table;
    const tli_source *old = tli_find_source(import->db, import->sources, name);
    if (import->reading.desc->forget) return tli_replace_source(import, old, (tli_source){0});
    tli_table_merge *merge = plan->merge;
    tli_arena *arena = &import->reading.arena;
    tli_source_file *files =
        tli_arena_array(arena, merge->old_files.count + plan->origins.count, sizeof *files);
    if (!files) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < merge->old_files.count; i++)
        TLI_TRY(keep_old_file(import, merge, &merge->old_files.data[i], files, &count));
    said_reader reader = {.at = merge->said.data};
    for (size_t i = 0; i < plan->origins.count; i++) {
        TLI_TRY(make_origin_entries(import, plan, &plan->origins.data[i], &reader));
        files[count++] = plan->origins.data[i].file;
    }
    tli_string_free(&merge->said);
    TLI_TRY(tli_string_status(&import->scratch));
    TLI_TRY(number_nameless_files(arena, files, count));
    qsort(files, count, sizeof *files, tli_compare_source_files);
    const tli_source source = {.table = old ? old->table : tli_lasting_table_name(import->db, name),
                               .columns = {merge->slots.data, merge->slots.count},
                               .files = {files, count}};
    return tli_replace_source(import, old, source);
}

/* ---- All the tables ---- */

static bool is_dropped(const tl_db *db, const tli_source *source) {
    const char *name = source->table.name;
    const size_t length = strlen(TLI_GRID_SOURCE);
    if (strncmp(name, TLI_GRID_SOURCE, length) == 0) return !tl_db_find_grid(db, name + length);
    return !tli_info_called(db, tli_present_name(db, name)) && !tl_db_find_link(db, name);
}

tl_status tli_remember(tli_import *import) {
    const tli_source *old = import->sources.items;
    tli_arena *arena = &import->reading.arena;
    tli_source *sources =
        tli_arena_array(arena, import->sources.count + import->new_sources.count, sizeof *sources);
    bool *is_replaced = tli_arena_array(arena, import->sources.count, sizeof *is_replaced);
    if (!sources || !is_replaced) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < import->new_sources.count; i++) {
        const tli_new_source *made = &import->new_sources.data[i];
        if (made->old) is_replaced[made->old - old] = true;
        if (!import->reading.desc->forget) sources[count++] = made->source;
    }
    for (size_t i = 0; i < import->sources.count; i++)
        if (!is_replaced[i] && !is_dropped(import->db, &old[i])) sources[count++] = old[i];
    if (!count && !import->sources.count) return TL_OK;
    return tli_sources_write(import->db, sources, count);
}

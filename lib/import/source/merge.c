// Merging the sources of two branches: by table, file, row and cell.
#include <stdlib.h>

#include "import/source/source.h"

enum { BASE, WINNER, LOSER, SIDES };

typedef struct source_merger {
    tli_arena arena;
    // Of the source that is being merged:
    bool is_map;
    size_t column_count;           // in the result
    size_t *columns[SIDES];        // for each of those, its number on a side, or SIZE_MAX
    size_t widths[SIDES];          // how many columns a side has
    tli_cell_tokens *decoded;      // room for any side's
    tli_cell_tokens *cells[SIDES]; // a side's, in the columns of the result
} source_merger;

/* ---- Pairing the items of three lists ---- */

// One item on each side, or NULL.
typedef struct trio {
    const void *sides[SIDES];
} trio;

typedef tl_id identify_fn(const void *item);

// Fills `trios` with a row for each item of any side. The winner's come first, in their order.
static tl_status pair_items(const tl_list lists[SIDES], size_t size, identify_fn *identify,
                            tl_table **trios) {
    static const int order[SIDES] = {WINNER, LOSER, BASE};
    *trios = tl_table_new(&(tl_table_desc){.size = sizeof(trio)});
    if (!*trios) return TL_ERR_NOMEM;
    for (int turn = 0; turn < SIDES; turn++) {
        const int side = order[turn];
        for (size_t i = 0; i < lists[side].count; i++) {
            const void *item = (const char *)lists[side].items + i * size;
            const tl_id id = identify(item);
            if (!tl_table_has(*trios, id)) TLI_TRY(tl_table_insert(*trios, id, NULL));
            ((trio *)tl_table_get_mut(*trios, id))->sides[side] = item;
        }
    }
    return TL_OK;
}

// An item stays unless a side has removed it.
static bool stays(const trio *item) {
    return !item->sides[BASE] || (item->sides[WINNER] && item->sides[LOSER]);
}

static const void *either_side(const trio *item) {
    return item->sides[WINNER] ? item->sides[WINNER] : item->sides[LOSER];
}

/* ---- Rows ---- */

static tl_id identify_entry(const void *entry) {
    return tli_id_of_mark(((const tli_entry *)entry)->mark);
}

static tl_status list_entries(tli_arena *arena, const tli_source_file *file, tl_list *list) {
    const tli_entry_reader start = {.rows = file ? file->rows : (tl_list){0}};
    tli_entry_reader reader = start;
    tli_entry entry;
    size_t count = 0;
    while (tli_next_entry(&reader, &entry))
        count++;
    tli_entry *entries = tli_arena_array(arena, count, sizeof *entries);
    if (!entries) return TL_ERR_NOMEM;
    reader = start;
    for (size_t i = 0; i < count; i++)
        tli_next_entry(&reader, &entries[i]);
    *list = (tl_list){entries, count};
    return TL_OK;
}

static bool same_tokens(tli_cell_tokens a, tli_cell_tokens b) {
    return a.said == b.said && a.stored == b.stored;
}

// Fills `merger->cells`, with nulls for a side that lacks the row.
static void decode_sides(const source_merger *merger, const trio *row) {
    for (int side = 0; side < SIDES; side++) {
        const tli_entry *entry = row->sides[side];
        tli_decode_cells(entry ? entry->cells : "", merger->decoded, merger->widths[side]);
        for (size_t i = 0; i < merger->column_count; i++) {
            const size_t column = merger->columns[side][i];
            merger->cells[side][i] = column == SIZE_MAX ? (tli_cell_tokens){0} : merger->decoded[column];
        }
    }
}

// Whether the one side that still has a row has changed it.
static bool is_changed(const source_merger *merger, const trio *row) {
    const int side = row->sides[WINNER] ? WINNER : LOSER;
    decode_sides(merger, row);
    for (size_t i = 0; i < merger->column_count; i++)
        if (merger->cells[side][i].said != merger->cells[BASE][i].said) return true;
    return false;
}

// The merge of the content may combine two changes to a list or a struct, so neither side's token would be
// right.
static tli_cell_tokens merge_tokens(const source_merger *merger, size_t column) {
    const tli_cell_tokens winner = merger->cells[WINNER][column];
    const tli_cell_tokens loser = merger->cells[LOSER][column];
    const tli_cell_tokens base = merger->cells[BASE][column];
    if (same_tokens(winner, base)) return loser;
    if (same_tokens(loser, base) || same_tokens(winner, loser) || merger->is_map) return winner;
    if (winner.said == loser.said) return (tli_cell_tokens){winner.said, TLI_UNKNOWN_TOKEN};
    return (tli_cell_tokens){TLI_UNKNOWN_TOKEN, TLI_UNKNOWN_TOKEN};
}

// A row that one side has removed and the other has changed may stay in the table, so it stays remembered. A
// chunk that a side lacks is all zeros there.
static void write_merged_entry(const source_merger *merger, const trio *row, tli_entry_writer *writer) {
    if (!stays(row) && !is_changed(merger, row)) return;
    decode_sides(merger, row);
    const tli_cell_tokens *kept = merger->cells[row->sides[WINNER] ? WINNER : LOSER];
    for (size_t i = 0; i < merger->column_count; i++) {
        const bool is_merged = stays(row) || (merger->is_map && i >= TLI_CHUNK_POSITION);
        merger->decoded[i] = is_merged ? merge_tokens(merger, i) : kept[i];
    }
    tli_write_entry(writer, ((const tli_entry *)either_side(row))->mark, merger->decoded);
}

// Writes the rows that only the loser has, from its entry `first` up to the next one that the winner has.
static void write_added_run(const source_merger *merger, const tl_table *rows, tl_list entries, size_t first,
                            tli_entry_writer *writer) {
    for (size_t i = first; i < entries.count; i++) {
        const trio *row = tl_table_get(rows, identify_entry((const tli_entry *)entries.items + i));
        if (row->sides[WINNER]) return;
        write_merged_entry(merger, row, writer);
    }
}

// They keep the winner's order. One that the loser has added follows the row that it follows there.
static tl_status merge_rows(source_merger *merger, const trio *file, tl_list *result) {
    tl_list entries[SIDES];
    for (int side = 0; side < SIDES; side++)
        TLI_TRY(list_entries(&merger->arena, file->sides[side], &entries[side]));
    tl_table *rows;
    tl_status status = pair_items(entries, sizeof(tli_entry), identify_entry, &rows);
    if (status == TL_OK) {
        tli_entry_writer writer = {.arena = &merger->arena, .column_count = merger->column_count};
        write_added_run(merger, rows, entries[LOSER], 0, &writer);
        for (size_t i = 0; i < tl_table_count(rows); i++) {
            const trio *row = tli_nth_row(rows, i);
            const tli_entry *other = row->sides[LOSER];
            if (!row->sides[WINNER]) break;
            write_merged_entry(merger, row, &writer);
            if (!other) continue;
            const size_t next = (size_t)(other - (const tli_entry *)entries[LOSER].items) + 1;
            write_added_run(merger, rows, entries[LOSER], next, &writer);
        }
        status = tli_finish_entries(&writer, result);
    }
    tl_table_free(rows);
    return status;
}

/* ---- Files ---- */

static tl_id identify_file(const void *file) {
    return tli_id_of_source_file(file);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_dialect(const tli_dialect *a, const tli_dialect *b) {
    return same_text(a->encoding, b->encoding) && a->header_line == b->header_line &&
           a->separator == b->separator && a->decimal == b->decimal && a->no_header == b->no_header &&
           a->no_quotes == b->no_quotes && a->quotes == b->quotes && a->keep_notes == b->keep_notes &&
           a->skip_notes == b->skip_notes;
}

static bool same_rows(tl_list a, tl_list b) {
    if (a.count != b.count) return false;
    for (size_t i = 0; i < a.count; i++)
        if (!same_text(((const char *const *)a.items)[i], ((const char *const *)b.items)[i])) return false;
    return true;
}

// Leaves `result` without a path if the file goes.
static tl_status merge_file(source_merger *merger, const trio *file, tli_source_file *result) {
    const tli_source_file *base = file->sides[BASE];
    const tli_source_file *loser = file->sides[LOSER];
    const tli_source_file *own = either_side(file);
    *result = (tli_source_file){0};
    if (!own || (!stays(file) && same_rows(own->rows, base->rows))) return TL_OK;
    *result = *own;
    if (base && loser && tli_compare_source_files(own, base) == 0) {
        result->path = loser->path;
        result->part = loser->part;
    }
    if (base && loser && same_text(own->shape, base->shape)) result->shape = loser->shape;
    if (base && loser && same_dialect(&own->dialect, &base->dialect)) result->dialect = loser->dialect;
    return merge_rows(merger, file, &result->rows);
}

// `added` gets the marks of the files that only this side has, each with the number of its file.
static tl_status list_added_marks(const tl_table *files, int side, tl_table *added) {
    TLI_TRY(tl_table_clear(added));
    for (size_t i = 0; i < tl_table_count(files); i++) {
        const trio *file = tli_nth_row(files, i);
        if (file->sides[BASE] || !file->sides[side] || file->sides[WINNER + LOSER - side]) continue;
        tli_entry_reader reader = {.rows = ((const tli_source_file *)file->sides[side])->rows};
        for (tli_entry entry; tli_next_entry(&reader, &entry);)
            TLI_TRY(tl_table_set(added, tli_id_of_mark(entry.mark), &i));
    }
    return TL_OK;
}

// A file that one side has lost has been renamed there, if a file that it has added has one of its rows.
static tl_status follow_renames(tl_table *files, int side, tl_table *added) {
    TLI_TRY(list_added_marks(files, side, added));
    for (size_t i = 0; i < tl_table_count(files) && tl_table_count(added); i++) {
        trio *file = tl_table_get_mut(files, tl_table_ids(files)[i]);
        if (!file->sides[BASE]) continue;
        tli_entry_reader reader = {.rows = ((const tli_source_file *)file->sides[BASE])->rows};
        for (tli_entry entry; !file->sides[side] && tli_next_entry(&reader, &entry);) {
            const size_t *number = tl_table_get(added, tli_id_of_mark(entry.mark));
            if (!number) continue;
            trio *renamed = tl_table_get_mut(files, tl_table_ids(files)[*number]);
            file->sides[side] = renamed->sides[side];
            renamed->sides[side] = NULL;
        }
    }
    return TL_OK;
}

// The layers of a map all have the same marks.
static tl_status follow_all_renames(const source_merger *merger, tl_table *files) {
    if (merger->is_map) return TL_OK;
    tl_table *added = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    tl_status status = added ? follow_renames(files, WINNER, added) : TL_ERR_NOMEM;
    if (status == TL_OK) status = follow_renames(files, LOSER, added);
    tl_table_free(added);
    return status;
}

static tl_status merge_files(source_merger *merger, tl_table *files, tli_source *result) {
    TLI_TRY(follow_all_renames(merger, files));
    tli_source_file *merged = tli_arena_array(&merger->arena, tl_table_count(files), sizeof *merged);
    if (!merged) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < tl_table_count(files); i++) {
        TLI_TRY(merge_file(merger, tli_nth_row(files, i), &merged[count]));
        if (merged[count].path) count++;
    }
    qsort(merged, count, sizeof *merged, tli_compare_source_files);
    result->files = (tl_list){merged, count};
    return TL_OK;
}

/* ---- Columns ---- */

static tl_id identify_column(const void *column) {
    return tli_id_of_lasting_name(((const tli_source_column *)column)->field);
}

static void use_chunk_columns(source_merger *merger) {
    merger->column_count = TLI_CHUNK_TOKENS;
    for (int side = 0; side < SIDES; side++) {
        merger->widths[side] = TLI_CHUNK_TOKENS;
        for (size_t i = 0; i < TLI_CHUNK_TOKENS; i++)
            merger->columns[side][i] = i;
    }
}

static tl_status merge_columns(source_merger *merger, const tl_list lists[SIDES], const tl_table *columns,
                               tli_source *result) {
    const size_t count = merger->is_map ? TLI_CHUNK_TOKENS : tl_table_count(columns);
    tli_source_column *merged = tli_arena_array(&merger->arena, count, sizeof *merged);
    const size_t widest = count + lists[BASE].count + lists[WINNER].count + lists[LOSER].count;
    merger->decoded = tli_arena_array(&merger->arena, widest, sizeof(tli_cell_tokens));
    if (!merged || !merger->decoded) return TL_ERR_NOMEM;
    for (int side = 0; side < SIDES; side++) {
        merger->widths[side] = lists[side].count;
        merger->columns[side] = tli_arena_array(&merger->arena, count, sizeof(size_t));
        merger->cells[side] = tli_arena_array(&merger->arena, count, sizeof(tli_cell_tokens));
        if (!merger->columns[side] || !merger->cells[side]) return TL_ERR_NOMEM;
    }
    if (merger->is_map) {
        use_chunk_columns(merger);
        return TL_OK;
    }
    merger->column_count = 0;
    for (size_t i = 0; i < count && either_side(tli_nth_row(columns, i)); i++) {
        const trio *column = tli_nth_row(columns, i);
        const tli_source_column *base = column->sides[BASE];
        const tli_source_column *loser = column->sides[LOSER];
        merged[i] = *(const tli_source_column *)either_side(column);
        if (loser && loser->typed) merged[i].typed = true;
        if (base && loser && strcmp(merged[i].name, base->name) == 0) merged[i].name = loser->name;
        for (int side = 0; side < SIDES; side++) {
            const tli_source_column *own = column->sides[side];
            const tli_source_column *first = lists[side].items;
            merger->columns[side][i] = own ? (size_t)(own - first) : SIZE_MAX;
        }
        merger->column_count++;
    }
    result->columns = (tl_list){merged, merger->column_count};
    return TL_OK;
}

/* ---- Sources ---- */

static tl_id identify_source(const void *source) {
    return tli_id_of_lasting_name(((const tli_source *)source)->table);
}

static tl_status merge_source(source_merger *merger, const trio *source, tli_source *result) {
    *result = *(const tli_source *)either_side(source);
    if (!source->sides[WINNER] || !source->sides[LOSER]) return TL_OK;
    merger->is_map = strncmp(result->table.name, TLI_GRID_SOURCE, strlen(TLI_GRID_SOURCE)) == 0;
    tl_list column_lists[SIDES] = {{0}};
    tl_list file_lists[SIDES] = {{0}};
    for (int side = 0; side < SIDES; side++) {
        const tli_source *own = source->sides[side];
        if (!own) continue;
        column_lists[side] = own->columns;
        file_lists[side] = own->files;
    }
    tl_table *columns;
    tl_table *files = NULL;
    tl_status status = pair_items(column_lists, sizeof(tli_source_column), identify_column, &columns);
    if (status == TL_OK) status = merge_columns(merger, column_lists, columns, result);
    if (status == TL_OK) status = pair_items(file_lists, sizeof(tli_source_file), identify_file, &files);
    if (status == TL_OK) status = merge_files(merger, files, result);
    tl_table_free(columns);
    tl_table_free(files);
    return status;
}

static tl_status merge_sources(source_merger *merger, const tl_table *sources, tl_db *into) {
    tli_source *merged = tli_arena_array(&merger->arena, tl_table_count(sources), sizeof *merged);
    if (!merged) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < tl_table_count(sources); i++) {
        const trio *source = tli_nth_row(sources, i);
        if (stays(source)) TLI_TRY(merge_source(merger, source, &merged[count++]));
    }
    TLI_TRY(tli_sources_add_table(into));
    return tli_sources_write(into, merged, count);
}

tl_status tli_sources_merge(const tl_db *base, const tl_db *winner, const tl_db *loser, tl_db *into) {
    const tl_db *const dbs[SIDES] = {base, winner, loser};
    tl_list lists[SIDES] = {{0}};
    for (int side = 0; side < SIDES; side++)
        if (dbs[side]) TLI_TRY(tli_sources_read(dbs[side], &lists[side]));
    source_merger merger = {0};
    tl_table *sources;
    tl_status status = pair_items(lists, sizeof(tli_source), identify_source, &sources);
    if (status == TL_OK) status = merge_sources(&merger, sources, into);
    tl_table_free(sources);
    tli_arena_free(&merger.arena);
    return status;
}

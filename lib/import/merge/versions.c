// Pairing rows that have no key by their content, and telling a second file from a new version of the first.
#include "import/merge/merge.h"

typedef TLI_VEC(uint32_t) row_list;

// Some old rows and some of the sheet's, which are compared in the columns that both have.
typedef struct comparison {
    tli_import *import;
    tli_table_plan *plan;
    tl_table *taken; // the marks of the old rows that are paired
    row_list old_rows, new_rows;
    tli_arena arena;
    size_t width;
    bool are_blank; // the old rows are null in every column
    uint64_t *old_tokens, *new_tokens;
    uint32_t *matches; // for each of `new_rows`, a position in `old_rows` or TLI_UNRANKED
} comparison;

static tl_status add_row(row_list *list, size_t row) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, *list, 1));
    TLI_PUSH(*list, (uint32_t)row);
    return TL_OK;
}

static void start_comparison(comparison *own) {
    own->old_rows.count = 0;
    own->new_rows.count = 0;
    tli_arena_reset(&own->arena);
}

// A nameless file may stand for a table's own rows, and those that no import has made are left out.
static tl_status add_old_rows(comparison *own, const tli_old_file *file) {
    const tli_table_merge *merge = own->plan->merge;
    for (size_t number = file->first; number < file->end; number++) {
        const tli_old_row *row = &merge->old_rows.data[number];
        if (row->is_paired || tl_table_has(own->taken, tli_id_of_mark(row->entry.mark))) continue;
        const tl_id id = tli_id_with_mark(merge, row->entry.mark);
        if (tli_is_nameless(&file->file) && !tl_id_is_nil(id) && !tli_is_content_id(own->plan->table, id))
            continue;
        tli_decode_old_row(merge, (uint32_t)number, merge->cells);
        if (!tli_cells_have_key(own->plan, merge->cells)) TLI_TRY(add_row(&own->old_rows, number));
    }
    return TL_OK;
}

static tl_status add_new_rows(comparison *own, const tli_origin *origin) {
    for (size_t row = origin->first; row < origin->end; row++)
        if (own->plan->merge->partners[row] == TLI_UNRANKED && tl_id_is_nil(own->plan->ids[row]))
            TLI_TRY(add_row(&own->new_rows, row));
    return TL_OK;
}

// Lists the sheet's columns in which some of the old rows have a value.
static size_t *choose_columns(comparison *own) {
    const tli_table_merge *merge = own->plan->merge;
    bool *is_filled = tli_arena_array(&own->arena, merge->slots.count, sizeof *is_filled);
    size_t *columns = tli_arena_array(&own->arena, own->plan->sheet.width, sizeof *columns);
    if (!is_filled || !columns) return NULL;
    for (size_t i = 0; i < own->old_rows.count; i++) {
        tli_decode_old_row(merge, own->old_rows.data[i], merge->cells);
        for (size_t slot = 0; slot < merge->slots.count; slot++)
            if (merge->cells[slot].said) is_filled[slot] = true;
    }
    own->width = 0;
    own->are_blank = !memchr(is_filled, true, merge->slots.count);
    for (size_t column = 0; column < own->plan->sheet.width; column++)
        if (column != own->plan->id_column && is_filled[merge->slot_of_column[column]])
            columns[own->width++] = column;
    return columns;
}

// Fills `matches`.
static tl_status compare(comparison *own) {
    const tli_table_merge *merge = own->plan->merge;
    if (!own->old_rows.count) own->new_rows.count = 0;
    if (!own->new_rows.count) return TL_OK;
    const size_t *columns = choose_columns(own);
    own->old_tokens = tli_arena_array(&own->arena, own->old_rows.count, own->width * sizeof(uint64_t));
    own->new_tokens = tli_arena_array(&own->arena, own->new_rows.count, own->width * sizeof(uint64_t));
    own->matches = tli_arena_array(&own->arena, own->new_rows.count, sizeof *own->matches);
    if (!columns || !own->old_tokens || !own->new_tokens || !own->matches) return TL_ERR_NOMEM;
    if (!own->width && !own->are_blank) {
        own->new_rows.count = 0;
        return TL_OK;
    }
    uint64_t *to = own->old_tokens;
    for (size_t row = 0; row < own->old_rows.count; row++) {
        tli_decode_old_row(merge, own->old_rows.data[row], merge->cells);
        for (size_t i = 0; i < own->width; i++)
            *to++ = merge->cells[merge->slot_of_column[columns[i]]].said;
    }
    to = own->new_tokens;
    for (size_t row = 0; row < own->new_rows.count; row++)
        for (size_t i = 0; i < own->width; i++)
            *to++ = tli_token_of_cell(own->import, own->plan, own->new_rows.data[row], columns[i]);
    return tli_match_rows((tli_token_rows){own->old_tokens, own->old_rows.count},
                          (tli_token_rows){own->new_tokens, own->new_rows.count}, own->width, own->matches);
}

static tli_likeness likeness_of_match(const comparison *own, size_t at) {
    TLI_ASSERT(own->matches[at] != TLI_UNRANKED);
    return tli_compare_tokens(own->old_tokens + own->matches[at] * own->width,
                              own->new_tokens + at * own->width, own->width);
}

static tl_status take_matches(comparison *own, bool only_equal) {
    tli_table_merge *merge = own->plan->merge;
    for (size_t at = 0; at < own->new_rows.count; at++) {
        if (own->matches[at] == TLI_UNRANKED || (only_equal && likeness_of_match(own, at).different))
            continue;
        const uint32_t partner = own->old_rows.data[own->matches[at]];
        tli_old_row *old = &merge->old_rows.data[partner];
        if (tl_table_has(own->taken, tli_id_of_mark(old->entry.mark))) continue;
        TLI_TRY(tl_table_insert(own->taken, tli_id_of_mark(old->entry.mark), NULL));
        old->is_paired = true;
        merge->partners[own->new_rows.data[at]] = partner;
        own->plan->ids[own->new_rows.data[at]] = tli_id_with_mark(merge, old->entry.mark);
    }
    return TL_OK;
}

/* ---- Unknown files ---- */

// What the rows of one unknown file have in common with those of one old file.
typedef struct overlap {
    size_t rows; // of the old file, that have no key
    size_t equal, similar;
} overlap;

static tl_status fail_ambiguous(const comparison *own, const tli_origin *origin, const tli_old_file *old) {
    const tli_phrase itself = tli_short_path(origin->file_path);
    if (tli_is_nameless(&old->file))
        return TLI_FAIL_FILE(
            TL_ERR_CONFLICT, origin->path,
            "its rows have no key, and are much like those that table '%s' has; --prune replaces "
            "those, and --source '%s' adds to them",
            own->plan->sheet.table, itself.text);
    return TLI_FAIL_FILE(
        TL_ERR_CONFLICT, origin->path,
        "its rows have no key, and it may be a new version of '%s'; if so pass --prune or --source "
        "'%s%s', and if it adds to that, --source '%s'",
        tli_short_path(tli_base_name(old->file.path)).text, old->is_gone ? "" : own->import->root,
        old->file.path, itself.text);
}

// Takes the origin for a new version of the old file, or for another file, or fails if it may be either.
static tl_status judge_overlap(comparison *own, tli_origin *origin, size_t number, overlap found) {
    const tl_import_desc *desc = own->import->reading.desc;
    tli_old_file *old = &own->plan->merge->old_files.data[number];
    if (old->origin != TLI_NO_POSITION || origin->old_file != TLI_NO_POSITION) return TL_OK;
    const bool is_same = 2 * found.equal > found.rows;
    const bool is_similar = 2 * found.similar >= found.rows;
    const bool is_moved = old->is_gone && !tli_is_nameless(&old->file) &&
                          strcmp(tli_base_name(old->file.path), tli_base_name(origin->file.path)) == 0;
    // A table that was imported with no memory has come from the file that has its name.
    const bool is_namesake = !own->plan->merge->source && !desc->table;
    const bool is_copy = found.equal == found.rows && !desc->table;
    bool is_version = is_namesake || is_copy || (is_same && old->is_gone);
    if (is_similar && (is_moved || desc->prune || own->plan->sheet.replaces_rows)) is_version = true;
    if (!is_version && (is_similar || is_moved) && !desc->prune) return fail_ambiguous(own, origin, old);
    if (!is_version) return TL_OK;
    old->origin = (size_t)(origin - own->plan->origins.data);
    old->has_copy = !old->is_gone && !desc->prune && !own->plan->sheet.replaces_rows;
    origin->old_file = number;
    return TL_OK;
}

static size_t file_of_match(const comparison *own, size_t at) {
    return own->plan->merge->old_rows.data[own->old_rows.data[own->matches[at]]].file;
}

// The origin's rows are those of `new_rows` from `*at` on.
static tl_status judge_origin(comparison *own, tli_origin *origin, overlap *overlaps, size_t *at) {
    const size_t first = *at;
    for (; *at < own->new_rows.count && own->new_rows.data[*at] < origin->end; ++*at) {
        if (own->matches[*at] == TLI_UNRANKED) continue;
        const tli_likeness cells = likeness_of_match(own, *at);
        overlap *found = &overlaps[file_of_match(own, *at)];
        if (!cells.different) found->equal++;
        // Files that share a table often have the same values in one of two columns.
        if (cells.equal > cells.different) found->similar++;
        if (cells.equal == cells.different && !own->import->reading.desc->table) found->similar++;
    }
    if (*at == first) return TL_OK;
    for (size_t i = 0; i < own->plan->merge->old_files.count; i++) {
        if (overlaps[i].rows) TLI_TRY(judge_overlap(own, origin, i, overlaps[i]));
        overlaps[i] = (overlap){.rows = overlaps[i].rows};
    }
    return TL_OK;
}

static tl_status recognise_unknown_files(comparison *own) {
    tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    if (own->import->reading.desc->source) return TL_OK;
    start_comparison(own);
    for (size_t i = 0; i < plan->origins.count; i++)
        if (plan->origins.data[i].old_file == TLI_NO_POSITION)
            TLI_TRY(add_new_rows(own, &plan->origins.data[i]));
    overlap *overlaps = tli_arena_array(&own->arena, merge->old_files.count, sizeof *overlaps);
    if (!overlaps) return TL_ERR_NOMEM;
    for (size_t i = 0; i < merge->old_files.count && own->new_rows.count; i++) {
        const size_t before = own->old_rows.count;
        if (merge->old_files.data[i].origin == TLI_NO_POSITION)
            TLI_TRY(add_old_rows(own, &merge->old_files.data[i]));
        overlaps[i].rows = own->old_rows.count - before;
    }
    TLI_TRY(compare(own));
    size_t at = 0;
    for (size_t i = 0; i < plan->origins.count; i++)
        TLI_TRY(judge_origin(own, &plan->origins.data[i], overlaps, &at));
    return TL_OK;
}

/* ---- Known files ---- */

static tl_status pair_with_old_version(comparison *own, const tli_origin *origin) {
    if (origin->old_file == TLI_NO_POSITION) return TL_OK;
    start_comparison(own);
    TLI_TRY(add_new_rows(own, origin));
    if (own->new_rows.count) TLI_TRY(add_old_rows(own, &own->plan->merge->old_files.data[origin->old_file]));
    TLI_TRY(compare(own));
    return take_matches(own, false);
}

// A row may have been moved from one file to another. And the rows of a table with no memory may have come
// from several.
static tl_status pair_moved_rows(comparison *own) {
    const tli_table_plan *plan = own->plan;
    const bool prunes = own->import->reading.desc->prune;
    start_comparison(own);
    for (size_t i = 0; i < plan->origins.count; i++)
        TLI_TRY(add_new_rows(own, &plan->origins.data[i]));
    for (size_t i = 0; i < plan->merge->old_files.count && own->new_rows.count; i++) {
        const tli_old_file *old = &plan->merge->old_files.data[i];
        const bool is_nameless = tli_is_nameless(&old->file) && !own->import->reading.desc->source;
        if (old->origin != TLI_NO_POSITION || (prunes && old->is_obsolete) || is_nameless)
            TLI_TRY(add_old_rows(own, old));
    }
    TLI_TRY(compare(own));
    return take_matches(own, true);
}

/* ---- Rows that both sides have made alike ---- */

// Of a row of the sheet, or with `row` of the table.
static tl_id id_of_values(const comparison *own, size_t number, const void *row) {
    const tli_table_plan *plan = own->plan;
    tl_id id = tl_id_nil();
    for (size_t column = 0; column < plan->merge->own_width; column++) {
        const size_t field = plan->columns[column].field;
        if (column == plan->id_column || !tli_field_exists(plan, field)) continue;
        const uint64_t token = row ? tli_token_of_field(own->import, plan->table, row, field)
                                   : tli_token_of_cell(own->import, plan, number, column);
        id = tl_id_from_data(id, &token, sizeof token);
    }
    return id;
}

// Whether no row of the sheet is this one of the table, and no other file has it.
static bool is_unclaimed(const comparison *own, tl_id id) {
    const tli_table_merge *merge = own->plan->merge;
    const uint64_t mark = tli_mark_of(id);
    if (tl_table_has(own->taken, tli_id_of_mark(mark)) || tli_plan_row_has_key(own->plan, id)) return false;
    const uint32_t old = tli_first_old_row(merge, mark);
    return old == TLI_UNRANKED ||
           merge->old_files.data[merge->old_rows.data[old].file].origin != TLI_NO_POSITION;
}

// `twins` gets those rows by their values. Each row's next with the same values is under its own id.
static tl_status list_twins(const comparison *own, tl_table *twins) {
    const tl_table *table = own->plan->table;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_id id = tl_table_ids(table)[i];
        if (!is_unclaimed(own, id)) continue;
        const tl_id values = id_of_values(own, 0, tli_nth_row(table, i));
        const tl_id next = *(const tl_id *)tl_table_get_or_default(twins, values);
        TLI_TRY(tl_table_set(twins, id, &next));
        TLI_TRY(tl_table_set(twins, values, &id));
    }
    return TL_OK;
}

// Both may have added the same row, and an export has rows as the database has changed them.
static tl_status pair_twins(const comparison *own, tl_table *twins) {
    tli_table_plan *plan = own->plan;
    TLI_TRY(list_twins(own, twins));
    for (size_t i = 0; i < plan->origins.count && tl_table_count(twins); i++) {
        const tli_origin *origin = &plan->origins.data[i];
        for (size_t row = origin->first; row < origin->end; row++) {
            if (plan->merge->partners[row] != TLI_UNRANKED || !tl_id_is_nil(plan->ids[row])) continue;
            const tl_id values = id_of_values(own, row, NULL);
            const tl_id twin = *(const tl_id *)tl_table_get_or_default(twins, values);
            if (tl_id_is_nil(values) || tl_id_is_nil(twin)) continue;
            const tl_id next = *(const tl_id *)tl_table_get(twins, twin);
            TLI_TRY(tl_table_set(twins, values, &next));
            plan->ids[row] = twin;
            plan->merge->partners[row] = tli_best_old_row(plan->merge, origin, tli_mark_of(twin));
        }
    }
    return TL_OK;
}

/* ---- The whole ---- */

static tl_status pair_all(comparison *own) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    bool has_unpaired = false;
    for (size_t row = 0; row < plan->sheet.height; row++)
        if (merge->partners[row] == TLI_UNRANKED && tl_id_is_nil(plan->ids[row])) has_unpaired = true;
    if (!has_unpaired) return TL_OK;
    for (size_t i = 0; i < merge->old_rows.count; i++) {
        const tli_old_row *old = &merge->old_rows.data[i];
        if (old->is_paired) TLI_TRY(tl_table_set(own->taken, tli_id_of_mark(old->entry.mark), NULL));
    }
    for (size_t row = 0; row < plan->sheet.height; row++)
        if (!tl_id_is_nil(plan->ids[row]))
            TLI_TRY(tl_table_set(own->taken, tli_id_of_mark(tli_mark_of(plan->ids[row])), NULL));
    TLI_TRY(recognise_unknown_files(own));
    for (size_t i = 0; i < plan->origins.count; i++)
        TLI_TRY(pair_with_old_version(own, &plan->origins.data[i]));
    TLI_TRY(pair_moved_rows(own));
    tl_table *twins = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
    const tl_status status = twins ? pair_twins(own, twins) : TL_ERR_NOMEM;
    tl_table_free(twins);
    TLI_TRY(status);
    return tli_string_status(&own->import->scratch);
}

tl_status tli_pair_keyless_rows(tli_import *import, tli_table_plan *plan) {
    comparison own = {.import = import, .plan = plan, .taken = tl_table_new(&(tl_table_desc){0})};
    const tl_status status = own.taken ? pair_all(&own) : TL_ERR_NOMEM;
    tl_table_free(own.taken);
    TLI_RELEASE(TLI_HEAP, own.old_rows);
    TLI_RELEASE(TLI_HEAP, own.new_rows);
    tli_arena_free(&own.arena);
    return status;
}

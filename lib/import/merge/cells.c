// Deciding, for each cell, between the file's value and the table's.
#include "import/merge/merge.h"

// One row of the sheet, and what it is merged with.
typedef struct row_merger {
    tli_import *import;
    tli_table_plan *plan;
    const tli_origin *origin;
    size_t row;     // as it was read
    size_t written; // its number once the deleted rows are gone
    uint32_t partner;
    bool is_own_partner;   // that is of this file's last version
    const void *existing;  // the table's row, or NULL
    uint64_t *said, *held; // for each column, by the file and by the table
    uint64_t *defaults;    // and by the table's default row
    uint8_t *verdicts;
} row_merger;

// LEAVE keeps a value that neither side has changed. They are in the order in which they give way, where
// several old files have the row.
typedef enum verdict { CONTESTED, KEEP, LEAVE, TAKE } verdict;

static bool has_old_field(const row_merger *own, size_t column) {
    return column != own->plan->id_column && tli_field_exists(own->plan, own->plan->columns[column].field);
}

// A reference that has only followed its target's new key is not changed.
static bool says_the_same(const row_merger *own, size_t column, uint64_t before) {
    const uint64_t said = own->said[column];
    return said == before || tli_former_token(own->import, own->plan->columns[column].target, said) == before;
}

// Once keys have been changed, reading a reference again could give another row.
static bool may_resolve_otherwise(const row_merger *own, size_t column) {
    const tli_column_plan *planned = &own->plan->columns[column];
    return planned->target && !planned->retyped && tl_table_count(own->import->rekeyed_rows);
}

static verdict judge_cell(const row_merger *own, size_t column, tli_cell_tokens base) {
    const uint64_t said = own->said[column];
    const uint64_t held = own->held[column];
    // A member that the file lacks is removed only if this file has had it.
    if (column >= own->plan->merge->own_width && !(own->is_own_partner && base.said)) return KEEP;
    if (own->import->reading.desc->overwrite) return TAKE;
    if (held == base.stored && said == base.said && may_resolve_otherwise(own, column)) return LEAVE;
    if (held == base.stored || held == said) return TAKE;
    if (says_the_same(own, column, base.said)) return KEEP;
    if (!base.said && !base.stored && held == own->defaults[column]) return TAKE;
    const bool both_are_empty = !said && !own->plan->sheet.omits_nulls && held == tli_token_of_text("", 0);
    return both_are_empty ? TAKE : CONTESTED;
}

// `merge->cells` has the partner's, and gets those of the old row that decides.
static void judge_by_other_files(const row_merger *own) {
    const tli_table_merge *merge = own->plan->merge;
    const uint64_t mark = merge->old_rows.data[own->partner].entry.mark;
    TLI_EACH_OLD_ROW (at, merge, mark) {
        if (at == own->partner) continue;
        tli_decode_old_row(merge, at, merge->other_cells);
        for (size_t column = 0; column < own->plan->sheet.width; column++) {
            if (!has_old_field(own, column)) continue;
            const size_t slot = merge->slot_of_column[column];
            const verdict found = judge_cell(own, column, merge->other_cells[slot]);
            if (found <= own->verdicts[column]) continue;
            own->verdicts[column] = (uint8_t)found;
            merge->cells[slot] = merge->other_cells[slot];
        }
    }
}

// A file that is new to the table says what the rows are that no file has had.
static void judge_row(const row_merger *own) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    const bool file_wins = own->partner == TLI_UNRANKED && own->origin->old_file == TLI_NO_POSITION;
    for (size_t column = 0; column < plan->sheet.width; column++) {
        own->verdicts[column] = TAKE;
        if (!own->existing || !has_old_field(own, column)) continue;
        if (file_wins && column < merge->own_width) continue;
        own->held[column] =
            tli_token_of_field(own->import, plan->table, own->existing, plan->columns[column].field);
        own->verdicts[column] = (uint8_t)judge_cell(own, column, merge->cells[merge->slot_of_column[column]]);
    }
    if (own->existing && own->partner != TLI_UNRANKED && !own->is_own_partner) judge_by_other_files(own);
}

static tl_status note_verdict(const row_merger *own, size_t column) {
    tli_table_plan *plan = own->plan;
    tli_table_merge *merge = plan->merge;
    const size_t slot = merge->slot_of_column[column];
    if (own->verdicts[column] == TAKE) merge->cells[slot].stored = own->said[column];
    merge->cells[slot].said = own->said[column];
    if (own->verdicts[column] == KEEP || own->verdicts[column] == LEAVE) {
        tli_keep_cell(plan, own->written, column);
        if (own->verdicts[column] == KEEP && column < merge->own_width) own->import->counts.kept++;
    } else if (own->verdicts[column] == CONTESTED) {
        TLI_TRY(TLI_ROOM(TLI_HEAP, merge->contested, 1));
        TLI_PUSH(merge->contested, ((tli_contested_cell){own->written, column}));
    }
    return TL_OK;
}

/* ---- Rows that the table has deleted ---- */

// The first column in which the file has changed the row, or TLI_NO_POSITION.
static size_t first_change(const row_merger *own) {
    const tli_table_merge *merge = own->plan->merge;
    for (size_t column = 0; column < merge->own_width; column++) {
        if (!has_old_field(own, column)) continue;
        if (!says_the_same(own, column, merge->cells[merge->slot_of_column[column]].said)) return column;
    }
    return TLI_NO_POSITION;
}

static tl_status report_deleted_row(const row_merger *own, size_t column) {
    const tli_table_plan *plan = own->plan;
    const tli_sheet *sheet = &plan->sheet;
    tli_string name = {0};
    tli_string_format(&name, "%s[", sheet->table);
    const bool has_key = !tl_id_is_nil(plan->row_keys.data[own->row]);
    for (size_t i = 0; i < (has_key ? plan->key_count : tli_min(sheet->width, TLI_NAMING_CELLS)); i++) {
        const char *part = tli_cell(sheet, own->row, has_key ? plan->keys[i] : i);
        tli_string_format(&name, "%s%s", i ? "," : "", tli_excerpt(part ? part : "").text);
    }
    tli_string_format(&name, "].%s", sheet->names[column]);
    tli_string cause = {0};
    tli_string_format(&cause, "the database has deleted the row, and the file has changed it (%s)",
                      tli_cell_place(sheet, own->row, column).text);
    const char *cell = tli_cell(sheet, own->row, column);
    tli_import_conflict(own->import, &(tl_conflict){.subject = tli_string_text(&name),
                                                    .cause = tli_string_text(&cause),
                                                    .theirs = cell ? cell : "null"});
    const tl_status status = name.failed ? tli_string_status(&name) : tli_string_status(&cause);
    tli_string_free(&name);
    tli_string_free(&cause);
    return status;
}

static tl_status stays_deleted(const row_merger *own, bool *stays) {
    *stays = !own->existing && own->partner != TLI_UNRANKED && !own->import->reading.desc->overwrite;
    if (!*stays) return TL_OK;
    const size_t column = first_change(own);
    if (column == TLI_NO_POSITION) return TL_OK;
    *stays = !tli_file_wins(own->import);
    return report_deleted_row(own, column);
}

/* ---- All the rows ---- */

static void start_row(row_merger *own) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    own->partner = merge->partners ? merge->partners[own->row] : TLI_UNRANKED;
    own->is_own_partner =
        own->partner != TLI_UNRANKED && merge->old_rows.data[own->partner].file == own->origin->old_file;
    own->existing = merge->ranks ? tl_table_get(plan->table, plan->ids[own->row]) : NULL;
    if (own->partner == TLI_UNRANKED) {
        memset(merge->cells, 0, merge->slots.count * sizeof *merge->cells);
    } else {
        tli_decode_old_row(merge, own->partner, merge->cells);
    }
    for (size_t column = 0; column < plan->sheet.width; column++)
        if (column != plan->id_column)
            own->said[column] = tli_token_of_cell(own->import, plan, own->row, column);
}

// The columns that the sheet lacks stay remembered as this file last had them, but not as another has them.
static void forget_other_columns(const row_merger *own) {
    const tli_table_merge *merge = own->plan->merge;
    if (own->partner == TLI_UNRANKED || own->is_own_partner) return;
    tli_copy(merge->other_cells, merge->cells, merge->slots.count * sizeof *merge->cells);
    memset(merge->cells, 0, merge->slots.count * sizeof *merge->cells);
    for (size_t column = 0; column < merge->own_width; column++) {
        const size_t slot = merge->slot_of_column[column];
        if (slot != TLI_NO_POSITION) merge->cells[slot] = merge->other_cells[slot];
    }
}

static void encode_row(tli_table_merge *merge, char kind) {
    tli_string_add(&merge->said, &kind, 1);
    tli_encode_cells(&merge->said, merge->cells, merge->slots.count);
    tli_string_add(&merge->said, "", 1);
}

static tl_status merge_row(row_merger *own) {
    tli_table_plan *plan = own->plan;
    tli_table_merge *merge = plan->merge;
    start_row(own);
    bool is_deleted;
    TLI_TRY(stays_deleted(own, &is_deleted));
    judge_row(own);
    for (size_t column = 0; column < plan->sheet.width; column++)
        if (column != plan->id_column) TLI_TRY(note_verdict(own, column));
    forget_other_columns(own);
    encode_row(merge, is_deleted ? TLI_DELETED_ROW : TLI_WRITTEN_ROW);
    if (is_deleted) {
        own->import->counts.kept++;
        TLI_TRY(TLI_ROOM(TLI_HEAP, merge->deleted_marks, 1));
        TLI_PUSH(merge->deleted_marks, merge->old_rows.data[own->partner].entry.mark);
        return tli_withdraw_key(own->import, plan, own->row);
    }
    if (merge->ranks)
        merge->ranks[own->written] = own->is_own_partner && own->existing ? own->partner : TLI_UNRANKED;
    if (own->written != own->row) tli_plan_move_row(plan, own->row, own->written);
    own->written++;
    return TL_OK;
}

static tl_status prepare(row_merger *own) {
    tli_table_plan *plan = own->plan;
    tli_arena *arena = &own->import->reading.arena;
    const size_t width = plan->sheet.width;
    own->said = tli_arena_array(arena, width, sizeof *own->said);
    own->held = tli_arena_array(arena, width, sizeof *own->held);
    own->defaults = tli_arena_array(arena, width, sizeof *own->defaults);
    own->verdicts = tli_arena_array(arena, width, sizeof *own->verdicts);
    if (!own->said || !own->held || !own->defaults || !own->verdicts) return TL_ERR_NOMEM;
    if (!plan->merge->old_rows.count && !tl_table_count(plan->table)) return TL_OK;
    plan->kept = tli_arena_array(arena, plan->sheet.height * width / 8 + 1, 1);
    plan->merge->ranks = tli_arena_array(arena, plan->sheet.height, sizeof(uint32_t));
    if (!plan->kept || !plan->merge->ranks) return TL_ERR_NOMEM;
    const void *defaults = tl_table_describe(plan->table).defaults;
    for (size_t column = 0; column < width; column++)
        if (has_old_field(own, column))
            own->defaults[column] =
                tli_token_of_field(own->import, plan->table, defaults, plan->columns[column].field);
    return TL_OK;
}

tl_status tli_merge_cells(tli_import *import, tli_table_plan *plan) {
    row_merger own = {.import = import, .plan = plan};
    TLI_TRY(prepare(&own));
    for (size_t i = 0; i < plan->origins.count; i++) {
        tli_origin *origin = &plan->origins.data[i];
        own.origin = origin;
        for (own.row = origin->first; own.row < origin->end; own.row++)
            TLI_TRY(merge_row(&own));
        origin->written_end = own.written;
    }
    tli_plan_truncate(plan, own.written);
    TLI_TRY(tli_string_status(&plan->merge->said));
    return tli_string_status(&import->scratch);
}

/* ---- Contested cells ---- */

// By their text forms, in which a reference is an id.
static bool agree(tli_import *import, const tli_table_plan *plan, tli_contested_cell cell) {
    const size_t field = plan->columns[cell.column].field;
    const void *ours = tl_table_get(plan->table, plan->ids[cell.row]);
    const void *theirs = plan->rows.data + cell.row * tl_table_row_size(plan->layout);
    const bool ours_is_null = !tl_row_field(plan->table, ours, field).type;
    const bool theirs_is_null = !tl_row_field(plan->layout, theirs, field).type;
    if (ours_is_null || theirs_is_null) return ours_is_null == theirs_is_null;
    tli_string *text = &import->scratch;
    text->count = 0;
    tli_string_field(text, plan->table, ours, plan->fields[field].name);
    const size_t length = text->count;
    tli_string_field(text, plan->layout, theirs, plan->fields[field].name);
    return text->count == 2 * length && (!length || memcmp(text->data, text->data + length, length) == 0);
}

tl_status tli_settle_cells(tli_import *import, tli_table_plan *plan) {
    const tli_table_merge *merge = plan->merge;
    for (size_t i = 0; i < merge->contested.count; i++) {
        const tli_contested_cell cell = merge->contested.data[i];
        if (agree(import, plan, cell)) continue;
        const char *theirs = tli_cell(&plan->sheet, cell.row, cell.column);
        TLI_TRY(tli_row_conflict(import, plan->table, plan->ids[cell.row], plan->columns[cell.column].field,
                                 "both have changed it",
                                 tli_cell_place(&plan->sheet, cell.row, cell.column).text,
                                 theirs ? theirs : "null"));
        if (!tli_file_wins(import)) tli_keep_cell(plan, cell.row, cell.column);
    }
    TLI_TRY(tli_string_status(&import->scratch));
    return tli_find_plain_columns(import, plan);
}

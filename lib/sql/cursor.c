// Cursors: listing a plan's rows, stepping through them, and giving their columns to SQLite. A cursor holds
// the ids of its rows, and passes over those that have been removed since.
//
// These calls are what a join costs, so each method has a short path, and leaves the rest to a function that
// is not inlined.
#include <stdlib.h>

#include "sql/vtab.h"

// How many rows a plan lists at first, in case the statement stops soon.
#define FIRST_PAGE 256

// How many rows are looked up at once, so that they wait for memory together.
#define BATCH 64

// A table with no more rows than this is likely to be in the cache.
#define CACHED_ROWS 4096

typedef struct tli_sql_cursor {
    sqlite3_vtab_cursor base;
    int at_end;
    int plan;      // its number in the virtual table
    tl_id id;      // of the current row
    size_t number; // where that was last seen in its table
    size_t at;     // its place in `rows`

    // Copies for the short paths. xFilter's is open while the catalog has `filter_version`, and xColumn's
    // while it has `column_version`. No catalog has the version 0.
    const uint64_t *catalog_version;
    uint64_t filter_version, column_version;
    const tl_private_head *head;
    size_t row_size;
    tli_sql_relation *relation;
    const tli_sql_relation *key_source; // the relation whose keys are the plan's arguments, or NULL
    bool grouped;                       // the plan finds the rows that refer to such a key, in `rows.groups`
    bool prefetches;                    // the rows are not in the table's order

    tli_sql_rows rows;
    sqlite3_value *arguments[TLI_SQL_MAX_TERMS]; // copies, while only the first page has been listed
} tli_sql_cursor;

static tli_sql_vtab *vtab_of(const tli_sql_cursor *cursor) {
    return (tli_sql_vtab *)cursor->base.pVtab;
}

static const tli_sql_plan *plan_of(const tli_sql_cursor *cursor) {
    const tli_sql_vtab *vtab = vtab_of(cursor);
    TLI_ASSERT(cursor->plan >= 0 && (size_t)cursor->plan < vtab->plans.count);
    return &vtab->plans.data[cursor->plan];
}

/* ---- Opening and closing ---- */

int tli_sql_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened) {
    const tli_sql_vtab *vtab = (tli_sql_vtab *)table;
    tli_sql_session *session = vtab->session;
    // Settle once a statement, so that its look-ups see what the program has written through pointers.
    if (session->open_cursors == 0 && session->model.db && tl_db_settle(session->model.db) != TL_OK)
        return SQLITE_NOMEM;
    tli_sql_cursor *cursor = sqlite3_malloc64(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (tli_sql_cursor){.base.pVtab = table, .catalog_version = vtab->catalog_version};
    session->open_cursors++;
    session->just_opened = cursor;
    session->update_is_over = true;
    *opened = &cursor->base;
    return SQLITE_OK;
}

static void drop_arguments(tli_sql_cursor *cursor) {
    for (size_t i = 0; i < TLI_SQL_MAX_TERMS && cursor->arguments[i]; i++) {
        sqlite3_value_free(cursor->arguments[i]);
        cursor->arguments[i] = NULL;
    }
}

// Each run of a correlated subquery opens a cursor, and then closes that of the last run. The new one takes
// over the old one's memory, hash table and groups.
int tli_sql_close(sqlite3_vtab_cursor *base) {
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    tli_sql_session *session = vtab_of(cursor)->session;
    tli_sql_cursor *successor = session->just_opened;
    TLI_ASSERT(session->open_cursors > 0);
    session->just_opened = NULL;
    session->open_cursors--;
    if (successor && successor != cursor && successor->base.pVtab == base->pVtab) {
        TLI_ASSERT(!successor->rows.ids);
        successor->rows = cursor->rows;
        successor->rows.count = 0;
    } else {
        tli_sql_rows_free(&cursor->rows);
    }
    drop_arguments(cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

/* ---- Listing ---- */

// A look-up in an ordered table has stopped at the limit, and the rows that it has may not be the first.
// Returns true if it has now listed the first, in order, and false if it has listed them all.
TLI_COLD static bool find_first_rows(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    tli_sql_relation *relation = vtab_of(cursor)->relation;
    tli_sql_rows *rows = &cursor->rows;
    if (tli_sql_find_first_rows(relation, plan_of(cursor), arguments, rows)) return true;
    tli_sql_rows_clear(rows);
    rows->limit = SIZE_MAX;
    tli_sql_find(relation, plan_of(cursor), arguments, rows);
    return false;
}

static int list_rows(tli_sql_cursor *cursor, sqlite3_value **arguments, size_t limit) {
    tli_sql_vtab *vtab = vtab_of(cursor);
    const tli_sql_plan *plan = plan_of(cursor);
    tli_sql_rows *rows = &cursor->rows;
    TLI_ASSERT(tli_sql_is_bound(vtab));
    cursor->at = 0;
    tli_sql_rows_clear(rows);
    // A look-up by hashing goes through the rows as a scan does.
    const bool scans = plan->access == TLI_SQL_SCAN || (plan->access == TLI_SQL_BY_HASH && !plan->takes_list);
    bool sorts = vtab->relation->ordered && !scans && !plan->sorted;
    rows->limit = plan->check_count > 0 ? SIZE_MAX : limit;
    if (TLI_UNLIKELY(plan->access == TLI_SQL_BY_INDEX && !plan->index.index)) {
        tli_set_error(TL_ERR_CONFLICT, "an index of table '%s' has been freed: prepare the statement again",
                      vtab->relation->name);
        return tli_sql_fail(vtab);
    }
    tli_sql_find(vtab->relation, plan, arguments, rows);
    if (sorts && rows->total > rows->count && !rows->failed) sorts = !find_first_rows(cursor, arguments);
    if (plan->check_count > 0 && tli_sql_apply_checks(vtab->relation, plan, arguments, rows) != TL_OK)
        return tli_sql_fail(vtab);
    if (sorts) tli_sql_sort_by_position(vtab->relation, rows);
    tli_string *text = &vtab->session->model.text;
    if (TLI_LIKELY(!rows->failed && !text->failed)) return SQLITE_OK;
    rows->failed = false;
    text->failed = false;
    tli_sql_rows_clear(rows);
    return SQLITE_NOMEM;
}

static int compare_ids(const void *a, const void *b) {
    return tl_id_compare(*(const tl_id *)a, *(const tl_id *)b);
}

// Lists all the rows, and moves to the first that the first page did not have.
TLI_COLD static int list_the_rest(tli_sql_cursor *cursor) {
    tli_sql_rows *rows = &cursor->rows;
    TLI_ASSERT(rows->count == FIRST_PAGE);
    tl_id page[FIRST_PAGE];
    memcpy(page, rows->ids, sizeof page);
    if (rows->hashed.lookups > 0) rows->hashed.lookups--; // the same look-up again is no reason to hash
    const int code = list_rows(cursor, cursor->arguments, SIZE_MAX);
    drop_arguments(cursor);
    if (rows->count >= FIRST_PAGE && memcmp(page, rows->ids, sizeof page) == 0) {
        cursor->at = FIRST_PAGE;
        return code;
    }

    // The table has changed, so the rows of the first page may be anywhere in the list.
    qsort(page, FIRST_PAGE, sizeof *page, compare_ids);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (!bsearch(&rows->ids[i], page, FIRST_PAGE, sizeof *page, compare_ids))
            rows->ids[kept++] = rows->ids[i];
    rows->count = kept;
    rows->total = kept;
    rows->located = 0;
    return code;
}

/* ---- Stepping ---- */

// Finds the numbers of the next rows that have none. That of a row that has gone is arbitrary.
static void locate_batch(const tli_sql_relation *relation, tli_sql_rows *rows) {
    TLI_ASSERT(rows->located < rows->count);
    const tl_id *ids = rows->ids + rows->located;
    const size_t left = rows->count - rows->located;
    const size_t count = left < BATCH ? left : BATCH;
    const void *found[BATCH];
    if (count < 3) {
        for (size_t i = 0; i < count; i++)
            found[i] = tl_table_get(relation->info.table, ids[i]);
    } else {
        (void)tl_table_get_many(relation->info.table, ids, count, found);
    }
    for (size_t i = 0; i < count; i++)
        rows->numbers[rows->located++] = (uint32_t)tli_sql_row_number(relation, found[i]);
}

// NULL if it has gone.
static const unsigned char *current_row(tli_sql_cursor *cursor) {
    TLI_ASSERT(tli_sql_is_bound(vtab_of(cursor)));
    const tli_sql_relation *relation = vtab_of(cursor)->relation;
    if (tli_sql_row_is_at(relation, cursor->number, cursor->id))
        return tli_sql_row_at(relation, cursor->number);
    const unsigned char *row = tli_sql_row(relation, cursor->id);
    cursor->number = row && !relation->layer ? tli_sql_row_number(relation, row) : TLI_SQL_NO_ROW;
    return row;
}

// Stops at the first row from `cursor->at` on that is still there.
TLI_NOINLINE static int move_slowly(tli_sql_cursor *cursor) {
    tli_sql_rows *rows = &cursor->rows;
    int code = tli_sql_bind(vtab_of(cursor));
    const tli_sql_relation *relation = vtab_of(cursor)->relation;
    while (code == SQLITE_OK) {
        if (cursor->at == rows->count && rows->total > rows->count) code = list_the_rest(cursor);
        if (cursor->at >= rows->count) break;
        while (cursor->at >= rows->located && !relation->layer)
            locate_batch(relation, rows);
        cursor->id = rows->ids[cursor->at];
        cursor->number = relation->layer ? TLI_SQL_NO_ROW : rows->numbers[cursor->at];
        if (current_row(cursor)) return SQLITE_OK;
        cursor->at++;
    }
    cursor->at_end = true;
    return code;
}

// The short path reads only the table's head. That outlasts a change of the catalog, so it needs no binding.
TLI_INLINE int move_to(tli_sql_cursor *cursor, size_t at) {
    const tli_sql_rows *rows = &cursor->rows;
    const tl_private_head *head = cursor->head;
    cursor->at = at;
    if (at >= rows->located) {
        if (at < rows->total) return move_slowly(cursor);
        cursor->at_end = true;
        return SQLITE_OK;
    }
    const size_t number = rows->numbers[at];
    const tl_id id = rows->ids[at];
    cursor->number = number;
    // By halves, so that the id stays in the two registers that the comparison needs.
    cursor->id.hi = id.hi;
    cursor->id.lo = id.lo;
    if (TLI_UNLIKELY(number >= head->count || !tl_id_equal(head->ids[number], id)))
        return move_slowly(cursor);
    if (cursor->prefetches && rows->located - at > TLI_SQL_PREFETCH_DISTANCE)
        tli_sql_prefetch_row(head, cursor->row_size, rows->numbers[at + TLI_SQL_PREFETCH_DISTANCE]);
    return SQLITE_OK;
}

int tli_sql_next(sqlite3_vtab_cursor *base) {
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    return move_to(cursor, cursor->at + 1);
}

int tli_sql_eof(sqlite3_vtab_cursor *base) {
    return ((const tli_sql_cursor *)base)->at_end;
}

/* ---- xFilter ----
 *
 * In a join, the argument is usually the key of the row that was read last, the `recent` row of its relation.
 * The short path checks that, and then needs no look-up. */

static void choose_short_path(tli_sql_cursor *cursor, const tli_sql_plan *plan) {
    const tli_sql_groups *groups = &cursor->rows.groups;
    const int column = plan->terms[0].column;
    cursor->grouped =
        plan->access == TLI_SQL_BY_LINK && !plan->takes_list && groups->complete && groups->column == column;
    cursor->key_source = NULL;
    if (plan->check_count > 0) return;
    if (plan->by_key) {
        cursor->key_source = cursor->relation;
    } else if (cursor->grouped) {
        cursor->key_source = cursor->relation->columns[column].hint_target;
    }
}

static int copy_arguments(tli_sql_cursor *cursor, int count, sqlite3_value **arguments) {
    for (int i = 0; i < count; i++) {
        TLI_ASSERT(i < TLI_SQL_MAX_TERMS);
        cursor->arguments[i] = sqlite3_value_dup(arguments[i]);
        if (!cursor->arguments[i]) return SQLITE_NOMEM;
    }
    return SQLITE_OK;
}

TLI_NOINLINE static int filter_slowly(tli_sql_cursor *cursor, int plan_number, int count,
                                      sqlite3_value **arguments) {
    tli_sql_vtab *vtab = vtab_of(cursor);
    int code = tli_sql_bind(vtab);
    if (code != SQLITE_OK) return code;
    cursor->plan = plan_number;
    const tli_sql_plan *plan = plan_of(cursor);
    TLI_ASSERT(count >= plan->term_count);
    vtab->session->just_opened = NULL;
    cursor->relation = vtab->relation;
    cursor->head = vtab->relation->head;
    cursor->row_size = vtab->relation->row_size;
    cursor->filter_version = vtab->version;
    // Only the slow path asks which columns an UPDATE leaves alone.
    cursor->column_version = plan->may_update ? 0 : vtab->version;
    cursor->prefetches = plan->access != TLI_SQL_SCAN;
    if (cursor->arguments[0]) drop_arguments(cursor);

    // The list of an IN cannot be copied, to be looked up again.
    code = list_rows(cursor, arguments, plan->takes_list ? SIZE_MAX : FIRST_PAGE);
    choose_short_path(cursor, plan);
    cursor->at_end = code != SQLITE_OK;
    if (code == SQLITE_OK && cursor->rows.total > cursor->rows.count)
        code = copy_arguments(cursor, count, arguments);
    if (code != SQLITE_OK) return code;
    return move_to(cursor, 0);
}

// NULL if there is none, or its key is null.
TLI_INLINE const unsigned char *recent_row(const tli_sql_relation *relation) {
    TLI_ASSERT(relation->key);
    if (relation->recent >= relation->head->count) return NULL;
    const unsigned char *row = tli_sql_row_at(relation, relation->recent);
    return tli_sql_is_absent(relation->key, row) ? NULL : row;
}

TLI_NOINLINE static int filter_by_group(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    const tli_sql_relation *target = cursor->key_source;
    tli_sql_rows *rows = &cursor->rows;
    tli_sql_rows_clear(rows);
    rows->limit = SIZE_MAX;
    const bool has_group = tli_sql_list_group(rows, target->head->ids[target->recent], target->recent);
    if (!has_group || rows->failed) return filter_slowly(cursor, cursor->plan, 1, arguments);
    return move_to(cursor, 0);
}

// The argument is the key of the recent row.
TLI_INLINE int filter_by_recent(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    cursor->at_end = false;
    if (cursor->grouped) return filter_by_group(cursor, arguments);
    TLI_ASSERT(cursor->key_source == cursor->relation);
    cursor->number = cursor->key_source->recent;
    cursor->id = cursor->head->ids[cursor->number];
    // With nothing listed, this row is the last.
    cursor->rows.located = 0;
    cursor->rows.total = 0;
    return SQLITE_OK;
}

// The comparison stops at a NUL. If the argument goes on past one, SQLite's own test turns the row down.
TLI_INLINE bool is_recent_text_key(const tli_sql_relation *relation, sqlite3_value *argument) {
    const unsigned char *row = recent_row(relation);
    if (!row || relation->key->type != TL_TEXT) return false;
    const char *key = tli_text_at(row + relation->key->offset);
    if (!key || sqlite3_value_type(argument) != SQLITE_TEXT) return false;
    const char *text = (const char *)sqlite3_value_text(argument);
    return text && strcmp(key, text) == 0;
}

TLI_NOINLINE static int filter_by_text(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    if (is_recent_text_key(cursor->key_source, arguments[0])) return filter_by_recent(cursor, arguments);
    return filter_slowly(cursor, cursor->plan, 1, arguments);
}

int tli_sql_filter(sqlite3_vtab_cursor *base, int plan_number, const char *plan_text, int count,
                   sqlite3_value **arguments) {
    (void)plan_text;
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    if (!cursor->key_source || cursor->plan != plan_number ||
        *cursor->catalog_version != cursor->filter_version)
        return filter_slowly(cursor, plan_number, count, arguments);
    TLI_ASSERT(count == 1);
    if (sqlite3_value_type(arguments[0]) != SQLITE_INTEGER) return filter_by_text(cursor, arguments);
    const int64_t wanted = sqlite3_value_int64(arguments[0]);
    const unsigned char *row = recent_row(cursor->key_source);
    int64_t key = 0;
    if (TLI_LIKELY(row && tli_sql_read_integer(cursor->key_source->key, row, &key) && key == wanted))
        return filter_by_recent(cursor, arguments);
    return filter_slowly(cursor, cursor->plan, 1, arguments);
}

/* ---- xColumn ----
 *
 * Integers, text, and references whose hints lead to such keys have short paths. SQLite always copies text,
 * since its row may change before SQLite has done with it. */

static void give_value(sqlite3_context *context, tl_value value) {
    tli_id_string room;
    if (value.type == TL_ID || value.type == TL_U64) value = tli_sql_to_sqlite(value, &room);
    if (value.type == TL_I64) {
        sqlite3_result_int64(context, value.as.integer);
    } else if (value.type == TL_F64) {
        sqlite3_result_double(context, value.as.real);
    } else if (value.type == TL_TEXT) {
        sqlite3_result_text64(context, value.as.text.chars, value.as.text.length, TLI_SQL_COPY, SQLITE_UTF8);
    } else if (value.type == TL_BYTES) {
        // SQLite would take a NULL pointer for null.
        const void *bytes = value.as.list.count ? value.as.list.items : "";
        sqlite3_result_blob64(context, bytes, value.as.list.count, TLI_SQL_COPY);
    }
}

// For the current row, and for the rows that come next if their numbers are known.
static void learn_hints(const tli_sql_cursor *cursor, tli_sql_relation *relation, tli_sql_column *column) {
    const tli_sql_rows *rows = &cursor->rows;
    if (cursor->at < rows->located && rows->numbers[cursor->at] == cursor->number) {
        tli_sql_learn_hints(relation, column, rows->numbers + cursor->at, rows->located - cursor->at);
    } else {
        const uint32_t number = (uint32_t)cursor->number;
        tli_sql_learn_hints(relation, column, &number, 1);
    }
}

// A row that has gone reads as nulls, but keeps its id, which SQLite takes never to be null.
TLI_NOINLINE static int give_slowly(tli_sql_cursor *cursor, sqlite3_context *context, int column_number) {
    tli_sql_vtab *vtab = vtab_of(cursor);
    const int code = tli_sql_bind(vtab);
    if (code != SQLITE_OK) return code;
    tli_sql_relation *relation = vtab->relation;
    TLI_ASSERT(column_number >= 0 && column_number < relation->column_count);
    tli_sql_column *column = &relation->columns[column_number];
    const unsigned char *row = current_row(cursor);
    if (column->source != TLI_SQL_ID && (!row || sqlite3_vtab_nochange(context))) return SQLITE_OK;
    if (tli_sql_is_ref(column) && !relation->layer && cursor->column_version != 0)
        learn_hints(cursor, relation, column);
    relation->recent = cursor->number;
    give_value(context, tli_sql_read(relation, column, cursor->id, row));
    if (TLI_LIKELY(!relation->model->text.failed)) return SQLITE_OK;
    relation->model->text.failed = false;
    return SQLITE_NOMEM;
}

// `column` and `row` are the cursor's own, or else the key and the row that its reference leads to.
TLI_INLINE int give_quickly(tli_sql_cursor *cursor, sqlite3_context *context, int column_number,
                            const tli_sql_column *column, const unsigned char *row) {
    if (TLI_UNLIKELY(tli_sql_is_absent(column, row))) return give_slowly(cursor, context, column_number);
    int64_t integer;
    if (tli_sql_read_integer(column, row, &integer)) {
        sqlite3_result_int64(context, integer);
        return SQLITE_OK;
    }
    const char *text = column->type == TL_TEXT ? tli_text_at(row + column->offset) : NULL;
    if (!text) return give_slowly(cursor, context, column_number);
    sqlite3_result_text(context, text, -1, TLI_SQL_COPY);
    return SQLITE_OK;
}

TLI_NOINLINE static int give_reference(tli_sql_cursor *cursor, sqlite3_context *context, int column_number,
                                       const tli_sql_column *column, const unsigned char *row) {
    if (TLI_UNLIKELY(cursor->number >= column->hint_count))
        return give_slowly(cursor, context, column_number);
    const tl_id id = tli_id_at(row + column->offset);
    const uint32_t *hint = &column->hints[cursor->number];
    tli_sql_relation *target = column->hint_target;
    TLI_ASSERT(target && target->key);
    if (TLI_UNLIKELY(!tli_sql_row_is_at(target, *hint, id))) {
        if (tl_id_is_nil(id)) return SQLITE_OK;
        return give_slowly(cursor, context, column_number);
    }
    if (target->head->count > CACHED_ROWS)
        tli_sql_prefetch_row(target->head, target->row_size, hint[TLI_SQL_PREFETCH_DISTANCE]);
    target->recent = *hint;
    return give_quickly(cursor, context, column_number, target->key, tli_sql_row_at(target, target->recent));
}

int tli_sql_column_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int column_number) {
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    const tl_private_head *head = cursor->head;
    const size_t number = cursor->number;
    if (TLI_UNLIKELY(*cursor->catalog_version != cursor->column_version || number >= head->count ||
                     !tl_id_equal(head->ids[number], cursor->id)))
        return give_slowly(cursor, context, column_number);
    TLI_ASSERT(cursor->relation == vtab_of(cursor)->relation && !cursor->relation->layer);
    const tli_sql_column *column = &cursor->relation->columns[column_number];
    const unsigned char *row = head->rows + number * cursor->row_size;
    if (tli_sql_is_ref(column)) return give_reference(cursor, context, column_number, column, row);
    cursor->relation->recent = number;
    return give_quickly(cursor, context, column_number, column, row);
}

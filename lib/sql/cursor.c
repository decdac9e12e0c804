// Cursors. One holds the ids of its rows, and passes over those that have gone.
#include <stdlib.h>

#include "sql/session.h"

#define FIRST_PAGE 256 // ids that a long scan lists at first, in case it is stopped soon
#define BATCH 64

static tli_sql_view *view_of(const tli_sql_cursor *cursor) {
    return (tli_sql_view *)cursor->base.pVtab;
}

int tli_sql_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
    tli_sql_session *session = ((tli_sql_view *)table)->session;
    // Once a statement, so that its look-ups see what the program has written through pointers.
    if (!session->cursors && session->model.db && tl_db_settle(session->model.db) != TL_OK)
        return SQLITE_NOMEM;
    tli_sql_cursor *own = sqlite3_malloc64(sizeof *own);
    if (!own) return SQLITE_NOMEM;
    session->cursors++;
    *own = (tli_sql_cursor){.base.pVtab = table, .live = ((tli_sql_view *)table)->live};
    session->just_opened = own, session->run_is_over = true;
    *cursor = &own->base;
    return SQLITE_OK;
}

static void drop_arguments(tli_sql_cursor *cursor) {
    for (size_t i = 0; i < TLI_SQL_MAX_TERMS && cursor->arguments[i]; i++)
        sqlite3_value_free(cursor->arguments[i]), cursor->arguments[i] = NULL;
}

// Each round of a correlated subquery opens a cursor, and then closes the last one. The new one inherits what
// that has built.
int tli_sql_close(sqlite3_vtab_cursor *base) {
    tli_sql_cursor *cursor = (tli_sql_cursor *)base, *heir = view_of(cursor)->session->just_opened;
    view_of(cursor)->session->just_opened = NULL;
    view_of(cursor)->session->cursors--;
    if (heir && heir != cursor && heir->base.pVtab == base->pVtab) {
        heir->found = cursor->found;
        heir->found.count = 0;
    } else {
        tli_sql_found_free(&cursor->found);
    }
    drop_arguments(cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int list(tli_sql_cursor *cursor, sqlite3_value **arguments, size_t limit) {
    tli_sql_view *view = view_of(cursor);
    const tli_sql_plan *plan = &view->plans.data[cursor->plan];
    tli_sql_found *found = &cursor->found;
    cursor->at = found->count = found->known = found->total = 0;
    found->limit = plan->check_count ? SIZE_MAX : limit;
    if (TLI_UNLIKELY(plan->route == TLI_SQL_BY_INDEX && !plan->index.index)) {
        tli_set_error(TL_ERR_CONFLICT, "an index of table '%s' has been freed: prepare the statement again",
                      view->shape->name);
        return tli_sql_fail(view);
    }
    tli_sql_find(view->shape, plan, arguments, found);
    if (plan->check_count && tli_sql_apply_checks(view->shape, plan, arguments, found) != TL_OK)
        return tli_sql_fail(view);
    if (TLI_LIKELY(!found->failed && !view->session->model.text.failed)) return SQLITE_OK;
    found->failed = view->session->model.text.failed = false;
    found->count = found->total = 0;
    return SQLITE_NOMEM;
}

static int by_id(const void *a, const void *b) {
    return tl_id_compare(*(const tl_id *)a, *(const tl_id *)b);
}

// Lists everything, and goes on with what the first page did not have.
TLI_COLD static int list_the_rest(tli_sql_cursor *cursor) {
    tli_sql_found *found = &cursor->found;
    tl_id given[FIRST_PAGE];
    memcpy(given, found->ids, sizeof given);
    const int code = list(cursor, cursor->arguments, SIZE_MAX);
    drop_arguments(cursor);
    if (found->count >= FIRST_PAGE && memcmp(given, found->ids, sizeof given) == 0)
        return cursor->at = FIRST_PAGE, code;
    qsort(given, FIRST_PAGE, sizeof *given, by_id);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (!bsearch(&found->ids[i], given, FIRST_PAGE, sizeof *given, by_id))
            found->ids[kept++] = found->ids[i];
    found->count = found->total = kept, found->known = 0;
    return code;
}

// Finding several rows at once lets them wait for memory together.
static void locate_batch(const tli_sql_shape *shape, tli_sql_found *found) {
    const void *rows[BATCH];
    const size_t left = found->count - found->known, count = left < BATCH ? left : BATCH;
    if (count < 3) {
        for (size_t i = 0; i < count; i++)
            rows[i] = tl_table_get(shape->info.table, found->ids[found->known + i]);
    } else {
        (void)tl_table_get_many(shape->info.table, found->ids + found->known, count, rows);
    }
    for (size_t i = 0; i < count; i++)
        found->numbers[found->known++] = (uint32_t)tli_sql_row_number(shape, rows[i]);
}

const unsigned char *tli_sql_current_row(tli_sql_cursor *cursor) {
    const tli_sql_shape *shape = view_of(cursor)->shape;
    if (tli_sql_row_is_at(shape, cursor->number, cursor->id)) return tli_sql_row_at(shape, cursor->number);
    const unsigned char *row = tli_sql_row(shape, cursor->id);
    cursor->number = row && !shape->layer ? tli_sql_row_number(shape, row) : SIZE_MAX;
    return row;
}

// Stops at the first row from `at` on that is still there.
TLI_NOINLINE static int arrive_slowly(tli_sql_cursor *cursor) {
    tli_sql_found *found = &cursor->found;
    int code = tli_sql_bind(view_of(cursor));
    const tli_sql_shape *shape = view_of(cursor)->shape;
    for (; code == SQLITE_OK; cursor->at++) {
        if (cursor->at == found->count && found->total > found->count) code = list_the_rest(cursor);
        if (cursor->at >= found->count) break;
        while (cursor->at >= found->known && !shape->layer)
            locate_batch(shape, found);
        cursor->id = found->ids[cursor->at];
        cursor->number = shape->layer ? SIZE_MAX : found->numbers[cursor->at];
        if (tli_sql_current_row(cursor)) return SQLITE_OK;
    }
    return cursor->at_end = true, code;
}

// A table outlasts its shape, so this needs no binding.
TLI_INLINE int arrive(tli_sql_cursor *cursor, size_t at) {
    const tli_sql_found *found = &cursor->found;
    const tl_private_head *head = cursor->head;
    cursor->at = at;
    if (at >= found->known)
        return at >= found->total ? (cursor->at_end = true, SQLITE_OK) : arrive_slowly(cursor);
    const size_t number = cursor->number = found->numbers[at];
    const tl_id id = found->ids[at];
    cursor->id.hi = id.hi, cursor->id.lo = id.lo;
    if (TLI_UNLIKELY(number >= head->count || !tl_id_equal(head->ids[number], id)))
        return arrive_slowly(cursor);
    if (cursor->jumps && found->known - at > TLI_SQL_AHEAD)
        tli_sql_prefetch_row(head, cursor->row_size, found->numbers[at + TLI_SQL_AHEAD]);
    return SQLITE_OK;
}

TLI_NOINLINE static int filter_slowly(tli_sql_cursor *cursor, int number, int count,
                                      sqlite3_value **arguments) {
    tli_sql_view *view = view_of(cursor);
    int code = tli_sql_bind(view);
    if (code != SQLITE_OK) return code;
    const tli_sql_plan *plan = &view->plans.data[cursor->plan = number];
    view->session->just_opened = NULL;
    cursor->shape = view->shape, cursor->head = view->shape->head, cursor->row_size = view->shape->row_size;
    cursor->version = view->version, cursor->columns_version = plan->may_update ? 0 : view->version;
    if (cursor->arguments[0]) drop_arguments(cursor);
    code = list(cursor, arguments, plan->sorted || !plan->equal_count ? FIRST_PAGE : SIZE_MAX);
    const tli_sql_column *first = &view->shape->columns[plan->terms[0].column];
    const bool grouped = plan->route == TLI_SQL_BY_LINK && !plan->list && cursor->found.groups.whole &&
                         cursor->found.groups.column == plan->terms[0].column;
    cursor->keyed = plan->by_key ? view->shape : grouped ? first->home : NULL;
    if (plan->check_count) cursor->keyed = NULL;
    cursor->jumps = plan->route != TLI_SQL_SCAN;
    cursor->grouped = grouped, cursor->at_end = code != SQLITE_OK;
    for (int i = 0; cursor->found.total > cursor->found.count && i < count; i++)
        if (!(cursor->arguments[i] = sqlite3_value_dup(arguments[i]))) return SQLITE_NOMEM;
    return code == SQLITE_OK ? arrive(cursor, 0) : code;
}

// The row that was read last, if its key is not null. In a join, that is where the argument came from.
TLI_INLINE const unsigned char *recent_row(const tli_sql_shape *shape) {
    if (shape->recent >= shape->head->count) return NULL;
    const unsigned char *row = tli_sql_row_at(shape, shape->recent);
    return tli_sql_is_absent(shape->key, row) ? NULL : row;
}

TLI_NOINLINE static int filter_by_group(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    const tli_sql_shape *home = cursor->keyed;
    tli_sql_found *found = &cursor->found;
    found->count = found->known = found->total = 0;
    if (!tli_sql_list_group(found, home->head->ids[home->recent], home->recent) || found->failed)
        return filter_slowly(cursor, cursor->plan, 1, arguments);
    return arrive(cursor, 0);
}

TLI_INLINE int filter_by_recent(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    cursor->at_end = false;
    if (cursor->grouped) return filter_by_group(cursor, arguments);
    cursor->id = cursor->head->ids[cursor->number = cursor->keyed->recent];
    cursor->found.known = cursor->found.total = 0; // so this row is the last
    return SQLITE_OK;
}

// SQLite's own check turns down a text that goes on past a NUL.
TLI_NOINLINE static int filter_by_text(tli_sql_cursor *cursor, sqlite3_value **arguments) {
    const tli_sql_column *key = cursor->keyed->key;
    const unsigned char *row = recent_row(cursor->keyed);
    const char *held = row && key->type == TL_TEXT ? tli_text_at(row + key->offset) : NULL;
    const unsigned char *text =
        held && sqlite3_value_type(*arguments) == SQLITE_TEXT ? sqlite3_value_text(*arguments) : NULL;
    return text && strcmp(held, (const char *)text) == 0 ? filter_by_recent(cursor, arguments)
                                                         : filter_slowly(cursor, cursor->plan, 1, arguments);
}

int tli_sql_filter(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                   sqlite3_value **arguments) {
    (void)text;
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    if (!cursor->keyed || cursor->plan != number || *cursor->live != cursor->version)
        return filter_slowly(cursor, number, count, arguments);
    if (sqlite3_value_type(*arguments) != SQLITE_INTEGER) return filter_by_text(cursor, arguments);
    const int64_t wanted = sqlite3_value_int64(*arguments);
    const unsigned char *row = recent_row(cursor->keyed);
    int64_t held = 0;
    return TLI_LIKELY(row && tli_sql_read_integer(cursor->keyed->key, row, &held) && held == wanted)
               ? filter_by_recent(cursor, arguments)
               : filter_slowly(cursor, cursor->plan, 1, arguments);
}

int tli_sql_next(sqlite3_vtab_cursor *base) {
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    return arrive(cursor, cursor->at + 1);
}

int tli_sql_eof(sqlite3_vtab_cursor *base) {
    return ((const tli_sql_cursor *)base)->at_end;
}

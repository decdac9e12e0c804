// Handing a column's value to SQLite. Text is copied, since its row may change before SQLite has done with
// it.
#include "sql/session.h"

#define CACHED_ROWS 4096 // a table of no more is likely to be in the cache

static void give_value(sqlite3_context *context, tl_value value) {
    tli_id_string room;
    if (value.type == TL_ID || value.type == TL_U64) value = tli_sql_spell(value, &room);
    if (value.type == TL_I64) sqlite3_result_int64(context, value.as.integer);
    if (value.type == TL_F64) sqlite3_result_double(context, value.as.real);
    if (value.type == TL_TEXT)
        sqlite3_result_text64(context, value.as.text.chars, value.as.text.length, TLI_SQL_COPY, SQLITE_UTF8);
    if (value.type == TL_BYTES)
        sqlite3_result_blob64(context, value.as.list.count ? value.as.list.items : "", value.as.list.count,
                              TLI_SQL_COPY);
}

// A row that has gone keeps its id, which SQLite takes never to be null.
TLI_NOINLINE static int give_slowly(tli_sql_cursor *cursor, sqlite3_context *context, int number) {
    tli_sql_view *view = (tli_sql_view *)cursor->base.pVtab;
    const int code = tli_sql_bind(view);
    if (code != SQLITE_OK) return code;
    tli_sql_shape *shape = view->shape;
    tli_sql_column *column = &shape->columns[number];
    const unsigned char *row = tli_sql_current_row(cursor);
    if (column->source != TLI_SQL_ID && (!row || sqlite3_vtab_nochange(context))) return SQLITE_OK;
    if (tli_sql_is_ref(column) && !shape->layer && cursor->columns_version) {
        const tli_sql_found *found = &cursor->found;
        const bool listed = cursor->at < found->known && found->numbers[cursor->at] == cursor->number;
        tli_sql_learn_hints(shape, column,
                            listed ? found->numbers + cursor->at : &(uint32_t){(uint32_t)cursor->number},
                            listed ? found->known - cursor->at : 1);
    }
    shape->recent = cursor->number;
    give_value(context, tli_sql_read(shape, column, cursor->id, row));
    if (TLI_LIKELY(!shape->model->text.failed)) return SQLITE_OK;
    return shape->model->text.failed = false, SQLITE_NOMEM;
}

TLI_INLINE int give_quickly(tli_sql_cursor *cursor, sqlite3_context *context, int number,
                            const tli_sql_column *column, const unsigned char *row) {
    int64_t integer;
    if (TLI_UNLIKELY(tli_sql_is_absent(column, row))) return give_slowly(cursor, context, number);
    if (tli_sql_read_integer(column, row, &integer)) return sqlite3_result_int64(context, integer), SQLITE_OK;
    const char *text = column->type == TL_TEXT ? tli_text_at(row + column->offset) : NULL;
    if (!text) return give_slowly(cursor, context, number);
    sqlite3_result_text(context, text, -1, TLI_SQL_COPY);
    return SQLITE_OK;
}

TLI_NOINLINE static int give_key(tli_sql_cursor *cursor, sqlite3_context *context, int number,
                                 const tli_sql_column *column, const unsigned char *row) {
    if (TLI_UNLIKELY(cursor->number >= column->hint_count)) return give_slowly(cursor, context, number);
    const tl_id id = tli_id_at(row + column->offset);
    const uint32_t *hint = &column->hints[cursor->number];
    tli_sql_shape *home = column->home;
    if (TLI_UNLIKELY(!tli_sql_row_is_at(home, *hint, id)))
        return tl_id_is_nil(id) ? SQLITE_OK : give_slowly(cursor, context, number);
    if (home->head->count > CACHED_ROWS)
        tli_sql_prefetch_row(home->head, home->row_size, hint[TLI_SQL_AHEAD]);
    return give_quickly(cursor, context, number, home->key, tli_sql_row_at(home, home->recent = *hint));
}

// Integers, text, and references whose hints lead to such keys have short paths, which are what a join costs.
int tli_sql_column_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int number) {
    tli_sql_cursor *cursor = (tli_sql_cursor *)base;
    const tl_private_head *head = cursor->head;
    const size_t at = cursor->number;
    if (TLI_UNLIKELY(*cursor->live != cursor->columns_version || at >= head->count ||
                     !tl_id_equal(head->ids[at], cursor->id)))
        return give_slowly(cursor, context, number);
    const tli_sql_column *column = &cursor->shape->columns[number];
    const unsigned char *row = head->rows + at * cursor->row_size;
    if (tli_sql_is_ref(column)) return give_key(cursor, context, number, column, row);
    cursor->shape->recent = at;
    return give_quickly(cursor, context, number, column, row);
}

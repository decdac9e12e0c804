// Each write as a library call, and as the few primitive writes that the model knows.
#include <string.h>

#include "driver.h"

static tl_id made; // by the last call

static tl_status write_through_pointer(const op *o) {
    tl_table *table = tables[o->table];
    const size_t size = size_of(o->table);
    if (o->verb == GET_MUT) {
        void *row = tl_table_get_mut(table, ids[o->slot]);
        if (!row) return tl_table_has(table, ids[o->slot]) ? tl_last_status() : TL_ERR_NOT_FOUND;
        write_row(row, size, o->values[0]);
    } else {
        if (!stored.rows[o->table][o->slot]) return TL_ERR_NOT_FOUND;
        char *rows = tl_table_rows_mut(table);
        if (!rows) return tl_last_status();
        for (size_t i = 0; i < tl_table_count(table); i++)
            if (tl_id_equal(tl_table_ids(table)[i], ids[o->slot]))
                write_row(rows + i * size, size, o->values[0]);
    }
    unsettled = true;
    return TL_OK;
}

// Where the table holds a row equal to the one wanted, that is passed, as any argument may point into it.
static const void *rows_for(const op *o, uint8_t *buffer) {
    const size_t size = size_of(o->table);
    if (o->defaults) return NULL;
    for (size_t slot = 0; slot < slot_count && o->count == 1; slot++)
        if (visible()->rows[o->table][slot] == o->values[0]) return tl_table_get(tables[o->table], ids[slot]);
    for (size_t i = 0; i < o->count; i++)
        write_row(buffer + i * size, size, o->values[i]);
    return buffer;
}

static tl_status remove_many(const op *o, const tl_id *batch) {
    bool present[SLOTS] = {false};
    size_t expected = 0, removed = 0;
    for (size_t i = 0; i < o->count; i++)
        if (visible()->rows[o->table][o->slots[i]] && !present[o->slots[i]])
            present[o->slots[i]] = true, expected++;
    const tl_status status = tl_table_remove_many(tables[o->table], batch, o->count, &removed);
    REQUIRE(status != TL_OK || removed == expected);
    return status;
}

static tl_status call_table(const op *o) {
    _Alignas(MAX_ROW) uint8_t buffer[12 * MAX_ROW];
    tl_id batch[SLOTS];
    tl_table *table = tables[o->table];
    for (size_t i = 0; i < o->count; i++)
        batch[i] = ids[o->slots[i]];
    switch (o->verb) {
    case ADD: return tl_table_add(table, rows_for(o, buffer), &made);
    case INSERT: return tl_table_insert(table, ids[o->slot], rows_for(o, buffer));
    case SET: return tl_table_set(table, ids[o->slot], rows_for(o, buffer));
    case SET_MANY: return tl_table_set_many(table, batch, o->count, rows_for(o, buffer));
    case REMOVE: return tl_table_remove(table, ids[o->slot]);
    case TAKE: {
        const uint8_t value = visible()->rows[o->table][o->slot];
        const tl_status status = tl_table_take(table, ids[o->slot], buffer);
        REQUIRE(status != TL_OK || read_row(buffer, size_of(o->table)) == value);
        return status;
    }
    case REMOVE_MANY: return remove_many(o, batch);
    case CLEAR: return tl_table_clear(table);
    case RESERVE: return tl_table_reserve(table, tl_table_count(table) + 3 * o->source);
    case SHRINK: return tl_table_shrink(table);
    default: return write_through_pointer(o);
    }
}

static tl_status flush(void) {
    static tl_id order[SLOTS];
    const size_t count = tl_table_count(tables[SMALL]), heard = events_heard;
    if (count) memcpy(order, tl_table_ids(tables[SMALL]), count * sizeof *order);
    const tl_status status = tl_db_flush(db);
    if (count && count == tl_table_count(tables[SMALL]) && heard == events_heard)
        feats[FLUSH_PACKED] += memcmp(order, tl_table_ids(tables[SMALL]), count * sizeof *order) != 0;
    return status;
}

void find_disabled_table(void) {
    if (tables[DISABLED]) return;
    const tl_id name = tl_id_from_name(tl_id_nil(), TL_DISABLED_TABLE);
    const tl_table_info *info = tl_table_get(tl_db_find_table(db, "$catalog"), name);
    if (!info) return;
    tables[DISABLED] = info->table;
    feats[FIRST_DISABLE_WITH_QUERIES] += tl_table_count(tl_db_find_table(db, "$queries")) > 0;
}

// A first call that fails leaves no table behind.
static tl_status disable(tl_id id) {
    const bool had_table = tables[DISABLED] != NULL;
    const tl_status status = tl_entity_disable(db, id);
    find_disabled_table();
    REQUIRE((tables[DISABLED] != NULL) == (had_table || status == TL_OK));
    return status;
}

static tl_status call(const op *o) {
    uint8_t buffer[MAX_ROW];
    const void *row = o->defaults ? NULL : write_row(buffer, sizeof buffer, o->value);
    tl_link *link = links[o->link][o->side];
    const tl_id id = ids[o->slot], to = ids[o->to];
    tl_id_seed(o->id_seed);
    switch (o->verb) {
    case CREATE: return tl_entity_create(db, &made);
    case ENTITY_INSERT: return tl_entity_insert(db, id);
    case DESTROY: return tl_entity_destroy(db, id);
    case CLONE: return tl_entity_clone(db, id, NULL);
    case MOVE: return tl_entity_move(db, id, o->table == NO_TABLE ? NULL : tables[o->table], row);
    case ATTACH: return tl_source_attach(db, source_at(o->source), &made);
    case BIND: return tl_source_bind(db, source_at(o->source), id);
    case RELEASE: return tl_source_release(db, source_at(o->source)), TL_OK;
    case DISABLE: return disable(id);
    case ENABLE: return tl_entity_enable(db, id);
    case LINK_ADD: return tl_link_add(link, id, to);
    case LINK_SET: return tl_link_set(link, id, to, row);
    case LINK_REMOVE: return tl_link_remove(link, id, to);
    case LINK_MOVE: return tl_link_move(link, id, to, ids[o->before]);
    case LINK_CLEAR: return tl_link_clear(link, id);
    case UNLINK: return tl_entity_unlink(db, id);
    case FLUSH: return flush();
    case PACK: return tl_db_pack(db);
    default: return call_table(o);
    }
}

static tl_status expect_as(const op *o, verb primitive) {
    op plain = *o;
    plain.verb = primitive;
    return expect(&plain);
}

static tl_status expect_attach(const op *o) {
    const size_t bound = model_bound(visible(), o->source);
    REQUIRE(tl_id_equal(made, ids[bound == NIL ? o->slot : bound]));
    if (bound != NIL) return TL_OK;
    REQUIRE_OK(expect_as(o, ENTITY_INSERT));
    return expect_as(o, BIND);
}

static tl_status expect_write(const op *o) {
    const bool present = o->table != NO_TABLE && visible()->rows[o->table][o->slot];
    switch (o->verb) {
    case ADD:
    case DISABLE:
    case SET: return expect_as(o, SET_MANY);
    case INSERT: return present ? TL_ERR_EXISTS : expect_as(o, SET_MANY);
    case GET_MUT: return present ? expect_as(o, SET_MANY) : TL_ERR_NOT_FOUND;
    case ROWS_MUT:
        if (!stored.rows[o->table][o->slot]) return TL_ERR_NOT_FOUND;
        return expect_stored(o->table, o->slot, o->values[0]), TL_OK;
    case REMOVE:
    case TAKE: return present ? expect_as(o, REMOVE_MANY) : TL_ERR_NOT_FOUND;
    case ENABLE:
        if (!visible()->alive[o->slot]) return TL_ERR_NOT_FOUND;
        return present ? expect_as(o, REMOVE_MANY) : TL_OK;
    case CLEAR: return expect_as(o, REMOVE_MANY);
    case RESERVE: return TL_OK;
    case SHRINK:
    case PACK: return is_busy() ? TL_ERR_BUSY : TL_OK;
    case FLUSH: return is_busy() ? TL_ERR_BUSY : expect(o);
    case CREATE: REQUIRE(tl_id_equal(made, ids[o->slot])); return expect_as(o, ENTITY_INSERT);
    case DESTROY: return visible()->alive[o->slot] ? expect(o) : TL_ERR_NOT_FOUND;
    case CLONE: return expect_clone(o);
    case ATTACH: return expect_attach(o);
    default: return expect(o);
    }
}

const action plain_write = {call, expect_write};

// Naming a row in a message by its natural key.
#include "db/row_names.h"

#include <stdio.h>

// How many keys that are references are followed in a row. They may form a ring.
#define MAX_HOPS 3

static void put_name(const tl_db *db, const tl_table *table, tl_id id, int hops, tli_sink *sink);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_HOPS
static void put_part(const tl_db *db, const tli_shape *part, const unsigned char *row, int hops,
                     tli_sink *sink) {
    tl_id target = tl_id_nil();
    if (part->type == TL_REF && hops < MAX_HOPS) memcpy(&target, row + part->offset, sizeof target);
    if (tl_id_is_nil(target)) {
        tli_format(part, row, sink);
    } else {
        put_name(db, NULL, target, hops + 1, sink);
    }
}

// False if it has put nothing.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_HOPS
static bool put_key(const tl_db *db, const tl_table *table, tl_id id, int hops, tli_sink *sink) {
    const unsigned char *row = table && table->schema ? tli_table_stored(table, id) : NULL;
    const size_t start = sink->length;
    for (size_t i = 0; row && i < table->schema->row.count; i++) {
        const tli_shape *member = &table->schema->row.inner[i];
        if (!member->field->key) continue;
        if (sink->length > start) tli_sink_put(sink, " ");
        put_part(db, member, row, hops, sink);
    }
    return sink->length > start;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_HOPS
static void put_name(const tl_db *db, const tl_table *table, tl_id id, int hops, tli_sink *sink) {
    if (put_key(db, table, id, hops, sink)) return;
    const tli_table_state *record = tli_entity_record(db, id);
    if (record && put_key(db, record->table, id, hops, sink)) return;
    tli_sink_put(sink, tli_id_text(id).text);
}

tli_row_name tli_name_row(const tl_db *db, const tl_table *table, tl_id id) {
    tli_row_name name;
    char text[2 * sizeof name.text];
    tli_sink sink = {text, sizeof text - 1, 0};
    put_name(db, table, id, 0, &sink);
    text[tli_min(sink.length, sink.capacity)] = '\0';
    (void)snprintf(name.text, sizeof name.text, "%.*s", tli_quotable(text, (int)sizeof name.text - 1), text);
    return name;
}

void tli_format_key_part(const tl_db *db, const tli_shape *part, const unsigned char *row, tli_sink *sink) {
    put_part(db, part, row, 0, sink);
}

// Equality on a column that has no index. SQLite makes no automatic index on a virtual table, so a join would
// scan it for every row. A cursor scans the first time, and from the second on has a hash table.
#include "base/hash.h"
#include "sql/session.h"

#define NONE UINT32_MAX

typedef struct tli_sql_entry {
    tl_id id;
    uint32_t digest, next;
} tli_sql_entry;

static uint32_t digest_bytes(const void *bytes, size_t size) {
    return (uint32_t)XXH3_64bits(bytes, size);
}

static uint32_t digest_whole(uint64_t size) {
    while (size && size % 10 == 0)
        size /= 10;
    return (uint32_t)(size * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

// SQL may take ' 5', '05.0' or '50e-1' for 5, so what may be a number goes by its significant digits.
static uint32_t digest_text(const char *text, size_t length) {
    uint64_t size = 0, scale = 10;
    bool exponent = false;
    for (size_t i = 0; i < length; i++) {
        const bool digit = text[i] >= '0' && text[i] <= '9';
        if (!digit && (exponent && (text[i] | 0x20) == 'e')) return digest_bytes(text, length);
        if (!digit && !strchr(".+-eE \t\n\v\f\r", text[i])) return digest_bytes(text, length);
        exponent = exponent || (text[i] | 0x20) == 'e';
        if (!digit || exponent) continue;
        if (text[i] != '0') size = size * scale + (uint64_t)(text[i] - '0'), scale = 1;
        scale *= 10;
    }
    return digest_whole(size);
}

uint32_t tli_sql_digest(tl_value value) {
    tli_id_string room;
    if (value.type == TL_F64 && value.as.real >= -0x1p63 && value.as.real < 0x1p63 &&
        (double)(int64_t)value.as.real == value.as.real)
        value = tl_int((int64_t)value.as.real);
    if (value.type == TL_ID) value = tli_sql_spell(value, &room);
    switch (value.type) {
    case TL_I64: return digest_whole(value.as.integer < 0 ? 0 - value.as.natural : value.as.natural);
    case TL_U64: return digest_whole(value.as.natural);
    case TL_F64: return digest_bytes(&value.as.real, sizeof value.as.real);
    case TL_TEXT: return digest_text(value.as.text.chars, value.as.text.length);
    case TL_BYTES: return digest_bytes(value.as.list.items, value.as.list.count);
    default: return 1;
    }
}

void tli_sql_digests_free(tli_sql_digests *digests) {
    sqlite3_free(digests->entries);
    sqlite3_free(digests->firsts);
    *digests = (tli_sql_digests){0};
}

typedef struct probe {
    tli_sql_shape *shape;
    const tli_sql_column *column;
    const tl_value *value;
    bool exact;
    uint32_t digest;
    tli_sql_found *found;
    size_t next; // the row that a scan is likely to come to
} probe;

static const unsigned char *row_of(probe *own, tl_id id) {
    const size_t number = own->next++;
    return !own->shape->layer && tli_sql_row_is_at(own->shape, number, id)
               ? tli_sql_row_at(own->shape, number)
               : tli_sql_row(own->shape, id);
}

static bool add_if_equal(void *ctx, tl_id id) {
    probe *own = ctx;
    const unsigned char *row = row_of(own, id);
    if (!row) return true;
    const tl_value reading = tli_sql_read(own->shape, own->column, id, row);
    if (own->exact ? !tli_sql_same(&reading, own->value) : tli_sql_digest(reading) != own->digest)
        return true;
    return tli_sql_found_add(own->found, id,
                             own->shape->layer ? SIZE_MAX : tli_sql_row_number(own->shape, row));
}

static bool add_entry(void *ctx, tl_id id) {
    probe *own = ctx;
    tli_sql_digests *digests = &own->found->digests;
    const tl_value reading = tli_sql_read(own->shape, own->column, id, row_of(own, id));
    digests->entries[digests->count++] = (tli_sql_entry){id, tli_sql_digest(reading), NONE};
    return true;
}

// Chains are made backwards, so that they give the rows in their order.
static bool build(probe *own) {
    tli_sql_digests *digests = &own->found->digests;
    const uint64_t count =
        own->shape->layer ? tl_layer_count(own->shape->layer, NULL, NULL) : own->shape->head->count;
    if (count > TL_MAX_ROWS / 2) return false;
    for (digests->mask = 1; digests->mask < count;)
        digests->mask = digests->mask * 2 + 1;
    digests->entries = sqlite3_malloc64((count + 1) * sizeof *digests->entries);
    digests->firsts = sqlite3_malloc64(((uint64_t)digests->mask + 1) * sizeof *digests->firsts);
    if (!digests->entries || !digests->firsts) return tli_sql_digests_free(digests), false;
    tli_sql_each_row(own->shape, NULL, add_entry, own);
    memset(digests->firsts, 0xff, (digests->mask + 1) * sizeof *digests->firsts);
    for (size_t i = digests->count; i--;) {
        uint32_t *first = &digests->firsts[digests->entries[i].digest & digests->mask];
        digests->entries[i].next = *first, *first = (uint32_t)i;
    }
    return true;
}

void tli_sql_find_by_digest(tli_sql_shape *shape, int column, const tl_value *value, bool exact,
                            tli_sql_found *found) {
    tli_sql_digests *digests = &found->digests;
    probe own = {shape, &shape->columns[column], value, exact, tli_sql_digest(*value), found, 0};
    if (digests->column != column) tli_sql_digests_free(digests), digests->column = column;
    if (!digests->firsts && !digests->asked++) {
        tli_sql_each_row(shape, NULL, add_if_equal, &own);
        return;
    }
    if (!digests->firsts && !build(&own)) {
        found->failed = true;
        return;
    }
    for (uint32_t i = digests->firsts[own.digest & digests->mask]; i != NONE; i = digests->entries[i].next) {
        own.next = i;
        if (digests->entries[i].digest == own.digest && !add_if_equal(&own, digests->entries[i].id)) return;
    }
}

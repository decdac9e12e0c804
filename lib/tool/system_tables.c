// The computed columns of "$catalog", "$entities" and "$archetypes".
#include "tool/system_tables.h"

#include <string.h>

#include "tool/words.h"

/* ---- "$catalog", whose rows are tl_table_info ---- */

static tl_value read_table_name(const void *row, tli_string *scratch) {
    (void)scratch;
    const tl_table_info *info = row;
    return tl_text(tl_table_name(info->table));
}

static tl_value read_table_kind(const void *row, tli_string *scratch) {
    (void)scratch;
    const tl_table_info *info = row;
    return tl_text(tli_table_kind_words[info->kind]);
}

static tl_value read_table_transient(const void *row, tli_string *scratch) {
    (void)scratch;
    const tl_table_info *info = row;
    return tl_bool(info->transient);
}

static tl_value read_table_rows(const void *row, tli_string *scratch) {
    (void)scratch;
    const tl_table_info *info = row;
    return tl_uint(tl_table_count(info->table));
}

static tl_value read_table_bytes(const void *row, tli_string *scratch) {
    (void)scratch;
    const tl_table_info *info = row;
    return tl_uint(tl_table_memory(info->table).total);
}

/* ---- "$entities" and "$archetypes", whose rows both start with a pointer to an archetype ---- */

static const tl_archetype *archetype_in(const void *row) {
    return *(const tl_archetype *const *)row;
}

static tl_value read_record_table(const void *row, tli_string *scratch) {
    (void)scratch;
    const tl_table *record = archetype_in(row)->record;
    if (!record) return tl_null();
    return tl_text(tl_table_name(record));
}

// The names of all the archetype's tables, as a JSON array.
static tl_value read_tables(const void *row, tli_string *scratch) {
    TLI_ASSERT(scratch->count == 0);
    const tl_archetype *archetype = archetype_in(row);
    tli_string_put(scratch, "[");
    for (size_t i = 0; i < archetype->table_count; i++) {
        const char *name = tl_table_name(archetype->tables[i]);
        if (i > 0) tli_string_put(scratch, ",");
        tli_string_quote(scratch, name, strlen(name));
    }
    tli_string_put(scratch, "]");
    return tl_text(tli_string_text(scratch));
}

// The names of the archetype's tables other than its record table, as a list for people to read.
static tl_value read_attributes(const void *row, tli_string *scratch) {
    TLI_ASSERT(scratch->count == 0);
    const tl_archetype *archetype = archetype_in(row);
    for (size_t i = 0; i < archetype->table_count; i++) {
        if (archetype->tables[i] == archetype->record) continue;
        if (scratch->count > 0) tli_string_put(scratch, ", ");
        tli_string_put(scratch, tl_table_name(archetype->tables[i]));
    }
    return tl_text(tli_string_text(scratch));
}

static tl_value read_entity_count(const void *row, tli_string *scratch) {
    (void)scratch;
    return tl_uint(archetype_in(row)->entity_count);
}

/* ---- The columns ---- */

#define IN_BOTH (TLI_IN_SQL | TLI_IN_HTTP)

// Programs rely on the order, and the two interfaces have "transient" in different places.
static const tli_system_column all_columns[] = {
    {"$catalog", "name", TL_TEXT, IN_BOTH, read_table_name},
    {"$catalog", "sql_name", TL_TEXT, TLI_IN_SQL, NULL},
    {"$catalog", "kind", TL_TEXT, IN_BOTH, read_table_kind},
    {"$catalog", "transient", TL_BOOL, TLI_IN_SQL, read_table_transient},
    {"$catalog", "rows", TL_U64, IN_BOTH, read_table_rows},
    {"$catalog", "bytes", TL_U64, IN_BOTH, read_table_bytes},
    {"$catalog", "transient", TL_BOOL, TLI_IN_HTTP, read_table_transient},

    {"$entities", "record", TL_TEXT, IN_BOTH, read_record_table},
    {"$entities", "tables", TL_TEXT, TLI_IN_SQL, read_tables},
    {"$entities", "attributes", TL_TEXT, TLI_IN_HTTP, read_attributes},

    {"$archetypes", "record", TL_TEXT, IN_BOTH, read_record_table},
    {"$archetypes", "tables", TL_TEXT, TLI_IN_SQL, read_tables},
    {"$archetypes", "attributes", TL_TEXT, TLI_IN_HTTP, read_attributes},
    {"$archetypes", "entities", TL_U64, IN_BOTH, read_entity_count},
};

size_t tli_system_columns(const char *table, tli_interface interface,
                          const tli_system_column *columns[TLI_MAX_SYSTEM_COLUMNS]) {
    size_t count = 0;
    for (size_t i = 0; i < sizeof all_columns / sizeof *all_columns; i++) {
        const tli_system_column *column = &all_columns[i];
        if (!(column->shown_in & interface) || strcmp(column->table, table) != 0) continue;
        TLI_ASSERT(count < TLI_MAX_SYSTEM_COLUMNS);
        columns[count++] = column;
    }
    return count;
}

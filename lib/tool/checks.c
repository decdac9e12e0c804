// Reading and writing the table of stored checks.
#include "tool/checks.h"

#include <stdlib.h>

enum { NAME, SQL, FIELD_COUNT };

static const tl_field check_fields[] = {
    [NAME] = {.name = "name", .type = TL_TEXT, .key = true, .required = true},
    [SQL] = {.name = "sql", .type = TL_TEXT, .required = true}};

const tl_field *tli_check_fields(size_t *count) {
    *count = FIELD_COUNT;
    return check_fields;
}

static bool has_right_shape(const tl_table_info *info) {
    size_t count;
    const tl_field *fields = tl_table_fields(info->table, &count);
    if (info->kind != TL_RECORD_TABLE || count < FIELD_COUNT) return false;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (fields[i].type != TL_TEXT || !tli_field_is_single(&fields[i])) return false;
        if (strcmp(fields[i].name, check_fields[i].name) != 0) return false;
    }
    return true;
}

// Stores NULL if the database has never had a check.
static tl_status find_table(const tl_db *db, tl_table **table) {
    const tl_table_info *info = tli_info_called(db, TL_CHECKS_TABLE);
    *table = info ? info->table : NULL;
    if (!info || has_right_shape(info)) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT,
                    "'" TL_CHECKS_TABLE "' must be a record table that starts with the texts name and sql");
}

// Null reads as "".
static const char *text_at(const tl_table *table, size_t row, size_t field) {
    const tl_value value = tl_row_field(table, tli_nth_row(table, row), field);
    return value.type ? value.as.text.chars : "";
}

static const char *copy_text(tli_arena *arena, const char *text) {
    return tli_arena_text(arena, text, strlen(text));
}

static int compare_checks(const void *a, const void *b) {
    const tli_check *first = a;
    const tli_check *second = b;
    const int order = strcmp(first->name, second->name);
    return order ? order : tl_id_compare(first->id, second->id);
}

tl_status tli_checks_list(const tl_db *db, tli_arena *arena, tli_check **checks, size_t *count) {
    *count = 0;
    tl_table *table;
    TLI_TRY(find_table(db, &table));
    tli_check *listed = tli_arena_array(arena, tl_table_count(table), sizeof *listed);
    if (!listed) return TL_ERR_NOMEM;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        listed[i].id = tl_table_ids(table)[i];
        listed[i].name = copy_text(arena, text_at(table, i, NAME));
        listed[i].sql = copy_text(arena, text_at(table, i, SQL));
        if (!listed[i].name || !listed[i].sql) return TL_ERR_NOMEM;
    }
    *count = tl_table_count(table);
    *checks = listed;
    qsort(listed, *count, sizeof *listed, compare_checks);
    return TL_OK;
}

// The table has no index if an import has made it.
tl_status tli_check_find(const tl_db *db, const char *name, tl_id *id) {
    *id = tl_id_nil();
    tl_table *table;
    TLI_TRY(find_table(db, &table));
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (strcmp(text_at(table, i, NAME), name) == 0) *id = tl_table_ids(table)[i];
    return TL_OK;
}

// The id follows from the name, so that two branches that add the same check have added the same row.
static tl_id id_for_new_check(const tl_db *db, const char *name) {
    const tl_id id = tl_id_from_name(tl_id_from_name(tl_id_nil(), TL_CHECKS_TABLE), name);
    return tl_entity_alive(db, id) ? tl_id_new() : id;
}

static tl_status write_row(tl_db *db, tl_table *table, tli_check check) {
    if (tl_id_is_nil(check.id)) {
        check.id = id_for_new_check(db, check.name);
        TLI_TRY(tl_table_insert(table, check.id, NULL));
    }
    TLI_TRY(tl_table_set_value(table, check.id, check_fields[NAME].name, tl_text(check.name)));
    return tl_table_set_value(table, check.id, check_fields[SQL].name, tl_text(check.sql));
}

tl_status tli_check_write(tl_db *db, tli_check check) {
    TLI_ASSERT(check.sql);
    if (!check.name || !*check.name) return TLI_FAIL(TL_ERR_ARG, "a check needs a name");
    tl_id holder;
    TLI_TRY(tli_check_find(db, check.name, &holder));
    if (!tl_id_is_nil(holder) && !tl_id_equal(holder, check.id))
        return TLI_FAIL(TL_ERR_EXISTS, "there is already a check called '%s'", check.name);

    tl_table *table = tli_table_called(db, TL_CHECKS_TABLE);
    if (!table)
        table = tl_db_add_table(db, &(tl_table_desc){.name = TL_CHECKS_TABLE, TL_FIELDS(check_fields)});
    if (!table) return tl_last_status();
    TLI_TRY(tl_db_begin(db, NULL));
    return tli_commit_or_roll_back(db, write_row(db, table, check));
}

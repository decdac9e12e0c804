// Telling the references and links that an import made from a program's own. An import stores ordinary tables
// and links, and may remember nothing of them, so this goes by their fields and by the ids of their rows.
#include "tool/placeholders.h"

#define SAMPLED_ROWS 16

// What the last search of a table for imported rows found.
typedef struct verdict {
    bool imported;
    size_t row_count; // at that time
} verdict;

static bool is_number_or_bool(tl_type type) {
    return type == TL_BOOL || type == TL_I64 || type == TL_U64 || type == TL_F64;
}

static bool is_like_an_imported_field(const tl_field *field) {
    if (!tli_field_is_single(field) || field->min != 0 || field->max != 0) return false;
    if (field->type == TL_REF)
        return field->target && !field->inverse_name && !field->acyclic &&
               field->on_target_destroy == TL_UNLINK;
    return field->type == TL_TEXT || field->type == TL_JSON || is_number_or_bool(field->type);
}

static bool has_importable_fields(const tl_table *table) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++)
        if (!is_like_an_imported_field(&fields[i])) return false;
    return count != 0;
}

// An import makes every number nullable. A struct from `taula header` may have taken that away since.
static bool has_only_nullable_numbers(const tl_table *table) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    bool has_numbers = false;
    for (size_t i = 0; i < count; i++) {
        if (!is_number_or_bool(fields[i].type)) continue;
        if (!fields[i].nullable) return false;
        has_numbers = true;
    }
    return has_numbers;
}

// Whether an import would give this id to the row whose key is in `key`.
static bool is_id_of_key(tl_id space, tli_string *key, tl_id id) {
    const char *text = tli_string_text(key);
    // Without the memory to tell, take the answer that loses nothing.
    if (key->failed) return true;
    return tl_id_equal(id, tli_id_in_namespace(space, false, text, key->count)) ||
           tl_id_equal(id, tli_id_in_namespace(space, true, text, key->count));
}

// Looks at one row in every `stride`. Stores the namespace of the first that an import made.
static bool find_imported_row(const tl_db *db, const tl_table *table, size_t stride, tl_id *space) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    size_t numbers[TL_MAX_KEY_FIELDS];
    const size_t parts = tli_key_fields(fields, count, numbers);
    const tli_namespaces all = tli_namespaces_of(table);
    tli_string key = {0};
    bool found = false;
    for (size_t i = 0; i < tl_table_count(table) && !found; i += stride) {
        const tl_id id = tl_table_ids(table)[i];
        key.count = 0;
        const bool has_key = tli_string_key_parts(&key, db, table, tli_nth_row(table, i), numbers, parts);
        tli_namespaces rest = all;
        while (!found && tli_next_namespace(&rest, space))
            found = has_key ? is_id_of_key(*space, &key, id) : tli_has_content_prefix(*space, id);
    }
    tli_string_free(&key);
    return found;
}

static bool has_imported_row(const tl_db *db, const tl_table *table, size_t stride) {
    return find_imported_row(db, table, stride, &(tl_id){0});
}

tl_id tli_import_namespace(const tl_db *db, const char *name) {
    const tl_table *table = tli_table_called(db, name);
    tl_id space;
    if (tl_table_describe(table).former_names && find_imported_row(db, table, 1, &space)) return space;
    return tli_id_namespace(name);
}

// A failure is ignored: the table is just searched again.
static void remember(tli_origins *origins, tl_id address, verdict found) {
    if (!origins->verdicts) origins->verdicts = tl_table_new(&(tl_table_desc){.size = sizeof found});
    if (origins->verdicts) (void)tl_table_set(origins->verdicts, address, &found);
}

static bool is_imported_table(tli_origins *origins, const tl_db *db, const tl_table *table) {
    if (!table) return false;
    // Its fields may have been edited since an import. But most such tables are a program's own, and those
    // must not be searched whole.
    if (!has_importable_fields(table))
        return has_imported_row(db, table, tl_table_count(table) / SAMPLED_ROWS + 1);
    if (has_only_nullable_numbers(table)) return true;
    if (!origins) return has_imported_row(db, table, 1);

    const tl_id address = {0, (uintptr_t)table};
    const verdict *known = tl_table_get(origins->verdicts, address);
    if (known && known->imported) return true;
    // A table that had no imported row is searched again once it has grown by an eighth.
    if (known && tl_table_count(table) <= known->row_count + known->row_count / 8) return false;
    const verdict found = {has_imported_row(db, table, 1), tl_table_count(table)};
    remember(origins, address, found);
    return found.imported;
}

void tli_origins_free(tli_origins *origins) {
    tl_table_free(origins->verdicts);
    *origins = (tli_origins){0};
}

// A placeholder counts as a row of the table that it names, which may not have been imported yet.
static bool is_imported_entity(tli_origins *origins, const tl_db *db, tl_id id) {
    TLI_ASSERT(tl_entity_alive(db, id));
    const tl_table *record = tli_record_table_of(db, id);
    if (!record || record != tli_missing_table(db)) return is_imported_table(origins, db, record);
    const tli_placeholder placeholder = tli_placeholder_read(record, id);
    if (!placeholder.table || !placeholder.key) return false;
    const tl_table *table = tli_table_called(db, placeholder.table);
    return !table || has_importable_fields(table) || is_imported_table(origins, db, table);
}

bool tli_is_imported_edge(tli_origins *origins, const tl_db *db, const tl_link *link, tl_id a, tl_id b) {
    const tl_link_desc *desc = tl_link_describe(link);
    if (desc->on_target_destroy != TL_UNLINK || desc->acyclic || desc->transient || desc->data_size)
        return false;
    if (desc->inverse_name && *desc->inverse_name) return false;
    if (tli_link_is_join(db, link))
        return is_imported_entity(origins, db, a) && is_imported_entity(origins, db, b);

    const tl_table *holder = tli_holder_of_link(db, link);
    if (!holder) return false;
    // All the rows at one end may have been added by hand.
    if (has_importable_fields(holder) && is_imported_entity(origins, db, b)) return true;
    return is_imported_table(origins, db, holder);
}

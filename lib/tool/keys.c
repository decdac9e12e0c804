// Naming a row by its natural key, and finding the row that a key names.
#include "tool/keys.h"

#include <strings.h>

#include "schema/text.h"

// How many keys that are references are followed in a row. They may form a ring.
#define MAX_HOPS 16

// A key has one placeholder for each table that lacks it. If there are more than this, the table is scanned.
#define MAX_INDEXED_PLACEHOLDERS 256

// The bits of `hi` that the id of a row without a key takes from its table's namespace.
#define CONTENT_ID_PREFIX (UINT64_MAX << 16)

static const char *text_or_null(tl_value value) {
    TLI_ASSERT(!value.type || value.type == TL_TEXT);
    return value.type ? value.as.text.chars : NULL;
}

/* ---- Placeholders ---- */

static bool is_text_field(const tl_field *field, const char *name) {
    return field->type == TL_TEXT && tli_field_is_single(field) && strcmp(field->name, name) == 0;
}

tl_table *tli_missing_table(const tl_db *db) {
    const tl_table_info *info = tli_info_called(db, TLI_MISSING);
    if (!info || info->kind != TL_RECORD_TABLE) return NULL;
    size_t count;
    const tl_field *fields = tl_table_fields(info->table, &count);
    if (count != 2 || !is_text_field(&fields[TLI_MISSING_TABLE], "table")) return NULL;
    return is_text_field(&fields[TLI_MISSING_KEY], "key") ? info->table : NULL;
}

static bool is_index_of_keys(const tl_index *index) {
    char path[sizeof "key"];
    if (tl_index_describe(index).field_count != 1) return false;
    return tl_index_field(index, 0, path, sizeof path) == strlen("key") && strcmp(path, "key") == 0;
}

tl_index *tli_missing_index(const tl_table *missing) {
    if (!missing) return NULL;
    for (size_t i = 0;; i++) {
        tl_index *index = tl_table_index(missing, i);
        if (!index || is_index_of_keys(index)) return index;
    }
}

tli_placeholder tli_placeholder_read(const tl_table *missing, tl_id id) {
    const void *row = tl_table_get(missing, id);
    return (tli_placeholder){.table = text_or_null(tl_row_field(missing, row, TLI_MISSING_TABLE)),
                             .key = text_or_null(tl_row_field(missing, row, TLI_MISSING_KEY))};
}

static bool placeholder_has_key(const tl_table *missing, tl_id id, const char *key) {
    const char *own = tli_placeholder_read(missing, id).key;
    return own && strcmp(own, key) == 0;
}

bool tli_each_placeholder(const tl_table *missing, tl_index *index, tl_value key,
                          bool (*visit)(void *ctx, tl_id id), void *ctx) {
    TLI_ASSERT(key.type == TL_TEXT);
    tl_id indexed[MAX_INDEXED_PLACEHOLDERS];
    const tl_id *ids = indexed;
    size_t count = index ? tl_index_find_all(index, &key, indexed, MAX_INDEXED_PLACEHOLDERS) : SIZE_MAX;
    if (count > MAX_INDEXED_PLACEHOLDERS) {
        ids = tl_table_ids(missing);
        count = tl_table_count(missing);
    }
    for (size_t i = 0; i < count; i++)
        if (placeholder_has_key(missing, ids[i], key.as.text.chars) && !visit(ctx, ids[i])) return false;
    return true;
}

typedef struct placeholder_search {
    const tl_table *missing;
    const char *table;
    tl_id found;
} placeholder_search;

static bool stop_at_table(void *ctx, tl_id id) {
    placeholder_search *search = ctx;
    if (!tli_placeholder_fits(tli_placeholder_read(search->missing, id), search->table)) return true;
    search->found = id;
    return false;
}

tl_id tli_placeholder_of(const tl_db *db, const char *table, tl_value key) {
    TLI_ASSERT(table && key.type == TL_TEXT);
    const tl_table *missing = tli_missing_table(db);
    const tl_id derived = tli_id_of_key(table, key.as.text.chars, key.as.text.length);
    if (placeholder_has_key(missing, derived, key.as.text.chars)) return derived;
    placeholder_search search = {.missing = missing, .table = table};
    tli_each_placeholder(missing, tli_missing_index(missing), key, stop_at_table, &search);
    return search.found;
}

const char *tli_table_name_of_entity(const tl_db *db, const tl_table *missing, tl_id id) {
    const tl_table *record = tli_record_table_of(db, id);
    if (!record) return NULL;
    return record == missing ? tli_placeholder_read(missing, id).table : tl_table_name(record);
}

/* ---- Which fields name a row ---- */

size_t tli_key_fields(const tl_field *fields, size_t count, size_t numbers[TL_MAX_KEY_FIELDS]) {
    size_t found = 0;
    for (size_t i = 0; i < count && found < TL_MAX_KEY_FIELDS; i++)
        if (fields[i].key) numbers[found++] = i;
    return found;
}

size_t tli_key_field(const tl_table *table) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    size_t numbers[TL_MAX_KEY_FIELDS];
    return tli_key_fields(fields, count, numbers) == 1 ? numbers[0] : SIZE_MAX;
}

const tl_field *tli_final_key_field(tli_field_source *fields_of, const void *ctx, const char *table) {
    for (int hops = 0; table; hops++) {
        size_t count;
        const tl_field *fields = fields_of(ctx, table, &count);
        size_t numbers[TL_MAX_KEY_FIELDS];
        if (tli_key_fields(fields, count, numbers) != 1) return NULL;
        const tl_field *key = &fields[numbers[0]];
        if (key->type != TL_REF || hops == MAX_HOPS) return key;
        table = key->target;
    }
    return NULL;
}

bool tli_row_has_key(const tl_table *table, const void *row, const tl_field *fields, size_t count) {
    size_t numbers[TL_MAX_KEY_FIELDS];
    const size_t parts = tli_key_fields(fields, count, numbers);
    // A field that the table does not have yet reads as null.
    for (size_t i = 0; i < parts; i++)
        if (!tl_row_field(table, row, numbers[i]).type) return false;
    return parts != 0;
}

// The lower the better; SIZE_MAX if the field is no label at all.
static size_t rank_as_label(const tl_field *field) {
    static const char *const words[] = {"name",  "display_name", "displayname", "title",
                                        "label", "identifier",   "path"};
    const size_t count = sizeof words / sizeof *words;
    if (!tli_field_is_single(field) || (field->type != TL_TEXT && field->type != TL_CHARS)) return SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(field->name, words[i]) == 0) return i;
    const size_t length = strlen(field->name);
    const size_t suffix = strlen("name");
    const bool ends_in_name = length > suffix && strcasecmp(field->name + length - suffix, "name") == 0;
    return ends_in_name ? count : SIZE_MAX;
}

size_t tli_label_field(const tl_field *fields, size_t count) {
    size_t chosen = count;
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const size_t rank = rank_as_label(&fields[i]);
        if (rank >= best_rank) continue;
        best_rank = rank;
        chosen = i;
    }
    return chosen;
}

/* ---- From a row to its name ---- */

static const tl_field *fields_in_db(const void *db, const char *table, size_t *count) {
    return tl_table_fields(tli_table_called(db, table), count);
}

// A placeholder stores its key as text. One that is spelled exactly as a number is printed reads as that
// number if its table's keys are numbers, or if nothing is known of them and it is an integer.
static tl_value key_of_placeholder(const tl_db *db, tli_placeholder placeholder) {
    TLI_ASSERT(placeholder.key);
    const tl_value text = tl_text(placeholder.key);
    const tl_field *field = tli_final_key_field(fields_in_db, db, placeholder.table);
    if (field && !tli_is_number_type(field->type)) return text;
    tl_value number;
    if (!tli_number_parse(text.as.text.chars, text.as.text.length, false, &number)) return text;
    if (!field && number.type == TL_F64) return text;
    return strcmp(tli_number_text(&number, false).text, placeholder.key) == 0 ? number : text;
}

// The name of an enum's value, or the number if it has none.
static tl_value name_of_enum(const tl_field *field, tl_value value) {
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value == value.as.integer) return tl_text(field->names[i].name);
    return value;
}

// The row that names `id` in a reference to `*table`, or NULL. `*table` becomes the entity's record table if
// it was NULL, or if the entity is a placeholder.
static const void *find_naming_row(const tl_db *db, const tl_table **table, tl_id id) {
    const void *row = tl_table_get(*table, id);
    if (row) return row;
    const tl_table *record = tli_record_table_of(db, id);
    if (!record || (*table && record != tli_missing_table(db))) return NULL;
    *table = record;
    return tl_table_get(record, id);
}

tl_value tli_key_of_entity(const tl_db *db, const tl_table *target, tl_id id) {
    if (tl_id_is_nil(id)) return tl_null();
    tl_id at = id;
    for (int hops = 0; hops < MAX_HOPS; hops++) {
        const void *row = find_naming_row(db, &target, at);
        if (!row) break;
        const size_t number = tli_key_field(target);
        if (number == SIZE_MAX) {
            if (target != tli_missing_table(db)) break;
            const tli_placeholder placeholder = tli_placeholder_read(target, at);
            if (!placeholder.key) break;
            return key_of_placeholder(db, placeholder);
        }
        const tl_field *field = tli_nth_field(target, number);
        const tl_value key = tl_row_field(target, row, number);
        if (!key.type) break;
        if (field->type == TL_ENUM) return name_of_enum(field, key);
        if (field->type != TL_REF) return key;
        at = key.as.id;
        target = tli_table_called(db, field->target);
    }
    return tl_ref(id);
}

tl_value tli_key_of_reference(const tl_db *db, const tl_table *target, tl_id id) {
    if (!tl_table_has(target, id) && tl_entity_is_stand_in(db, id)) {
        const tli_placeholder placeholder = tli_placeholder_read(tli_record_table_of(db, id), id);
        if (!tli_placeholder_fits(placeholder, target ? tl_table_name(target) : NULL)) return tl_ref(id);
    }
    return tli_key_of_entity(db, target, id);
}

// Appends one field of a key. False, with nothing appended, if it is null.
static bool add_key_part(tli_string *text, const tl_db *db, const tl_table *table, const void *row,
                         size_t number) {
    const tl_value value = tl_row_field(table, row, number);
    if (!value.type) return false;
    const tl_field *field = tli_nth_field(table, number);
    if (field->type == TL_REF) {
        tli_string_value(text, tli_key_of_entity(db, tli_table_called(db, field->target), value.as.id));
    } else {
        tli_string_field(text, table, row, field->name);
    }
    return true;
}

bool tli_string_key_parts(tli_string *text, const tl_db *db, const tl_table *table, const void *row,
                          const size_t *numbers, size_t count) {
    TLI_ASSERT(count <= TL_MAX_KEY_FIELDS);
    for (size_t i = 0; i < count; i++) {
        if (i) tli_string_add(text, "", 1);
        const size_t start = text->count;
        if (!add_key_part(text, db, table, row, numbers[i])) return false;
        // A key that is one UUID gives the same id however it is spelled. One of several parts does not.
        if (count > 1 && tli_nth_field(table, numbers[i])->type == TL_REF) tli_respell_id(text, start);
    }
    return count != 0;
}

bool tli_string_key(tli_string *text, const tl_db *db, const tl_table *table, const void *row) {
    const size_t number = tli_key_field(table);
    return number != SIZE_MAX && add_key_part(text, db, table, row, number);
}

void tli_respell_id(tli_string *text, size_t start) {
    TLI_ASSERT(start <= text->count);
    const char *whole = tli_string_text(text);
    tl_id id;
    if (text->failed || !tli_key_is_id(whole + start, text->count - start, &id)) return;
    text->count = start;
    tli_string_value(text, tl_ref(id));
}

// The entity's record table, or else the first of its attributes with a key of one field. May be NULL.
static const tl_table *table_for_messages(const tl_db *db, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    if (!archetype) return NULL;
    if (archetype->record) return archetype->record;
    for (size_t i = 0; i < archetype->table_count; i++)
        if (tli_key_field(archetype->tables[i]) != SIZE_MAX) return archetype->tables[i];
    return NULL;
}

static void describe_placeholder(tli_string *string, const tl_table *missing, tl_id id) {
    const tli_placeholder placeholder = tli_placeholder_read(missing, id);
    if (placeholder.table) tli_string_format(string, "%s,", placeholder.table);
    tli_string_value(string, placeholder.key ? tl_text(placeholder.key) : tl_ref(id));
}

static void describe_row(tli_string *string, const tl_db *db, const tl_table *table, tl_id id) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    size_t numbers[TL_MAX_KEY_FIELDS];
    const size_t parts = tli_key_fields(fields, count, numbers);
    if (!parts) tli_string_value(string, tl_ref(id));
    for (size_t i = 0; i < parts; i++) {
        if (i) tli_string_put(string, ",");
        add_key_part(string, db, table, tl_table_get(table, id), numbers[i]);
    }
}

void tli_string_entity(tli_string *string, const tl_db *db, tl_id id) {
    const tl_table *table = table_for_messages(db, id);
    if (!table) {
        tli_string_value(string, tl_ref(id));
        return;
    }
    tli_string_put(string, tl_table_name(table));
    tli_string_put(string, "[");
    if (table == tli_missing_table(db)) {
        describe_placeholder(string, table, id);
    } else {
        describe_row(string, db, table, id);
    }
    tli_string_put(string, "]");
}

static bool has_whole_key(const tl_table *table, tl_id id) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    const void *row = tl_table_get(table, id);
    return row && tli_row_has_key(table, row, fields, count);
}

bool tli_string_row_key(tli_string *string, const tl_db *db, const tl_table *table, tl_id id) {
    if (!has_whole_key(table, id)) table = tli_record_table_of(db, id);
    if (!has_whole_key(table, id)) return false;
    describe_row(string, db, table, id);
    return true;
}

/* ---- From a name to its row ---- */

// Converts `*key`, whose text form is `text`, for a look-up in `field`. False if no row can have it.
static bool convert_key(const tl_field *field, tl_value text, tl_value *key) {
    TLI_ASSERT(field->type != TL_REF && text.type == TL_TEXT);
    if (field->type == TL_TEXT || field->type == TL_CHARS || field->type == TL_JSON) {
        *key = text;
        return true;
    }
    if (key->type != TL_TEXT) return true;
    if (field->type == TL_ID) {
        key->type = TL_ID;
        return tli_key_is_id(text.as.text.chars, text.as.text.length, &key->as.id);
    }
    if (!tli_is_number_type(field->type)) return true;
    return tli_number_parse(text.as.text.chars, text.as.text.length, false, key);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_HOPS deep
static tl_id row_with_key(const tl_db *db, const tl_table *table, tl_value key, tl_value text, int hops) {
    const size_t number = tli_key_field(table);
    if (number == SIZE_MAX || hops == MAX_HOPS) return tl_id_nil();
    const tl_field *field = tli_nth_field(table, number);
    if (field->type == TL_REF) {
        const tl_id target = row_with_key(db, tli_table_called(db, field->target), key, text, hops + 1);
        if (tl_id_is_nil(target)) return tl_id_nil();
        key = tl_ref(target);
    } else if (!convert_key(field, text, &key)) {
        return tl_id_nil();
    }
    return tl_index_find(tl_table_find_index(table, NULL), &key);
}

static tl_id entity_of_key_and_text(const tl_db *db, const tl_table *target, tl_value key, tl_value text) {
    tl_id id = row_with_key(db, target, key, text, 0);
    if (tl_id_is_nil(id) && target) id = tli_placeholder_of(db, tl_table_name(target), text);
    if (!tl_id_is_nil(id)) return id;
    if (tli_key_is_id(text.as.text.chars, text.as.text.length, &id) && tl_entity_alive(db, id)) return id;
    return tl_id_nil();
}

tl_id tli_entity_of_key(const tl_db *db, const tl_table *target, tl_value key) {
    if (!key.type) return tl_id_nil();
    if (key.type == TL_TEXT) return entity_of_key_and_text(db, target, key, key);
    if (key.type == TL_ID) {
        const tli_id_string uuid = tli_id_text(key.as.id);
        return entity_of_key_and_text(db, target, key, tl_text(uuid.text));
    }
    tli_digits digits = {""};
    if (key.type == TL_I64 || key.type == TL_U64 || key.type == TL_F64) digits = tli_number_text(&key, false);
    return entity_of_key_and_text(db, target, key, tl_text(digits.text));
}

bool tli_key_is_id(const char *text, size_t length, tl_id *id) {
    char copy[48];
    if (length < TLI_SHORTEST_UUID || length >= sizeof copy) return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return strlen(copy) == length && tl_id_parse(copy, id) == TL_OK && !tl_id_is_nil(*id);
}

/* ---- The ids that an import gives ---- */

tl_id tli_id_in_namespace(tl_id space, bool key_is_reference, const char *key, size_t length) {
    tl_id id;
    if (!tli_key_is_id(key, length, &id)) return tl_id_from_data(space, key, length);
    return key_is_reference ? tl_id_from_name(space, tli_id_text(id).text) : id;
}

tl_id tli_id_of_key(const char *table, const char *key, size_t length) {
    return tli_id_in_namespace(tli_id_namespace(table), false, key, length);
}

tl_id tli_content_id(tl_id space, tl_id hash) {
    return (tl_id){(space.hi & CONTENT_ID_PREFIX) | (hash.hi & ~CONTENT_ID_PREFIX), hash.lo};
}

bool tli_has_content_prefix(tl_id space, tl_id id) {
    return (id.hi & CONTENT_ID_PREFIX) == (space.hi & CONTENT_ID_PREFIX);
}

tli_namespaces tli_namespaces_of(const tl_table *table) {
    const tl_table_desc desc = tl_table_describe(table);
    return (tli_namespaces){desc.name, desc.former_names};
}

bool tli_next_namespace(tli_namespaces *rest, tl_id *space) {
    const char *name = rest->name;
    const size_t length = name ? strlen(name) : tli_take_former_name(&rest->former_names, &name);
    rest->name = NULL;
    if (length) *space = tl_id_from_data(tl_id_nil(), name, length);
    return length != 0;
}

bool tli_is_content_id(const tl_table *table, tl_id id) {
    tli_namespaces names = tli_namespaces_of(table);
    tl_id space;
    while (tli_next_namespace(&names, &space))
        if (tli_has_content_prefix(space, id)) return true;
    return false;
}

#include "tool/keys.h"

#include "schema/text.h"

// Keys that are references may form a ring.
#define MAX_HOPS 16

tl_table *tli_missing_table(const tl_db *db) {
    const tl_table_info *info = tli_info_called(db, TLI_MISSING);
    size_t count = 0;
    const tl_field *fields =
        info && info->kind == TL_RECORD_TABLE ? tl_table_fields(info->table, &count) : NULL;
    if (count != 2) return NULL;
    for (size_t i = 0; i < count; i++)
        if (fields[i].type != TL_TEXT || !tli_field_is_single(&fields[i])) return NULL;
    return strcmp(fields[TLI_MISSING_TABLE].name, "table") == 0 &&
                   strcmp(fields[TLI_MISSING_KEY].name, "key") == 0
               ? info->table
               : NULL;
}

tl_index *tli_missing_index(const tl_table *missing) {
    tl_index *index;
    char path[8];
    for (size_t i = 0; missing && (index = tl_table_index(missing, i)); i++)
        if (tl_index_describe(index).field_count == 1 && tl_index_field(index, 0, path, sizeof path) == 3 &&
            strcmp(path, "key") == 0)
            return index;
    return NULL;
}

static bool holds(const tl_table *missing, tl_id id, size_t field, const char *text) {
    const void *row = tl_table_get(missing, id);
    const tl_value own = row ? tl_row_field(missing, row, field) : tl_null();
    return own.type && strcmp(own.as.text.chars, text) == 0;
}

bool tli_each_placeholder(const tl_table *missing, tl_index *index, tl_value key,
                          bool (*visit)(void *ctx, tl_id id), void *ctx) {
    // One for each table that lacks the key.
    tl_id ids[256];
    const size_t room = sizeof ids / sizeof *ids;
    const size_t count = index ? tl_index_find_all(index, &key, ids, room) : SIZE_MAX;
    for (size_t i = 0; i < (count <= room ? count : tl_table_count(missing)); i++) {
        const tl_id id = count <= room ? ids[i] : tl_table_ids(missing)[i];
        if (holds(missing, id, TLI_MISSING_KEY, key.as.text.chars) && !visit(ctx, id)) return false;
    }
    return true;
}

typedef struct wanted {
    const tl_table *missing;
    const char *table;
    tl_id found;
} wanted;

static bool is_of_other_table(void *ctx, tl_id id) {
    wanted *own = ctx;
    if (holds(own->missing, id, TLI_MISSING_TABLE, own->table)) own->found = id;
    return tl_id_is_nil(own->found);
}

tl_id tli_placeholder_of(const tl_db *db, const char *table, tl_value key) {
    wanted own = {tli_missing_table(db), table, tl_id_nil()};
    tl_index *index = tli_missing_index(own.missing);
    const tl_id id = tli_id_of_key(table, key.as.text.chars, key.as.text.length);
    if (holds(own.missing, id, TLI_MISSING_KEY, key.as.text.chars)) return id;
    (void)tli_each_placeholder(own.missing, index, key, is_of_other_table, &own);
    return own.found;
}

size_t tli_key_field(const tl_table *table) {
    size_t count, found = SIZE_MAX;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++) {
        if (fields[i].key && found != SIZE_MAX) return SIZE_MAX;
        if (fields[i].key) found = i;
    }
    return found;
}

bool tli_row_has_key(const tl_table *table, const void *row, const tl_field *fields, size_t count) {
    size_t own;
    bool keyed = false;
    (void)tl_table_fields(table, &own);
    for (size_t i = 0; i < count; i++) {
        if (fields[i].key && (i >= own || !tl_row_field(table, row, i).type)) return false;
        keyed |= fields[i].key;
    }
    return keyed;
}

static const tl_field *key_field(const tl_table *table) {
    const size_t number = tli_key_field(table);
    return number == SIZE_MAX ? NULL : &tl_table_fields(table, NULL)[number];
}

static const tl_table *table_called(const tl_db *db, const char *name) {
    const tl_table_info *info = name ? tli_info_called(db, name) : NULL;
    return info ? info->table : NULL;
}

// The field that holds a table's key in the end.
static const tl_field *last_key_field(const tl_db *db, const tl_table *table) {
    const tl_field *field = key_field(table);
    for (int hops = 0; field && field->type == TL_REF && hops < MAX_HOPS; hops++)
        field = key_field(table_called(db, field->target));
    return field;
}

static bool is_numeric(const tl_field *field) {
    return field && ((field->type >= TL_I32 && field->type <= TL_F64) ||
                     (field->type >= TL_I8 && field->type <= TL_U32));
}

// A key that is written just as a number would be is one, unless its table has keys of another kind.
static tl_value placeholder_key(const tl_db *db, const tl_table *missing, const void *row) {
    const tl_value key = tl_row_field(missing, row, TLI_MISSING_KEY),
                   name = tl_row_field(missing, row, TLI_MISSING_TABLE);
    const tl_field *field = last_key_field(db, table_called(db, name.type ? name.as.text.chars : NULL));
    tl_value number;
    return key.type && (!field || is_numeric(field)) &&
                   tli_number_parse(key.as.text.chars, key.as.text.length, false, &number) &&
                   (field || number.type != TL_F64) &&
                   strcmp(tli_number_text(&number, false).text, key.as.text.chars) == 0
               ? number
               : key;
}

static tl_value named(const tl_field *field, tl_value value) {
    for (size_t i = 0; field->type == TL_ENUM && i < field->name_count; i++)
        if (field->names[i].value == value.as.integer) return tl_text(field->names[i].name);
    return value;
}

tl_value tli_key_of_entity(const tl_db *db, const tl_table *target, tl_id id) {
    if (tl_id_is_nil(id)) return tl_null();
    tl_id at = id;
    for (int hops = 0; hops < MAX_HOPS; hops++) {
        const void *row = tl_table_get(target, at);
        if (!row) {
            const tl_archetype *archetype = tl_entity_archetype(db, at);
            if (archetype && target && archetype->record != tli_missing_table(db)) break;
            if (!archetype || !(row = tl_table_get(target = archetype->record, at))) break;
        }
        const size_t number = tli_key_field(target);
        if (number == SIZE_MAX) {
            const bool keyed =
                target == tli_missing_table(db) && tl_row_field(target, row, TLI_MISSING_KEY).type;
            return keyed ? placeholder_key(db, target, row) : tl_ref(id);
        }
        const tl_field *field = &tl_table_fields(target, NULL)[number];
        const tl_value key = tl_row_field(target, row, number);
        if (!key.type) break;
        if (field->type != TL_REF) return named(field, key);
        at = key.as.id, target = table_called(db, field->target);
    }
    return tl_ref(id);
}

bool tli_key_is_id(const char *text, size_t length, tl_id *id) {
    char copy[48];
    if (length < 32 || length >= sizeof copy) return false;
    memcpy(copy, text, length), copy[length] = '\0';
    return strlen(copy) == length && tl_id_parse(copy, id) == TL_OK && !tl_id_is_nil(*id);
}

tl_id tli_id_of_key(const char *table, const char *key, size_t length) {
    tl_id id;
    return tli_key_is_id(key, length, &id)
               ? id
               : tl_id_from_data(tl_id_from_name(tl_id_nil(), table), key, length);
}

tl_id tli_id_of_reference(const char *table, const char *key, size_t length) {
    tl_id id;
    const tl_id space = tl_id_from_name(tl_id_nil(), table);
    return tli_key_is_id(key, length, &id) ? tl_id_from_name(space, tli_id_text(id).text)
                                           : tl_id_from_data(space, key, length);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_HOPS deep
static tl_id row_with_key(const tl_db *db, const tl_table *target, tl_value key, tl_value text, int hops) {
    const tl_field *field = key_field(target);
    if (!field || hops == MAX_HOPS) return tl_id_nil();
    if (field->type == TL_REF) {
        key = tl_ref(row_with_key(db, table_called(db, field->target), key, text, hops + 1));
        if (tl_id_is_nil(key.as.id)) return key.as.id;
    } else if (field->type == TL_TEXT || field->type == TL_CHARS || field->type == TL_JSON) {
        key = text;
    } else if (key.type == TL_TEXT && field->type == TL_ID) {
        if (!tli_key_is_id(text.as.text.chars, text.as.text.length, &key.as.id)) return tl_id_nil();
        key.type = TL_ID;
    } else if (key.type == TL_TEXT && is_numeric(field) &&
               !tli_number_parse(text.as.text.chars, text.as.text.length, false, &key)) {
        return tl_id_nil();
    }
    return tl_index_find(tl_table_find_index(target, NULL), &key);
}

tl_id tli_entity_of_key(const tl_db *db, const tl_table *target, tl_value key) {
    const bool number = key.type == TL_I64 || key.type == TL_U64 || key.type == TL_F64;
    const tli_digits digits = number ? tli_number_text(&key, false) : (tli_digits){""};
    const tli_id_string uuid = key.type == TL_ID ? tli_id_text(key.as.id) : (tli_id_string){""};
    const tl_value text = key.type == TL_TEXT ? key : tl_text(number ? digits.text : uuid.text);
    if (!key.type) return tl_id_nil();
    tl_id id = row_with_key(db, target, key, text, 0);
    if (!tl_id_is_nil(id)) return id;
    if (target && !tl_id_is_nil(id = tli_placeholder_of(db, tl_table_name(target), text))) return id;
    return tli_key_is_id(text.as.text.chars, text.as.text.length, &id) && tl_entity_alive(db, id)
               ? id
               : tl_id_nil();
}

void tli_string_entity(tli_string *string, const tl_db *db, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    const tl_table *table = archetype ? archetype->record : NULL;
    for (size_t i = 0; archetype && !table && i < archetype->table_count; i++)
        if (key_field(archetype->tables[i])) table = archetype->tables[i];
    if (!table) {
        tli_string_value(string, tl_ref(id));
        return;
    }
    const void *row = tl_table_get(table, id);
    const bool placeholder = table == tli_missing_table(db);
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    const char *separator = "[";
    tli_string_put(string, tl_table_name(table));
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].key && !placeholder) continue;
        const tl_value key = tl_row_field(table, row, i);
        if (placeholder && !key.type && i == TLI_MISSING_TABLE) continue;
        tli_string_put(string, separator), separator = ",";
        if (placeholder && !key.type) tli_string_value(string, tl_ref(id));
        if (fields[i].type != TL_REF) tli_string_field(string, table, row, fields[i].name);
        if (fields[i].type == TL_REF && key.type)
            tli_string_value(string, tli_key_of_entity(db, table_called(db, fields[i].target), key.as.id));
    }
    if (*separator == '[') tli_string_put(string, "["), tli_string_value(string, tl_ref(id));
    tli_string_put(string, "]");
}

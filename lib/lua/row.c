// Converting between rows and Lua values. A row is read one path at a time, and written by way of the
// library's text form, which is JSON.
#include <stdio.h>

#include "world.h"

// The room on the stack that one level of a row needs: three slots, and five that the auxiliary library may
// take.
#define STACK_PER_LEVEL 8

const char tll_null = 0;

// A row's fields, as the members of one struct.
static tl_field row_as_struct(const tl_table *table) {
    tl_field whole = {.name = "", .type = TL_STRUCT};
    whole.fields = tl_table_fields(table, &whole.field_count);
    return whole;
}

/* ---- Reading ---- */

typedef struct row_reader {
    const tl_table *table;
    tl_id id;
    const void *row; // NULL: the present one. A finalizer may move that, so it is looked up for each value
    char path[1024]; // of the value that is being read
} row_reader;

// `added` is the result of an snprintf() after the first `length` bytes of the path. Returns the new length.
static size_t check_path_fits(lua_State *L, const row_reader *reader, size_t length, int added) {
    if (added < 0 || (size_t)added >= sizeof reader->path - length)
        luaL_error(L, "table '%s': a field's path is too long", tl_table_name(reader->table));
    return length + (size_t)added;
}

static void push_enum(lua_State *L, const tl_field *field, int64_t value) {
    for (size_t i = 0; i < field->name_count; i++) {
        if (field->names[i].value != value) continue;
        lua_pushstring(L, field->names[i].name);
        return;
    }
    lua_pushinteger(L, value);
}

// An array of the names of single bits, and last an integer for any bits that have no name.
static void push_flags(lua_State *L, const tl_field *field, uint64_t bits) {
    lua_Integer count = 0;
    lua_newtable(L);
    for (size_t i = 0; i < field->name_count; i++) {
        const uint64_t bit = (uint64_t)field->names[i].value;
        const bool is_single = (bit & (bit - 1)) == 0;
        if (!is_single || !(bits & bit)) continue;
        count++;
        lua_pushstring(L, field->names[i].name);
        lua_rawseti(L, -2, count);
        bits &= ~bit;
    }
    if (bits == 0) return;
    lua_pushinteger(L, (lua_Integer)bits);
    lua_rawseti(L, -2, count + 1);
}

static void push_integer(lua_State *L, const tl_field *field, tl_value value) {
    if (field->name_count == 0) {
        lua_pushinteger(L, value.as.integer);
    } else if (field->type == TL_ENUM) {
        push_enum(L, field, value.as.integer);
    } else {
        push_flags(L, field, value.as.natural);
    }
}

static void push_value(lua_State *L, row_reader *reader, const tl_field *field, size_t length);

static void push_struct(lua_State *L, row_reader *reader, const tl_field *field, size_t length) {
    lua_newtable(L);
    for (size_t i = 0; i < field->field_count; i++) {
        const tl_field *member = &field->fields[i];
        const int added = snprintf(reader->path + length, sizeof reader->path - length, "%s%s",
                                   length ? "." : "", member->name);
        push_value(L, reader, member, check_path_fits(L, reader, length, added));
        lua_setfield(L, -2, member->name);
    }
}

static void push_list(lua_State *L, row_reader *reader, const tl_field *field, size_t length, size_t count) {
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        const int added = snprintf(reader->path + length, sizeof reader->path - length, "[%zu]", i);
        push_value(L, reader, field, check_path_fits(L, reader, length, added));
        if (lua_isnil(L, -1)) { // which would leave a hole in the array
            lua_pop(L, 1);
            lua_pushlightuserdata(L, (void *)&tll_null);
        }
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

// Pushes the value at the reader's path, which is `length` bytes long.
static void push_value(lua_State *L, row_reader *reader, const tl_field *field, size_t length) {
    TLI_ASSERT(strlen(reader->path) == length);
    const int mark = TLL_MARK_STACK(L);
    const void *row = reader->row ? reader->row : tl_table_get(reader->table, reader->id);
    luaL_checkstack(L, STACK_PER_LEVEL, NULL);
    tl_value value;
    // A finalizer may have removed the row, or the item.
    if (!row || tl_row_get_value(reader->table, row, reader->path, &value) != TL_OK) value = tl_null();
    switch (value.type) {
    case TL_STRUCT: push_struct(L, reader, field, length); break;
    case TL_LIST: push_list(L, reader, field, length, value.as.list.count); break;
    case TL_BOOL: lua_pushboolean(L, value.as.boolean); break;
    case TL_I64:
    case TL_U64: push_integer(L, field, value); break;
    case TL_F64: lua_pushnumber(L, value.as.real); break;
    case TL_ID: tll_push_id(L, value.as.id); break;
    case TL_TEXT: lua_pushlstring(L, value.as.text.chars, value.as.text.length); break;
    case TL_BYTES: lua_pushlstring(L, value.as.list.items, value.as.list.count); break;
    default: lua_pushnil(L);
    }
    TLL_ASSERT_PUSHED(L, mark, 1);
}

void tll_push_row(lua_State *L, const tll_handle *handle, size_t term, tl_id id, const void *row) {
    TLI_ASSERT(term < handle->count && handle->terms[term].table);
    const tl_table *table = handle->terms[term].table;
    const void *present = row ? row : tl_table_get(table, id);
    if (!present) {
        lua_pushnil(L);
        return;
    }
    if (handle->holds_values[term]) {
        tll_value_push(L, handle->world, id, *(const lua_Integer *)present);
        return;
    }
    const tl_field whole = row_as_struct(table);
    if (whole.field_count > 0) {
        row_reader reader = {.table = table, .id = id, .row = row};
        push_value(L, &reader, &whole, 0);
    } else if (tl_table_row_size(table) > 0) {
        lua_pushlstring(L, present, tl_table_row_size(table));
    } else {
        lua_pushboolean(L, true); // a tag
    }
}

/* ---- Writing. These append the value on top to a buffer as JSON. Nothing here runs the collector. ---- */

static void put(lua_State *L, tll_buffer *json, const char *text) {
    const size_t length = strlen(text);
    memcpy(tll_buffer_extend(L, json, length), text, length);
}

// The content of a JSON string, for the Lua string at `index`.
static void put_escaped(lua_State *L, tll_buffer *json, int index) {
    TLI_ASSERT(lua_type(L, index) == LUA_TSTRING);
    size_t length;
    const unsigned char *bytes = (const unsigned char *)lua_tolstring(L, index, &length);
    for (size_t i = 0; i < length; i++) {
        char code[8] = {(char)bytes[i]};
        if (bytes[i] < ' ' || bytes[i] == '"' || bytes[i] == '\\')
            (void)snprintf(code, sizeof code, "\\u%04x", bytes[i]);
        put(L, json, code);
    }
}

static void put_hexadecimal(lua_State *L, tll_buffer *json) {
    size_t length;
    const unsigned char *bytes = (const unsigned char *)lua_tolstring(L, -1, &length);
    for (size_t i = 0; i < length; i++) {
        char code[8];
        (void)snprintf(code, sizeof code, "%02x", bytes[i]);
        put(L, json, code);
    }
}

static void put_number(lua_State *L, tll_buffer *json, bool is_unsigned) {
    TLI_ASSERT(lua_type(L, -1) == LUA_TNUMBER);
    char text[64];
    if (!lua_isinteger(L, -1)) {
        (void)snprintf(text, sizeof text, "%.17g", (double)lua_tonumber(L, -1));
    } else if (is_unsigned) {
        (void)snprintf(text, sizeof text, "%llu", (unsigned long long)lua_tointeger(L, -1));
    } else {
        (void)snprintf(text, sizeof text, "%lld", (long long)lua_tointeger(L, -1));
    }
    // The locale's decimal point may be any bytes, but is never a digit, a sign, or part of "e", "inf" or
    // "nan".
    bool has_point = false;
    for (const char *at = text; *at; at++) {
        if (strchr("0123456789+-einfa", *at)) {
            put(L, json, (const char[]){*at, '\0'});
        } else if (!has_point) {
            put(L, json, ".");
            has_point = true;
        }
    }
}

static int raise_type_error(lua_State *L, const tl_field *field, const char *wanted) {
    return luaL_error(L, "field '%s': %s expected, got %s", field->name, wanted, luaL_typename(L, -1));
}

// Of the value on top.
static void check_type(lua_State *L, const tl_field *field, int type) {
    if (lua_type(L, -1) != type) raise_type_error(L, field, lua_typename(L, type));
}

static void put_value(lua_State *L, tll_buffer *json, const tl_field *field, bool is_item);

// NULL if there is none, or `name` is NULL.
static const tl_field *member_called(const tl_field *whole, const char *name) {
    for (size_t i = 0; name && i < whole->field_count; i++)
        if (strcmp(whole->fields[i].name, name) == 0) return &whole->fields[i];
    return NULL;
}

static int put_struct(lua_State *L, tll_buffer *json, const tl_field *whole) {
    TLI_ASSERT(lua_istable(L, -1));
    const char *separator = "\"";
    put(L, json, "{");
    lua_pushnil(L);
    while (lua_next(L, -2)) {
        const tl_field *member = member_called(whole, tll_to_text(L, -2));
        if (!member) return luaL_error(L, "there is no field '%s'", luaL_tolstring(L, -2, NULL));
        put(L, json, separator);
        put_escaped(L, json, -2);
        put(L, json, "\":");
        put_value(L, json, member, false);
        lua_pop(L, 1);
        separator = ",\"";
    }
    put(L, json, "}");
    return 0;
}

// Returns the length of the table on top, which must have no other keys than an array has.
static size_t check_array(lua_State *L, const tl_field *field) {
    check_type(L, field, LUA_TTABLE);
    size_t key_count = 0;
    lua_pushnil(L);
    while (lua_next(L, -2)) {
        key_count++;
        lua_pop(L, 1);
    }
    if (key_count != (size_t)lua_rawlen(L, -1)) raise_type_error(L, field, "an array");
    return key_count;
}

static void put_list(lua_State *L, tll_buffer *json, const tl_field *field) {
    const size_t count = check_array(L, field);
    put(L, json, "[");
    for (size_t i = 0; i < count; i++) {
        if (i > 0) put(L, json, ",");
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        put_value(L, json, field, true);
        lua_pop(L, 1);
    }
    put(L, json, "]");
}

// An array of names and numbers becomes a text such as "a|b|8".
static void put_flags(lua_State *L, tll_buffer *json, const tl_field *field) {
    const size_t count = check_array(L, field);
    put(L, json, "\"");
    for (size_t i = 0; i < count; i++) {
        if (i > 0) put(L, json, "|");
        const int type = lua_rawgeti(L, -1, (lua_Integer)i + 1);
        if (type == LUA_TSTRING) {
            put_escaped(L, json, -1);
        } else if (type == LUA_TNUMBER) {
            put_number(L, json, true);
        } else {
            raise_type_error(L, field, "a flag's name");
        }
        lua_pop(L, 1);
    }
    put(L, json, "\"");
}

static bool takes_string(const tl_field *field) {
    const tl_type type = field->type;
    return type == TL_TEXT || type == TL_JSON || type == TL_CHARS || type == TL_BYTES || type == TL_ID ||
           type == TL_REF;
}

// A string or a number. A number is quoted too, since JSON has no "inf" or "nan".
static void put_quoted(lua_State *L, tll_buffer *json, const tl_field *field) {
    const bool is_name = field->name_count > 0 && lua_type(L, -1) == LUA_TSTRING;
    const bool as_string = takes_string(field) || is_name;
    check_type(L, field, as_string ? LUA_TSTRING : LUA_TNUMBER);
    put(L, json, "\"");
    if (field->type == TL_BYTES) {
        put_hexadecimal(L, json);
    } else if (as_string) {
        put_escaped(L, json, -1);
    } else {
        put_number(L, json, field->type == TL_U64 || field->type == TL_FLAGS);
    }
    put(L, json, "\"");
}

// `is_item`: the value is one item of a field that is a list or an array.
static void put_value(lua_State *L, tll_buffer *json, const tl_field *field, bool is_item) {
    const int mark = TLL_MARK_STACK(L);
    const bool is_list = !is_item && (field->list || field->count);
    luaL_checkstack(L, STACK_PER_LEVEL, NULL);
    if (lua_touserdata(L, -1) == &tll_null) {
        // The nil id reads as null, so null stands for it where an id cannot be null.
        const bool is_nil_id = field->type == TL_ID && !is_list && (is_item || !field->nullable);
        put(L, json, is_nil_id ? "\"00000000000000000000000000000000\"" : "null");
    } else if (is_list) {
        put_list(L, json, field);
    } else if (field->type == TL_STRUCT) {
        check_type(L, field, LUA_TTABLE);
        (void)put_struct(L, json, field);
    } else if (field->type == TL_FLAGS && lua_istable(L, -1)) {
        put_flags(L, json, field);
    } else if (field->type == TL_BOOL) {
        check_type(L, field, LUA_TBOOLEAN);
        put(L, json, lua_toboolean(L, -1) ? "true" : "false");
    } else {
        put_quoted(L, json, field);
    }
    TLL_ASSERT_PUSHED(L, mark, 0);
}

// Applies the JSON in the buffer to a copy of `base`, in a standalone table that the buffer owns.
static tl_status apply_json(tll_buffer *buffer, const tl_table *table, tl_id id, const void *base) {
    TLI_ASSERT(!buffer->table);
    tl_table_desc desc = {.name = tl_table_name(table), .size = tl_table_row_size(table)};
    desc.fields = tl_table_fields(table, &desc.field_count);
    buffer->table = tl_table_new(&desc);
    if (!buffer->table) return tl_last_status();
    const tl_status status = tl_table_set(buffer->table, id, base);
    if (status != TL_OK) return status;
    return tl_table_set_text(buffer->table, id, "", buffer->bytes);
}

const void *tll_build_row(lua_State *L, const tll_handle *handle, tl_id id, int index, tll_buffer *buffer) {
    TLI_ASSERT(index > 0 && buffer->size == 0);
    const tl_table *table = handle->terms[0].table;
    const tl_field whole = row_as_struct(table);
    const void *base = tl_table_get_or_default(table, id);
    const size_t size = tl_table_row_size(table);
    if (lua_isnil(L, index)) return base;
    if (size == 0) {
        luaL_argexpected(L, lua_isboolean(L, index) && lua_toboolean(L, index), index, "true or nothing");
        return base;
    }
    if (whole.field_count == 0) {
        luaL_argexpected(L, lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == size, index,
                         "a string of the row's size");
        return lua_tostring(L, index);
    }
    luaL_checktype(L, index, LUA_TTABLE);
    lua_pushvalue(L, index);
    (void)put_struct(L, buffer, &whole);
    lua_pop(L, 1);
    char *end = tll_buffer_extend(L, buffer, 1);
    *end = '\0';
    if (apply_json(buffer, table, id, base) != TL_OK) tll_fail(L);
    return tl_table_get(buffer->table, id);
}

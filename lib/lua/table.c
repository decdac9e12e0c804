// The database's own tables, whose rows are read and written as Lua tables: finding them, and their methods.
#include "world.h"

/* ---- Finding tables ---- */

tl_table_info tll_table_info(const tll_world *world, const tl_table *table) {
    const tl_table *catalog = tl_db_find_table(world->db, "$catalog");
    const tl_id id = tl_id_from_name(tl_id_nil(), tl_table_name(table));
    const tl_table_info *info = tl_table_get_or_default(catalog, id);
    return *info;
}

bool tll_is_module_table(const tl_table *table) {
    static const char *const prefixes[] = {"lua.any.", "lua.source.", "lua.fence", "$link:lua.link."};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(tl_table_name(table), prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

// Whether scripts see it as a table.
static bool is_visible(const tl_table *table) {
    return *tl_table_name(table) != '$' && !tll_is_module_table(table);
}

const tll_handle *tll_push_handle_for(lua_State *L, tll_world *world, const tl_table *table, bool backward) {
    const tl_table_info info = tll_table_info(world, table);
    if (info.link) return tll_push_side(L, world, backward ? tl_link_inverse(info.link) : info.link);
    if (!info.table || !is_visible(info.table)) return tll_push_existing_handle(L, world, table);
    tll_handle *handle = tll_push_handle(L, world, TLL_TABLE, (tl_term){.table = info.table});
    handle->kind = info.kind;
    return handle;
}

// Each string may run a finalizer that adds a table, so the catalog's rows are found again each time.
int tll_tables(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    lua_newtable(L);
    const tl_table *catalog = tl_db_find_table(world->db, "$catalog");
    lua_Integer count = 0;
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *infos = tl_table_rows(catalog);
        if (!is_visible(infos[i].table)) continue;
        lua_pushstring(L, tl_table_name(infos[i].table));
        count++;
        lua_rawseti(L, -2, count);
    }
    return 1;
}

int tll_table(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *name = tll_check_text(L, 1);
    const tl_table *table = tl_db_find_table(world->db, name);
    if (table && *name != '$' && tll_push_handle_for(L, world, table, false)) return 1;
    return luaL_error(L, "the database has no table '%s'", name);
}

/* ---- Methods ---- */

tl_id tll_check_row_id(lua_State *L, const tll_handle *handle, int index) {
    TLI_ASSERT(handle->terms[0].table);
    if (handle->kind == TL_RESOURCE_TABLE && lua_isnoneornil(L, index)) return tl_id_nil();
    if (handle->kind == TL_RECORD_TABLE || handle->kind == TL_ATTRIBUTE_TABLE)
        return tll_check_entity(L, handle->world, index);
    return tll_check_id(L, index);
}

static int table_set(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_TABLE);
    if (handle->kind == TL_RESOURCE_TABLE && lua_gettop(L) == 2) { // the id is left out
        lua_pushnil(L);
        lua_insert(L, 2);
    }
    const tl_id id = tll_check_row_id(L, handle, 2);
    lua_settop(L, 3);
    tll_buffer *buffer = tll_push_buffer(L);
    const void *row = tll_build_row(L, handle, id, 3, buffer);
    const tll_call call = tll_enter(L, handle->world);
    tll_finish(call, tl_table_set(handle->terms[0].table, id, row));
    return 0;
}

// The row ahead of which another is to go, or nil for the end.
static tl_id check_place(lua_State *L, int index) {
    return lua_isnoneornil(L, index) ? tl_id_nil() : tll_check_id(L, index);
}

static tl_status add_row(tl_table *table, const void *row, tl_id before, tl_id *id) {
    if (tl_id_is_nil(before)) return tl_table_add(table, row, id);
    *id = tl_id_new();
    return tl_table_insert_before(table, *id, row, before);
}

static int table_insert(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_TABLE);
    luaL_argcheck(L, handle->kind == TL_RECORD_TABLE || handle->kind == TL_EVENT_TABLE, 1,
                  "its rows are not entities of their own; use :set");
    const tl_id before = check_place(L, 3);
    lua_settop(L, 2);
    tll_buffer *buffer = tll_push_buffer(L);
    tl_id id = tl_id_nil();
    const void *row = tll_build_row(L, handle, id, 2, buffer);
    const tll_call call = tll_enter(L, handle->world);
    tll_finish(call, add_row(handle->terms[0].table, row, before, &id));
    tll_push_id(L, id);
    return 1;
}

static int table_move(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_TABLE);
    const tl_id id = tll_check_id(L, 2);
    const tl_id before = check_place(L, 3);
    const tll_call call = tll_enter(L, handle->world);
    tll_finish(call, tl_table_move(handle->terms[0].table, id, before));
    return 0;
}

// The argument at `index`, as the value of a field of a key.
static tl_value check_key_value(lua_State *L, int index, const tl_field *field) {
    if (field->type == TL_ID || field->type == TL_REF) return tl_ref(tll_check_id(L, index));
    if (lua_isboolean(L, index)) return tl_bool(lua_toboolean(L, index));
    if (lua_isinteger(L, index)) {
        const lua_Integer integer = lua_tointeger(L, index);
        return field->type == TL_U64 ? tl_uint((uint64_t)integer) : tl_int(integer);
    }
    if (lua_type(L, index) == LUA_TNUMBER) return tl_real(lua_tonumber(L, index));
    luaL_argexpected(L, lua_type(L, index) == LUA_TSTRING, index, "a value of the key");
    size_t length;
    const char *chars = lua_tolstring(L, index, &length);
    if (field->type == TL_BYTES) return (tl_value){TL_BYTES, {.list = {chars, length}}};
    return (tl_value){TL_TEXT, {.text = {chars, length}}};
}

static int table_by_key(lua_State *L) {
    const tl_table *table = tll_check_handle(L, 1, TLL_TABLE)->terms[0].table;
    tl_index *index = tl_table_find_index(table, NULL);
    if (!index) return tll_fail(L);
    size_t field_count;
    const tl_field *fields = tl_table_fields(table, &field_count);
    tl_value key[TL_MAX_KEY_FIELDS];
    int length = 0;
    for (size_t i = 0; i < field_count; i++) {
        if (!fields[i].key) continue;
        TLI_ASSERT(length < TL_MAX_KEY_FIELDS);
        key[length] = check_key_value(L, 2 + length, &fields[i]);
        length++;
    }
    tll_push_id(L, tl_index_find(index, key));
    return 1;
}

const luaL_Reg tll_table_methods[] = {{"set", table_set},
                                      {"insert", table_insert},
                                      {"by_key", table_by_key},
                                      {"find", tll_find},
                                      {"has", tll_has},
                                      {"remove", tll_remove},
                                      {"all", tll_all},
                                      {"iter", tll_iter},
                                      {"count", tll_count},
                                      {"move", table_move},
                                      {NULL, NULL}};

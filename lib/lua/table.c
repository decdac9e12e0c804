// The database's own tables, whose rows are read and written as Lua tables.
#include "world.h"

static const tl_table_info *info_at(const tll_world *world, size_t number) {
    const tl_table *catalog = tl_db_find_table(world->db, "$catalog");
    return number < tl_table_count(catalog) ? (const tl_table_info *)tl_table_rows(catalog) + number : NULL;
}

tl_table_info tll_table_info(const tll_world *world, const tl_table *table) {
    const tl_table *catalog = tl_db_find_table(world->db, "$catalog");
    const tl_id key = tl_id_from_name(tl_id_nil(), tl_table_name(table));
    return *(const tl_table_info *)tl_table_get_or_default(catalog, key);
}

bool tll_is_own_table(const tl_table *table) {
    static const char *const prefixes[] = {"lua.any.", "lua.source.", "lua.fence", "$link:lua.link."};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(tl_table_name(table), prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

static bool is_listed(const tl_table_info *info) {
    return *tl_table_name(info->table) != '$' && !tll_is_own_table(info->table);
}

int tll_tables(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    lua_Integer count = 0;
    lua_newtable(L);
    for (size_t number = 0; info_at(world, number); number++) {
        if (!is_listed(info_at(world, number))) continue;
        lua_pushstring(L, tl_table_name(info_at(world, number)->table));
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

int tll_table(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *name = tll_check_text(L, 1);
    const tl_table *table = tl_db_find_table(world->db, name);
    if (table && *name != '$' && tll_push_known(L, world, table, false)) return 1;
    return luaL_error(L, "the database has no table '%s'", name);
}

const tll_handle *tll_push_known(lua_State *L, tll_world *world, const tl_table *table, bool backward) {
    const tl_table_info info = tll_table_info(world, table);
    if (info.link) return tll_push_side(L, world, backward ? tl_link_inverse(info.link) : info.link);
    if (info.table && is_listed(&info)) {
        tll_handle *handle = tll_push_handle(L, world, TLL_TABLE, (tl_term){.table = info.table});
        return handle->kind = info.kind, handle;
    }
    tll_push_part(L, world, TLL_HANDLES);
    lua_rawgetp(L, -1, table);
    lua_remove(L, -2);
    return lua_touserdata(L, -1);
}

tl_id tll_check_row_id(lua_State *L, const tll_handle *handle, int index) {
    if (handle->kind == TL_RESOURCE_TABLE && lua_isnoneornil(L, index)) return tl_id_nil();
    const bool entities = handle->kind == TL_RECORD_TABLE || handle->kind == TL_ATTRIBUTE_TABLE;
    return entities ? tll_check_entity(L, handle->world, index) : tll_check_id(L, index);
}

static int set(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_TABLE);
    if (handle->kind == TL_RESOURCE_TABLE && lua_gettop(L) == 2) lua_pushnil(L), lua_insert(L, 2);
    const tl_id id = tll_check_row_id(L, handle, 2);
    lua_settop(L, 3);
    const void *row = tll_build_row(L, handle, id, 3, tll_push_box(L));
    const tll_call call = tll_enter(L, handle->world);
    tll_finish(call, tl_table_set(handle->terms->table, id, row));
    return 0;
}

static int insert(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_TABLE);
    luaL_argcheck(L, handle->kind == TL_RECORD_TABLE || handle->kind == TL_EVENT_TABLE, 1,
                  "its rows are not entities of their own; use :set");
    tl_id id = tl_id_nil();
    lua_settop(L, 2);
    const void *row = tll_build_row(L, handle, id, 2, tll_push_box(L));
    const tll_call call = tll_enter(L, handle->world);
    tll_finish(call, tl_table_add(handle->terms->table, row, &id));
    tll_push_id(L, id);
    return 1;
}

static tl_value key_value(lua_State *L, int index, const tl_field *field) {
    if (field->type == TL_ID || field->type == TL_REF) return tl_ref(tll_check_id(L, index));
    if (lua_isboolean(L, index)) return tl_bool(lua_toboolean(L, index));
    if (lua_isinteger(L, index))
        return field->type == TL_U64 ? tl_uint((uint64_t)lua_tointeger(L, index))
                                     : tl_int(lua_tointeger(L, index));
    if (lua_type(L, index) == LUA_TNUMBER) return tl_real(lua_tonumber(L, index));
    luaL_argexpected(L, lua_type(L, index) == LUA_TSTRING, index, "a value of the key");
    tl_value text = {.type = TL_TEXT};
    text.as.text.chars = lua_tolstring(L, index, &text.as.text.length);
    return field->type == TL_BYTES ? (tl_value){TL_BYTES, {.list = {text.as.text.chars, text.as.text.length}}}
                                   : text;
}

static int by_key(lua_State *L) {
    const tl_table *table = tll_check_handle(L, 1, TLL_TABLE)->terms->table;
    tl_index *index = tl_table_find_index(table, NULL);
    tl_value key[TL_MAX_KEY_FIELDS];
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    if (!index) return tll_fail(L);
    for (size_t i = 0, part = 0; i < count; i++)
        if (fields[i].key) key[part] = key_value(L, (int)part + 2, &fields[i]), part++;
    tll_push_id(L, tl_index_find(index, key));
    return 1;
}

const luaL_Reg tll_table_methods[] = {
    {"set", set},           {"insert", insert}, {"by_key", by_key}, {"find", tll_find},   {"has", tll_has},
    {"remove", tll_remove}, {"all", tll_all},   {"iter", tll_iter}, {"count", tll_count}, {NULL, NULL}};

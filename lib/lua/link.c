// The two sides of links.
#include "tool/words.h"
#include "world.h"

const tll_handle *tll_push_side(lua_State *L, tll_world *world, tl_link *link) {
    const tl_link_desc *desc = tl_link_describe(link);
    const bool forward = tl_link_name(link) == desc->name;
    const bool one = tll_has_one_target(link, !forward);
    return tll_push_handle(L, world, one ? TLL_ONE : TLL_MANY, (tl_term){.link = link});
}

static int push_sides(lua_State *L, tll_world *world, tl_link *link) {
    if (!link) return tll_fail(L);
    (void)tll_push_side(L, world, link);
    (void)tll_push_side(L, world, tl_link_inverse(link));
    return 2;
}

// The name is kept at index 2, since a string lasts only while it is on the stack.
static void read_options(lua_State *L, tl_link_desc *desc) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        const char *key = tll_to_text(L, -2) ? tll_to_text(L, -2) : "", *text = tll_to_text(L, -1);
        size_t policy = 0;
        while (text && tli_on_destroy_words[policy] && strcmp(text, tli_on_destroy_words[policy]) != 0)
            policy++;
        if (strcmp(key, "name") == 0 && text) {
            desc->name = text, lua_copy(L, -1, 2);
        } else if (strcmp(key, "on_target_destroy") == 0 && text && tli_on_destroy_words[policy]) {
            desc->on_target_destroy = (tl_on_destroy)policy;
        } else if (strcmp(key, "acyclic") == 0 && lua_isboolean(L, -1)) {
            desc->acyclic = lua_toboolean(L, -1);
        } else {
            luaL_argerror(L, 1, lua_pushfstring(L, "option '%s' is unknown, or has a wrong value", key));
        }
    }
}

static int new_unnamed_link(lua_State *L, tll_world *world, tl_link_desc desc) {
    char name[64];
    tll_unused_name(world, "link", name);
    desc.name = name;
    desc.transient = true;
    tl_link *link = tl_db_add_link(world->db, &desc);
    (void)push_sides(L, world, link);
    ((tll_handle *)lua_touserdata(L, -2))->owns_link = true;
    tll_check_open(L, world);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tll_watch_link(world, link));
    return 2;
}

// Of the options at index 1.
static bool has_option(lua_State *L, const char *name) {
    lua_pushstring(L, name);
    const bool given = lua_rawget(L, 1) != LUA_TNIL;
    lua_pop(L, 1);
    return given;
}

static void check_same_link(lua_State *L, const tl_link *known, const tl_link_desc *wanted) {
    const tl_link_desc desc = *tl_link_describe(known);
    if (desc.kind != wanted->kind || tl_link_name(known) != desc.name)
        luaL_error(L, "link '%s' is of another kind", wanted->name);
    if (desc.on_target_destroy != wanted->on_target_destroy && has_option(L, "on_target_destroy"))
        luaL_error(L, "link '%s' is there already, with on_target_destroy = '%s'", wanted->name,
                   tli_on_destroy_words[desc.on_target_destroy]);
    if (desc.acyclic != wanted->acyclic && has_option(L, "acyclic"))
        luaL_error(L, "link '%s' is there already, with acyclic = %s", wanted->name,
                   desc.acyclic ? "true" : "false");
}

// A link that has a name is saved, and is the one of that name if the database has it.
static int new_link(lua_State *L, tl_link_kind kind) {
    tll_world *world = tll_this_world(L);
    tl_link_desc desc = {.kind = kind};
    if (!lua_isnoneornil(L, 1)) read_options(L, &desc);
    if (!desc.name) return new_unnamed_link(L, world, desc);
    tl_link *known = tl_db_find_link(world->db, desc.name);
    if (known) check_same_link(L, known, &desc);
    return push_sides(L, world, known ? known : tl_db_add_link(world->db, &desc));
}

int tll_xref(lua_State *L) {
    return new_link(L, TL_ONE_TO_ONE);
}

int tll_xrefs(lua_State *L) {
    return new_link(L, TL_ONE_TO_MANY);
}

int tll_ref(lua_State *L) {
    return new_link(L, TL_MANY_TO_ONE);
}

int tll_refs(lua_State *L) {
    return new_link(L, TL_MANY_TO_MANY);
}

int tll_link(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *name = tll_check_text(L, 1);
    return push_sides(L, world, tl_db_find_link(world->db, name));
}

/* ---- Methods ---- */

typedef struct call {
    tll_world *world;
    tl_link *link;
    tl_id from;
} call;

static call check_call(lua_State *L, const char *type) {
    const tll_handle *handle = tll_check_handle(L, 1, type);
    return (call){handle->world, handle->terms->link, tll_check_entity(L, handle->world, 2)};
}

static int connect(lua_State *L, call own) {
    const tl_id to = tll_check_entity(L, own.world, 3);
    const tll_call write = tll_enter(L, own.world);
    tll_finish(write, tl_link_add(own.link, own.from, to));
    return 0;
}

// All its edges, or the one to the third argument. Inside a loop an edge may be queued, and so not be seen.
static int disconnect(lua_State *L, call own, bool all) {
    const tl_id to = all ? tl_link_target(own.link, own.from) : tll_check_entity(L, own.world, 3);
    const bool there = tl_link_has(own.link, own.from, to);
    const tll_call write = tll_enter(L, own.world);
    const tl_status status = all ? tl_link_clear(own.link, own.from) : tl_link_remove(own.link, own.from, to);
    tll_finish(write, status == TL_ERR_NOT_FOUND ? TL_OK : status);
    lua_pushboolean(L, there);
    return 1;
}

static int one_set(lua_State *L) {
    const call own = check_call(L, TLL_ONE);
    luaL_checkany(L, 3);
    return lua_isnil(L, 3) ? ((void)disconnect(L, own, true), 0) : connect(L, own);
}

static int one_find(lua_State *L) {
    const call own = check_call(L, TLL_ONE);
    tll_push_id(L, tl_link_target(own.link, own.from));
    return 1;
}

static int one_remove(lua_State *L) {
    return disconnect(L, check_call(L, TLL_ONE), true);
}

static int many_add(lua_State *L) {
    return connect(L, check_call(L, TLL_MANY));
}

static int many_remove(lua_State *L) {
    return disconnect(L, check_call(L, TLL_MANY), lua_isnone(L, 3));
}

static int many_has(lua_State *L) {
    tl_link *link = tll_check_handle(L, 1, TLL_MANY)->terms->link;
    const tl_id from = tll_check_id(L, 2);
    lua_pushboolean(L, tl_link_has(link, from, tll_check_id(L, 3)));
    return 1;
}

static int many_all(lua_State *L) {
    const call own = check_call(L, TLL_MANY);
    lua_settop(L, 2);
    tll_box *box = tll_push_box(L);
    const size_t count = tl_link_targets(own.link, own.from, NULL, 0);
    (void)tl_link_targets(own.link, own.from, tll_box_extend(L, box, count * sizeof(tl_id)), count);
    return tll_push_ids(L, box);
}

static int step(lua_State *L) {
    tl_link *link = tll_check_handle(L, lua_upvalueindex(TLL_ITER_HANDLE), NULL)->terms->link;
    const tl_id from = tll_check_id(L, lua_upvalueindex(TLL_ITER_ARGUMENT));
    for (tl_id id; tll_next_id(L, &id);)
        if (tl_link_has(link, from, id)) return 1;
    return 0;
}

static int many_iter(lua_State *L) {
    (void)many_all(L);
    return tll_iterate(L, step);
}

static int many_of(lua_State *L) {
    const call own = check_call(L, TLL_MANY);
    (void)tll_push_handle(L, own.world, TLL_ARCHETYPE,
                          (tl_term){.link = tl_link_inverse(own.link), .target = own.from});
    return 1;
}

const luaL_Reg tll_one_methods[] = {
    {"set", one_set}, {"find", one_find}, {"remove", one_remove}, {NULL, NULL}};
const luaL_Reg tll_many_methods[] = {{"add", many_add}, {"has", many_has},   {"remove", many_remove},
                                     {"all", many_all}, {"iter", many_iter}, {"of", many_of},
                                     {NULL, NULL}};

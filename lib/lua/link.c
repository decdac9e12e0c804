// Links: making and finding them, and the methods of their two sides.
#include "tool/words.h"
#include "world.h"

/* ---- Sides ---- */

bool tll_has_one_target(const tl_link *link, bool backward) {
    const tl_link_kind kind = tl_link_describe(link)->kind;
    return kind == TL_ONE_TO_ONE || kind == (backward ? TL_ONE_TO_MANY : TL_MANY_TO_ONE);
}

// Both sides share one description, whose name is the very string that the forward side has.
static bool is_backward(const tl_link *side) {
    return tl_link_name(side) != tl_link_describe(side)->name;
}

const tll_handle *tll_push_side(lua_State *L, tll_world *world, tl_link *link) {
    const char *type = tll_has_one_target(link, is_backward(link)) ? TLL_ONE : TLL_MANY;
    return tll_push_handle(L, world, type, (tl_term){.link = link});
}

// Raises the library's last error if `link` is NULL.
static int push_sides(lua_State *L, tll_world *world, tl_link *link) {
    if (!link) return tll_fail(L);
    (void)tll_push_side(L, world, link);
    (void)tll_push_side(L, world, tl_link_inverse(link));
    return 2;
}

/* ---- Options, which are in the table at index 1 ---- */

// `word` may be NULL.
static bool parse_on_destroy(const char *word, tl_on_destroy *policy) {
    for (size_t i = 0; word && tli_on_destroy_words[i]; i++) {
        if (strcmp(word, tli_on_destroy_words[i]) != 0) continue;
        *policy = (tl_on_destroy)i;
        return true;
    }
    return false;
}

// Of the value on top. False if the option is unknown, or the value is wrong for it.
static bool read_option(lua_State *L, const char *option, tl_link_desc *desc) {
    const char *text = tll_to_text(L, -1);
    if (strcmp(option, "on_target_destroy") == 0) return parse_on_destroy(text, &desc->on_target_destroy);
    if (strcmp(option, "name") == 0 && text) {
        desc->name = text;
        lua_copy(L, -1, 2); // the pointer is good only while the string is on the stack
        return true;
    }
    if (strcmp(option, "acyclic") == 0 && lua_isboolean(L, -1)) {
        desc->acyclic = lua_toboolean(L, -1);
        return true;
    }
    return false;
}

static void read_options(lua_State *L, tl_link_desc *desc) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    lua_pushnil(L);
    while (lua_next(L, 1)) {
        const char *option = tll_to_text(L, -2);
        if (!option) option = "";
        if (!read_option(L, option, desc))
            luaL_argerror(L, 1, lua_pushfstring(L, "option '%s' is unknown, or has a wrong value", option));
        lua_pop(L, 1);
    }
    TLI_ASSERT(lua_gettop(L) == 2);
}

static bool has_option(lua_State *L, const char *name) {
    TLI_ASSERT(lua_istable(L, 1));
    lua_pushstring(L, name);
    const bool given = lua_rawget(L, 1) != LUA_TNIL;
    lua_pop(L, 1);
    return given;
}

/* ---- Making and finding links ---- */

static int new_unnamed_link(lua_State *L, tll_world *world, tl_link_desc desc) {
    char name[TLL_NAME_SIZE];
    tll_unused_name(world, "link", name);
    desc.name = name;
    desc.transient = true;
    tl_link *link = tl_db_add_link(world->db, &desc);
    (void)push_sides(L, world, link);
    tll_handle *forward = lua_touserdata(L, -2);
    TLI_ASSERT(forward->terms[0].link == link);
    forward->owns_link = true;
    tll_check_open(L, world);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tll_watch_link(world, link));
    return 2;
}

// An option that is not given may differ. The description is copied, since has_option() may run a finalizer.
static void check_same_link(lua_State *L, const tl_link *known, const tl_link_desc *wanted) {
    const tl_link_desc desc = *tl_link_describe(known);
    if (desc.kind != wanted->kind || is_backward(known))
        luaL_error(L, "link '%s' is of another kind", wanted->name);
    if (desc.on_target_destroy != wanted->on_target_destroy && has_option(L, "on_target_destroy"))
        luaL_error(L, "link '%s' is there already, with on_target_destroy = '%s'", wanted->name,
                   tli_on_destroy_words[desc.on_target_destroy]);
    if (desc.acyclic != wanted->acyclic && has_option(L, "acyclic"))
        luaL_error(L, "link '%s' is there already, with acyclic = %s", wanted->name,
                   desc.acyclic ? "true" : "false");
}

// A link that has a name is saved. If the database has one of that name, that is returned instead.
static int new_link(lua_State *L, tl_link_kind kind) {
    tll_world *world = tll_this_world(L);
    tl_link_desc desc = {.kind = kind};
    if (!lua_isnoneornil(L, 1)) read_options(L, &desc);
    if (!desc.name) return new_unnamed_link(L, world, desc);
    tl_link *link = tl_db_find_link(world->db, desc.name);
    if (link) {
        check_same_link(L, link, &desc);
    } else {
        link = tl_db_add_link(world->db, &desc);
    }
    return push_sides(L, world, link);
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

// The first two arguments of most methods.
typedef struct side_arguments {
    tll_world *world;
    tl_link *link;
    tl_id from;
} side_arguments;

static side_arguments check_side_and_entity(lua_State *L, const char *type) {
    const tll_handle *handle = tll_check_handle(L, 1, type);
    const tl_id from = tll_check_entity(L, handle->world, 2);
    TLI_ASSERT(handle->terms[0].link);
    return (side_arguments){.world = handle->world, .link = handle->terms[0].link, .from = from};
}

// To the entity at index 3.
static void add_edge(lua_State *L, side_arguments side) {
    const tl_id to = tll_check_entity(L, side.world, 3);
    const tll_call call = tll_enter(L, side.world);
    tll_finish(call, tl_link_add(side.link, side.from, to));
}

// The two removals return whether there was an edge. They ask the library even if not, since inside a loop an
// edge may be queued, and so not be seen yet.

// To the entity at index 3.
static bool remove_edge(lua_State *L, side_arguments side) {
    const tl_id to = tll_check_entity(L, side.world, 3);
    const bool was_there = tl_link_has(side.link, side.from, to);
    const tll_call call = tll_enter(L, side.world);
    const tl_status status = tl_link_remove(side.link, side.from, to);
    tll_finish(call, status == TL_ERR_NOT_FOUND ? TL_OK : status);
    return was_there;
}

static bool remove_all_edges(lua_State *L, side_arguments side) {
    const bool was_there = tl_link_has(side.link, side.from, tl_link_target(side.link, side.from));
    const tll_call call = tll_enter(L, side.world);
    const tl_status status = tl_link_clear(side.link, side.from);
    tll_finish(call, status == TL_ERR_NOT_FOUND ? TL_OK : status);
    return was_there;
}

static int one_set(lua_State *L) {
    const side_arguments side = check_side_and_entity(L, TLL_ONE);
    luaL_checkany(L, 3);
    if (lua_isnil(L, 3)) {
        (void)remove_all_edges(L, side);
    } else {
        add_edge(L, side);
    }
    return 0;
}

static int one_find(lua_State *L) {
    const side_arguments side = check_side_and_entity(L, TLL_ONE);
    tll_push_id(L, tl_link_target(side.link, side.from));
    return 1;
}

static int one_remove(lua_State *L) {
    const side_arguments side = check_side_and_entity(L, TLL_ONE);
    lua_pushboolean(L, remove_all_edges(L, side));
    return 1;
}

static int many_add(lua_State *L) {
    add_edge(L, check_side_and_entity(L, TLL_MANY));
    return 0;
}

static int many_remove(lua_State *L) {
    const side_arguments side = check_side_and_entity(L, TLL_MANY);
    if (lua_isnone(L, 3)) {
        lua_pushboolean(L, remove_all_edges(L, side));
    } else {
        lua_pushboolean(L, remove_edge(L, side));
    }
    return 1;
}

static int many_has(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_MANY);
    const tl_id from = tll_check_id(L, 2);
    const tl_id to = tll_check_id(L, 3);
    lua_pushboolean(L, tl_link_has(handle->terms[0].link, from, to));
    return 1;
}

static int many_all(lua_State *L) {
    const side_arguments side = check_side_and_entity(L, TLL_MANY);
    lua_settop(L, 2);
    tll_buffer *buffer = tll_push_buffer(L);
    const size_t count = tl_link_targets(side.link, side.from, NULL, 0);
    tl_id *targets = tll_buffer_extend(L, buffer, count * sizeof *targets);
    (void)tl_link_targets(side.link, side.from, targets, count);
    return tll_push_ids(L, buffer);
}

static int next_target(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, lua_upvalueindex(TLL_ITER_HANDLE), NULL);
    const tl_id from = tll_check_id(L, lua_upvalueindex(TLL_ITER_ARGUMENT));
    tl_id id;
    while (tll_next_id(L, &id))
        if (tl_link_has(handle->terms[0].link, from, id)) return 1;
    return 0;
}

static int many_iter(lua_State *L) {
    (void)many_all(L);
    return tll_push_iterator(L, next_target);
}

static int many_of(lua_State *L) {
    const side_arguments side = check_side_and_entity(L, TLL_MANY);
    const tl_term term = {.link = tl_link_inverse(side.link), .target = side.from};
    (void)tll_push_handle(L, side.world, TLL_ARCHETYPE, term);
    return 1;
}

const luaL_Reg tll_one_methods[] = {
    {"set", one_set}, {"find", one_find}, {"remove", one_remove}, {NULL, NULL}};
const luaL_Reg tll_many_methods[] = {{"add", many_add}, {"has", many_has},   {"remove", many_remove},
                                     {"all", many_all}, {"iter", many_iter}, {"of", many_of},
                                     {NULL, NULL}};

#include "persist/sample.h"

#include <float.h>
#include <math.h>

#include "support/require.h"

static const tl_name moods[] = {{"sad", -1}, {"calm", 0}, {"glad", 5}};
static const tl_name traits[] = {{"heavy", 1}, {"sharp", 0x100}};
static const tl_field part_fields[] = {TL_FIELD(Part, label, TL_TEXT), TL_FIELD(Part, weight, TL_F32)};
static const tl_field thing_fields[] = {
    TL_FIELD(Thing, name, TL_TEXT, .key = true, .description = "What it is called"),
    TL_FIELD(Thing, flag, TL_BOOL),
    TL_FIELD(Thing, i8, TL_I8),
    TL_FIELD(Thing, i16, TL_I16),
    TL_FIELD(Thing, i32, TL_I32, .min = -5, .max = 99, .default_text = "10"),
    TL_FIELD(Thing, i64, TL_I64),
    TL_FIELD(Thing, u8, TL_U8),
    TL_FIELD(Thing, u16, TL_U16),
    TL_FIELD(Thing, u32, TL_U32),
    TL_FIELD(Thing, u64, TL_U64),
    TL_FIELD(Thing, f32, TL_F32),
    TL_FIELD(Thing, f64, TL_F64),
    TL_FIELD(Thing, note, TL_TEXT),
    TL_FIELD(Thing, json, TL_JSON),
    TL_FIELD(Thing, code, TL_CHARS),
    TL_FIELD(Thing, blob, TL_BYTES),
    TL_FIELD(Thing, mood, TL_ENUM, TL_NAMES(moods)),
    TL_FIELD(Thing, traits, TL_FLAGS, TL_NAMES(traits)),
    TL_FIELD(Thing, other, TL_ID),
    TL_FIELD(Thing, owner, TL_REF, .target = "things", .inverse_name = "owns"),
    TL_FIELD(Thing, maybe, TL_I32, TL_NULLABLE(Thing, has_maybe)),
    TL_FIELD(Thing, grid, TL_I16, .count = 3),
    TL_FIELD(Thing, part, TL_STRUCT, TL_FIELDS(part_fields)),
    TL_FIELD(Thing, tags, TL_TEXT, .list = true),
    TL_FIELD(Thing, parts, TL_STRUCT, .list = true, .item_size = sizeof(Part), TL_FIELDS(part_fields)),
};
static const tl_field clock_fields[] = {{.name = "tick", .type = TL_I64}};

static const char *const some_tags[] = {"one", "", NULL, "f\xc3\xbcnf"};
static const Part some_parts[] = {{"blade", 1.5F}, {NULL, -2}};

const Thing sample_lowest = {
    .name = "low",
    .i8 = INT8_MIN,
    .i16 = INT16_MIN,
    .i32 = INT32_MIN,
    .i64 = INT64_MIN,
    .f32 = -INFINITY,
    .f64 = -0.0,
    .note = "",
    .json = "null",
    .code = "a",
    .mood = -1,
    .has_maybe = true,
    .part = {"", FLT_TRUE_MIN},
};

const Thing sample_highest = {
    .name = "high",
    .flag = true,
    .i8 = INT8_MAX,
    .i16 = INT16_MAX,
    .i32 = INT32_MAX,
    .i64 = INT64_MAX,
    .u8 = UINT8_MAX,
    .u16 = UINT16_MAX,
    .u32 = UINT32_MAX,
    .u64 = UINT64_MAX,
    .f32 = NAN,
    .f64 = DBL_MAX,
    .note = "two\n\"lines\"",
    .json = "{\"a\": [1, 2]}",
    .code = {'f', 'u', 'l', 'l'},
    .blob = {"\0\xff\x7f", 3},
    .mood = 7,
    .traits = 0x8101,
    .other = {UINT64_MAX, 1},
    .owner = {0, 'a'},
    .maybe = -7,
    .has_maybe = true,
    .grid = {1, -2, 3},
    .part = {"hilt", 0.1F},
    .tags = {some_tags, 4},
    .parts = {some_parts, 2},
};

sample sample_new(heap *owner) {
    tl_db *db = tl_db_new(owner ? &(tl_db_desc){.allocator = heap_allocator(owner)} : NULL);
    sample s = {.db = db};
    s.things = tl_db_add_table(
        db, &(tl_table_desc){.name = "things", .size = sizeof(Thing), TL_FIELDS(thing_fields)});
    s.hp = tl_db_add_attribute(db, &(tl_table_desc){.name = "hp", .size = 4, .defaults = "full"});
    s.boss = tl_db_add_attribute(db, &(tl_table_desc){.name = "boss"});
    s.clock = tl_db_add_resource(db, &(tl_table_desc){.name = "clock", TL_FIELDS(clock_fields)});
    s.selected = tl_db_add_attribute(db, &(tl_table_desc){.name = "selected", .transient = true});
    s.likes = tl_db_add_link(db, &(tl_link_desc){.name = "likes", .inverse_name = "fans", .data_size = 4});
    s.parent = tl_db_add_link(
        db, &(tl_link_desc){
                .name = "parent", .kind = TL_MANY_TO_ONE, .on_target_destroy = TL_CASCADE, .acyclic = true});
    s.hovers = tl_db_add_link(db, &(tl_link_desc){.name = "hovers", .transient = true});
    REQUIRE(s.things && s.hp && s.boss && s.clock && s.selected && s.likes && s.parent && s.hovers);
    return s;
}

void sample_fill(const sample *s) {
    REQUIRE_OK(tl_table_set(s->things, A, &sample_lowest));
    REQUIRE_OK(tl_table_set(s->things, B, &sample_highest));
    REQUIRE_OK(tl_table_set(s->things, C, NULL));
    REQUIRE_OK(tl_entity_insert(s->db, D));
    REQUIRE_OK(tl_entity_insert(s->db, E));
    REQUIRE_OK(tl_table_set(s->hp, A, "half"));
    REQUIRE_OK(tl_table_set(s->hp, D, NULL));
    REQUIRE_OK(tl_table_set(s->boss, B, NULL));
    // At both ends, the order of these edges is neither that of the ids nor that of the rows.
    REQUIRE_OK(tl_link_set(s->likes, D, B, "some"));
    REQUIRE_OK(tl_link_set(s->likes, A, D, "much"));
    REQUIRE_OK(tl_link_add(s->likes, A, B));
    REQUIRE_OK(tl_link_add(s->likes, A, C));
    REQUIRE_OK(tl_link_move(s->likes, A, C, D));
    REQUIRE_OK(tl_link_add(s->parent, C, B));
}

static void edit_thing(const sample *s, tl_id id, tl_id other, uint64_t *state) {
    Thing thing = random_below(state, 2) ? sample_lowest : sample_highest;
    char name[37];
    tl_id_format(id, name);
    thing.name = name + 32;
    thing.u16 = (uint16_t)random_below(state, 1000);
    thing.owner = tl_entity_alive(s->db, other) ? other : tl_id_nil();
    REQUIRE_OK(tl_table_set(s->things, id, &thing));
}

static void edit_edges(const sample *s, tl_id from, tl_id to, uint64_t *state) {
    const tl_id first = tl_link_target(s->likes, from);
    if (!random_below(state, 4)) {
        const tl_status status = tl_link_add(s->parent, from, to);
        REQUIRE(status == TL_OK || status == TL_ERR_CYCLE);
    } else if (!tl_link_has(s->likes, from, to)) {
        REQUIRE_OK(tl_link_set(s->likes, from, to, &"abcdefgh"[random_below(state, 4)]));
    } else if (tl_id_equal(first, to)) {
        REQUIRE_OK(tl_link_remove(s->likes, from, to));
    } else {
        REQUIRE_OK(tl_link_move(s->likes, from, to, first));
    }
}

static void edit_once(const sample *s, uint64_t *state) {
    const tl_id id = id_of('a' + random_below(state, 8));
    const tl_id other = id_of('a' + random_below(state, 8));
    const size_t kind = random_below(state, 12);
    if (kind == 0 || !tl_entity_alive(s->db, id)) {
        edit_thing(s, id, other, state);
    } else if (kind == 1) {
        REQUIRE_OK(tl_entity_destroy(s->db, id));
    } else if (kind == 2) {
        REQUIRE_OK(tl_table_set(s->hp, id, &"abcdefgh"[random_below(state, 4)]));
    } else if (kind == 3) {
        REQUIRE_OK(tl_table_has(s->boss, id) ? tl_table_remove(s->boss, id)
                                             : tl_table_set(s->boss, id, NULL));
    } else if (kind == 4 && tl_table_has(s->things, id)) {
        Thing *thing = tl_table_get_mut(s->things, id);
        REQUIRE(thing);
        thing->u32 ^= 1;
    } else if (kind == 5) {
        REQUIRE_OK(tl_entity_move(s->db, id, NULL, NULL));
    } else if (tl_entity_alive(s->db, other)) {
        edit_edges(s, id, other, state);
    }
}

void sample_edit(const sample *s, int64_t tick) {
    uint64_t state = (uint64_t)tick * UINT64_C(0x9e3779b97f4a7c15);
    REQUIRE_OK(tl_table_set(s->clock, tl_id_nil(), &tick));
    for (size_t left = 1 + random_below(&state, 5); left; left--)
        edit_once(s, &state);
}

tl_status sample_commit(const sample *s, int64_t tick) {
    REQUIRE_OK(tl_db_begin(s->db, "Edit"));
    sample_edit(s, tick);
    return tl_db_commit(s->db);
}

int64_t sample_tick(const sample *s) {
    return *(const int64_t *)tl_table_get_or_default(s->clock, tl_id_nil());
}

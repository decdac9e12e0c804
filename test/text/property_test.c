// Seeded random edits, and failing allocations.
#include <stdio.h>

#include "text/draft.h"

static void edit_at_random(const sample *s, uint64_t *state) {
    const tl_id id = id_of('a' + random_below(state, 8)), other = id_of('a' + random_below(state, 8));
    const tl_cell cell = {(int32_t)random_below(state, 2) * 16, (int32_t)random_below(state, 2), 0};
    const tl_grid *room = tl_db_find_grid(s->db, "room");
    // Whatever is refused changes nothing.
    switch (random_below(state, 8)) {
    case 0: (void)tl_table_set_value(s->things, id, "name", tl_text(&"xyz"[random_below(state, 3)])); break;
    case 1: (void)tl_table_set_value(s->things, id, "owner", tl_ref(other)); break;
    case 2: (void)tl_layer_set(tl_grid_find_layer(room, "owner"), cell, &other); break;
    case 3:
        (void)tl_layer_set(tl_grid_find_layer(room, "tile"), cell,
                           &(int16_t){(int16_t)random_below(state, 3)});
        break;
    case 4: (void)tl_link_move(tl_link_inverse(s->likes), id, other, tl_id_nil()); break;
    default:
        sample_edit(s, (int64_t)random_below(state, 1000000));
        OK(tl_table_set(s->clock, tl_id_nil(), NULL));
    }
}

// Moves one of the things, or adds one among them.
static void reorder_at_random(const sample *s, uint64_t *state) {
    const size_t count = tl_table_count(s->things);
    const tl_id before = tl_table_id_at(s->things, random_below(state, count + 1));
    if (count && random_below(state, 3)) {
        OK(tl_table_move(s->things, tl_table_id_at(s->things, random_below(state, count)), before));
    } else {
        (void)tl_table_insert_before(s->things, id_of('i' + random_below(state, 8)), NULL, before);
    }
}

// The branch 0 is the base.
static tl_db *version(uint64_t seed, uint64_t branch, heap *owner) {
    const sample s = whole_sample(owner);
    tl_table_desc things = tl_table_describe(s.things);
    things.ordered = seed % 2;
    if (things.ordered) OK(tl_table_set_fields(s.things, &things));
    uint64_t state = seed;
    for (int i = 0; i < 30; i++)
        edit_at_random(&s, &state);
    state += branch << 40;
    for (size_t left = branch ? 1 + random_below(&state, 8) : 0; left; left--) {
        if (things.ordered && random_below(&state, 2)) {
            reorder_at_random(&s, &state);
        } else {
            edit_at_random(&s, &state);
        }
    }
    return s.db;
}

TEXT_TEST(property, any_content_comes_back_and_differs_just_when_its_text_does) {
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        tl_db *db = version(seed, 0, NULL), *other = version(seed, 1, NULL);
        const char *text = text_of(db);
        cr_assert_eq(!*differences(db, other), !strcmp(text, text_of(other)), "seed %d", (int)seed);
        OK(tl_db_load_text(other, text, strlen(text)));
        cr_assert(dumps_equal(other, db) && sample_grid_digest(other) == sample_grid_digest(db), "seed %d",
                  (int)seed);
    }
}

static const char *settled(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer) {
    const outcome result = merged(base, ours, theirs, prefer);
    cr_assert(result.status == TL_OK && tl_db_check(result.db) == TL_OK, "%s\n%s", tl_last_error(),
              result.conflicts);
    return text_of(result.db);
}

// Whether `list` has each line of `wanted` that is a change to a value. Entities may have been renamed.
static bool keeps_values(const char *list, const char *wanted) {
    for (const char *end; (end = strchr(wanted, '\n')); wanted = end + 1) {
        const char *field = strstr(wanted, "].u");
        char line[256];
        if (field && field < end && snprintf(line, sizeof line, "%.*s", (int)(end - field), field) &&
            !strstr(list, line))
            return false;
    }
    return true;
}

TEXT_TEST(property, a_merge_keeps_both_sides_changes_and_can_always_be_settled) {
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        tl_db *base = version(seed, 0, NULL), *ours = version(seed, 1, NULL),
              *theirs = version(seed, 2, NULL);
        const char *text = text_of(ours);
        READS(settled(base, ours, base, TL_PREFER_NEITHER), text);
        READS(settled(base, base, ours, TL_PREFER_NEITHER), text);
        READS(settled(base, ours, ours, TL_PREFER_NEITHER), text);
        const char *for_ours = settled(base, ours, theirs, TL_PREFER_OURS),
                   *for_theirs = settled(base, ours, theirs, TL_PREFER_THEIRS);
        (void)settled(NULL, ours, theirs, TL_PREFER_THEIRS);
        const outcome result = merged(base, ours, theirs, TL_PREFER_NEITHER);
        cr_assert_eq(merged(base, theirs, ours, TL_PREFER_NEITHER).status, result.status, "seed %d",
                     (int)seed);
        if (result.status == TL_ERR_CONFLICT) continue;
        READS(text_of(result.db), for_ours);
        READS(for_theirs, for_ours);
        const char *made = differences(base, result.db);
        cr_assert(keeps_values(made, differences(base, ours)) &&
                      keeps_values(made, differences(base, theirs)),
                  "seed %d", (int)seed);
        clean++;
    }
    cr_assert(clean > seeds() / 10 && clean < seeds());
}

/* ---- Schema edits. Everything is found by the name that it has in the base. ---- */

typedef struct branch {
    tl_db *db;
    uint64_t state;
    char letter; // starts the names that it makes up
    int made;    // how many names and numbers it has made up
    char name[16];
} branch;

static const char *new_name(branch *own) {
    (void)snprintf(own->name, sizeof own->name, "%c%d", own->letter, own->made++);
    return own->name;
}

// A number that is nowhere else in any version.
static int64_t new_number(branch *own) {
    return 7000000 + 1000 * own->letter + own->made++;
}

// NULL if it has been dropped.
static const tl_field *field_once_called(const tl_table *table, const char *name) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++) {
        const char *former = fields[i].former_names ? fields[i].former_names : "";
        const char *oldest = strrchr(former, ',') ? strrchr(former, ',') + 1 : former;
        if (!strcmp(fields[i].name, name) || !strcmp(oldest, name)) return &fields[i];
    }
    return NULL;
}

static void write_value(const branch *own, const char *table_name, tl_id id, const char *name,
                        tl_value value) {
    tl_table *table = tl_db_find_table(own->db, table_name);
    const tl_field *field = field_once_called(table, name);
    if (field) (void)tl_table_set_value(table, id, field->name, value);
}

// Whatever is refused changes nothing.
static void edit_content(branch *own) {
    const tl_id item = id_of('a' + random_below(&own->state, 4));
    const tl_id other = id_of('a' + random_below(&own->state, 4));
    const tl_id added = id_of(256 * (uint64_t)own->letter + (uint64_t)own->made);
    switch (random_below(&own->state, 7)) {
    case 0: write_value(own, "items", item, "price", tl_int(new_number(own))); break;
    case 1: write_value(own, "items", item, "grade", tl_text("rare")); break;
    case 2: write_value(own, "mobs", id_of('o'), "loot", tl_ref(item)); break;
    case 3: write_value(own, "mobs", id_of('i'), "level", tl_int(new_number(own))); break;
    case 4: (void)tl_link_add(tl_db_find_link(own->db, "likes"), item, other); break;
    case 5:
        (void)tl_layer_set(tl_grid_find_layer(tl_db_find_grid(own->db, "map"), "tile"),
                           (tl_cell){(int32_t)item.lo % 8, 1, 0}, &(uint8_t){(uint8_t)other.lo});
        break;
    default:
        (void)tl_table_insert(tl_db_find_table(own->db, "items"), added, NULL);
        write_value(own, "items", added, "name", tl_text(new_name(own)));
        write_value(own, "items", added, "price", tl_int(new_number(own)));
    }
}

// Renames one of the values of the items' grade, or adds one with the next number.
static void edit_grades(branch *own) {
    tl_table *items = tl_db_find_table(own->db, "items");
    const tl_field *grade = field_once_called(items, "grade");
    if (!grade) return;
    tl_name names[32];
    cr_assert_lt(grade->name_count, 32);
    memcpy(names, grade->names, grade->name_count * sizeof *names);
    tl_field changed = *grade;
    changed.names = names;
    const size_t place = random_below(&own->state, 3);
    if (place < 2) {
        names[place].name = new_name(own);
    } else {
        int64_t highest = 0;
        for (size_t i = 0; i < grade->name_count; i++)
            if (names[i].value > highest) highest = names[i].value;
        names[changed.name_count++] = (tl_name){new_name(own), highest + 1};
    }
    OK(tl_table_alter_field(items, grade->name, &changed));
}

// Only an edit that `may_lose` content can conflict with edits of the content.
static void edit_schema(branch *own, bool may_lose) {
    tl_db *db = own->db;
    tl_table *table = tl_db_find_table(db, random_below(&own->state, 2) ? "items" : "mobs");
    tl_layer *layer = tl_grid_find_layer(tl_db_find_grid(db, "map"), "tile");
    tl_link *link = tl_db_find_link(db, "likes");
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    if (!count) return;
    const tl_field *field = &fields[random_below(&own->state, count)];
    const tl_field *another = &fields[random_below(&own->state, count)];
    tl_field changed = *field;
    const tl_field reference = {.name = own->name, .type = TL_REF, .target = tl_table_name(table)};
    switch (random_below(&own->state, may_lose ? 15 : 10)) {
    case 0: OK(tl_table_rename(table, new_name(own))); break;
    case 1: (void)tl_link_rename(link, new_name(own)); break;
    case 2: (void)tl_layer_rename(layer, new_name(own)); break;
    case 3:
        changed.name = new_name(own);
        OK(tl_table_alter_field(table, field->name, &changed));
        break;
    case 4: edit_grades(own); break;
    case 5:
        OK(tl_table_add_field(table, NULL,
                              &(tl_field){.name = new_name(own), .type = TL_I32, .default_text = "5"}));
        break;
    case 6:
        cr_assert(tl_db_create_table(
            db, TL_RECORD_TABLE,
            &(tl_table_desc){.name = new_name(own), .fields = &reference, .field_count = 1}));
        break;
    case 7: (void)tl_table_move_field(table, field->name, another->name); break;
    case 8:
        (void)tl_table_create_index(table, &(tl_index_desc){.fields = field->name, .ordered = true});
        break;
    case 9:
        if (field->type == TL_I32) changed.type = TL_I64;
        changed.description = new_name(own);
        OK(tl_table_alter_field(table, field->name, &changed));
        break;
    case 10:
        if (field->type == TL_I32 || field->type == TL_I64) changed.type = TL_I16;
        (void)tl_table_alter_field(table, field->name, &changed);
        break;
    case 11: (void)tl_table_drop_field(table, field->name); break;
    case 12: (void)tl_table_drop(table); break;
    case 13: (void)tl_link_drop(link); break;
    default: (void)tl_layer_drop(layer);
    }
}

static branch branch_of(tl_db *db, uint64_t seed, char letter) {
    return (branch){db, seed * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)letter, .letter = letter};
}

static tl_db *with_content_edits(tl_db *db, uint64_t seed) {
    branch own = branch_of(db, seed, 'C');
    for (int i = 0; i < 8; i++)
        edit_content(&own);
    return db;
}

static tl_db *with_schema_edits(tl_db *db, uint64_t seed, char letter) {
    branch own = branch_of(db, seed, letter);
    for (int i = 0; i < 8; i++)
        edit_schema(&own, false);
    return db;
}

// Every other base has been through schema edits itself.
static tl_db *schema_base(uint64_t seed) {
    tl_db *db = db_of(shop_with_mobs());
    return seed % 2 ? db_of(draft_of(with_schema_edits(db, seed, 'B'))) : db;
}

TEXT_TEST(property, merging_schema_edits_with_edits_of_content_is_making_one_after_the_other) {
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        tl_db *base = schema_base(seed);
        tl_db *reshaped = with_schema_edits(schema_base(seed), seed, 'S');
        tl_db *filled = with_content_edits(schema_base(seed), seed);
        const char *both = text_of(with_schema_edits(with_content_edits(schema_base(seed), seed), seed, 'S'));
        READS(settled(base, reshaped, filled, TL_PREFER_NEITHER), both);
        READS(settled(base, filled, reshaped, TL_PREFER_NEITHER), both);
        // No row, edge or cell differs.
        const char *shown = differences(base, reshaped);
        cr_assert(!strstr(shown, "].") && !strstr(shown, "]: ") && !strstr(shown, "]): "), "%s", shown);
    }
}

static tl_db *with_any_edits(uint64_t seed, char letter) {
    branch own = branch_of(schema_base(seed), seed, letter);
    for (size_t left = 1 + random_below(&own.state, 8); left; left--) {
        if (random_below(&own.state, 2)) {
            edit_schema(&own, true);
        } else {
            edit_content(&own);
        }
    }
    return own.db;
}

// Whether `text` has each name and number that the branch with this letter has made up, and still has in
// `side`.
static bool keeps_what_was_made(const char *text, const char *side, char letter) {
    for (branch own = {.letter = letter}; own.made < 32;) {
        char name[32], number[32];
        (void)snprintf(name, sizeof name, "\"%c%d\"", letter, own.made);
        (void)snprintf(number, sizeof number, ": %d", (int)new_number(&own));
        if (strstr(side, name) && !strstr(text, name)) return false;
        if (strstr(side, number) && !strstr(text, number)) return false;
    }
    return true;
}

TEXT_TEST(property, schema_edits_on_both_sides_lose_nothing_without_a_conflict) {
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < 2 * seeds(); seed++, draft_end()) {
        tl_db *base = schema_base(seed), *ours = with_any_edits(seed, 'O'),
              *theirs = with_any_edits(seed, 'T');
        const char *text = text_of(ours);
        cr_assert_eq(!*differences(base, ours), !strcmp(text, text_of(base)), "seed %d", (int)seed);
        READS(settled(base, ours, base, TL_PREFER_NEITHER), text);
        READS(settled(base, base, ours, TL_PREFER_NEITHER), text);
        READS(settled(base, ours, ours, TL_PREFER_NEITHER), text);
        const char *for_ours = settled(base, ours, theirs, TL_PREFER_OURS);
        const char *for_theirs = settled(base, ours, theirs, TL_PREFER_THEIRS);
        cr_assert(keeps_what_was_made(for_ours, text, 'O'), "seed %d: %s", (int)seed, for_ours);
        cr_assert(keeps_what_was_made(for_theirs, text_of(theirs), 'T'), "seed %d: %s", (int)seed,
                  for_theirs);
        (void)settled(NULL, ours, theirs, TL_PREFER_THEIRS);
        const tl_status status = merged(base, ours, theirs, TL_PREFER_NEITHER).status;
        cr_assert_eq(merged(base, theirs, ours, TL_PREFER_NEITHER).status, status, "seed %d", (int)seed);
        if (status == TL_ERR_CONFLICT) continue;
        READS(for_theirs, for_ours);
        clean++;
    }
    cr_assert(clean > seeds() / 2 && clean < 2 * seeds());
}

/* ---- Inside lists and JSON objects ---- */

#define MEMBERS 6
#define MOST_ITEMS 16

// A list of digits, and an object whose members have digits as their values.
typedef struct nested {
    char items[MOST_ITEMS + 1];
    char members[MEMBERS]; // 0 for one that is absent
} nested;

static nested edit_nested(nested value, uint64_t *state) {
    for (size_t left = random_below(state, 4); left; left--) {
        const size_t length = strlen(value.items);
        const size_t at = random_below(state, length + 1);
        memmove(value.items + at + 1, value.items + at, length - at + 1);
        value.items[at] = (char)('1' + random_below(state, 3));
        value.members[random_below(state, MEMBERS)] = "12\0"[random_below(state, 3)];
    }
    return value;
}

// The later members are inside an inner object.
static void put_members(char *json, size_t room, const nested *value) {
    size_t length = (size_t)snprintf(json, room, "{\"z\":0");
    for (size_t i = 0; i < MEMBERS; i++) {
        if (i == MEMBERS / 2) length += (size_t)snprintf(json + length, room - length, ",\"in\":{\"z\":0");
        if (value->members[i])
            length += (size_t)snprintf(json + length, room - length, ",\"m%zu\":%c", i, value->members[i]);
    }
    (void)snprintf(json + length, room - length, "}}");
}

static tl_db *db_with(const nested *value) {
    static const tl_field fields[] = {{.name = "items", .type = TL_CHARS, .item_size = 2, .list = true},
                                      {.name = "members", .type = TL_JSON}};
    tl_db *db = new_db();
    tl_table *table = tl_db_add_resource(db, &(tl_table_desc){.name = "nested", TL_FIELDS(fields)});
    for (size_t i = 0; value->items[i]; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "items[%zu]", i);
        OK(tl_table_set_text(table, tl_id_nil(), path, (char[]){value->items[i], 0}));
    }
    char json[256];
    put_members(json, sizeof json, value);
    OK(tl_table_set_text(table, tl_id_nil(), "members", json));
    return db;
}

static nested nested_in(tl_db *db) {
    const tl_table *table = tl_db_find_table(db, "nested");
    const void *row = tl_table_get(table, tl_id_nil());
    nested value = {0};
    const tl_list items = tl_row_field(table, row, 0).as.list;
    cr_assert_leq(items.count, MOST_ITEMS);
    for (size_t i = 0; i < items.count; i++)
        value.items[i] = ((const char *)items.items)[2 * i];
    const char *json = tl_row_field(table, row, 1).as.text.chars;
    for (const char *at = strchr(json, 'm'); at; at = strchr(at + 1, 'm'))
        value.members[at[1] - '0'] = at[4];
    return value;
}

static bool has_in_order(const char *items, const char *wanted) {
    for (; *items; items++)
        if (*items == *wanted) wanted++;
    return !*wanted;
}

TEXT_TEST(property, a_merge_keeps_both_sides_items_and_members) {
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        uint64_t state = seed;
        const nested base = edit_nested(edit_nested((nested){0}, &state), &state);
        const nested ours = edit_nested(base, &state);
        const nested theirs = edit_nested(base, &state);
        const outcome result = merged(db_with(&base), db_with(&ours), db_with(&theirs), TL_PREFER_THEIRS);
        OK(result.status);
        const nested made = nested_in(result.db);
        cr_assert(has_in_order(made.items, ours.items) && has_in_order(made.items, theirs.items));
        cr_assert_leq(strlen(made.items) + strlen(base.items), strlen(ours.items) + strlen(theirs.items));

        bool conflicts = false;
        for (size_t i = 0; i < MEMBERS; i++) {
            const bool they_changed = theirs.members[i] != base.members[i];
            cr_assert_eq(made.members[i], they_changed ? theirs.members[i] : ours.members[i]);
            if (ours.members[i] != base.members[i] && ours.members[i] != made.members[i]) conflicts = true;
        }
        cr_assert_eq(*result.conflicts != '\0', conflicts, "seed %d: %s", (int)seed, result.conflicts);
        if (!conflicts) clean++;
    }
    cr_assert(clean > seeds() / 2 && clean < seeds());
}

/* ---- Failing allocations ---- */

static tl_status ignore(const tl_difference *difference, void *count) {
    *(size_t *)count += strlen(difference->subject);
    return TL_OK;
}

typedef struct job {
    tl_db *base, *ours, *theirs;
    const char *text;
} job;

// Returns a digest of what it made.
static size_t attempt(int kind, const job *own, tl_db *into, tl_status *status) {
    tl_buffer text = {0};
    size_t digest = 0;
    *status = kind == 0   ? tl_db_save_text(own->ours, &text)
              : kind == 1 ? tl_db_load_text(into, own->text, strlen(own->text))
              : kind == 2 ? tl_db_diff(own->base, own->theirs, ignore, &digest)
                          : tl_db_merge(into, &(tl_merge_desc){own->base, own->ours, own->theirs,
                                                               .prefer = TL_PREFER_THEIRS});
    digest += text.size + tl_entity_count(into);
    tl_buffer_free(&text);
    return digest;
}

// Gives the bow a JSON value, and a list with a range.
#define WITH_NESTED(draft, members)                                                                          \
    CHANGED(draft, "null], 'indexes'",                                                                       \
            "{'name': 'more', 'type': 'json'}, {'name': 'tags', 'type': 'u8', 'list': true, 'max': 9},"      \
            "null], 'indexes'",                                                                              \
            "'bow',", "'bow', " members ",")

static void starve(int kind) {
    static heap memory;
    tl_db *dbs[3];
    // A type, a key, a cycle, an edge, a name and a deleted entity are in conflict.
    const char *drafts[] = {
        shop,
        CHANGED(shop, "'i32'", "'u8'", "'club'", "'mace'", "'ammo': @a", "'ammo': @c", "@d, 'to': @e",
                "@d, 'to': @a", "'likes',", "'likes', 'inverse_name': 'both',", "'rows': [\n",
                "'rows': [{'name': 'sling', 'ammo': @e, '$id': @s},"),
        CHANGED(shop, "20", "300", "'dagger'", "'mace'", "[1,", "[4,", "'club'", "'club', 'ammo': @b",
                "@d, 'to': @e", "@d, 'to': @b", "{'from': @b, 'to': @e},", "", "  @e,", "", "'parent',",
                "'parent', 'inverse_name': 'both',")};
    // Two more values merge inside, and one of them breaks a rule.
    drafts[0] = WITH_NESTED(drafts[0], "'more': '{\\'a\\':1,\\'b\\':[]}', 'tags': [1]");
    drafts[1] = WITH_NESTED(drafts[1], "'more': '{\\'a\\':2,\\'b\\':[1]}', 'tags': [1, 20]");
    drafts[2] = WITH_NESTED(drafts[2], "'more': '{\\'a\\':3,\\'b\\':[2]}', 'tags': [3, 1]");
    // A table and a value are renamed, and both sides add a value and move a field.
    drafts[1] = CHANGED(drafts[1], "'items',", "'gear', 'former_names': 'items',", "['rare', 1]",
                        "['epic', 1], ['fire', 2], ['rare', 1]", "{'name': 'more', 'type': 'json'},", "",
                        "'fields': [\n", "'fields': [{'name': 'more', 'type': 'json'},");
    drafts[2] = CHANGED(drafts[2], "['rare', 1]", "['rare', 1], ['frost', 2]", "'ref',",
                        "'ref', 'target': 'items',", "{'name': 'price', 'type': 'i32'},", "",
                        "null], 'indexes'", "{'name': 'price', 'type': 'i32'}], 'indexes'");
    const tl_db_desc desc = {heap_allocator(&memory)};
    for (size_t i = 0; i < 3; i++)
        OK(load_draft(dbs[i] = kept(tl_db_new(&desc)), drafts[i]));
    const job own = {dbs[0], kind ? dbs[1] : whole_sample(&memory).db, dbs[2],
                     text_of(whole_sample(NULL).db)};
    tl_status status;
    const size_t expected = attempt(kind, &own, new_db(), &status), blocks = memory.blocks;
    size_t refusals = 0;
    for (bool failed = true; failed; refusals++) {
        tl_db *into = tl_db_new(&desc);
        memory.fail_in = refusals + 1, memory.failed = false;
        const size_t digest = attempt(kind, &own, into, &status);
        failed = memory.failed, memory.fail_in = 0;
        const bool right = status == TL_OK ? digest == expected
                                           : status == TL_ERR_NOMEM && failed &&
                                                 !tl_db_unknown(into, NULL, 0) && !tl_entity_count(into);
        tl_db_free(into);
        if (!right || memory.blocks != blocks)
            cr_assert_fail("allocation %zu: status %d, %s", refusals, (int)status, tl_last_error());
    }
    cr_assert_gt(refusals, 20);
}

TEXT_TEST(property, a_save_can_run_out_of_memory_anywhere) {
    starve(0);
}

TEXT_TEST(property, a_load_can_run_out_of_memory_anywhere) {
    starve(1);
}

TEXT_TEST(property, a_diff_can_run_out_of_memory_anywhere) {
    starve(2);
}

TEXT_TEST(property, a_merge_can_run_out_of_memory_anywhere) {
    starve(3);
}

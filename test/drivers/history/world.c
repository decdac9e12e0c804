// The same tables for every seed, with policies, orders, links and indexes that vary with it.
#include "driver.h"
#include "support/random.h"

heap memory;
world live;
uint64_t stream;

const ref_spec ref_specs[REFS] = {
    {ASSETS, offsetof(asset, owner), "assets.owner"},
    {NODES, offsetof(node, parent), "nodes.parent"},
    {NODES, offsetof(node, pinned), "nodes.pinned"},
    {NODES, offsetof(node, slots), "nodes.slots[0]"},
    {NODES, offsetof(node, slots) + sizeof(tl_id), "nodes.slots[1]"},
    {NOTES, offsetof(note, subject.about), "notes.subject.about"},
    {WIDGETS, offsetof(widget, shows), "widgets.shows"},
    {ASSETS, offsetof(asset, related), "assets.related"},
    {NODES, offsetof(node, parts), "nodes.parts.maker"},
    {NOTES, offsetof(note, reply.about), "notes.reply.about"},
    {WIDGETS, offsetof(widget, lists), "widgets.lists"},
};

const index_spec index_specs[INDEXES] = {
    {ASSETS, {"folder", "name"}, {.unique = true}},
    {NODES, {"code"}, {.fields = "code", .unique = true}},
    {ASSETS, {"size"}, {.fields = "size", .ordered = true}},
    {NODES, {"label"}, {.fields = "label"}},
    {NODES, {"rank", "label"}, {.fields = "rank,label", .ordered = true}},
    {NODES, {"slots[0]"}, {.fields = "slots[0]"}},
    {NOTES, {"title", "subject.page"}, {.fields = "title,subject.page", .unique = true, .ordered = true}},
};

static tl_link_desc link_descs[PLAIN_LINKS];
static tl_on_destroy note_policy, widget_policy, maker_policy, start_policy;
static bool makers_are_acyclic;
static size_t index_count;
static bool ordered[TABLES];

size_t below(size_t limit) {
    return random_below(&stream, limit);
}

void choose_schema(void) {
    static const char *const names[PLAIN_LINKS] = {"a", "b", "c", "d", "e"};
    static const tl_field edge_fields[] = {{"first", 0, 1, .type = TL_U8},
                                           {"rest", 1, 2, .type = TL_U8, .count = 2}};
    for (size_t i = 0; i < PLAIN_LINKS; i++) {
        tl_link_desc *desc = &link_descs[i];
        *desc = (tl_link_desc){.name = names[i], .transient = i == TRANSIENT_LINK, .data_defaults = "data"};
        desc->kind = (tl_link_kind)(desc->transient ? below(4) : i);
        desc->on_target_destroy = (tl_on_destroy)(below(4) % 3);
        desc->acyclic = !below(3);
        desc->data_size = 3 * below(2);
        desc->fields = edge_fields;
        desc->field_count = desc->data_size && below(2) ? 2 : 0;
    }
    note_policy = (tl_on_destroy)below(3);
    widget_policy = (tl_on_destroy)below(3);
    maker_policy = (tl_on_destroy)below(3);
    start_policy = below(3) ? TL_UNLINK : TL_RESTRICT;
    makers_are_acyclic = below(2);
    index_count = below(4) ? INDEXES : 1;
    for (size_t i = 0; i < TABLES; i++)
        ordered[i] = i != SETTINGS && i != MESSAGES && below(2);
}

static void add_table(world *w, size_t number, tl_table_desc desc,
                      tl_table *(*add)(tl_db *db, const tl_table_desc *desc)) {
    desc.ordered = ordered[number];
    w->tables[number] = add(w->db, &desc);
    REQUIRE(w->tables[number]);
}

static void add_records(world *w) {
    static const tl_field asset_fields[] = {
        TL_FIELD(asset, folder, TL_U8, .key = true),
        TL_FIELD(asset, name, TL_TEXT, .key = true),
        TL_FIELD(asset, size, TL_I32, .default_text = "2"),
        TL_FIELD(asset, tags, TL_TEXT, .list = true),
        TL_FIELD(asset, owner, TL_REF, .inverse_name = "owns"),
        TL_FIELD(asset, weight, TL_F32),
        TL_FIELD(asset, related, TL_REF, .list = true, .inverse_name = "related_to"),
    };
    const tl_field part_fields[] = {
        TL_FIELD(part, amount, TL_U8),
        TL_FIELD(part, name, TL_TEXT),
        TL_FIELD(part, maker, TL_REF, .on_target_destroy = maker_policy, .acyclic = makers_are_acyclic),
    };
    const tl_field node_fields[] = {
        TL_FIELD(node, label, TL_TEXT, .default_text = "new"),
        TL_FIELD(node, parent, TL_REF, .on_target_destroy = TL_CASCADE, .acyclic = true),
        TL_FIELD(node, pinned, TL_REF, .on_target_destroy = TL_RESTRICT),
        TL_FIELD(node, slots, TL_REF, .count = 2),
        TL_FIELD(node, code, TL_I32, TL_NULLABLE(node, has_code)),
        TL_FIELD(node, rank, TL_I16),
        TL_FIELD(node, parts, TL_STRUCT, .list = true, .item_size = sizeof(part), TL_FIELDS(part_fields)),
    };
    const tl_field widget_fields[] = {
        TL_FIELD(widget, caption, TL_TEXT),
        TL_FIELD(widget, shows, TL_REF, .on_target_destroy = widget_policy),
        TL_FIELD(widget, lists, TL_REF, .list = true),
    };
    const tl_table_desc descs[TABLES] = {
        [ASSETS] = {.name = "assets", .size = sizeof(asset), TL_FIELDS(asset_fields)},
        [NODES] = {.name = "nodes", .size = sizeof(node), TL_FIELDS(node_fields)},
        [PLAIN] = {.name = "plain", .size = OPAQUE_SIZE},
        [WIDGETS] = {.name = "widgets", .size = sizeof(widget), TL_FIELDS(widget_fields), .transient = true},
    };
    for (size_t i = 0; i < TABLES; i++)
        if (descs[i].name) add_table(w, i, descs[i], tl_db_add_table);
}

static void add_others(world *w) {
    const tl_field subject_fields[] = {
        TL_FIELD(struct subject, about, TL_REF, .on_target_destroy = note_policy),
        TL_FIELD(struct subject, page, TL_I16),
    };
    const tl_field note_fields[] = {
        TL_FIELD(note, title, TL_CHARS),
        TL_FIELD(note, bytes, TL_BYTES),
        TL_FIELD(note, subject, TL_STRUCT, TL_FIELDS(subject_fields)),
        TL_FIELD(note, reply, TL_STRUCT, TL_FIELDS(subject_fields), TL_NULLABLE(note, has_reply)),
    };
    const tl_field settings_fields[] = {
        TL_FIELD(settings, title, TL_TEXT),
        TL_FIELD(settings, volume, TL_I32),
        TL_FIELD(settings, start, TL_REF, .on_target_destroy = start_policy),
        TL_FIELD(settings, recent, TL_REF, .list = true),
    };
    const tl_table_desc descs[TABLES] = {
        [NOTES] = {.name = "notes", .size = sizeof(note), TL_FIELDS(note_fields)},
        [BLOB] = {.name = "blob", .size = OPAQUE_SIZE, .defaults = "bytes"},
        [TAG] = {.name = "tag"},
        [SETTINGS] = {.name = "settings", .size = sizeof(settings), TL_FIELDS(settings_fields)},
        [MESSAGES] = {.name = "messages",
                      .size = offsetof(settings, start),
                      .fields = settings_fields,
                      .field_count = 2},
        [SELECTED] = {.name = "selected", .size = OPAQUE_SIZE, .transient = true},
    };
    REQUIRE((w->tables[MESSAGES] = tl_db_add_events(w->db, &descs[MESSAGES])));
    for (size_t i = NOTES; i < WIDGETS; i++)
        add_table(w, i, descs[i], i == SETTINGS ? tl_db_add_resource : tl_db_add_attribute);
}

world world_new(bool declared) {
    world w = {.db = tl_db_new(&(tl_db_desc){heap_allocator(&memory)})};
    REQUIRE(w.db);
    if (!declared) return w;
    add_records(&w);
    add_others(&w);
    for (size_t i = 0; i < LINKS; i++) {
        w.links[i] = i < PLAIN_LINKS ? tl_db_add_link(w.db, &link_descs[i])
                                     : tl_db_find_link(w.db, ref_specs[i - PLAIN_LINKS].link);
        REQUIRE(w.links[i]);
    }
    for (size_t i = 0; i < index_count; i++) {
        const index_spec *spec = &index_specs[i];
        tl_table *table = w.tables[spec->table];
        w.indexes[i] = i ? tl_table_add_index(table, &spec->desc) : tl_table_find_index(table, NULL);
        REQUIRE(w.indexes[i]);
    }
    return w;
}

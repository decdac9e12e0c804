// An item database with recipes: fields, keys, references, indexes, queries and files.
#include "expect.h"

typedef struct {
    float weight;
    uint8_t slots[2];
} Bulk;

typedef struct {
    const char *name;
    tl_list tags;
    int32_t price;
    int rarity;
    uint32_t traits;
    Bulk bulk;
    int16_t level;
    bool has_level;
} Item;

typedef struct {
    char name[16];
    tl_id makes;
} Recipe;

typedef struct {
    int32_t damage;
} Weapon;

TL_TABLE(item_table, Item)
TL_TABLE(recipe_table, Recipe)
TL_TABLE(weapon_table, Weapon)

static const tl_name rarities[] = {{"common", 0}, {"rare", 1}};
static const tl_name traits[] = {{"sharp", 1}, {"burns", 2}};
static const tl_field bulk_fields[] = {TL_FIELD(Bulk, weight, TL_F32),
                                       TL_FIELD(Bulk, slots, TL_U8, .count = 2, .default_text = "[1, 1]")};
static const tl_field item_fields[] = {
    TL_FIELD(Item, name, TL_TEXT, .key = true, .description = "As the player sees it"),
    TL_FIELD(Item, price, TL_I32, .min = 0, .max = 9999, .default_text = "10"),
    TL_FIELD(Item, rarity, TL_ENUM, TL_NAMES(rarities)),
    TL_FIELD(Item, traits, TL_FLAGS, TL_NAMES(traits)),
    TL_FIELD(Item, bulk, TL_STRUCT, TL_FIELDS(bulk_fields)),
    TL_FIELD(Item, tags, TL_TEXT, .list = true),
    TL_FIELD(Item, level, TL_I16, TL_NULLABLE(Item, has_level)),
};
static const tl_field recipe_fields[] = {
    TL_FIELD(Recipe, name, TL_CHARS, .key = true),
    TL_FIELD(Recipe, makes, TL_REF, .target = "items", .inverse_name = "made_by",
             .on_target_destroy = TL_CASCADE),
};
static const tl_field weapon_fields[] = {TL_FIELD(Weapon, damage, TL_I32)};

typedef struct {
    tl_db *db;
    item_table items;
    recipe_table recipes;
    weapon_table weapons;
    tl_table *banned;
    tl_link *needs, *makes;
    tl_index *by_name, *by_price, *by_rarity;
} Shop;

static Shop open_shop(void) {
    Shop s = {.db = tl_db_new(NULL)};
    s.items = item_table_in(s.db, tl_db_add_table, &(tl_table_desc){.name = "items", TL_FIELDS(item_fields)});
    s.recipes =
        recipe_table_in(s.db, tl_db_add_table, &(tl_table_desc){.name = "recipes", TL_FIELDS(recipe_fields)});
    s.weapons = weapon_table_in(s.db, tl_db_add_attribute,
                                &(tl_table_desc){.name = "weapon", TL_FIELDS(weapon_fields)});
    s.banned = tl_db_add_attribute(s.db, &(tl_table_desc){.name = "banned"});
    s.needs = tl_db_add_link(s.db, &(tl_link_desc){.name = "needs",
                                                   .inverse_name = "used_in",
                                                   .on_target_destroy = TL_RESTRICT,
                                                   .data_size = sizeof(int32_t),
                                                   .data_defaults = &(int32_t){1}});
    s.makes = tl_db_find_link(s.db, "recipes.makes");
    s.by_name = tl_table_find_index(s.items.raw, NULL);
    s.by_price = tl_table_add_index(s.items.raw, &(tl_index_desc){.fields = "price,name", .ordered = true});
    s.by_rarity = tl_table_add_index(s.items.raw, &(tl_index_desc){.fields = "rarity"});
    EXPECT(s.weapons.raw && s.banned && s.needs && s.makes && s.by_name && s.by_price && s.by_rarity);
    return s;
}

static tl_id id_of(const char *name) {
    return tl_id_from_name(tl_id_nil(), name);
}

static void print_value(const tl_table *table, const char *name, const char *path) {
    char text[256];
    OK(tl_table_get_text(table, id_of(name), path, text, sizeof text, NULL));
    printf("%s%s%s = %s\n", name, *path ? "." : "", path, text);
}

static void stock(const Shop *s) {
    const Item items[] = {
        {.name = "sword", .price = 120, .rarity = 1, .traits = 1, .tags = {(const char *[]){"blade"}, 1}},
        {.name = "iron", .price = 15},
        {.name = "wood", .price = 2, .traits = 2},
        {.name = "club", .price = 15},
    };
    for (size_t i = 0; i < COUNT(items); i++)
        OK(item_table_insert(s->items, id_of(items[i].name), &items[i]));
    FAILS(TL_ERR_EXISTS, item_table_add(s->items, &items[0], NULL));
    OK(weapon_table_set_many(s->weapons, (tl_id[]){id_of("sword"), id_of("club")}, 2, (Weapon[]){{7}, {3}}));
    FAILS(TL_ERR_NOT_FOUND, weapon_table_set(s->weapons, id_of("bow"), NULL));
    OK(tl_table_set(s->banned, id_of("club"), NULL));

    OK(recipe_table_insert(s->recipes, id_of("forge"), &(Recipe){"forge", id_of("sword")}));
    OK(recipe_table_insert(s->recipes, id_of("carve"), &(Recipe){"carve", id_of("club")}));
    FAILS(TL_ERR_NOT_FOUND, recipe_table_add(s->recipes, &(Recipe){"string", id_of("bow")}, NULL));
    OK(tl_link_set(s->needs, id_of("forge"), id_of("iron"), &(int32_t){3}));
    OK(tl_link_add(s->needs, id_of("forge"), id_of("wood")));
    OK(tl_link_add(s->needs, id_of("carve"), id_of("wood")));

    char text[37];
    tl_id parsed;
    tl_id_format(id_of("sword"), text);
    OK(tl_id_parse(text, &parsed));
    EXPECT(tl_id_equal(parsed, id_of("sword")));
    printf("sword is %s\n", text);
}

static void edit_by_name(const Shop *s) {
    tl_table *items = s->items.raw;
    const tl_id sword = id_of("sword");
    OK(tl_table_set_text(items, sword, "traits", "sharp|burns"));
    OK(tl_table_set_text(items, sword, "bulk", "{\"slots\": [1, 3]}"));
    OK(tl_table_set_value(items, sword, "bulk.weight", tl_real(1.1)));
    OK(tl_table_set_value(items, sword, "tags[1]", tl_text("steel")));
    OK(tl_table_set_value(items, sword, "level", tl_int(4)));
    OK(tl_table_set_value(items, id_of("iron"), "level", tl_null()));
    FAILS(TL_ERR_ARG, tl_table_set_value(items, sword, "price", tl_uint(10000)));
    FAILS(TL_ERR_FORMAT, tl_table_set_text(items, sword, "price", "dear"));
    FAILS(TL_ERR_NOT_FOUND, tl_table_set_value(items, sword, "colour", tl_bool(true)));
    print_value(items, "sword", "");
    print_value(items, "iron", "");

    tl_value value;
    OK(tl_table_get_value(s->recipes.raw, id_of("forge"), "makes", &value));
    EXPECT(value.type == TL_ID && tl_id_equal(value.as.id, sword));
    OK(tl_row_get_value(items, item_table_get_or_default(s->items, id_of("bow")), "price", &value));
    printf("a new item costs %d\n", (int)value.as.integer);
}

static void look_up(const Shop *s) {
    const tl_value wood = tl_text("wood"), common = tl_text("common"), most = tl_int(100);
    printf("wood costs %d\n", item_table_get(s->items, tl_index_find(s->by_name, &wood))->price);
    printf("%zu are common\n", tl_index_find_all(s->by_rarity, &common, NULL, 0));

    tl_id page[2];
    const Item *rows[2];
    const tl_range cheap = {.high = &most, .high_count = 1, .descending = true};
    const size_t found = tl_index_range(s->by_price, &cheap, page, COUNT(page));
    EXPECT(item_table_get_many(s->items, page, COUNT(page), rows) == COUNT(page));
    printf("%zu are cheap, from %s and %s down\n", found, rows[0]->name, rows[1]->name);

    int32_t cost = 0;
    for (tl_edge_iter it = tl_link_edges(s->needs, id_of("forge")); tl_edge_next(&it);)
        cost += *(const int32_t *)it.data * item_table_get(s->items, it.target)->price;
    printf("forging costs %d\n", cost);
    printf("wood is used in %zu recipes\n",
           tl_link_targets(tl_link_inverse(s->needs), id_of("wood"), NULL, 0));
    const tl_id recipe = tl_link_target(tl_db_find_link(s->db, "made_by"), id_of("club"));
    printf("a club is made by %s\n", recipe_table_get(s->recipes, recipe)->name);
}

static void query(const Shop *s) {
    const tl_term on_sale[] = {{.table = s->items.raw, .access = TL_WRITE},
                               {.table = s->banned, .access = TL_WITHOUT},
                               {.table = s->weapons.raw, .optional = true}};
    tl_query *sale = tl_query_new(s->db, on_sale, COUNT(on_sale));
    const int32_t id_go = 2; // the macro must not hide names made from its arguments
    TL_QUERY_EACH (sale, id, (Item, item), (const Weapon, weapon)) {
        item->price += weapon ? weapon->damage : id_go;
    }
    OK(tl_db_flush(s->db));
    EXPECT(!tl_query_matches(sale, id_of("club")));
    printf("%zu prices went up\n", tl_query_count(sale));
    tl_query_free(sale);

    const tl_term from_iron[] = {{.table = s->recipes.raw},
                                 {.link = s->makes, .table = s->items.raw},
                                 {.link = s->needs, .target = id_of("iron")}};
    tl_iter it = tl_query_iter(tl_query_new(s->db, from_iron, COUNT(from_iron)));
    while (tl_iter_next(&it)) {
        const Recipe *recipes = it.columns[0];
        const Item *const *products = it.columns[1];
        for (size_t i = 0; i < it.count; i++)
            printf("%s turns iron into %s, worth %d\n", recipes[i].name, products[i]->name,
                   products[i]->price);
    }
    OK(tl_iter_end(&it));
}

static void duplicate(const Shop *s, const char *name, const char *as) {
    const tl_id original = id_of(name);
    tl_db *bench = tl_db_new(NULL);
    FAILS(TL_ERR_EXISTS, tl_entity_clone(s->db, original, NULL));
    OK(tl_db_copy(bench, s->db, &(tl_copy_desc){.ids = &original, .id_count = 1, .keep_ids = true}));
    OK(tl_table_set_text(tl_db_find_table(bench, "items"), original, "name", as));
    OK(tl_db_copy(s->db, bench, NULL));
    tl_db_free(bench);
    const tl_value key = tl_text(as);
    printf("%s costs %d too\n", as, item_table_get(s->items, tl_index_find(s->by_name, &key))->price);
}

static int dearest_first(const Item *a, const Item *b, void *ctx) {
    (void)ctx;
    return b->price - a->price;
}

static void print_price_list(const Shop *s) {
    item_table list = item_table_clone(s->items);
    OK(item_table_sort(list, dearest_first, NULL));
    TL_EACH (item_table, list, it) {
        printf("%5d %s\n", it.row->price, it.row->name);
    }
    item_table_free(list);
}

// A later version of the program, which has renamed one field and knows of nothing else.
static void pass_through_another_version(void) {
    const tl_field fields[] = {{.name = "name", .type = TL_TEXT, .key = true},
                               {.name = "cost", .type = TL_F64, .former_names = "price"}};
    tl_db *db = tl_db_new(NULL);
    tl_table *items = tl_db_add_table(db, &(tl_table_desc){.name = "items", TL_FIELDS(fields)});
    OK(tl_db_load(db, "shop.taula"));
    print_value(items, "sword", "");
    printf("%zu things are kept for the next save\n", tl_db_unknown(db, NULL, 0));
    OK(tl_table_set_value(items, id_of("iron"), "cost", tl_real(0.5)));

    tl_field whole[] = {fields[0], {.name = "cost", .type = TL_I32}};
    FAILS(TL_ERR_CONFLICT, tl_table_set_fields(items, &(tl_table_desc){TL_FIELDS(whole)}));
    whole[1].type = TL_TEXT;
    OK(tl_table_set_fields(items, &(tl_table_desc){TL_FIELDS(whole)}));
    print_value(items, "iron", "");
    tl_db_free(db);
}

int main(void) {
    const Shop s = open_shop();
    stock(&s);
    edit_by_name(&s);
    look_up(&s);
    query(&s);
    OK(tl_db_save(s.db, "shop.taula"));

    FAILS(TL_ERR_RESTRICTED, item_table_remove(s.items, id_of("iron")));
    duplicate(&s, "iron", "tin");
    OK(item_table_remove(s.items, id_of("sword")));
    OK(item_table_remove(s.items, id_of("iron")));
    printf("%zu recipe is left\n", recipe_table_count(s.recipes));

    FAILS(TL_ERR_NOT_FOUND, tl_db_load(s.db, "absent.taula"));
    FAILS(TL_ERR_FORMAT, tl_db_load_memory(s.db, "not a database", 14));
    OK(tl_db_load(s.db, "shop.taula"));
    print_price_list(&s);
    OK(tl_db_check(s.db));
    tl_db_free(s.db);
    pass_through_another_version();
}

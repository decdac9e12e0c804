// Random schema edits, and writes to whatever those have made. Names come from small pools, so that they
// clash and pass from one thing to another.
#include "driver.h"

#define PICK(array) ((array)[below(COUNT(array))])

uint64_t stream;
size_t feats[FEAT_COUNT];

static const char *const names[] = {"a", "b", "c", "d", "e"};
static const tl_name colours[] = {{"red", 0}, {"green", 1}, {"blue", 2}};
static const tl_field drop_fields[] = {{.name = "a", .type = TL_REF},
                                       {.name = "b", .type = TL_U8, .default_text = "3"}};

size_t below(size_t limit) {
    stream += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (stream ^ stream >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (size_t)((mixed ^ mixed >> 31) % limit);
}

static tl_status count_feat(feat which, tl_status status) {
#define FEAT_TEXT(name) #name,
    static const char *const texts[] = {FEATS(FEAT_TEXT)};
    TRACE("  %s: %s\n", texts[which], status == TL_OK ? "done" : tl_last_error());
    if (status == TL_OK) feats[which]++;
    if (status == TL_ERR_CONFLICT && which == FIELD_RETYPED) feats[LOSS_REFUSED]++;
    if (status == TL_ERR_RESTRICTED) feats[DEPENDANT_REFUSED]++;
    return status;
}

static tl_status count_made(feat which, const void *made) {
    return count_feat(which, made ? TL_OK : tl_last_status());
}

/* ---- Choosing ---- */

static const tl_table_info *choose_info(const tl_db *db, bool link) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    const tl_table_info *chosen = NULL;
    size_t seen = 0;
    for (const tl_table_info *info = infos; info < infos + tl_table_count(catalog); info++) {
        const bool fits = link ? info->link && !info->holder : info->kind <= TL_RESOURCE_TABLE;
        if (fits && !below(++seen)) chosen = info;
    }
    return chosen;
}

tl_table *choose_table(const tl_db *db) {
    const tl_table_info *info = choose_info(db, false);
    return info ? info->table : NULL;
}

static tl_id choose_id(void) {
    return (tl_id){0x4000, UINT64_C(1) << 63 | (1 + below(12))};
}

static tl_id choose_row(const tl_table *table) {
    return tl_table_count(table) ? tl_table_ids(table)[below(tl_table_count(table))] : tl_id_nil();
}

static tl_id choose_entity(const tl_db *db) {
    return choose_row(tl_db_find_table(db, "$entities"));
}

static void choose_type(tl_field *field) {
    static const tl_type types[] = {TL_I32,  TL_U8,  TL_F64, TL_TEXT, TL_TEXT,
                                    TL_ENUM, TL_REF, TL_REF, TL_ID,   TL_STRUCT};
    field->type = PICK(types);
    field->default_text = field->type == TL_I32 && below(2) ? "7" : NULL;
    field->target = field->type == TL_REF && !below(4) ? PICK(names) : NULL;
    field->inverse_name = field->type == TL_REF && !below(4) ? PICK(names) : NULL;
    field->names = colours;
    field->name_count = COUNT(colours);
    field->fields = drop_fields;
    field->field_count = COUNT(drop_fields);
    field->min = 0;
    field->max = 0;
}

static tl_field choose_field(const char *name) {
    tl_field field = {.name = name};
    choose_type(&field);
    field.list = !below(field.type == TL_STRUCT ? 2 : 6);
    field.nullable = !below(4);
    return field;
}

// A field of the table, or a member of one. Its path has no indexes.
static const tl_field *choose_path(const tl_table *table, char path[8]) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    if (!count) return NULL;
    const tl_field *field = &fields[below(count)];
    const tl_field *member =
        field->field_count && below(2) ? &field->fields[below(field->field_count)] : NULL;
    (void)snprintf(path, 8, "%s%s%s", field->name, member ? "." : "", member ? member->name : "");
    return member ? member : field;
}

/* ---- Schema edits ---- */

static tl_status create_table(tl_db *db) {
    static const tl_table_kind kinds[] = {TL_RECORD_TABLE, TL_RECORD_TABLE, TL_ATTRIBUTE_TABLE,
                                          TL_RESOURCE_TABLE};
    const tl_table_kind kind = PICK(kinds);
    const tl_field fields[] = {choose_field("a"), choose_field("b"), choose_field("c")};
    tl_table_desc desc = {.name = PICK(names), .fields = fields};
    desc.field_count = below(4);
    desc.ordered = kind != TL_RESOURCE_TABLE && below(2);
    return count_made(TABLE_CREATED, tl_db_create_table(db, kind, &desc));
}

static tl_status rename_value(tl_table *table, const char *path, tl_field field) {
    static const char *const others[] = {"pink", "teal", "grey", "gold"};
    tl_name renamed[16];
    if (field.type != TL_ENUM || field.name_count > COUNT(renamed)) return TL_OK;
    memcpy(renamed, field.names, field.name_count * sizeof *renamed);
    const size_t value = below(COUNT(colours));
    renamed[value].name = PICK(others);
    field.names = renamed;
    return count_feat(VALUE_RENAMED, tl_table_alter_field(table, path, &field));
}

static tl_status change_rule(tl_table *table, const char *path, tl_field field) {
    switch (below(4)) {
    case 0: field.key = !field.key; break;
    case 1: field.nullable = !field.nullable; break;
    case 2: field.required = !field.required; break;
    default: field.max = field.type == TL_I32 ? 1000 : 0;
    }
    return count_feat(RULE_CHANGED, tl_table_alter_field(table, path, &field));
}

static tl_status edit_field(tl_table *table) {
    char path[8];
    const tl_field *chosen = choose_path(table, path);
    if (!chosen || !below(5)) {
        const tl_field added = choose_field(PICK(names));
        const bool inside = chosen && chosen->type == TL_STRUCT && added.type != TL_STRUCT;
        return count_feat(FIELD_ADDED, tl_table_add_field(table, inside ? path : NULL, &added));
    }
    tl_field field = *chosen;
    switch (below(8)) {
    case 0:
        field.name = PICK(names);
        return count_feat(FIELD_RENAMED, tl_table_alter_field(table, path, &field));
    case 1:
    case 2:
        choose_type(&field);
        if (strchr(path, '.') && field.type == TL_STRUCT) return TL_OK;
        return count_feat(FIELD_RETYPED, tl_table_alter_field(table, path, &field));
    case 3: return count_feat(FIELD_MOVED, tl_table_move_field(table, path, below(3) ? PICK(names) : NULL));
    case 4: return count_feat(FIELD_DROPPED, tl_table_drop_field(table, path));
    case 5: return change_rule(table, path, field);
    case 6: return rename_value(table, path, field);
    default: {
        tl_index *index = tl_table_index(table, below(2));
        if (index) return count_feat(INDEX_DROPPED, tl_index_drop(index));
        const bool unique = !below(3);
        const bool ordered = below(2);
        const char *name = below(2) ? PICK(names) : NULL;
        return count_feat(INDEX_CREATED,
                          tl_table_create_index(table, &(tl_index_desc){path, unique, ordered, name}));
    }
    }
}

static tl_status edit_link(tl_db *db) {
    const tl_table_info *info = choose_info(db, true);
    if (!info || !below(8)) {
        tl_link_desc desc = {.name = PICK(names)};
        desc.inverse_name = below(2) ? PICK(names) : NULL;
        return count_made(LINK_CREATED, tl_db_create_link(db, &desc));
    }
    tl_link *link = below(3) ? info->link : tl_link_inverse(info->link);
    const tl_id from = choose_entity(db);
    switch (below(7)) {
    case 0: return count_feat(LINK_RENAMED, tl_link_rename(link, PICK(names)));
    case 1: return count_feat(LINK_DROPPED, tl_link_drop(link));
    default: return count_feat(EDGE_ADDED, tl_link_add(link, from, choose_entity(db)));
    }
}

static tl_status edit_layer(tl_grid *grid) {
    tl_layer *layer = tl_grid_layer(grid, below(2));
    if (!layer)
        return count_made(
            LAYER_CREATED,
            tl_grid_create_layer(grid, &(tl_layer_desc){.name = PICK(names), .size = 1, .type = TL_U8}));
    const int32_t place = (int32_t)below((size_t)GRID_SIDE * GRID_SIDE);
    switch (below(5)) {
    case 0: return count_feat(LAYER_RENAMED, tl_layer_rename(layer, PICK(names)));
    case 1: return count_feat(LAYER_DROPPED, tl_layer_drop(layer));
    default:
        return count_feat(CELL_SET, tl_layer_set(layer, (tl_cell){place % GRID_SIDE, place / GRID_SIDE, 0},
                                                 &(uint8_t){(uint8_t)below(3)}));
    }
}

/* ---- Writes ---- */

static tl_status set_value(const tl_db *db, tl_table *table) {
    static const char *const texts[] = {"0", "1", "2", "300", "1.5", "green", "long enough to be a text"};
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    if (!count || !tl_table_count(table)) return TL_OK;
    const tl_id id = choose_row(table);
    char path[32] = "";
    const tl_field *field = &fields[below(count)];
    for (;;) {
        const size_t length = strlen(path);
        const char *index = !field->list ? "" : below(2) ? "[0]" : "[1]";
        (void)snprintf(path + length, sizeof path - length, "%s%s%s", length ? "." : "", field->name, index);
        if (!field->field_count) break;
        field = &field->fields[below(field->field_count)];
    }
    if (field->type == TL_REF || field->type == TL_ID)
        return count_feat(VALUE_SET, tl_table_set_value(table, id, path, tl_ref(choose_entity(db))));
    return count_feat(VALUE_SET, tl_table_set_text(table, id, path, PICK(texts)));
}

static tl_status write_row(const tl_db *db, tl_table *table) {
    const tl_id id = choose_row(table);
    switch (below(10)) {
    case 0:
    case 1:
    case 2: return count_feat(ROW_ADDED, tl_table_insert(table, choose_id(), NULL));
    case 3: return count_feat(ROW_MOVED, tl_table_move(table, id, choose_row(table)));
    case 4: return below(2) ? count_feat(ROW_REMOVED, tl_table_remove(table, id)) : TL_OK;
    default: return set_value(db, table);
    }
}

tl_status edit(tl_db *db) {
    tl_table *table = choose_table(db);
    const size_t choice = below(60);
    if (!table || choice < 3) return create_table(db);
    TRACE("  in %s\n", tl_table_name(table));
    if (choice < 5) return count_feat(TABLE_RENAMED, tl_table_rename(table, PICK(names)));
    if (choice < 6) return count_feat(TABLE_DROPPED, tl_table_drop(table));
    if (choice < 11) return edit_link(db);
    if (choice < 14) return edit_layer(tl_db_find_grid(db, GRID));
    return choice < 28 ? edit_field(table) : write_row(db, table);
}

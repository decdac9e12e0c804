// Building the model: describing a database's tables, links and layers as relations with columns.
#include "sql/model.h"

#include <stdio.h>

#include "tool/words.h"

// How far keys that are references are followed. They may form a cycle.
#define MAX_KEY_HOPS 8

// The most columns that a relation has besides those of its fields. A system table has the most, with its id.
#define MAX_EXTRA_COLUMNS (TLI_MAX_SYSTEM_COLUMNS + 1)

/* ---- Memory ---- */

// SQLite's heap aligns only to 8 bytes. So a block is cut from a larger one, whose address lies just before
// it.
static void *allocate_aligned(size_t size, size_t align) {
    TLI_ASSERT(align > 0 && (align & (align - 1)) == 0);
    unsigned char *raw = sqlite3_malloc64((uint64_t)size + sizeof raw + align);
    if (!raw) return NULL;
    const size_t padding = (0 - (uintptr_t)(raw + sizeof raw)) & (align - 1);
    unsigned char *block = raw + sizeof raw + padding;
    memcpy(block - sizeof raw, (void *)&raw, sizeof raw);
    return block;
}

static void free_aligned(void *block) {
    unsigned char *raw;
    memcpy((void *)&raw, (unsigned char *)block - sizeof raw, sizeof raw);
    sqlite3_free(raw);
}

static void *resize(void *ctx, void *block, size_t old_size, size_t new_size, size_t align) {
    (void)ctx;
    void *fresh = NULL;
    if (new_size > 0) {
        fresh = allocate_aligned(new_size, align);
        if (!fresh) return NULL;
        if (block) memcpy(fresh, block, old_size < new_size ? old_size : new_size);
    }
    if (block) free_aligned(block);
    return fresh;
}

const tl_allocator tli_sql_allocator = {resize, NULL};

/* ---- Names. SQL ignores the case of ASCII letters, and reserves some names. ---- */

void tli_sql_put_name(tli_string *sql, const char *name) {
    tli_string_put(sql, "\"");
    for (; *name; name++) {
        if (*name == '"') tli_string_put(sql, "\"");
        tli_string_add(sql, name, 1);
    }
    tli_string_put(sql, "\"");
}

const char *tli_sql_type_name(tli_sql_affinity affinity) {
    static const char *const names[] = {"", " TEXT", " BLOB", " INTEGER", " REAL"};
    return names[affinity];
}

// An id that two names share if SQL takes them for the same.
static tl_id caseless_id(const char *name) {
    tl_id id = tl_id_nil();
    while (*name) {
        char piece[64];
        size_t length = 0;
        for (; *name && length < sizeof piece; name++)
            piece[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
        id = tl_id_from_data(id, piece, length);
    }
    return id;
}

// Adds "_2", or the first higher number that gives a name that is not taken.
static tl_status add_suffix(tl_table *taken, const char **name, tli_arena *arena) {
    const char *stem = *name;
    for (size_t number = 2; tl_table_has(taken, caseless_id(*name)); number++) {
        char suffix[24];
        (void)snprintf(suffix, sizeof suffix, "_%zu", number);
        *name = tli_arena_join(arena, stem, suffix, "");
        if (!*name) return TL_ERR_NOMEM;
    }
    return tl_table_insert(taken, caseless_id(*name), NULL);
}

// `taken` leads from a name to the number of the first that has it. It is filled before any suffix is added,
// so that no suffix makes a name that comes later in the list.
static tl_status rename_duplicates(tl_table *taken, const char **const *names, size_t count,
                                   tli_arena *arena) {
    for (size_t i = 0; i < count; i++) {
        const tl_id id = caseless_id(*names[i]);
        if (!tl_table_has(taken, id)) TLI_TRY(tl_table_insert(taken, id, &i));
    }
    for (size_t i = 0; i < count; i++) {
        const size_t *first = tl_table_get_or_default(taken, caseless_id(*names[i]));
        if (*first != i) TLI_TRY(add_suffix(taken, names[i], arena));
    }
    return TL_OK;
}

// Changes each name that SQL would take for an earlier one.
static tl_status make_distinct(const char **const *names, size_t count, tli_arena *arena) {
    tl_table *taken = tl_table_new(&(tl_table_desc){.size = sizeof(size_t), .allocator = tli_sql_allocator});
    if (!taken) return TL_ERR_NOMEM;
    const tl_status status = rename_duplicates(taken, names, count, arena);
    tl_table_free(taken);
    return status;
}

static tl_status name_columns(tli_sql_relation *relation) {
    tli_arena *arena = &relation->model->arena;
    const size_t count = (size_t)relation->column_count;
    const char ***names = tli_arena_array(arena, count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        names[i] = &relation->columns[i].name;
    return make_distinct(names, count, arena);
}

// SQLite reserves the prefix "sqlite_", which "sqlite" would get with a suffix.
static bool is_reserved(const char *name) {
    return sqlite3_strnicmp(name, "sqlite_", 7) == 0 || sqlite3_stricmp(name, "sqlite") == 0;
}

// Relations and indexes share one namespace. The indexes come last, so that they are renamed in a clash.
static tl_status name_relations(tli_sql_model *model) {
    size_t most = model->relation_count;
    for (size_t i = 0; i < model->relation_count; i++)
        most += model->relations[i].index_count;
    const char ***names = tli_arena_array(&model->arena, most, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < model->relation_count; i++)
        names[count++] = &model->relations[i].name;
    for (size_t i = 0; i < model->relation_count; i++) {
        tli_sql_relation *relation = &model->relations[i];
        for (size_t k = 0; k < relation->index_count; k++)
            if (relation->indexes[k].name) names[count++] = &relation->indexes[k].name;
    }
    for (size_t i = 0; i < count; i++) {
        if (is_reserved(*names[i])) *names[i] = tli_arena_join(&model->arena, "_", *names[i], "");
        if (!*names[i]) return TL_ERR_NOMEM;
    }
    return make_distinct(names, count, &model->arena);
}

/* ---- Columns ---- */

static tli_sql_affinity affinity_of(tl_type type) {
    switch (type) {
    case TL_BOOL:
    case TL_I8:
    case TL_I16:
    case TL_I32:
    case TL_I64:
    case TL_U8:
    case TL_U16:
    case TL_U32:
    case TL_U64: return TLI_SQL_INTEGER;
    case TL_F32:
    case TL_F64: return TLI_SQL_REAL;
    case TL_BYTES: return TLI_SQL_BLOB;
    case TL_REF: return TLI_SQL_ANY;
    default: return TLI_SQL_TEXT;
    }
}

static size_t column_capacity(const tl_table *table) {
    size_t field_count;
    (void)tl_table_fields(table, &field_count);
    return field_count + MAX_EXTRA_COLUMNS;
}

static tli_sql_column *add_column(tli_sql_relation *relation, const char *name, tli_sql_source source,
                                  tl_type type) {
    TLI_ASSERT((size_t)relation->column_count < column_capacity(relation->info.table));
    tli_sql_column *column = &relation->columns[relation->column_count++];
    *column = (tli_sql_column){.source = source,
                               .type = source == TLI_SQL_MEMBER ? type : 0,
                               .present = TLI_ALWAYS,
                               .name = name,
                               .affinity = affinity_of(type),
                               .read_as = type == TL_REF ? 0 : type};
    return column;
}

// Adds nothing for a size of 0.
static void add_opaque_column(tli_sql_relation *relation, const char *name, size_t offset, size_t size) {
    if (size == 0) return;
    tli_sql_column *column = add_column(relation, name, TLI_SQL_OPAQUE, TL_BYTES);
    column->offset = offset;
    column->size = size;
}

static tl_status add_field_column(tli_sql_relation *relation, const tl_field *field, size_t number) {
    const bool single = tli_field_is_single(field) && !tli_flags_are_arrays(field);
    const tli_sql_source source = single ? TLI_SQL_MEMBER : TLI_SQL_NESTED;
    tli_sql_column *column = add_column(relation, field->name, source, single ? field->type : TL_TEXT);
    column->field = field;
    column->path = field->name;
    column->number = number;
    column->offset = field->offset;
    column->size = field->size;
    if (field->nullable) column->present = field->present_offset;
    column->has_inner_refs = tli_field_has_inner_refs(field);
    column->is_plain_json = tli_plain_json_differs(field);
    if (!tli_sql_is_ref(column) || relation->info.kind == TL_RESOURCE_TABLE) return TL_OK;

    tli_sql_model *model = relation->model;
    const char *link_name =
        tli_arena_join(&model->arena, tl_table_name(relation->info.table), ".", field->name);
    if (!link_name) return TL_ERR_NOMEM;
    column->link = tl_link_inverse(tl_db_find_link(model->db, link_name));
    return TL_OK;
}

// SQLite's limit on columns must leave room for "_row", "_id", and the two further copies of the id that it
// puts beside a row that it updates. Fields that do not fit can still be read as JSON, in "_row".
static tl_status describe_fields(tli_sql_relation *relation) {
    size_t count;
    const tl_field *fields = tl_table_fields(relation->info.table, &count);
    const int max_columns = relation->model->max_columns;
    const int reserved = relation->info.link ? 8 : 4; // an edge's ends take two columns each
    const size_t room = max_columns > reserved ? (size_t)(max_columns - reserved) : 0;
    for (size_t i = 0; i < count && i < room; i++)
        TLI_TRY(add_field_column(relation, &fields[i], i));
    if (count > room) {
        tli_sql_column *whole_row = add_column(relation, "_row", TLI_SQL_NESTED, TL_TEXT);
        whole_row->path = "";
        whole_row->read_only = true;
    }
    if (count == 0) add_opaque_column(relation, TLI_OPAQUE_COLUMN, 0, relation->row_size);
    return TL_OK;
}

// Adds the two ends of a link's edges: as references, or as hidden ids.
static void add_end_columns(tli_sql_relation *relation, const char *source_name, const char *target_name,
                            tl_type type) {
    tli_sql_column *source = add_column(relation, source_name, TLI_SQL_MEMBER, type);
    source->offset = offsetof(tl_edge, from);
    source->link = relation->info.link;
    source->hidden = type == TL_ID;

    tli_sql_column *target = add_column(relation, target_name, TLI_SQL_MEMBER, type);
    target->offset = offsetof(tl_edge, to);
    target->link = tl_link_inverse(relation->info.link);
    target->hidden = type == TL_ID;
}

static const char *without_prefix(const char *name, const char *prefix) {
    TLI_ASSERT(strncmp(name, prefix, strlen(prefix)) == 0);
    return name + strlen(prefix);
}

static tl_status describe_link(tli_sql_relation *relation) {
    const tl_link_desc *desc = tl_link_describe(relation->info.link);
    add_end_columns(relation, "source", "target", TL_REF);
    if (desc->field_count) {
        TLI_TRY(describe_fields(relation));
    } else {
        add_opaque_column(relation, "data", sizeof(tl_edge), desc->data_size);
    }
    add_end_columns(relation, "_source", "_target", TL_ID);
    relation->name = without_prefix(relation->name, "$link:");
    relation->read_only = *relation->name == '$';
    return TL_OK;
}

// The table of a layer's chunks is called "$grid:GRID:LAYER".
static tl_status describe_layer(tli_sql_relation *relation) {
    static const char *const axes[] = {"x", "y", "z"};
    relation->name = without_prefix(relation->name, "$grid:");
    relation->read_only = false;
    const size_t length = strcspn(relation->name, ":");
    TLI_ASSERT(relation->name[length] == ':');
    const char *grid_name = tli_arena_text(&relation->model->arena, relation->name, length);
    if (!grid_name) return TL_ERR_NOMEM;
    tl_grid *grid = tl_db_find_grid(relation->model->db, grid_name);
    relation->layer = tl_grid_find_layer(grid, relation->name + length + 1);
    if (!relation->layer) return tl_last_status();

    const tl_layer_desc *desc = tl_layer_describe(relation->layer);
    const bool of_bits = desc->size == 0;
    relation->row_size = of_bits ? sizeof(bool) : desc->size;
    for (size_t i = 0; i < 3; i++) {
        tli_sql_column *axis = add_column(relation, axes[i], TLI_SQL_AXIS, TL_I32);
        axis->number = i;
    }
    TLI_ASSERT(relation->column_count == TLI_SQL_CELL_VALUE);
    if (!of_bits && !desc->type) {
        add_opaque_column(relation, "value", 0, desc->size);
        return TL_OK;
    }
    tli_sql_column *value = add_column(relation, "value", TLI_SQL_MEMBER, of_bits ? TL_BOOL : desc->type);
    value->path = value->name;
    value->size = relation->row_size;
    return TL_OK;
}

// False for a table that SQL does not show, since nothing in it has a meaning outside the process.
static bool describe_system_table(tli_sql_relation *relation) {
    const tli_system_column *described[TLI_MAX_SYSTEM_COLUMNS];
    const size_t count = tli_system_columns(relation->name, TLI_IN_SQL, described);
    for (size_t i = 0; i < count; i++) {
        const tl_type type = described[i]->type == TL_TEXT ? TL_TEXT : TL_I64;
        tli_sql_column *column = add_column(relation, described[i]->name, TLI_SQL_COMPUTED, type);
        column->system = described[i];
    }
    return count > 0;
}

/* ---- Indexes ---- */

// -1 if no column of a single value has that path.
static int column_at_path(const tli_sql_relation *relation, const char *path) {
    for (int i = 0; i < relation->column_count; i++) {
        const tli_sql_column *column = &relation->columns[i];
        if (column->source == TLI_SQL_MEMBER && strcmp(column->path, path) == 0) return i;
    }
    return -1;
}

static tl_status describe_index(tli_sql_relation *relation, tl_index *source, tli_sql_index *index) {
    *index = (tli_sql_index){.index = source, .info = tl_index_describe(source)};
    index->name = index->info.name;
    TLI_ASSERT(index->info.field_count <= TL_MAX_KEY_FIELDS);
    for (size_t i = 0; i < index->info.field_count; i++) {
        const size_t size = tl_index_field(source, i, NULL, 0) + 1;
        char *path = tli_arena_alloc(&relation->model->arena, size, 1);
        if (!path) return TL_ERR_NOMEM;
        (void)tl_index_field(source, i, path, size);
        const int column = column_at_path(relation, path);
        if (column < 0) break;
        index->columns[index->count++] = column;
    }
    return TL_OK;
}

static tl_status describe_indexes(tli_sql_relation *relation) {
    tl_table *table = relation->info.table;
    while (tl_table_index(table, relation->index_count))
        relation->index_count++;
    relation->indexes =
        tli_arena_array(&relation->model->arena, relation->index_count, sizeof *relation->indexes);
    if (!relation->indexes) return TL_ERR_NOMEM;
    for (size_t i = 0; i < relation->index_count; i++) {
        tli_sql_index *index = &relation->indexes[i];
        TLI_TRY(describe_index(relation, tl_table_index(table, i), index));
        if (index->info.natural && index->info.field_count == 1 && index->count == 1) {
            relation->key = &relation->columns[index->columns[0]];
            relation->key_index = index->index;
        }
    }
    return TL_OK;
}

/* ---- Relations ---- */

static tl_id address_id(const tl_table *table) {
    return (tl_id){0, (uintptr_t)table};
}

tli_sql_relation *tli_sql_relation_of(const tli_sql_model *model, const tl_table *table) {
    const size_t *number = tl_table_get(model->by_address, address_id(table));
    if (!number) return NULL;
    TLI_ASSERT(*number < model->relation_count && model->relations[*number].info.table == table);
    return &model->relations[*number];
}

// A division that leaves no remainder is a shift, and a multiplication by the inverse of the divisor's odd
// part modulo 2^32. Newton's method finds that: it starts with 3 right bits, and each step doubles them.
static void prepare_division(tli_sql_relation *relation) {
    if (relation->row_size == 0) return;
    relation->shift = (unsigned)tli_lowest_bit(relation->row_size);
    const uint64_t odd = relation->row_size >> relation->shift;
    relation->inverse = odd;
    for (int i = 0; i < 4; i++)
        relation->inverse *= 2 - odd * relation->inverse;
    TLI_ASSERT((uint32_t)(odd * relation->inverse) == 1);
}

// The link behind a reference needs no relation, since the reference is a column of its table. One that is
// inside a struct, an array or a list is not.
static bool is_shown_as_column(const tl_table_info *info) {
    if (!info->holder || tl_link_describe(info->link)->kind == TL_MANY_TO_MANY) return false;
    size_t count;
    const tl_field *fields = tl_table_fields(info->holder, &count);
    const char *name = tl_link_name(info->link);
    const size_t length = strlen(tl_table_name(info->holder));
    return strlen(name) > length && tli_field_called(fields, count, name + length + 1) < count;
}

// Adds nothing for a table that SQL does not show.
static tl_status add_relation(tli_sql_model *model, const tl_table_info *info) {
    if (info->kind == TL_FEED_TABLE || is_shown_as_column(info)) return TL_OK;
    const char *name = tl_table_name(info->table);
    tli_sql_relation *relation = &model->relations[model->relation_count];
    *relation = (tli_sql_relation){.model = model,
                                   .info = *info,
                                   .head = (const tl_private_head *)(const void *)info->table,
                                   .row_size = tl_table_row_size(info->table),
                                   .name = name,
                                   .read_only = *name == '$',
                                   .ordered = tl_table_describe(info->table).ordered};
    relation->columns =
        tli_arena_array(&model->arena, column_capacity(info->table), sizeof *relation->columns);
    if (!relation->columns) return TL_ERR_NOMEM;

    if (info->kind == TL_SYSTEM_TABLE && !describe_system_table(relation)) return TL_OK;
    if (info->kind == TL_LINK_TABLE) TLI_TRY(describe_link(relation));
    if (info->kind == TL_GRID_TABLE) TLI_TRY(describe_layer(relation));
    if (info->kind <= TL_EVENT_TABLE) TLI_TRY(describe_fields(relation));
    if (info->kind <= TL_ATTRIBUTE_TABLE) TLI_TRY(describe_indexes(relation));
    tli_sql_column *id = add_column(relation, "_id", TLI_SQL_ID, TL_ID);
    id->hidden = relation->column_count > 1; // `SELECT *` needs a column
    prepare_division(relation);
    TLI_TRY(name_columns(relation));
    TLI_TRY(tl_table_insert(model->by_address, address_id(info->table), &model->relation_count));
    model->relation_count++;
    return TL_OK;
}

/* ---- References between relations ---- */

// The column whose value a reference to one of the relation's rows reads as, after following keys that are
// references themselves. NULL if there is none.
static const tli_sql_column *final_key(const tli_sql_relation *relation) {
    const tli_sql_column *key = relation->key;
    for (int hops = 0; key && tli_sql_is_ref(key); hops++) {
        if (!key->target || hops == MAX_KEY_HOPS) return NULL;
        key = key->target->key;
    }
    return key;
}

static void find_targets(tli_sql_relation *relation) {
    for (int i = 0; i < relation->column_count; i++) {
        tli_sql_column *column = &relation->columns[i];
        if (!tli_sql_is_ref(column) || !column->field || !column->field->target) continue;
        const tl_table_info *info = tli_info_called(relation->model->db, column->field->target);
        if (info && info->kind <= TL_ATTRIBUTE_TABLE)
            column->target = tli_sql_relation_of(relation->model, info->table);
    }
}

// A reference takes the type of its target's key, or that of an id's text.
static void type_references(tli_sql_relation *relation) {
    for (int i = 0; i < relation->column_count; i++) {
        tli_sql_column *column = &relation->columns[i];
        if (!column->target) continue;
        const tli_sql_column *key = final_key(column->target);
        column->read_as = key ? key->type : TL_TEXT;
        column->affinity = affinity_of(column->read_as);
    }
}

static void resolve_references(tli_sql_model *model) {
    for (size_t i = 0; i < model->relation_count; i++)
        find_targets(&model->relations[i]);
    for (size_t i = 0; i < model->relation_count; i++) {
        tli_sql_relation *relation = &model->relations[i];
        const tl_table *table = relation->info.table;
        if (!final_key(relation) || table == model->missing || tli_lists_checks(table)) relation->key = NULL;
        if (relation->key) model->keyed_count++;
    }
    for (size_t i = 0; i < model->relation_count; i++)
        type_references(&model->relations[i]);
}

/* ---- The model ---- */

static tl_status describe_database(tli_sql_model *model) {
    TLI_ASSERT(model->relation_count == 0 && !model->by_address);
    size_t count;
    const tl_table_info *infos = tli_catalog_sorted(model->db, &model->arena, &count);
    if (!infos) return TL_ERR_NOMEM;
    model->by_address =
        tl_table_new(&(tl_table_desc){.size = sizeof(size_t), .allocator = tli_sql_allocator});
    model->relations = tli_arena_array(&model->arena, count, sizeof *model->relations);
    if (!model->by_address || !model->relations) return TL_ERR_NOMEM;
    model->missing = tli_missing_table(model->db);
    model->missing_index = tli_missing_index(model->missing);

    // The tables of links and layers start with a `$`. They come last, so that they are renamed in a clash.
    for (size_t i = 0; i < count; i++)
        if (*tl_table_name(infos[i].table) != '$') TLI_TRY(add_relation(model, &infos[i]));
    for (size_t i = 0; i < count; i++)
        if (*tl_table_name(infos[i].table) == '$') TLI_TRY(add_relation(model, &infos[i]));
    resolve_references(model);
    return name_relations(model);
}

void tli_sql_model_free(tli_sql_model *model) {
    for (size_t i = 0; i < model->relation_count; i++) {
        const tli_sql_relation *relation = &model->relations[i];
        for (int column = 0; column < relation->column_count; column++)
            sqlite3_free(relation->columns[column].hints);
        tl_table_free(relation->stage);
    }
    tl_table_free(model->by_address);
    tl_table_free(model->former_keys);
    tli_origins_free(&model->origins);
    tli_arena_free(&model->arena);
    tli_string_free(&model->text);
    *model = (tli_sql_model){.db = model->db, .max_columns = model->max_columns};
}

tl_status tli_sql_model_refresh(tli_sql_model *model) {
    TLI_ASSERT(model->db);
    const uint64_t version = *tl_db_catalog_version(model->db);
    TLI_ASSERT(version != 0);
    if (version == model->version) return TL_OK;
    tli_sql_model_free(model);
    model->arena.allocator = tli_sql_allocator;
    model->text.allocator = tli_sql_allocator;
    TLI_TRY(describe_database(model));
    model->version = version;
    return TL_OK;
}

// Every table as rows of named columns, whether it has fields, is opaque, or is one of the library's own.
#ifndef TLI_INSPECTOR_MODEL_H
#define TLI_INSPECTOR_MODEL_H

#include "inspector/json/output.h"
#include "tool/keys.h"

#define TLI_NO_COLUMN SIZE_MAX

typedef struct tli_table_model tli_table_model;

// Text that is made up goes to `scratch`.
typedef tl_value tli_cell_reader(const tli_table_model *model, tl_id id, const void *row, size_t number,
                                 tli_string *scratch);

// Followers hear nothing of a table that is not awake, and afterwards that anything in it may differ.
typedef enum tli_rest { TLI_AWAKE, TLI_RESTING, TLI_WAKING } tli_rest;

// What is known of a table's changes since the last event.
typedef struct tli_table_watch {
    tl_id observer;    // nil: none
    bool hears_values; // and not only of rows that come and go
    tli_rest rest;
    double rest_ends;
    size_t changes, told_count;
    tl_table *changed; // the first few, as tli_noted
    tl_box box;        // around a layer's
    size_t views;
    size_t value_views; // those that sort, filter or search
} tli_table_watch;

struct tli_table_model {
    struct tli_models *all;
    tl_table_info info;
    const char *name;
    const tl_field *fields;
    size_t field_count;
    tli_cell_reader *read; // NULL: the fields are the table's own
    size_t label;          // the field that names an entity, or TLI_NO_COLUMN
    bool keyed;
    bool refers; // it is a record table with a reference that tli_entity_about() follows
    tl_grid *grid;
    tl_layer *layer;
    const struct tli_system_column *const *system_columns; // of a table that tool/system_tables.h describes
    tli_table_watch watch;
};

// As of one version of the catalog: no pointer here may be followed once that has changed.
typedef struct tli_models {
    tl_db *db;
    uint64_t version;
    tli_table_model *items; // by name
    size_t count;
    tl_table *by_table;
    const tl_table *missing; // the table of placeholders, or NULL
    tli_arena arena;
} tli_models;

#define TLI_EACH_MODEL(model, all)                                                                           \
    for (tli_table_model *model = (all)->items; model && model < (all)->items + (all)->count; model++)

/* ---- table_model.c ---- */

tl_status tli_models_read(tli_models *all);
void tli_models_clear(tli_models *all);

TLI_INLINE bool tli_models_outdated(const tli_models *all) {
    return all->version != *tl_db_catalog_version(all->db);
}

// NULL, with an error, if there is none.
tli_table_model *tli_model_called(const tli_models *all, const char *name);
tli_table_model *tli_model_of(const tli_models *all, const tl_table *table);

TLI_INLINE bool tli_model_is_system(const tli_table_model *model) {
    return *model->name == '$';
}

// Whether the ids of its rows are entities.
TLI_INLINE bool tli_model_has_entities(const tli_table_model *model) {
    return model->info.kind <= TL_ATTRIBUTE_TABLE || strcmp(model->name, "$entities") == 0;
}

// Whether its rows can change with no observer hearing of it.
TLI_INLINE bool tli_model_is_unobservable(const tli_table_model *model) {
    return model->info.kind == TL_SYSTEM_TABLE || model->info.kind == TL_FEED_TABLE;
}

TLI_INLINE bool tli_model_is_saved_entity_layer(const tli_table_model *model) {
    return model->layer && !model->info.transient && tl_layer_describe(model->layer)->type == TL_REF;
}

// The table whose reference keeps the link, or NULL.
TLI_INLINE const tl_table *tli_link_holder(const tli_models *all, const tl_link *link) {
    return tli_model_of(all, tl_link_table(link))->info.holder;
}

// A field, something inside one, or the row's "$id" or "$name".
typedef struct tli_model_column {
    const tl_field *field; // the innermost
    size_t number;         // of the outermost; TLI_NO_COLUMN for "$id" and "$name"
    const char *path;
    bool inner, single;
} tli_model_column;

tli_model_column tli_column_at(const tli_table_model *model, size_t number);

// Keeps `path`.
tl_status tli_column_called(const tli_table_model *model, const char *path, tli_model_column *column);

// A list or struct is only known to be there: read its text. An item that a list lacks is null.
tl_value tli_column_value(const tli_table_model *model, const tli_model_column *column, tl_id id,
                          const void *row, tli_string *scratch);

// What a person reads: the text form, but for a reference its target's name. Null stays null.
tl_value tli_column_text(const tli_table_model *model, const tli_model_column *column, tl_id id,
                         const void *row, tli_string *scratch);

// The table that a reference's field names, or else the one that its first edge leads to, passing over
// placeholders. May be NULL.
const tli_table_model *tli_column_target(const tli_table_model *model, const tli_model_column *column);

/* ---- system_tables.c ---- */

// Gives columns to a table that has no fields.
tl_status tli_model_add_columns(tli_table_model *model);
const char *tli_event_name(unsigned kind);

/* ---- names.c ---- */

size_t tli_choose_label(const tli_table_model *model);

// What people call an entity, as text that may be in `scratch`; null if it has no name.
tl_value tli_entity_name(const tli_models *all, tl_id id, tli_string *scratch);

// Whether it is null, or just a number.
bool tli_name_says_nothing(tl_value name);

// For an entity that its name does not tell from others, such as a row that joins two: the names that its
// first references lead to.
tl_value tli_entity_about(const tli_models *all, tl_id id, tli_string *scratch);

// For a row that has no name of its own and joins `end` to other entities: the first few of those.
#define TLI_MAX_JOINED 3
size_t tli_entity_joins(const tli_models *all, tl_id id, tl_id end, tl_id others[TLI_MAX_JOINED],
                        tli_string *scratch);

// Whether a change to this field of the model can change a name.
bool tli_field_names(const tli_table_model *model, size_t number);

/* ---- reply.c ---- */

// An object that is being written, and the names of the entities that it mentions.
typedef struct tli_reply {
    const tli_models *all;
    tli_string out, names, scratch;
    tl_table *mentioned;
    bool about_all; // and not only those whose names say nothing
} tli_reply;

void tli_reply_open(tli_reply *reply, const tli_models *all);
void tli_reply_close(tli_reply *reply, uint64_t seq);
void tli_reply_free(tli_reply *reply);

// Adds to its names, if `id` is alive.
void tli_reply_mention(tli_reply *reply, tl_id id);

// The same for each id that is written in `text`.
void tli_reply_mention_within(tli_reply *reply, const char *text);

// Writes an id, and mentions it.
void tli_reply_entity(tli_reply *reply, const char *key, tl_id id);
void tli_reply_cell(tli_reply *reply, const tli_table_model *model, const tli_model_column *column, tl_id id,
                    const void *row);

// The member "values".
void tli_reply_values(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row);

// The members "id", "name" and "values".
void tli_reply_row(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row);

#endif

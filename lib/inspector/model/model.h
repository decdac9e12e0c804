// The tables as the API shows them. A *table model* presents any table as rows of named columns, whether it
// has fields, is opaque, or is one of the library's own. Only the host's thread may use this folder.
#ifndef TLI_INSPECTOR_MODEL_H
#define TLI_INSPECTOR_MODEL_H

#include "inspector/json/json.h"
#include "tool/rules.h"

#define TLI_NO_COLUMN SIZE_MAX

typedef struct tli_table_model tli_table_model;

// Reads the column `number` of a table that has no fields of its own. Any text that it makes is in `scratch`.
typedef tl_value tli_cell_reader(const tli_table_model *model, tl_id id, const void *row, size_t number,
                                 tli_string *scratch);

// A table that changes too fast is left unobserved for a while. Followers are told nothing of it meanwhile,
// and afterwards that any of its rows may differ.
typedef enum tli_throttle {
    TLI_UNTHROTTLED,
    TLI_THROTTLED,
    TLI_PROBING // observed again for one frame, whose changes show whether to throttle it once more
} tli_throttle;

// The part of a table model that poll/ owns: its observer, and its changes since the last event.
typedef struct tli_table_watch {
    tl_id observer;       // nil: none
    bool observes_values; // and not only rows that come and go
    tli_throttle throttle;
    double throttle_ends;
    size_t changes;
    size_t reported_count; // of its rows, in the last event
    tl_table *changed;     // the first few changed rows, as tli_changed_row
    tl_box box;            // around the changed cells of a layer
} tli_table_watch;

// The part of a table model that view/ owns: how many views there are of it.
typedef struct tli_view_counts {
    size_t all;
    size_t of_values; // those that sort, filter or search
} tli_view_counts;

struct tli_table_model {
    struct tli_models *all;
    tl_table_info info;
    const char *name;
    const tl_field *fields;
    size_t field_count;
    tli_cell_reader *read; // NULL: the fields are the table's own
    size_t label;          // the field that names an entity, or TLI_NO_COLUMN
    bool keyed;
    bool ordered;
    bool refers;     // it is a record table with a reference that tli_entity_about() follows
    tli_rules rules; // for writes
    tl_grid *grid;
    tl_layer *layer;
    const struct tli_system_column *const *system_columns; // of a table that tool/system_tables.h describes
    tli_view_counts views;
    tli_table_watch watch;
};

// The models of all tables, as of one version of the catalog. Once that has changed they are *outdated*, and
// none of their pointers into the database may be followed.
typedef struct tli_models {
    tl_db *db;
    uint64_t version;       // 0 until they are read
    tli_table_model *items; // sorted by name
    size_t count;
    tl_table *by_table;      // from a table's address to its model
    const tl_table *missing; // the table of placeholders, or NULL
    tli_arena arena;
} tli_models;

#define TLI_EACH_MODEL(model, all)                                                                           \
    for (tli_table_model *model = (all)->items; model && model < (all)->items + (all)->count; model++)

/* ---- table_model.c ---- */

// `all` is empty but for its database. Clear it even if this fails.
tl_status tli_models_read(tli_models *all);
void tli_models_clear(tli_models *all);

TLI_INLINE bool tli_models_outdated(const tli_models *all) {
    return all->version != *tl_db_catalog_version(all->db);
}

// NULL, with an error set, if there is no such table.
tli_table_model *tli_model_called(const tli_models *all, const char *name);

// NULL if `table` is.
tli_table_model *tli_model_of(const tli_models *all, const tl_table *table);

// Whether it is one of the library's own tables.
TLI_INLINE bool tli_model_is_system(const tli_table_model *model) {
    return *model->name == '$';
}

// The columns of a link's table start with the two ends. The fields of its edges follow, if it has any.
#define TLI_EDGE_END_COLUMNS 2

TLI_INLINE bool tli_model_has_edge_fields(const tli_table_model *model) {
    return model->info.link && tl_link_describe(model->info.link)->field_count;
}

// Whether a column is a field of the table itself, and not one that the model has made up.
TLI_INLINE bool tli_model_stores_column(const tli_table_model *model, size_t number) {
    if (number == TLI_NO_COLUMN) return false;
    return !model->read || (tli_model_has_edge_fields(model) && number >= TLI_EDGE_END_COLUMNS);
}

// Whether it is a record table or an attribute. Only those can have indexes.
TLI_INLINE bool tli_model_is_record_or_attribute(const tli_table_model *model) {
    return model->info.kind == TL_RECORD_TABLE || model->info.kind == TL_ATTRIBUTE_TABLE;
}

// Whether the ids of its rows are entities.
TLI_INLINE bool tli_model_has_entities(const tli_table_model *model) {
    return tli_model_is_record_or_attribute(model) || strcmp(model->name, "$entities") == 0;
}

// Whether its rows can change without an observer being called.
TLI_INLINE bool tli_model_is_unobservable(const tli_table_model *model) {
    return model->info.kind == TL_SYSTEM_TABLE || model->info.kind == TL_FEED_TABLE;
}

// What a path names: a field, something inside one, or the row's "$id" or "$name".
typedef struct tli_model_column {
    const tl_field *field; // the innermost
    size_t number;         // of the outermost field; TLI_NO_COLUMN for "$id" and "$name"
    const char *path;
    bool inner;  // it is a member or an item, and not a whole field
    bool single; // it is one value, and not a list, array or struct
} tli_model_column;

TLI_INLINE bool tli_column_is_reference(const tli_model_column *column) {
    return column->single && column->field->type == TL_REF;
}

tli_model_column tli_column_at(const tli_table_model *model, size_t number);

// The column points to `path`, which must outlast it.
tl_status tli_column_called(const tli_table_model *model, const char *path, tli_model_column *column);

// For a list or struct, this only tells whether it is null: read its text. An item that a list lacks is null.
tl_value tli_column_value(const tli_table_model *model, const tli_model_column *column, tl_id id,
                          const void *row, tli_string *scratch);

// What a person reads: the text form, but for a reference its target's name. Null stays null.
tl_value tli_column_text(const tli_table_model *model, const tli_model_column *column, tl_id id,
                         const void *row, tli_string *scratch);

// For an enum's number that has a name, that name as text. Any other value is returned as it is.
tl_value tli_named_value(const tl_field *field, tl_value value);

// The table that a reference's field names, or else the one that its first edge leads to, passing over
// placeholders. May be NULL.
const tli_table_model *tli_column_target(const tli_table_model *model, const tli_model_column *column);

/* ---- cells.c: the cells of a grid's layer ---- */

// The box with no cells, which tli_box_include() can grow from.
#define TLI_NO_BOX ((tl_box){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}})

void tli_box_include(tl_box *box, tl_box other);

// Writes null for an empty box.
void tli_out_box(tli_string *out, const char *key, tl_box box);

// The layer's type, but TL_BOOL for bits and TL_BYTES for opaque cells.
tl_type tli_cell_type(const tl_layer_desc *desc);

// A standalone table with one field, "value", whose rows are laid out like the layer's cells. Through it the
// core converts cells to and from values. NULL on failure.
tl_table *tli_cell_converter(const tl_layer *layer);

// A cell as a row of the converter. Outside the grid it is NULL, except that a bit there is false.
const void *tli_cell_bytes(const tl_layer *layer, const tl_layer_desc *desc, tl_cell cell);

// Null if `bytes` is NULL.
tl_value tli_cell_value(const tl_table *converter, const tl_layer_desc *desc, const void *bytes);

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

// A JSON object that is being written. It ends with the names of the entities that it mentions, so that a
// client need not ask for them.
typedef struct tli_reply {
    const tli_models *all;
    tli_string out;
    tli_string names; // the members of "names"
    tli_string scratch;
    tl_table *mentioned; // the entities that are in `names`
    bool about_all;      // each entity gets an "about", and not only those whose names say nothing
} tli_reply;

// Starts the object, dropping whatever was written before. The reply starts as zeros.
void tli_reply_open(tli_reply *reply, const tli_models *all);

// Ends it with "names", "schema" and "seq". `out.failed` then tells whether memory ran out at any point.
void tli_reply_close(tli_reply *reply, uint64_t schema, uint64_t seq);

// Any thread may do this.
void tli_reply_free(tli_reply *reply);

// Adds an entity to the names, if it is alive.
void tli_reply_mention(tli_reply *reply, tl_id id);

// The same for each id that is written in `text`.
void tli_reply_mention_within(tli_reply *reply, const char *text);

// Writes an id, and mentions it.
void tli_reply_entity(tli_reply *reply, const char *key, tl_id id);

// Writes one value of a row, without a key.
void tli_reply_cell(tli_reply *reply, const tli_table_model *model, const tli_model_column *column, tl_id id,
                    const void *row);

// Writes the member "values".
void tli_reply_values(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row);

// Writes the members "id", "name" and "values".
void tli_reply_row(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row);

// Writes the members that describe the link whose edges are the rows of `model`.
void tli_out_link(tli_string *out, const tli_table_model *model);

// Writes the member "history".
void tli_out_history(tli_string *out, const tl_db *db);

#endif

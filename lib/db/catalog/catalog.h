// The catalog: adding, finding and changing a database's tables, links, indexes and feeds.
#ifndef TLI_CATALOG_H
#define TLI_CATALOG_H

#include "db/index/index.h"
#include "db/txn/txn.h"
#include "schema/convert.h"

/* ---- tables.c ---- */

// The ops of tables that are written only through their own calls.
extern const tli_table_ops tli_system_ops;
tl_status tli_refuse_system(const tl_table *table);

// Adds a table of any kind and name. NULL on failure.
tli_table_state *tli_state_new(tl_db *db, const tl_table_desc *desc, tl_table_kind kind,
                               const tli_table_ops *ops);

// The same for a table whose name is `prefix` and then `desc->name`.
tli_table_state *tli_state_new_prefixed(tl_db *db, const char *prefix, const tl_table_desc *desc,
                                        tl_table_kind kind, const tli_table_ops *ops);

void tli_state_free(tli_table_state *state);

// Adds a table that takes rows, with the links and the key of its fields. `unknown_fields_of` is NULL, or the
// table whose unknown fields it is to keep. NULL on failure.
tli_table_state *tli_add_table(tl_db *db, const tl_table_desc *desc, tl_table_kind kind,
                               tli_table_state *unknown_fields_of);

// Takes back the adding of the tables and links numbered above `number`, which are empty and unknown to the
// program.
void tli_drop_tables_after(tl_db *db, uint32_t number);

// After a change to a table's fields, indexes or unknown fields: decides again whether it is always logged,
// what follows its rows, and whether it is the table of stand-ins.
void tli_state_reconfigure(tli_table_state *state);

// Frees what a table that has nothing pending keeps only for speed.
void tli_state_drop_caches(tli_table_state *state);

// Checks what a program may get wrong in the description of any table in a database.
tl_status tli_check_table_desc(const tl_db *db, const tl_table_desc *desc);

// Whether a program that declares a table so relies on the layout of its rows.
TLI_INLINE bool tli_fixes_layout(const tl_table_desc *desc) {
    return desc->size || !desc->field_count;
}

// For messages: "a record table", and so on.
const char *tli_kind_name(tl_table_kind kind);

// Whether a table's content belongs in a file or a copy, under its own name.
TLI_INLINE bool tli_is_saved(const tli_table_state *state) {
    if (state->transient || state->kind == TL_SYSTEM_TABLE || state->unknown_fields_of) return false;
    return !state->link || !state->link->edges->holder;
}

// The record table of stand-ins has this name, and these fields: the table and the key of what is elsewhere.
#define TLI_STAND_INS "missing"
enum { TLI_STAND_IN_TABLE, TLI_STAND_IN_KEY, TLI_STAND_IN_FIELDS };

// Adds it, as a table that the program has not declared.
tl_status tli_add_stand_ins(tl_db *db);

/* ---- names.c: what the tables, links and layers are called, and which of them are listed ---- */

// The table of a link is named by this prefix and the link's name, and that of a layer "$grid:GRID:LAYER".
#define TLI_LINK_PREFIX "$link:"
#define TLI_GRID_PREFIX "$grid:"

// The names of a table, link or layer, as in its description.
typedef struct tli_label {
    const char *name, *inverse_name, *former_names;
} tli_label;

tli_label tli_label_of(const tli_table_state *state);
bool tli_labels_equal(tli_label a, tli_label b);

// For messages.
TLI_INLINE const char *tli_noun_for(const tli_table_state *state) {
    if (state->link) return "link";
    return state->layer ? "layer" : "table";
}

// NULL counts as "".
TLI_INLINE bool tli_same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

// Whether the two may be of one thing, before and after a rename.
bool tli_labels_are_related(tli_label a, tli_label b);

// The table or link that has the label's name, or else one that is related; or NULL. They set no error.
tli_table_state *tli_table_known_as(const tl_db *db, tli_label label);
tl_link *tli_link_known_as(const tl_db *db, tli_label label);

// The same for the counterpart in `db` of a table or layer of another database. Where that database has
// another table with the name of a related one, that one does not count.
tli_table_state *tli_table_like(const tl_db *db, const tli_table_state *other);

// Replaces a text by a copy that lasts as long as the database does. NULL stays NULL.
tl_status tli_keep_name(tl_db *db, const char **name);

// Adds the names that a file has for something to the former names that the program has for it. So a
// program's save forgets no rename.
tl_status tli_inherit_names(tl_db *db, tli_label *heir, tli_label other);

// The text must last.
void tli_set_former_names(tli_table_state *state, const char *former_names);

// A table's row in the catalog.
tl_table_info tli_info_for(const tli_table_state *state);
void tli_info_update(const tli_table_state *state);

// Makes room to list and unlist every table. Once it has been called, adding a table keeps that room.
tl_status tli_catalog_room(tl_db *db);

// A way in which a table, link or layer can stand in the catalog. Its texts last.
typedef struct tli_naming {
    tli_table_state *table_state;
    bool unlisted;
    const char *table_name;
    tli_label label;
    bool awaits_listing; // for tli_swap_namings() alone
} tli_naming;

// How it stands now.
tli_naming tli_naming_of(tli_table_state *state);

// How it would stand if it were listed with this label. It does not check that the names are free.
tl_status tli_naming_new(tli_table_state *state, tli_label label, tli_naming *naming);

// The same for a program that declares what has been loaded. It also makes room.
tl_status tli_naming_for_program(tli_table_state *state, tli_label label, tli_naming *naming);

// TL_ERR_EXISTS if the namings would give a name twice, or one that something else has.
tl_status tli_check_namings(const tli_naming *namings, size_t count);

// Gives each table its naming, and leaves the old one there, so that a second call takes the first back. Any
// other table that has one of the names is unlisted. Needs room.
void tli_swap_namings(tli_naming *namings, size_t count);

// Takes one table out of the catalog. Needs room.
void tli_unlist(tli_table_state *state);

// Frees the unlisted tables, and later the names, since the database is being freed.
void tli_unlisted_free(tl_db *db);
void tli_names_free(tl_db *db);

/* ---- ghosts.c ---- */

// Adds to `db` an empty and undeclared table, link or layer with the description of `from`.
tl_status tli_add_like(tl_db *db, const tli_table_state *from, tli_table_state **added);

// Makes a ghost with the present description of `state`. It lasts until a sweep finds it in no record.
tl_status tli_ghost_new(tli_table_state *state, tli_table_state **ghost);

// Have the records in the log and the history point at a ghost in the place of its origin, and the reverse.
void tli_records_to_ghost(tli_table_state *ghost);
void tli_records_to_origin(const tli_table_state *ghost);

void tli_ghosts_sweep(tl_db *db);

/* ---- disabled.c ---- */

// Makes a table, which is empty, that of the disabled entities. NULL: that table is about to go.
void tli_set_disabled_table(tl_db *db, tli_table_state *state);

// For a program that adds a table of that name. NULL on failure.
tl_table *tli_declare_disabled_table(tl_db *db, const tl_table_desc *desc, tl_table_kind kind);

/* ---- links.c ---- */

// Adds a link, whose name may start with `$`. NULL on failure.
tl_link *tli_link_new(tl_db *db, const tl_link_desc *desc);

// TL_ERR_ARG for a name that is the library's own. It may be NULL.
tl_status tli_check_public_link_name(const char *name);

// The link or inverse of that name, or NULL. It sets no error.
tl_link *tli_link_named(const tl_db *db, const char *name);

// Inside a transaction or an atomic write: removes all its edges, and leaves the rows of references alone.
tl_status tli_link_empty(tl_link *link);

// Frees the last link, but not its table.
void tli_link_drop_last(tl_db *db);
void tli_links_free(tl_db *db);

// Whether rows that are laid out as those of `table` can be in this table of the database.
tl_status tli_refs_allowed(const tli_table_state *state, const tl_table *table);

// Finds the link that an earlier reference of this name has left, or else adds one.
tl_status tli_ref_link(tli_table_state *state, const tli_ref *ref, tl_link **link);

// How many links a table has, if its rows are laid out as those of `layout`.
TLI_INLINE size_t tli_link_count_for(const tli_table_state *state, const tl_table *layout) {
    return tli_holds_entities(state) ? tli_ref_count(layout) : 0;
}

// The link of the reference in `state`, which may be NULL, that `conversion` turns into `ref`; or NULL.
tl_link *tli_ref_source(const tli_table_state *state, const tli_conversion *conversion, const tli_ref *ref);

// Whether a link that is there can become that of `ref`.
tl_status tli_ref_may_take(const tl_link *link, const tli_ref *ref);

// Gives a link an edge for each target that the rows of `layout` have in the nested reference `ref`. The link
// need not be attached to that yet.
tl_status tli_ref_fill_nested(tl_link *link, const tli_table_state *state, const tl_table *layout,
                              const tli_ref *ref);

// The name of the inverse of a reference's link, or NULL if it is to have none.
const char *tli_ref_inverse_name(const tli_table_state *state, const tli_ref *ref);

// Makes a link mirror a reference, or stop doing so.
void tli_ref_attach(tl_link *link, tli_table_state *state, const tli_ref *ref);
void tli_ref_detach(tl_link *link);

/* ---- edge_fields.c ---- */

// Matches the data of `from` with the `data_size` bytes of the edges in `to`. Fields go by name. Opaque data
// must have the same size, and is copied, also to fields. TL_ERR_CONFLICT if some data would be lost.
tl_status tli_edge_conversion_new(const tl_table *to, size_t data_size, const tli_edges *from,
                                  tli_arena *arena, tli_conversion *conversion);

// Makes a row in `arena` that has the ends of `edge`, and the data `base` overlaid with that of `edge`. Both
// are in whole rows of their tables.
tl_status tli_convert_edge(const tli_conversion *conversion, const tl_edge *edge, const void *base,
                           tli_arena *arena, const tl_edge **converted);

// What has been made for giving a link's data other fields.
typedef struct tli_edge_relayout {
    tli_edges *edges;
    tli_arena arena;
    tl_table_desc rows;
    tl_table *fresh; // the edges in the new layout
    unsigned char *scratch;
    const tl_field *fields; // with offsets in the data; they belong to the schema of `fresh`
    size_t data_size;
} tli_edge_relayout;

// The second call follows the first even if that fails. It swaps the layout in if `status` is TL_OK, and
// returns that. No record may have an edge of the old layout by then.
tl_status tli_edge_relayout_prepare(tli_edge_relayout *relayout, tli_edges *edges, const tl_link_desc *desc);
tl_status tli_edge_relayout_end(tli_edge_relayout *relayout, tl_status status);

/* ---- indexes.c ---- */

// Gives a model its table, and the parts that `fields` lists with commas between. NULL lists none.
tl_status tli_index_read_parts(const tl_table *table, const char *fields, tl_index *model);

// Likewise for all that a description says.
tl_status tli_index_read_desc(const tl_table *table, const tl_index_desc *desc, tl_index *model);

// Makes an index like `model` over its table's rows, and keeps its name. It is in no table's list.
tl_status tli_index_new_like(const tl_index *model, tl_index **index);

tl_status tli_check_room_for_index(const tli_table_state *state);

// Adds an index like `model` to the model's table.
tl_status tli_index_add_like(const tl_index *model, tl_index **index);

// Gives a layer of references the index of which cells hold which entity.
tl_status tli_add_cell_index(tli_layer_base *layer);

/* ---- ordered.c. An order has no names in it, and is freed with its table. ---- */

// TL_ERR_ARG unless such a table can be ordered.
tl_status tli_check_may_be_ordered(const char *name, tl_table_kind kind);

// Makes a table ordered, starting from the order that its rows have in memory.
tl_status tli_add_row_order(tli_table_state *state);

// Gives a table an order that has exactly its rows, or with NULL makes it unordered. Returns the order that
// it had, or NULL, which the caller then owns. It cannot fail, so swapping that back takes the call back.
tli_row_order *tli_swap_row_order(tli_table_state *state, tli_row_order *order);

// tli_set_fields(), which also makes the table ordered if `desc` is. It never takes an order away.
tl_status tli_set_fields_and_order(tl_table *table, const tl_table_desc *desc);

/* ---- feeds.c ---- */

void tli_feeds_free(tl_db *db);

/* ---- reshape.c ---- */

// The table op behind tl_table_set_fields().
tl_status tli_set_fields(tl_table *table, const tl_table_desc *desc);

/* ---- unknown_fields.c ---- */

extern const tli_follower tli_unknown_fields_follower;

// Adds an empty table for unknown fields of `state`, which `desc` describes, but does not attach it. Each of
// `sources` comes with only its `from` table set, and is made the conversion from that to the new table. The
// defaults are taken from those tables.
tl_status tli_unknown_fields_add(tli_table_state *state, tl_table_desc desc, tli_conversion *sources,
                                 size_t count, tli_arena *arena, tli_table_state **kept);

// Inside a write: likewise adds one, with all the values of `state` for which `declared` has no fields.
tl_status tli_unknown_fields_split(tli_table_state *state, const tl_table *declared, tli_arena *arena,
                                   tli_table_state **kept);

// Attaches such a table, or with NULL detaches it.
void tli_unknown_fields_attach(tli_table_state *state, tli_table_state *kept);

#endif

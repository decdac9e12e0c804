// Schema edits: changes to the catalog that are part of a commit.
//
// Each edit makes one record in the log, with a ghost of the description before it and after it. An edit
// loses nothing: what it drops has been emptied by ordinary writes, which come before it in the commit. So
// making it again from its ghosts, in either direction, is exact.
//
// Except for the first two, the calls that edit run inside a transaction, which must be rolled back if they
// fail.
#ifndef TLI_ALTER_H
#define TLI_ALTER_H

#include "db/catalog/catalog.h"

// Whether a transaction that has returned this has been committed.
TLI_INLINE bool tli_took_effect(tl_status status) {
    return status == TL_OK || status == TL_ERR_UNSETTLED;
}

// Runs the work of a public call as a transaction.
tl_status tli_alter(tl_db *db, tl_status (*work)(tl_db *db, void *ctx), void *ctx);

// The public calls that rename. `inverse`: it is the name of a link's inverse.
tl_status tli_alter_name(tli_table_state *state, bool inverse, const char *name);

/* ---- open.c: making one edit, and taking it back ---- */

// A live index, and its content on the other side of an edit.
typedef struct tli_index_trade_pair {
    tl_index *live, *other;
} tli_index_trade_pair;

// An edit that has not been committed. It holds everything that is on its other side: before it is made the
// new, and afterwards the old. Making it and taking it back are the same swap, which cannot fail.
typedef struct tli_open_edit {
    struct tli_open_edit *previous;
    tli_table_state *table_state;
    tli_table_state *before; // the ghost; NULL if the edit lists the table
    tli_arena arena;

    tli_naming *namings;
    size_t naming_count;

    // An index that is on only one side, and its position among the table's there.
    tl_index *lone_index;
    size_t lone_position;
    bool owns_lone_index; // it is on the other side

    // Only if the layout changes.
    tl_table *rows;
    unsigned char *scratch;
    uint64_t layout;
    tl_link **links; // of the references; it has room for those of either side
    size_t link_count;
    tli_index_trade_pair *trades;
    size_t trade_count;
} tli_open_edit;

// TL_ERR_BUSY where the schema cannot change.
tl_status tli_check_may_alter(const tl_db *db);

// Refuses what is transient, dropped, the library's own, or the link of a reference.
tl_status tli_check_editable(const tli_table_state *state);

// The same for a table that a program has passed. NULL on failure.
tli_table_state *tli_editable_table(const tl_table *table);

// Fills in an edit with `prepare`, and makes it.
tl_status tli_make_edit(tli_table_state *state, tl_status (*prepare)(tli_open_edit *edit, const void *ctx),
                        const void *ctx);

// For tli_schema_calls.
void tli_alter_take_back(tl_db *db);
void tli_alter_conclude(tl_db *db);

/* ---- tables.c: tables, links and layers as wholes ---- */

// Makes an edit of one that has just been added.
tl_status tli_alter_adopt(tli_table_state *state);

// List one that has been dropped, and drop one that is empty.
tl_status tli_alter_list(tli_table_state *state);
tl_status tli_alter_unlist(tli_table_state *state);

tl_status tli_alter_label(tli_table_state *state, tli_label label);

/* ---- layout.c ---- */

// TL_ERR_ARG if schema edits cannot change the table's fields.
tl_status tli_check_fields_editable(const tli_table_state *state);

// Gives a table the layout and defaults of `desc`, which is one edit away. It fails if that would lose a
// value. tli_verify() has to follow, which gives new references their edges.
tl_status tli_alter_layout(tli_table_state *state, const tl_table_desc *desc);

// Overwrites the values that would be lost with their defaults.
tl_status tli_clear_for_layout(tli_table_state *state, const tl_table *layout);

/* ---- fields.c ---- */

// Has the references that have the target `old_name` take `name`, in every table whose fields can change.
tl_status tli_retarget(tl_db *db, const char *old_name, const char *name);

/* ---- indexes.c ---- */

// `position` is among the table's indexes, other than that of its natural key.
tl_status tli_alter_add_index(const tl_index *model, size_t position);
tl_status tli_alter_drop_index(tl_index *index);

// The position of an index among all of its table's.
size_t tli_index_position(const tl_index *index);

/* ---- dependants.c ---- */

#define TLI_LISTED_NAMES 5

// The first few names of what stands in an edit's way, for its message.
typedef struct tli_name_list {
    size_t count;
    char names[TLI_LISTED_NAMES][56];
    char text[TLI_LISTED_NAMES * 58 + 40];
} tli_name_list;

// Adds a row, by its key or else its id. With a `prefix`, that comes first.
void tli_list_row(tli_name_list *list, const char *prefix, const tl_db *db, const tl_table *table, tl_id id);

// The names with commas between, and how many more there are.
const char *tli_list_text(tli_name_list *list);

// TL_ERR_RESTRICTED if anything outside a table refers to it or its entities.
tl_status tli_check_no_dependants(const tli_table_state *state);

/* ---- apply.c ---- */

// Whether two tables have the same fields in everything but their layout.
bool tli_same_fields(const tl_table *a, const tl_table *b);

// Makes an edit again from its two descriptions, of which one may be NULL. `state` is what the edit is of, or
// NULL if it adds something that the database has never had. TL_ERR_CONFLICT unless that is as `before` has
// it.
tl_status tli_alter_apply(tl_db *db, tli_table_state *state, const tli_table_state *before,
                          const tli_table_state *after);

// For tli_schema_calls: the same for one of the database's own records.
tl_status tli_alter_apply_record(const tli_edit *edit);

#endif

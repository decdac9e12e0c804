// The names under which entities are shown to people. A *label* is a text field such as "name" or "title". An
// entity is shown by its label, or else by its key. Unlike a key, such a name need not be unique.
#ifndef TLI_LABELS_H
#define TLI_LABELS_H

#include "tool/keys.h"

// The number of the table's label field, or SIZE_MAX. A placeholder's label is the absent row's key.
// `missing` is the database's table of placeholders, or NULL.
size_t tli_label_of_table(const tl_table_info *info, const tl_table *missing);

// What these rules need to know of a table. The caller keeps it, since they run for every row of a view.
typedef struct tli_label_facts {
    size_t label; // as tli_label_of_table() gives it
    bool has_key;
    bool has_references; // it is a record table with a reference field
} tli_label_facts;

typedef struct tli_labeller {
    const tl_db *db;
    tli_label_facts (*facts_of)(const void *ctx, const tl_table *table);
    const void *ctx;
} tli_labeller;

// An entity's name, as text that may be in `scratch`; null if it has none.
tl_value tli_display_name(const tli_labeller *labeller, tl_id id, tli_string *scratch);

// Whether a name is null or just an integer, and so tells a reader nothing.
bool tli_is_bare_name(tl_value name);

// The names of the first few entities that an entity's record refers to, in `scratch`; null if there are
// none. They tell apart rows whose own names do not, such as the rows of a junction table.
tl_value tli_display_targets(const tli_labeller *labeller, tl_id id, tli_string *scratch);

// If `id` is a row that has no name of its own and joins `end` to other entities, lists up to `room` of those
// others. Returns how many it listed.
size_t tli_joined_entities(const tli_labeller *labeller, tl_id id, tl_id end, tl_id *others, size_t room,
                           tli_string *scratch);

#endif

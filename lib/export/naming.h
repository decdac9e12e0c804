// Whether the keys in an export are enough to tell its rows, and the rows that it refers to.
#ifndef TLI_EXPORT_NAMING_H
#define TLI_EXPORT_NAMING_H

#include "tool/keys.h"

typedef enum tli_need {
    TLI_IDS_NEEDLESS,
    TLI_IDS_USEFUL,   // an import could not tell some row by its key or its content
    TLI_IDS_ESSENTIAL // something is lost without them
} tli_need;

// With TLI_IDS_ESSENTIAL, `*row` is one that needs its id.
tli_need tli_export_need_for_ids(const tl_db *db, const tl_table_info *info, tl_id *row);

// What a reference to `id` is written as: its key in `target`, which may be NULL, or else its id.
tl_value tli_export_key(const tl_db *db, const tl_table *target, tl_id id);

// The tables that one column leads to, where no `target` says which. Starts as zeros.
typedef struct tli_targets {
    TLI_VEC(const tl_table *) tables;
} tli_targets;

tl_status tli_targets_add(tli_targets *targets, const tl_db *db, tl_id id);
void tli_targets_free(tli_targets *targets);

// Another of the tables in which the key of `id` names a row, or NULL.
const tl_table *tli_targets_rival(const tli_targets *targets, const tl_db *db, tl_id id, tl_value key);

#endif

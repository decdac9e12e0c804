// Whether the keys in an export are enough to identify its rows, and the rows that it refers to.
#ifndef TLI_EXPORT_NAMING_H
#define TLI_EXPORT_NAMING_H

#include "tool/keys.h"

// How much an export needs the column `_id`, from least to most.
typedef enum tli_id_need {
    TLI_IDS_NEEDLESS,
    TLI_IDS_USEFUL,   // an import could not recognise some row by its key or its content
    TLI_IDS_ESSENTIAL // something is lost without them
} tli_id_need;

// With TLI_IDS_ESSENTIAL, `*row` is one that needs its id.
tli_id_need tli_export_need_for_ids(const tl_db *db, const tl_table_info *info, tl_id *row);

// The tables that one column of references leads to, where no `target` says which. Starts as zeros.
typedef struct tli_targets {
    TLI_VEC(const tl_table *) tables;
} tli_targets;

// Adds the table of `id`. A placeholder counts as a row of the table that it names.
tl_status tli_targets_add(tli_targets *targets, const tl_db *db, tl_id id);
void tli_targets_free(tli_targets *targets);

// One of the tables in which `key`, the key of `id`, names another row; NULL if the key is unambiguous.
const tl_table *tli_targets_with_same_key(const tli_targets *targets, const tl_db *db, tl_id id,
                                          tl_value key);

#endif

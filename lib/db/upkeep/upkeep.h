// The calls on a database as a whole: making and freeing it, the flush, packing, shrinking and checking.
#ifndef TLI_UPKEEP_H
#define TLI_UPKEEP_H

#include "db/catalog/catalog.h"

// Before a save: brings links and indexes up to date with writes through pointers that had ended. Fails if
// the file would not load: such a write has broken a rule, or a cell holds an entity that is not saved.
tl_status tli_ensure_loadable(tl_db *db);

#endif

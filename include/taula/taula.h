/// Includes every header of the core library, `taula`. To learn it, start with table.h, and then db.h.
///
/// The other libraries have headers of their own: text.h, import.h and export.h for `taula-text`, sql.h for
/// `taula-sql`, and inspector.h for `taula-inspector`.
#ifndef TAULA_TAULA_H
#define TAULA_TAULA_H

#include "allocator.h"
#include "db.h"
#include "entity.h"
#include "field.h"
#include "file.h"
#include "grid.h"
#include "grid_iter.h"
#include "grid_typed.h"
#include "handle.h"
#include "history.h"
#include "id.h"
#include "index.h"
#include "link.h"
#include "observer.h"
#include "order.h"
#include "query.h"
#include "schema.h"
#include "status.h"
#include "table.h"
#include "typed.h"
#include "value.h"
#include "version.h"

#endif

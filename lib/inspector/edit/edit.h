// The routes that edit. A request is a *batch* of operations, which run on the host's thread inside one
// transaction. So an operation that fails has nothing to undo.
#ifndef TLI_INSPECTOR_EDIT_H
#define TLI_INSPECTOR_EDIT_H

#include "inspector/routes/routes.h"

// Runs the array "ops".
tli_route_run tli_route_batch;

// Runs the one operation that has the route's name.
tli_route_run tli_route_single;

#endif

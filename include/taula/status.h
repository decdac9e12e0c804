/// Errors. A call that fails says why, and changes nothing, with these exceptions: tl_db_flush(),
/// tl_iter_end() and TL_ERR_UNSETTLED keep the other changes, tl_import() may keep its changes to tables and
/// fields, and a save may have replaced its file. Taula never prints, exits or aborts.
#ifndef TAULA_STATUS_H
#define TAULA_STATUS_H

#include "linkage.h"

TL_BEGIN_C

typedef enum tl_status {
    TL_OK,
    TL_ERR_NOMEM,      ///< The allocator refused.
    TL_ERR_ARG,        ///< An argument is NULL, out of range or of the wrong kind.
    TL_ERR_NOT_FOUND,  ///< No such row, entity, edge or file.
    TL_ERR_EXISTS,     ///< The id or name is taken.
    TL_ERR_RESTRICTED, ///< A restricting link forbids the destroy.
    TL_ERR_CYCLE,      ///< The edge would close a cycle.
    TL_ERR_BUSY,       ///< Not allowed inside what is open, or locked by another.
    TL_ERR_LIMIT,      ///< Past a stated limit, or a size that overflows.
    TL_ERR_CONFLICT,   ///< The data is not what the change expected.
    TL_ERR_FORMAT,     ///< Malformed text or data, or a failed integrity check.
    TL_ERR_IO,         ///< The operating system refused a read or write.
    TL_ERR_UNSETTLED   ///< The call took effect, but its callbacks never stopped writing.
} tl_status;

/// This thread's last failure, as a sentence that names what was at fault; "" before the first.
/// A call that returns a pointer sets it when it fails. Success, and a get that finds no row, leave it
/// alone. The text is good until this thread's next failure.
TL_API const char *tl_last_error(void);

/// The status of the failure that tl_last_error() describes.
TL_API tl_status tl_last_status(void);

/// Records a failure of the program's own, such as a hook's, with a text made as by printf.
TL_API TL_PRIVATE_FAILURE void tl_set_error(tl_status status, const char *format, ...);

TL_END_C
#endif

/// How calls report errors. A call that can fail returns a tl_status, or NULL in place of a pointer, and
/// tl_last_error() then says why. Taula never prints, exits or aborts, except that a checked build, which is
/// for debugging, stops at a failed assertion.
///
/// A call that fails changes nothing, with these exceptions:
/// - tl_db_flush() and tl_iter_end() keep the changes that did not fail.
/// - A call that returns TL_ERR_UNSETTLED has taken effect.
/// - tl_import() may keep its changes to tables and fields.
/// - A save may have replaced its file.
///
/// Any call that allocates can fail with TL_ERR_NOMEM, and a call fails with TL_ERR_ARG if it is given NULL
/// for a pointer that it needs. The comment of each call gives the errors that are particular to it.
#ifndef TAULA_STATUS_H
#define TAULA_STATUS_H

#include "linkage.h"

TL_BEGIN_C

typedef enum tl_status {
    TL_OK,             ///< Success. It is 0, so calls can be chained with `||`.
    TL_ERR_NOMEM,      ///< The allocator refused to give memory.
    TL_ERR_ARG,        ///< An argument is NULL, out of range or of the wrong kind.
    TL_ERR_NOT_FOUND,  ///< There is no such row, entity, edge or file.
    TL_ERR_EXISTS,     ///< The id, name or key is already taken.
    TL_ERR_RESTRICTED, ///< A restricting link forbids the destroy.
    TL_ERR_CYCLE,      ///< The edge would close a cycle in an acyclic link.
    TL_ERR_BUSY,       ///< An open transaction, loop or callback forbids it, or another writer has a lock.
    TL_ERR_LIMIT,      ///< A stated limit would be passed, or a size would overflow.
    TL_ERR_CONFLICT,   ///< The data is not what the change expected to find.
    TL_ERR_FORMAT,     ///< Text or data is malformed, or an integrity check has failed.
    TL_ERR_IO,         ///< The operating system refused a read or a write.
    TL_ERR_UNSETTLED   ///< The call took effect, but its callbacks never stopped writing.
} tl_status;

/// Returns a sentence that describes this thread's last failure, and names what was at fault. Before the
/// first failure it is "". The text belongs to the library, and is valid until this thread's next failure.
///
/// A call that returns a pointer sets it too when it fails. A call that succeeds leaves it as it was, and so
/// does a get that finds no row.
TL_API const char *tl_last_error(void);

/// Returns the status of the failure that tl_last_error() describes.
TL_API tl_status tl_last_status(void);

/// Sets this thread's last failure, with a message that is formatted as by printf(). A hook or callback of
/// the program's own can use it to say why it has failed.
TL_API TL_PRIVATE_FAILURE void tl_set_error(tl_status status, const char *format, ...);

TL_END_C
#endif

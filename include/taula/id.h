/// Ids identify rows and entities. An id is a 128-bit UUID (RFC 9562), so ids that are made in different
/// files or on different machines do not collide. Every call here is safe from any thread.
#ifndef TAULA_ID_H
#define TAULA_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "status.h"

TL_BEGIN_C

/// An id, which is passed by value. The id that is all zero is called nil.
typedef struct tl_id {
    uint64_t hi, lo; ///< `hi` is the first half of the text form, and `lo` the second.
} tl_id;

/// Returns a random (version 4) id. Do not use it as a secret: whoever sees a few ids can predict the next.
/// Each thread has its own generator, which the operating system seeds on first use, and again in the child
/// of a fork.
TL_API tl_id tl_id_new(void);

/// Makes tl_id_new() on this thread return the sequence of ids that belongs to `seed`, which is the same on
/// every platform. It is meant for replays and tests.
TL_API void tl_id_seed(uint64_t seed);

/// Ends what tl_id_seed() began. This thread's generator is seeded by the operating system again.
TL_API void tl_id_unseed(void);

/// Returns the (version 8) id of `name` within the namespace `space`. The same arguments give the same id on
/// every platform and in every release. A NULL name counts as "".
TL_API tl_id tl_id_from_name(tl_id space, const char *name);

/// As tl_id_from_name(), for a name that is any `size` bytes.
TL_API tl_id tl_id_from_data(tl_id space, const void *data, size_t size);

/// Reads an id from its 32 hexadecimal digits, with or without dashes. They may stand alone, in braces, or
/// after `urn:uuid:`. Either case is accepted, and so are any version bits. Any other text fails with
/// TL_ERR_FORMAT, and leaves `*id` as it was.
TL_API tl_status tl_id_parse(const char *text, tl_id *id);

/// Writes an id in lower case with dashes, which takes 36 characters, and a terminating NUL.
TL_API void tl_id_format(tl_id id, char text[37]);

/// Makes an id from 16 bytes in the order of RFC 9562, which is the order of the text form.
TL_API tl_id tl_id_from_bytes(const uint8_t bytes[16]);

/// Writes an id as 16 bytes, in that same order.
TL_API void tl_id_to_bytes(tl_id id, uint8_t bytes[16]);

/// Returns the id that is all zero.
TL_INLINE tl_id tl_id_nil(void) {
    const tl_id nil = {0, 0};
    return nil;
}

/// Returns whether two ids are the same.
TL_INLINE bool tl_id_equal(tl_id a, tl_id b) {
    return a.hi == b.hi && a.lo == b.lo;
}

/// Returns whether an id is all zero.
TL_INLINE bool tl_id_is_nil(tl_id id) {
    return (id.hi | id.lo) == 0;
}

/// Returns -1, 0 or 1, as the text form of `a` sorts before, with or after that of `b`.
TL_INLINE int tl_id_compare(tl_id a, tl_id b) {
    if (a.hi != b.hi) return a.hi < b.hi ? -1 : 1;
    return (a.lo > b.lo) - (a.lo < b.lo); // with no branch
}

TL_END_C
#endif

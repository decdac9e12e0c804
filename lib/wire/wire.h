// Frames, and the numbers and texts inside them: what every binary file is made of. docs/formats.md specifies
// the bytes. A writer or reader keeps its first failure and does nothing after it, so callers need check only
// now and then.
#ifndef TLI_WIRE_H
#define TLI_WIRE_H

#include <taula/file.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/hash.h"

#define TLI_FORMAT_VERSION 2
#define TLI_FRAME_HEADER 40
#define TLI_JOURNAL_HEAD_SIZE (TLI_FRAME_HEADER + 8)

typedef enum tli_frame_kind {
    TLI_SNAPSHOT = 1,
    TLI_CHANGES,
    TLI_INVERTED_CHANGES,
    TLI_JOURNAL_HEAD,
    TLI_JOURNAL_RECORD, // a record that was written when all before it had been synced
    TLI_GROUPED_RECORD  // any other record
} tli_frame_kind;

typedef struct tli_frame {
    tli_frame_kind kind;
    uint64_t size, checksum; // of the body
    uint32_t version;        // of the format
} tli_frame;

/* ---- Numbers in memory whose bounds the caller has checked ---- */

// Writes all 8 bytes, little-endian, so that the first few are a narrower number.
TLI_INLINE void tli_encode_fixed(unsigned char bytes[8], uint64_t value) {
    for (size_t i = 0; i < 8; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

TLI_INLINE uint64_t tli_fixed_at(const unsigned char *bytes, size_t size) {
    TLI_ASSERT(size <= 8);
    uint64_t value = 0;
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && !defined(TLI_PORTABLE)
    // Each of these is one load.
    if (size == 8) {
        memcpy(&value, bytes, 8);
        return value;
    }
    if (size == 4) {
        memcpy(&value, bytes, 4);
        return value;
    }
#endif
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

TLI_INLINE tl_id tli_stored_id(const unsigned char *bytes) {
    return (tl_id){tli_fixed_at(bytes, 8), tli_fixed_at(bytes + 8, 8)};
}

// A *count* is a number of any size in LEB128: seven bits a byte, and the top bit set in all but the last.
#define TLI_LONGEST_COUNT 10

// Returns how many bytes it wrote.
size_t tli_encode_count(unsigned char bytes[TLI_LONGEST_COUNT], uint64_t count);

// Reads a count that is known to be valid, and returns its end.
TLI_INLINE const unsigned char *tli_stored_count(const unsigned char *bytes, size_t *count) {
    *count = *bytes & 0x7f;
    for (unsigned shift = 7; *bytes & 0x80; shift += 7) {
        TLI_ASSERT(shift < 8 * sizeof *count);
        bytes++;
        *count |= (size_t)(*bytes & 0x7f) << shift;
    }
    return bytes + 1;
}

/* ---- Writing one frame, to a buffer that grows or through a fixed one to a file ---- */

typedef struct tli_writer {
    XXH3_state_t sum; // of what has gone to the file
    unsigned char *start, *at, *end;
    tl_buffer *buffer; // one of these two is NULL
    const tli_file *file;
    uint64_t flushed; // how much of the body has gone to the file
    tl_status status;
} tli_writer;

// The buffer's content is replaced.
void tli_write_to_buffer(tli_writer *out, tl_buffer *buffer);
void tli_write_to_file(tli_writer *out, const tli_file *file, unsigned char *space, size_t size);

// Ends the frame, and fills in its header. `seed` ties a journal's record to its place, and is otherwise 0.
tl_status tli_write_frame(tli_writer *out, tli_frame_kind kind, uint64_t seed, tli_frame *frame);
void tli_frame_header(const tli_frame *frame, uint64_t seed, unsigned char header[TLI_FRAME_HEADER]);

// For bytes that may not fit the buffer. `bytes` NULL: zeros.
void tli_put_slowly(tli_writer *out, const void *bytes, size_t size);

TLI_INLINE void tli_put_zeros(tli_writer *out, size_t size) {
    tli_put_slowly(out, NULL, size);
}

// Both pointers are NULL if the first allocation failed.
TLI_INLINE size_t tli_writer_room(const tli_writer *out) {
    return (size_t)((uintptr_t)out->end - (uintptr_t)out->at);
}

TLI_INLINE void tli_put(tli_writer *out, const void *bytes, size_t size) {
    TLI_ASSERT(bytes || !size);
    if (TLI_UNLIKELY(size >= tli_writer_room(out))) {
        tli_put_slowly(out, bytes, size);
        return;
    }
    tli_copy(out->at, bytes, size);
    out->at += size;
}

// The low `size` bytes of `value`.
TLI_INLINE void tli_put_fixed(tli_writer *out, uint64_t value, size_t size) {
    TLI_ASSERT(size == 1 || size == 2 || size == 4 || size == 8);
    unsigned char bytes[8];
    tli_encode_fixed(bytes, value);
    if (TLI_LIKELY(tli_writer_room(out) > sizeof bytes)) {
        // One store of all 8 is quicker than the right number. The next write covers the rest.
        memcpy(out->at, bytes, sizeof bytes);
        out->at += size;
    } else {
        tli_put_slowly(out, bytes, size);
    }
}

TLI_INLINE void tli_put_id(tli_writer *out, tl_id id) {
    tli_put_fixed(out, id.hi, 8);
    tli_put_fixed(out, id.lo, 8);
}

void tli_put_count(tli_writer *out, uint64_t count);
void tli_put_text(tli_writer *out, const char *text); // may be NULL

/* ---- Reading. After a failure, every number is 0 and every text NULL. ---- */

typedef struct tli_reader {
    const unsigned char *at, *end;
    tl_status status;
} tli_reader;

// What the bytes at the start of a frame turn out to be.
typedef enum tli_soundness {
    TLI_SOUND,
    TLI_CUT_SHORT,
    TLI_BAD_HEADER,
    TLI_BAD_BODY,
    TLI_NEWER // of a later version of the format
} tli_soundness;

// Fills in `frame` unless the header is cut short or bad. Bytes may follow the frame.
tli_soundness tli_frame_examine(const unsigned char *data, size_t size, uint64_t seed, tli_frame *frame);

// Whether the file at `path` is a frame with the same body, and an earlier version in its header, which this
// stores in `*older`. A save then keeps that header, so that git sees no change. Leaves the last error alone.
bool tli_frame_is_in_older_file(const char *path, const tli_frame *frame, tli_frame *older);

// For bytes that must be exactly one frame, of a kind from `first` to `last`. The error says what is wrong
// with them.
tl_status tli_frame_open(const void *data, size_t size, tli_frame_kind first, tli_frame_kind last,
                         tli_frame *frame, tli_reader *body);

// Fails a reader whose content has the right checksum but makes no sense. Returns its status.
TLI_COLD tl_status tli_malformed(tli_reader *in, const char *fault);

// The same if `status`, from a call that was given some of that content, is a failure. Running out of memory
// stays what it is.
tl_status tli_reader_try(tli_reader *in, tl_status status);

TLI_INLINE size_t tli_left(const tli_reader *in) {
    TLI_ASSERT(in->at <= in->end);
    return (size_t)(in->end - in->at);
}

// NULL on failure.
TLI_INLINE const unsigned char *tli_get(tli_reader *in, size_t size) {
    if (TLI_UNLIKELY(size > tli_left(in))) {
        (void)tli_malformed(in, "it ends too soon");
        return NULL;
    }
    const unsigned char *bytes = in->at;
    in->at += size;
    return bytes;
}

TLI_INLINE uint64_t tli_get_fixed(tli_reader *in, size_t size) {
    const unsigned char *bytes = tli_get(in, size);
    return bytes ? tli_fixed_at(bytes, size) : 0;
}

TLI_INLINE tl_id tli_get_id(tli_reader *in) {
    const unsigned char *bytes = tli_get(in, 16);
    return bytes ? tli_stored_id(bytes) : tl_id_nil();
}

// A count that may be at most `most`.
size_t tli_get_number(tli_reader *in, size_t most);

// Any count. Most take one byte, and so no call.
TLI_INLINE size_t tli_get_size(tli_reader *in) {
    if (in->at < in->end && *in->at < 0x80) return *in->at++;
    return tli_get_number(in, SIZE_MAX);
}

// A count of things that take at least `each` bytes, so it cannot be more than the rest of the frame holds.
TLI_INLINE size_t tli_get_count(tli_reader *in, size_t each) {
    TLI_ASSERT(each > 0);
    const size_t count = tli_get_size(in);
    const size_t most = each == 1 ? tli_left(in) : tli_left(in) / each;
    if (TLI_LIKELY(count <= most)) return count;
    (void)tli_malformed(in, "a count is more than the rest could hold");
    return 0;
}

// A text inside the frame, with no NUL in it or after it; NULL for null.
const char *tli_get_text(tli_reader *in, size_t *length);

#endif

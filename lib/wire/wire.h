// The bytes that files are made of; docs/formats.md specifies them. Writers and readers keep their first
// failure, and do nothing after it, so that callers need look only now and then.
#ifndef TLI_WIRE_H
#define TLI_WIRE_H

#include <taula/file.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/hash.h"

#define TLI_FORMAT_VERSION 1
#define TLI_FRAME_HEADER 40
#define TLI_JOURNAL_HEAD_SIZE (TLI_FRAME_HEADER + 8)

typedef enum tli_frame_kind {
    TLI_SNAPSHOT = 1,
    TLI_CHANGES,
    TLI_INVERTED_CHANGES,
    TLI_JOURNAL_HEAD,
    TLI_JOURNAL_RECORD, // written when all before it had been synced
    TLI_GROUPED_RECORD  // any other
} tli_frame_kind;

typedef struct tli_frame {
    tli_frame_kind kind;
    uint64_t size, checksum; // of the body
} tli_frame;

/* ---- Writing one frame, to a buffer that grows or through a fixed one to a file ---- */

typedef struct tli_writer {
    XXH3_state_t sum; // of what has gone to the file
    unsigned char *start, *at, *end;
    tl_buffer *buffer;
    const tli_file *file;
    uint64_t flushed;
    tl_status status;
} tli_writer;

// The buffer's content is replaced.
void tli_write_to_buffer(tli_writer *out, tl_buffer *buffer);
void tli_write_to_file(tli_writer *out, const tli_file *file, unsigned char *space, size_t size);

// Fills in the header. `seed` ties a journal's record to its place.
tl_status tli_write_frame(tli_writer *out, tli_frame_kind kind, uint64_t seed, tli_frame *frame);
void tli_frame_header(const tli_frame *frame, uint64_t seed, unsigned char header[TLI_FRAME_HEADER]);

void tli_put_slowly(tli_writer *out, const void *bytes, size_t size); // `bytes` NULL: zeros

TLI_INLINE void tli_put(tli_writer *out, const void *bytes, size_t size) {
    if (TLI_UNLIKELY(size >= (size_t)((uintptr_t)out->end - (uintptr_t)out->at))) {
        tli_put_slowly(out, bytes, size);
        return;
    }
    tli_copy(out->at, bytes, size);
    out->at += size;
}

// `size` is 1, 2, 4 or 8.
TLI_INLINE void tli_put_fixed(tli_writer *out, uint64_t value, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < 8; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
    if (TLI_LIKELY((uintptr_t)out->end - (uintptr_t)out->at > sizeof bytes)) {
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

/* ---- Reading ---- */

typedef struct tli_reader {
    const unsigned char *at, *end;
    tl_status status;
} tli_reader;

typedef enum tli_soundness {
    TLI_SOUND,
    TLI_CUT_SHORT,
    TLI_BAD_HEADER,
    TLI_BAD_BODY,
    TLI_NEWER
} tli_soundness;

// Fills in `frame` unless the header is cut short or bad. Bytes may follow the frame.
tli_soundness tli_frame_examine(const unsigned char *data, size_t size, uint64_t seed, tli_frame *frame);

// For bytes that must be exactly one frame, of a kind from `first` to `last`. The error says what is wrong
// with them.
tl_status tli_frame_open(const void *data, size_t size, tli_frame_kind first, tli_frame_kind last,
                         tli_frame *frame, tli_reader *body);

// Fails a reader, whose content has the right checksum but makes no sense.
TLI_COLD tl_status tli_malformed(tli_reader *in, const char *fault);

// Likewise for the failure of a call that was given its content.
tl_status tli_reader_try(tli_reader *in, tl_status status);

TLI_INLINE size_t tli_left(const tli_reader *in) {
    return (size_t)(in->end - in->at);
}

// NULL on failure.
TLI_INLINE const unsigned char *tli_get(tli_reader *in, size_t size) {
    if (TLI_UNLIKELY(size > tli_left(in))) return (void)tli_malformed(in, "it ends too soon"), NULL;
    in->at += size;
    return in->at - size;
}

TLI_INLINE uint64_t tli_fixed_at(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && !defined(TLI_PORTABLE)
    if (size == 8) return memcpy(&value, bytes, 8), value;
    if (size == 4) return memcpy(&value, bytes, 4), value;
#endif
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

TLI_INLINE uint64_t tli_get_fixed(tli_reader *in, size_t size) {
    const unsigned char *bytes = tli_get(in, size);
    return bytes ? tli_fixed_at(bytes, size) : 0;
}

TLI_INLINE tl_id tli_get_id(tli_reader *in) {
    const unsigned char *bytes = tli_get(in, 16);
    return bytes ? (tl_id){tli_fixed_at(bytes, 8), tli_fixed_at(bytes + 8, 8)} : tl_id_nil();
}

size_t tli_get_number(tli_reader *in, size_t most);

// Of things that take at least `each` bytes, so it cannot be more than the rest of the frame holds.
TLI_INLINE size_t tli_get_count(tli_reader *in, size_t each) {
    const size_t count = in->at < in->end && *in->at < 0x80 ? *in->at++ : tli_get_number(in, SIZE_MAX);
    if (TLI_LIKELY((each == 1 ? count <= tli_left(in) : count <= tli_left(in) / each))) return count;
    return (void)tli_malformed(in, "a count is more than the rest could hold"), 0;
}

// A text that is not ended by a NUL and has none in it; NULL for null.
const char *tli_get_text(tli_reader *in, size_t *length);

/* ---- fields.c ---- */

enum { TLI_WIRE_UNIQUE = 1, TLI_WIRE_ORDERED = 2 }; // the flags of an index

void tli_put_fields(tli_writer *out, const tl_field *fields, size_t count);
const tl_field *tli_get_fields(tli_reader *in, tli_arena *arena, size_t depth, size_t *count);

// A copy of a text, with a NUL.
const char *tli_get_name(tli_reader *in, tli_arena *arena);

#endif

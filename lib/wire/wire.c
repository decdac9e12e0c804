// Writing and reading frames, and the counts and texts inside them.
#include "wire/wire.h"

// The line ends show up a transfer in text mode.
static const unsigned char magic[8] = {'T', 'a', 'u', 'l', 'a', '\r', '\n', 0};

// The offsets in a frame's header, after the magic.
enum { HEADER_VERSION = 8, HEADER_KIND = 12, HEADER_SIZE = 16, HEADER_BODY_SUM = 24, HEADER_OWN_SUM = 32 };

_Static_assert(HEADER_OWN_SUM + 8 == TLI_FRAME_HEADER, "the header ends with its own checksum");

/* ---- Writing ---- */

void tli_write_to_buffer(tli_writer *out, tl_buffer *buffer) {
    // The checksum's state is large, and not needed here, so it is not cleared.
    out->start = buffer->data;
    out->at = out->start;
    out->end = out->start ? out->start + buffer->private_state.capacity : NULL;
    out->buffer = buffer;
    out->file = NULL;
    out->status = TL_OK;
    tli_put_zeros(out, TLI_FRAME_HEADER);
}

void tli_write_to_file(tli_writer *out, const tli_file *file, unsigned char *space, size_t size) {
    TLI_ASSERT(size > 0);
    *out = (tli_writer){.start = space, .at = space, .end = space + size, .file = file};
    (void)XXH3_64bits_reset(&out->sum);
}

static tl_status flush(tli_writer *out) {
    const size_t size = (size_t)(out->at - out->start);
    const uint64_t offset = TLI_FRAME_HEADER + out->flushed;
    (void)XXH3_64bits_update(&out->sum, out->start, size);
    out->at = out->start;
    out->flushed += size;
    return tli_file_write(out->file, offset, out->start, size);
}

static tl_status grow(tli_writer *out) {
    tl_buffer *buffer = out->buffer;
    const tl_allocator *allocator = &buffer->private_state.allocator;
    const size_t used = buffer->private_state.capacity;
    const size_t wanted = used ? 2 * used : 256;
    unsigned char *fresh = NULL;
    if (tli_array_fits(2, used)) fresh = tli_alloc(allocator, wanted, TLI_CACHE_LINE);
    if (!fresh) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a buffer of %zu bytes", wanted);
    tli_move(allocator, fresh, wanted, buffer->data, used, used, TLI_CACHE_LINE);
    buffer->data = fresh;
    buffer->private_state.capacity = wanted;
    out->start = fresh;
    out->at = fresh + used;
    out->end = fresh + wanted;
    return TL_OK;
}

static tl_status make_room(tli_writer *out) {
    TLI_ASSERT(out->at == out->end);
    if (out->file) return flush(out);
    return grow(out);
}

void tli_put_slowly(tli_writer *out, const void *bytes, size_t size) {
    size_t done = 0;
    while (done < size && out->status == TL_OK) {
        if (out->at == out->end) out->status = make_room(out);
        if (out->status != TL_OK) return;
        const size_t room = tli_writer_room(out);
        const size_t piece = size - done < room ? size - done : room;
        if (bytes) {
            memcpy(out->at, (const unsigned char *)bytes + done, piece);
        } else {
            memset(out->at, 0, piece);
        }
        out->at += piece;
        done += piece;
    }
}

size_t tli_encode_count(unsigned char bytes[TLI_LONGEST_COUNT], uint64_t count) {
    size_t length = 0;
    while (count >= 0x80) {
        bytes[length++] = (unsigned char)(count | 0x80);
        count >>= 7;
    }
    bytes[length++] = (unsigned char)count;
    return length;
}

void tli_put_count(tli_writer *out, uint64_t count) {
    if (TLI_LIKELY(tli_writer_room(out) > TLI_LONGEST_COUNT)) {
        out->at += tli_encode_count(out->at, count);
        return;
    }
    unsigned char bytes[TLI_LONGEST_COUNT];
    tli_put_slowly(out, bytes, tli_encode_count(bytes, count));
}

void tli_put_text(tli_writer *out, const char *text) {
    if (!text) {
        tli_put_count(out, 0);
        return;
    }
    const size_t length = strlen(text);
    tli_put_count(out, length + 1);
    tli_put(out, text, length);
}

void tli_frame_header(const tli_frame *frame, uint64_t seed, unsigned char header[TLI_FRAME_HEADER]) {
    TLI_ASSERT(frame->kind >= TLI_SNAPSHOT && frame->kind <= TLI_GROUPED_RECORD);
    TLI_ASSERT(frame->version >= 1 && frame->version <= TLI_FORMAT_VERSION);
    memcpy(header, magic, sizeof magic);
    // The version and the kind take 4 bytes each. What follows each of them is written over the other 4.
    tli_encode_fixed(header + HEADER_VERSION, frame->version);
    tli_encode_fixed(header + HEADER_KIND, frame->kind);
    tli_encode_fixed(header + HEADER_SIZE, frame->size);
    tli_encode_fixed(header + HEADER_BODY_SUM, frame->checksum);
    tli_encode_fixed(header + HEADER_OWN_SUM, XXH3_64bits_withSeed(header, HEADER_OWN_SUM, seed));
}

tl_status tli_write_frame(tli_writer *out, tli_frame_kind kind, uint64_t seed, tli_frame *frame) {
    TLI_TRY(out->status);
    if (out->file) {
        unsigned char header[TLI_FRAME_HEADER];
        TLI_TRY(flush(out));
        *frame = (tli_frame){kind, out->flushed, XXH3_64bits_digest(&out->sum), TLI_FORMAT_VERSION};
        tli_frame_header(frame, seed, header);
        return tli_file_write(out->file, 0, header, sizeof header);
    }
    out->buffer->size = (size_t)(out->at - out->start);
    TLI_ASSERT(out->buffer->size >= TLI_FRAME_HEADER);
    const size_t size = out->buffer->size - TLI_FRAME_HEADER;
    *frame = (tli_frame){kind, size, XXH3_64bits(out->start + TLI_FRAME_HEADER, size), TLI_FORMAT_VERSION};
    tli_frame_header(frame, seed, out->start);
    return TL_OK;
}

/* ---- Reading ---- */

tli_soundness tli_frame_examine(const unsigned char *data, size_t size, uint64_t seed, tli_frame *frame) {
    if (size && memcmp(data, magic, size < sizeof magic ? size : sizeof magic) != 0) return TLI_BAD_HEADER;
    if (size < TLI_FRAME_HEADER) return TLI_CUT_SHORT;
    const uint64_t version = tli_fixed_at(data + HEADER_VERSION, 4);
    if (!version ||
        tli_fixed_at(data + HEADER_OWN_SUM, 8) != XXH3_64bits_withSeed(data, HEADER_OWN_SUM, seed))
        return TLI_BAD_HEADER;
    const uint64_t kind = tli_fixed_at(data + HEADER_KIND, 4);
    frame->kind = (tli_frame_kind)(kind <= TLI_GROUPED_RECORD ? kind : 0);
    frame->size = tli_fixed_at(data + HEADER_SIZE, 8);
    frame->checksum = tli_fixed_at(data + HEADER_BODY_SUM, 8);
    frame->version = (uint32_t)version;
    if (version > TLI_FORMAT_VERSION) return TLI_NEWER;
    if (frame->size > size - TLI_FRAME_HEADER) return TLI_CUT_SHORT;
    if (XXH3_64bits(data + TLI_FRAME_HEADER, (size_t)frame->size) != frame->checksum) return TLI_BAD_BODY;
    return TLI_SOUND;
}

bool tli_frame_is_in_older_file(const char *path, const tli_frame *frame, tli_frame *older) {
    tli_error earlier;
    tli_save_error(&earlier);
    unsigned char header[TLI_FRAME_HEADER];
    tli_file file;
    tli_stamp stamp;
    tl_status status = tli_file_open(path, &file, &stamp);
    if (status == TL_OK) status = tli_file_read_at(&file, 0, header, sizeof header);
    tli_file_close(&file);
    if (status != TL_OK) {
        (void)tli_raise_error(&earlier);
        return false;
    }
    const tli_soundness soundness = tli_frame_examine(header, sizeof header, 0, older);
    if (soundness != TLI_SOUND && soundness != TLI_CUT_SHORT) return false;
    return older->version < frame->version && older->kind == frame->kind && older->size == frame->size &&
           older->checksum == frame->checksum;
}

static tl_status refuse_header(const unsigned char *bytes, size_t size) {
    if (size >= 8 && memcmp(bytes, "{\"taula\"", 8) == 0)
        return TLI_FAIL(TL_ERR_FORMAT,
                        "it is in the text format, which tl_db_load_any() and `taula convert` read");
    if (size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0)
        return TLI_FAIL(TL_ERR_FORMAT, "it is damaged: its header has the wrong checksum");
    return TLI_FAIL(TL_ERR_FORMAT, "it is not from Taula, or its start is damaged");
}

tl_status tli_frame_open(const void *data, size_t size, tli_frame_kind first, tli_frame_kind last,
                         tli_frame *frame, tli_reader *body) {
    static const char *const kinds[] = {
        [0] = "something unknown",         [TLI_SNAPSHOT] = "a saved database",
        [TLI_CHANGES] = "a change set",    [TLI_INVERTED_CHANGES] = "a change set",
        [TLI_JOURNAL_HEAD] = "a journal",  [TLI_JOURNAL_RECORD] = "a journal",
        [TLI_GROUPED_RECORD] = "a journal"};
    TLI_ASSERT(first >= TLI_SNAPSHOT && first <= last);
    const unsigned char *bytes = data;
    if (!size) return TLI_FAIL(TL_ERR_FORMAT, "it is empty");
    switch (tli_frame_examine(bytes, size, 0, frame)) {
    case TLI_SOUND: break;
    case TLI_BAD_HEADER: return refuse_header(bytes, size);
    case TLI_CUT_SHORT: return TLI_FAIL(TL_ERR_FORMAT, "it is truncated, after %zu bytes", size);
    case TLI_BAD_BODY: return TLI_FAIL(TL_ERR_FORMAT, "it is damaged: its content has the wrong checksum");
    case TLI_NEWER:
        return TLI_FAIL(TL_ERR_FORMAT,
                        "it is from a newer Taula: its format is version %llu, and this one reads up to %d",
                        (unsigned long long)tli_fixed_at(bytes + HEADER_VERSION, 4), TLI_FORMAT_VERSION);
    }
    if (frame->kind < first || frame->kind > last)
        return TLI_FAIL(TL_ERR_FORMAT, "it is %s, not %s", kinds[frame->kind], kinds[first]);
    if (frame->size != size - TLI_FRAME_HEADER)
        return TLI_FAIL(TL_ERR_FORMAT, "it is damaged: there are bytes after its end");
    *body = (tli_reader){bytes + TLI_FRAME_HEADER, bytes + size, TL_OK};
    return TL_OK;
}

tl_status tli_malformed(tli_reader *in, const char *fault) {
    in->at = in->end;
    if (in->status == TL_OK) in->status = TLI_FAIL(TL_ERR_FORMAT, "it is damaged: %s", fault);
    return in->status;
}

tl_status tli_reader_try(tli_reader *in, tl_status status) {
    if (status == TL_OK || in->status != TL_OK) return in->status;
    if (status != TL_ERR_NOMEM) return tli_malformed(in, tl_last_error());
    in->at = in->end;
    in->status = status;
    return status;
}

size_t tli_get_number(tli_reader *in, size_t most) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        const uint64_t byte = tli_get_fixed(in, 1);
        number |= (byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        if (number <= most) return (size_t)number;
        break;
    }
    (void)tli_malformed(in, "a number is too large");
    return 0;
}

const char *tli_get_text(tli_reader *in, size_t *length) {
    const size_t count = tli_get_size(in);
    *length = 0;
    if (!count) return NULL;
    const unsigned char *text = tli_get(in, count - 1);
    if (!text) return NULL;
    *length = count - 1;
    if (!*length || !memchr(text, 0, *length)) return (const char *)text;
    (void)tli_malformed(in, "a text has a NUL in it");
    return NULL;
}

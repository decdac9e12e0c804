#include "wire/wire.h"

// The line ends show up a transfer in text mode.
static const unsigned char magic[8] = {'T', 'a', 'u', 'l', 'a', '\r', '\n', 0};

/* ---- Writing ---- */

void tli_write_to_buffer(tli_writer *out, tl_buffer *buffer) {
    out->start = out->at = buffer->data;
    out->end = out->start ? out->start + buffer->private_state.capacity : NULL;
    out->buffer = buffer, out->file = NULL;
    out->status = TL_OK;
    tli_put_slowly(out, NULL, TLI_FRAME_HEADER);
}

void tli_write_to_file(tli_writer *out, const tli_file *file, unsigned char *space, size_t size) {
    *out = (tli_writer){.start = space, .at = space, .end = space + size, .file = file};
    (void)XXH3_64bits_reset(&out->sum);
}

static tl_status flush(tli_writer *out) {
    const size_t size = (size_t)(out->at - out->start);
    (void)XXH3_64bits_update(&out->sum, out->start, size);
    out->at = out->start;
    out->flushed += size;
    return tli_file_write(out->file, TLI_FRAME_HEADER + out->flushed - size, out->start, size);
}

static tl_status grow(tli_writer *out) {
    tl_buffer *buffer = out->buffer;
    const size_t used = buffer->private_state.capacity, wanted = used ? 2 * used : 256;
    unsigned char *fresh =
        tli_array_fits(2, used) ? tli_alloc(&buffer->private_state.allocator, wanted, TLI_CACHE_LINE) : NULL;
    if (!fresh) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a buffer of %zu bytes", wanted);
    tli_move(&buffer->private_state.allocator, fresh, wanted, buffer->data, used, used, TLI_CACHE_LINE);
    buffer->data = out->start = fresh;
    buffer->private_state.capacity = wanted;
    out->at = fresh + used, out->end = fresh + wanted;
    return TL_OK;
}

void tli_put_slowly(tli_writer *out, const void *bytes, size_t size) {
    for (size_t done = 0; done < size && out->status == TL_OK;) {
        if (out->at == out->end && (out->status = out->file ? flush(out) : grow(out)) != TL_OK) return;
        const size_t room = (size_t)(out->end - out->at), piece = size - done < room ? size - done : room;
        if (bytes) memcpy(out->at, (const unsigned char *)bytes + done, piece);
        if (!bytes) memset(out->at, 0, piece);
        out->at += piece, done += piece;
    }
}

void tli_put_count(tli_writer *out, uint64_t count) {
    for (; count >= 0x80; count >>= 7)
        tli_put_fixed(out, count | 0x80, 1);
    tli_put_fixed(out, count, 1);
}

void tli_put_text(tli_writer *out, const char *text) {
    const size_t length = text ? strlen(text) : 0;
    tli_put_count(out, length + (text != NULL));
    tli_put(out, text, length);
}

static void store_fixed(unsigned char *bytes, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

void tli_frame_header(const tli_frame *frame, uint64_t seed, unsigned char header[TLI_FRAME_HEADER]) {
    memcpy(header, magic, sizeof magic);
    store_fixed(header + 8, TLI_FORMAT_VERSION, 4);
    store_fixed(header + 12, frame->kind, 4);
    store_fixed(header + 16, frame->size, 8);
    store_fixed(header + 24, frame->checksum, 8);
    store_fixed(header + 32, XXH3_64bits_withSeed(header, 32, seed), 8);
}

tl_status tli_write_frame(tli_writer *out, tli_frame_kind kind, uint64_t seed, tli_frame *frame) {
    TLI_TRY(out->status);
    if (out->file) {
        unsigned char header[TLI_FRAME_HEADER];
        TLI_TRY(flush(out));
        *frame = (tli_frame){kind, out->flushed, XXH3_64bits_digest(&out->sum)};
        tli_frame_header(frame, seed, header);
        return tli_file_write(out->file, 0, header, sizeof header);
    }
    out->buffer->size = (size_t)(out->at - out->start);
    const size_t size = out->buffer->size - TLI_FRAME_HEADER;
    *frame = (tli_frame){kind, size, XXH3_64bits(out->start + TLI_FRAME_HEADER, size)};
    tli_frame_header(frame, seed, out->start);
    return TL_OK;
}

/* ---- Reading ---- */

tli_soundness tli_frame_examine(const unsigned char *data, size_t size, uint64_t seed, tli_frame *frame) {
    if (size && memcmp(data, magic, size < sizeof magic ? size : sizeof magic) != 0) return TLI_BAD_HEADER;
    if (size < TLI_FRAME_HEADER) return TLI_CUT_SHORT;
    if (tli_fixed_at(data + 32, 8) != XXH3_64bits_withSeed(data, 32, seed) || !tli_fixed_at(data + 8, 4))
        return TLI_BAD_HEADER;
    const uint64_t kind = tli_fixed_at(data + 12, 4);
    *frame = (tli_frame){(tli_frame_kind)(kind <= TLI_GROUPED_RECORD ? kind : 0), tli_fixed_at(data + 16, 8),
                         tli_fixed_at(data + 24, 8)};
    if (tli_fixed_at(data + 8, 4) > TLI_FORMAT_VERSION) return TLI_NEWER;
    if (frame->size > size - TLI_FRAME_HEADER) return TLI_CUT_SHORT;
    return XXH3_64bits(data + TLI_FRAME_HEADER, (size_t)frame->size) == frame->checksum ? TLI_SOUND
                                                                                        : TLI_BAD_BODY;
}

tl_status tli_frame_open(const void *data, size_t size, tli_frame_kind first, tli_frame_kind last,
                         tli_frame *frame, tli_reader *body) {
    static const char *const kinds[] = {"something unknown", "a saved database", "a change set",
                                        "a change set",      "a journal",        "a journal",
                                        "a journal"};
    const unsigned char *bytes = data;
    if (!size) return TLI_FAIL(TL_ERR_FORMAT, "it is empty");
    const tli_soundness soundness = tli_frame_examine(bytes, size, 0, frame);
    if (soundness == TLI_BAD_HEADER && size >= 8 && memcmp(bytes, "{\"taula\"", 8) == 0)
        return TLI_FAIL(TL_ERR_FORMAT,
                        "it is in the text format, which tl_db_load_any() and `taula convert` read");
    if (soundness == TLI_BAD_HEADER)
        return TLI_FAIL(TL_ERR_FORMAT, "%s",
                        size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0
                            ? "it is damaged: its header has the wrong checksum"
                            : "it is not from Taula, or its start is damaged");
    if (soundness == TLI_NEWER)
        return TLI_FAIL(TL_ERR_FORMAT,
                        "it is from a newer Taula: its format is version %llu, and this one reads up to %d",
                        (unsigned long long)tli_fixed_at(bytes + 8, 4), TLI_FORMAT_VERSION);
    if (soundness == TLI_CUT_SHORT) return TLI_FAIL(TL_ERR_FORMAT, "it is truncated, after %zu bytes", size);
    if (soundness == TLI_BAD_BODY)
        return TLI_FAIL(TL_ERR_FORMAT, "it is damaged: its content has the wrong checksum");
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
    return in->status = status;
}

size_t tli_get_number(tli_reader *in, size_t most) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        const uint64_t byte = tli_get_fixed(in, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80 && number <= most) return (size_t)number;
        if (byte < 0x80) break;
    }
    return (void)tli_malformed(in, "a number is too large"), 0;
}

const char *tli_get_text(tli_reader *in, size_t *length) {
    const size_t count = in->at < in->end && *in->at < 0x80 ? *in->at++ : tli_get_number(in, SIZE_MAX);
    const unsigned char *text = count ? tli_get(in, count - 1) : NULL;
    *length = text ? count - 1 : 0;
    if (!*length || !memchr(text, 0, *length)) return (const char *)text;
    return (void)tli_malformed(in, "a text has a NUL in it"), NULL;
}

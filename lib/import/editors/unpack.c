// Base64, zlib, gzip and zstd, in which Tiled packs its cells.
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "import/editors/project.h"

// How many bytes are decompressed at a time.
#define PIECE_SIZE 16384

size_t tli_decode_base64(char *text) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    unsigned pending = 0;
    unsigned pending_bits = 0;
    for (const char *at = text; *at; at++) {
        const char *digit = strchr(alphabet, *at);
        if (!digit && !strchr("= \r\n", *at)) return SIZE_MAX;
        if (!digit) continue;
        pending = (pending << 6 | (unsigned)(digit - alphabet)) & 0xffff;
        pending_bits += 6;
        if (pending_bits < 8) continue;
        pending_bits -= 8;
        text[size++] = (char)(pending >> pending_bits);
    }
    return size;
}

typedef struct unpacked {
    unsigned char *out; // or NULL
    size_t size, wanted;
} unpacked;

// False if there are more bytes than are wanted.
static bool keep_piece(unpacked *result, const void *piece, size_t size) {
    if (size > result->wanted - result->size) return false;
    if (result->out) tli_copy(result->out + result->size, piece, size);
    result->size += size;
    return true;
}

static tl_status unpack_deflated(const char *bytes, size_t size, unpacked *result) {
    TLI_ASSERT(size == (uInt)size);
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
    int state = inflateInit2(&stream, MAX_WBITS + 32); // + 32: with a zlib or a gzip header
    while (state == Z_OK) {
        unsigned char piece[PIECE_SIZE];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        state = inflate(&stream, Z_NO_FLUSH);
        if (!keep_piece(result, piece, sizeof piece - stream.avail_out)) state = Z_DATA_ERROR;
    }
    (void)inflateEnd(&stream);
    if (state == Z_MEM_ERROR) return TL_ERR_NOMEM;
    return state == Z_STREAM_END && !stream.avail_in ? TL_OK : TL_ERR_FORMAT;
}

// libzstd refuses a frame whose window is larger than 128 MiB.
static tl_status unpack_frame(ZSTD_DCtx *context, ZSTD_inBuffer input, unpacked *result) {
    for (;;) {
        unsigned char piece[PIECE_SIZE];
        ZSTD_outBuffer output = {piece, sizeof piece, 0};
        const size_t state = ZSTD_decompressStream(context, &output, &input);
        if (ZSTD_getErrorCode(state) == ZSTD_error_memory_allocation) return TL_ERR_NOMEM;
        if (ZSTD_isError(state) || !keep_piece(result, piece, output.pos)) return TL_ERR_FORMAT;
        const bool all_read = input.pos == input.size;
        if (!state) return all_read ? TL_OK : TL_ERR_FORMAT;
        if (all_read && output.pos < output.size) return TL_ERR_FORMAT;
    }
}

static tl_status unpack_zstd(const char *bytes, size_t size, unpacked *result) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) return TL_ERR_NOMEM;
    const tl_status status = unpack_frame(context, (ZSTD_inBuffer){bytes, size, 0}, result);
    (void)ZSTD_freeDCtx(context);
    return status;
}

tl_status tli_unpack(tli_packing packing, const char *bytes, size_t size, void *out, size_t wanted) {
    unpacked result = {.out = out, .wanted = wanted};
    if (packing == TLI_DEFLATED) {
        TLI_TRY(unpack_deflated(bytes, size, &result));
    } else if (packing == TLI_ZSTD) {
        TLI_TRY(unpack_zstd(bytes, size, &result));
    } else if (!keep_piece(&result, bytes, size)) {
        return TL_ERR_FORMAT;
    }
    return result.size == wanted ? TL_OK : TL_ERR_FORMAT;
}

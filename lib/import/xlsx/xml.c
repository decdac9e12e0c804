// Streaming one entry of an archive through expat, within a fixed amount of memory.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdio.h>
#include <stdlib.h>

#include <expat.h>

#include "import/xlsx/package.h"
#include "import/xlsx/plain.h"

#define CHUNK_SIZE 65536

// Expat keeps a whole tag, the open elements and every name that it has seen. Spreadsheets need a few kB.
#define PARSER_MEMORY ((size_t)8 << 20)

/* ---- Attributes ---- */

static const char *without_prefix(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':') return at + 1;
    return name;
}

const char *tli_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0) return attributes[1];
    return NULL;
}

bool tli_xml_flag(const char **attributes, const char *name) {
    const char *value = tli_xml_attribute(attributes, name);
    return value && (strcmp(value, "1") == 0 || strcmp(value, "true") == 0);
}

bool tli_xml_natural(const char *text, size_t *number) {
    if (!text || !*text) return false;
    uint64_t sum = 0;
    for (; *text; text++) {
        if (*text < '0' || *text > '9') return false;
        sum = sum * 10 + (uint64_t)(*text - '0');
        if (sum > UINT32_MAX) return false;
    }
    *number = (size_t)sum;
    return true;
}

/* ---- Expat's memory. Its allocator takes no context. ---- */

static TLI_THREAD_LOCAL size_t parser_memory;

typedef union block_header {
    size_t size;
    max_align_t alignment;
} block_header;

static void *resize_block(void *block, size_t size) {
    block_header *header = block ? (block_header *)block - 1 : NULL;
    const size_t others = parser_memory - (header ? header->size : 0);
    if (size > PARSER_MEMORY - others) return NULL;
    header = realloc(header, sizeof *header + size);
    if (!header) return NULL;
    header->size = size;
    parser_memory = others + size;
    return header + 1;
}

static void *allocate_block(size_t size) {
    return resize_block(NULL, size);
}

static void free_block(void *block) {
    if (!block) return;
    block_header *header = (block_header *)block - 1;
    parser_memory -= header->size;
    free(header);
}

/* ---- Events, from expat or from the fast path ---- */

typedef struct document {
    XML_Parser parser;
    tli_xml *xml;
    const char *path, *entry;
    size_t skipped_depth; // how many elements are open in one that is being skipped
    tl_status status;     // after a failure, events are ignored

    // The fast path may go on wherever expat has read all that it was given, and that ended with an item.
    char item_end[16]; // such as "</row>"; empty if there is no fast path
    XML_Index given, end_of_item;
    bool is_after_item;
    tli_tokens tokens;

    char chunk[CHUNK_SIZE + 1];
} document;

// Of alternative content, the choices need extensions, and the fallback stands in the place of the whole.
static bool is_wrapper(const char *name) {
    return strcmp(name, "AlternateContent") == 0 || strcmp(name, "Fallback") == 0;
}

static void on_start(void *ctx, const char *full_name, const char **attributes) {
    document *self = ctx;
    if (self->status != TL_OK) return;
    const char *name = without_prefix(full_name);
    const bool has_prefix = name != full_name;
    if (self->skipped_depth || (has_prefix && strcmp(name, "Choice") == 0)) {
        self->skipped_depth++;
        return;
    }
    if (has_prefix && is_wrapper(name)) return;
    self->xml->depth++;
    self->status = self->xml->start(self->xml, name, attributes);
}

static void on_end(document *self, const char *full_name) {
    if (self->status != TL_OK) return;
    if (self->skipped_depth) {
        self->skipped_depth--;
        return;
    }
    const char *name = without_prefix(full_name);
    if (name != full_name && is_wrapper(name)) return;
    if (self->xml->end) self->status = self->xml->end(self->xml, name);
    self->xml->depth--;
}

static void on_text(void *ctx, const char *text, int length) {
    document *self = ctx;
    if (!self->xml->keeps_text || self->skipped_depth || self->status != TL_OK) return;
    tli_string_add(&self->xml->text, text, (size_t)length);
    if (self->xml->text.count > TL_MAX_IMPORT_CELL)
        self->status = TLI_FAIL_FILE(TL_ERR_LIMIT, self->path, "a cell is past the limit of %zu MiB",
                                     TL_MAX_IMPORT_CELL >> 20);
}

/* ---- Expat ---- */

static void on_expat_end(void *ctx, const char *name) {
    document *self = ctx;
    on_end(self, name);
    if (self->xml->item && self->xml->depth && strcmp(name, self->xml->item) == 0)
        self->end_of_item = XML_GetCurrentByteIndex(self->parser) + XML_GetCurrentByteCount(self->parser);
}

static void on_declaration(void *ctx, const char *version, const char *encoding, int standalone) {
    (void)version, (void)standalone;
    document *self = ctx;
    if (encoding && !tli_same_letters(encoding, "UTF-8")) *self->item_end = '\0';
}

static void on_doctype(void *ctx, const char *name, const char *system_id, const char *public_id,
                       int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    document *self = ctx;
    self->status = TLI_FAIL_FILE(TL_ERR_FORMAT, self->path, "'%s' has a DOCTYPE, which no workbook may have",
                                 tli_excerpt(self->entry).text);
    XML_StopParser(self->parser, XML_FALSE);
}

// The document ends when it gives no bytes.
static tl_status give_to_expat(document *self, const char *bytes, size_t count) {
    self->given += (XML_Index)count;
    const bool is_parsed = XML_Parse(self->parser, bytes, (int)count, count == 0) == XML_STATUS_OK;
    self->is_after_item = *self->item_end && self->end_of_item == self->given;
    if (is_parsed || self->status != TL_OK) return self->status;
    const enum XML_Error error = XML_GetErrorCode(self->parser);
    if (error == XML_ERROR_NO_MEMORY)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, self->path,
                             "the markup of '%s' needs more than the limit of %zu MiB",
                             tli_excerpt(self->entry).text, PARSER_MEMORY >> 20);
    return TLI_FAIL_DAMAGED(self->path, "'%s': %s", tli_excerpt(self->entry).text, XML_ErrorString(error));
}

/* ---- The fast path ---- */

// The byte after a name or a value is punctuation, which has been read.
static const char *text_of_token(const tli_token *token) {
    token->text[token->length] = '\0';
    return token->text;
}

static tl_status give_tokens(document *self) {
    const tli_token *end = self->tokens.items + self->tokens.count;
    for (const tli_token *token = self->tokens.items; token < end; token++) {
        if (token->kind == TLI_TOKEN_END) {
            on_end(self, token->text);
        } else if (token->kind == TLI_TOKEN_TEXT) {
            on_text(self, token->text, (int)token->length);
        } else {
            const char *attributes[2 * TLI_MOST_ATTRIBUTES + 1];
            const char *name = text_of_token(token);
            size_t count = 0;
            while (token[1].kind == TLI_TOKEN_ATTRIBUTE || token[1].kind == TLI_TOKEN_VALUE)
                attributes[count++] = text_of_token(++token);
            attributes[count] = NULL;
            on_start(self, name, attributes);
        }
    }
    return self->status;
}

/* ---- The whole ---- */

// Parses the chunk's first `*count` bytes, or all but an item that is cut short. What is left moves to the
// chunk's start.
static tl_status parse_chunk(document *self, size_t *count) {
    char *at = self->chunk;
    char *const end = at + *count;
    *end = '\0';
    while (at < end) {
        char *next = self->is_after_item ? tli_split_plain_element(at, &self->tokens) : NULL;
        if (next) {
            TLI_TRY(give_tokens(self));
        } else {
            const size_t length = strlen(self->item_end);
            char *item_end = length ? memmem(at, (size_t)(end - at), self->item_end, length) : NULL;
            if (!item_end && at > self->chunk) break;
            next = item_end ? item_end + length : end;
            TLI_TRY(give_to_expat(self, at, (size_t)(next - at)));
        }
        at = next;
    }
    *count = (size_t)(end - at);
    memmove(self->chunk, at, *count);
    return TL_OK;
}

static tl_status parse_chunks(document *self, zip_file_t *file, uint64_t size) {
    size_t held = 0;
    for (;;) {
        const zip_int64_t count = zip_fread(file, self->chunk + held, CHUNK_SIZE - held);
        if (count < 0)
            return TLI_FAIL_DAMAGED(self->path, "'%s': %s", tli_excerpt(self->entry).text,
                                    zip_file_strerror(file));
        if ((uint64_t)count > size)
            return TLI_FAIL_DAMAGED(self->path, "'%s' is larger than the archive says",
                                    tli_excerpt(self->entry).text);
        size -= (uint64_t)count;
        held += (size_t)count;
        if (!held) return give_to_expat(self, "", 0);
        TLI_TRY(parse_chunk(self, &held));
    }
}

static tl_status parse_document(document *self, zip_file_t *file, uint64_t size) {
    static const XML_Memory_Handling_Suite memory = {allocate_block, resize_block, free_block};
    self->parser = XML_ParserCreate_MM(NULL, &memory, NULL);
    if (!self->parser) return TLI_FAIL(TL_ERR_NOMEM, "no memory for an XML parser");
    XML_SetUserData(self->parser, self);
    XML_SetElementHandler(self->parser, on_start, on_expat_end);
    XML_SetCharacterDataHandler(self->parser, on_text);
    XML_SetXmlDeclHandler(self->parser, on_declaration);
    XML_SetStartDoctypeDeclHandler(self->parser, on_doctype);
    const tl_status status = parse_chunks(self, file, size);
    XML_ParserFree(self->parser);
    return status;
}

tl_status tli_xml_parse(tli_xml *xml, zip_file_t *file, uint64_t size, const char *path, const char *entry) {
    document *self = tli_alloc_zeroed(TLI_HEAP, sizeof *self, TLI_CACHE_LINE);
    if (!self) return TLI_FAIL(TL_ERR_NOMEM, "no memory for an XML parser");
    self->xml = xml;
    self->path = path;
    self->entry = entry;
    if (xml->item) (void)snprintf(self->item_end, sizeof self->item_end, "</%s>", xml->item);
    tl_status status = parse_document(self, file, size);
    if (status == TL_OK) status = tli_string_status(&xml->text);
    tli_string_free(&xml->text);
    tli_free(TLI_HEAP, self, sizeof *self, TLI_CACHE_LINE);
    return status;
}

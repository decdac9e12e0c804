// Streaming one entry of an archive through expat, within a fixed amount of memory.
#include <stdlib.h>

#include <expat.h>

#include "import/xlsx/package.h"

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

/* ---- Expat's events ---- */

typedef struct document {
    XML_Parser parser;
    tli_xml *xml;
    const char *path, *entry;
    size_t skipped_depth; // how many elements are open in one that is being skipped
    tl_status status;
} document;

static void note_status(document *self, tl_status status) {
    if (status == TL_OK) return;
    self->status = status;
    XML_StopParser(self->parser, XML_FALSE);
}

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
    note_status(self, self->xml->start(self->xml, name, attributes));
}

static void on_end(void *ctx, const char *full_name) {
    document *self = ctx;
    if (self->status != TL_OK) return;
    if (self->skipped_depth) {
        self->skipped_depth--;
        return;
    }
    const char *name = without_prefix(full_name);
    if (name != full_name && is_wrapper(name)) return;
    if (self->xml->end) note_status(self, self->xml->end(self->xml, name));
    self->xml->depth--;
}

static void on_text(void *ctx, const char *text, int length) {
    document *self = ctx;
    if (!self->xml->keeps_text || self->skipped_depth || self->status != TL_OK) return;
    tli_string_add(&self->xml->text, text, (size_t)length);
    if (self->xml->text.count > TL_MAX_IMPORT_CELL)
        note_status(self, TLI_FAIL_FILE(TL_ERR_LIMIT, self->path, "a cell is past the limit of %zu MiB",
                                        TL_MAX_IMPORT_CELL >> 20));
}

static void on_doctype(void *ctx, const char *name, const char *system_id, const char *public_id,
                       int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    document *self = ctx;
    note_status(self,
                TLI_FAIL_FILE(TL_ERR_FORMAT, self->path, "'%s' has a DOCTYPE, which no workbook may have",
                              tli_excerpt(self->entry).text));
}

/* ---- The whole ---- */

static tl_status fail_parse(const document *self) {
    if (self->status != TL_OK) return self->status;
    const enum XML_Error error = XML_GetErrorCode(self->parser);
    if (error == XML_ERROR_NO_MEMORY)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, self->path,
                             "the markup of '%s' needs more than the limit of %zu MiB",
                             tli_excerpt(self->entry).text, PARSER_MEMORY >> 20);
    return TLI_FAIL_DAMAGED(self->path, "'%s': %s", tli_excerpt(self->entry).text, XML_ErrorString(error));
}

static tl_status parse_chunks(document *self, zip_file_t *file, uint64_t size) {
    for (;;) {
        void *chunk = XML_GetBuffer(self->parser, CHUNK_SIZE);
        if (!chunk) return fail_parse(self);
        const zip_int64_t count = zip_fread(file, chunk, CHUNK_SIZE);
        if (count < 0)
            return TLI_FAIL_DAMAGED(self->path, "'%s': %s", tli_excerpt(self->entry).text,
                                    zip_file_strerror(file));
        if ((uint64_t)count > size)
            return TLI_FAIL_DAMAGED(self->path, "'%s' is larger than the archive says",
                                    tli_excerpt(self->entry).text);
        size -= (uint64_t)count;
        if (XML_ParseBuffer(self->parser, (int)count, count == 0) != XML_STATUS_OK) return fail_parse(self);
        if (count == 0) return TL_OK;
    }
}

tl_status tli_xml_parse(tli_xml *xml, zip_file_t *file, uint64_t size, const char *path, const char *entry) {
    static const XML_Memory_Handling_Suite memory = {allocate_block, resize_block, free_block};
    document self = {
        .parser = XML_ParserCreate_MM(NULL, &memory, NULL), .xml = xml, .path = path, .entry = entry};
    if (!self.parser) return TLI_FAIL(TL_ERR_NOMEM, "no memory for an XML parser");
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, on_start, on_end);
    XML_SetCharacterDataHandler(self.parser, on_text);
    XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
    tl_status status = parse_chunks(&self, file, size);
    if (status == TL_OK) status = tli_string_status(&xml->text);
    XML_ParserFree(self.parser);
    tli_string_free(&xml->text);
    return status;
}

// Reading a file as UTF-8.
#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#include "import/read/sheet.h"

// How many bytes are read at a time, where a file's size is not known.
#define READ_STEP 4096

#define UTF8_MARK "\xef\xbb\xbf"
#define CTRL_Z 0x1a

// Room for the longest output of one step of iconv().
#define ICONV_STEP 16

/* ---- A file's first bytes ---- */

// The first bytes of a kind of file. A list of these ends with zeros.
typedef struct signature {
    const char *bytes;
    size_t size;
    const char *meaning;
} signature;

static const signature byte_order_marks[] = {{"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
                                             {"\xff\xfe", 2, "UTF-16LE"},     {"\xfe\xff", 2, "UTF-16BE"},
                                             {UTF8_MARK, 3, "UTF-8"},         {0}};

static const signature other_formats[] = {
    {"PK\3\4", 4, "a zip archive; if it is a workbook, its name must end in .xlsx"},
    {"\xd0\xcf\x11\xe0", 4, "an old or encrypted Excel workbook; save it as .xlsx, with no password"},
    {"\x1f\x8b", 2, "compressed with gzip; unpack it first"},
    {"SQLite format 3", 16, "an SQLite database; write its tables out as CSV"},
    {"Taula\r\n", 8, "a Taula database; the database comes first among the arguments"},
    {"<?xml", 5, "XML; export it as CSV or JSON"},
    {0}};

// The meaning of the first signature that the bytes start with, or NULL.
static const char *recognise(const signature *known, const char *bytes, size_t size) {
    for (; known->bytes; known++)
        if (size >= known->size && memcmp(bytes, known->bytes, known->size) == 0) return known->meaning;
    return NULL;
}

/* ---- Converting ---- */

// Converts up to the first byte that is not in the encoding. False if there is one.
static bool run_iconv(iconv_t converter, char *from, size_t left, tli_string *out) {
    bool valid = true;
    while (left && valid && tli_string_room(out, left + ICONV_STEP)) {
        char *to = out->data + out->count;
        size_t room = out->capacity - out->count - 1;
        valid = iconv(converter, &from, &left, &to, &room) != (size_t)-1 || errno == E2BIG;
        out->count = (size_t)(to - out->data);
    }
    // Some converters hold the last letter back, in case an accent follows.
    size_t room = ICONV_STEP;
    char *to = tli_string_room(out, room);
    if (to) {
        (void)iconv(converter, NULL, NULL, &to, &room);
        out->count = (size_t)(to - out->data);
    }
    return valid;
}

// Under these names, iconv makes a yen sign of each backslash. Files that go by them are in Windows' form.
static const char *name_for_iconv(const char *encoding) {
    static const char *const names[] = {"shift_jis", "shift-jis", "sjis"};
    const size_t count = sizeof names / sizeof *names;
    return tli_find_name(names, count, encoding) < count ? "CP932" : encoding;
}

static tl_status convert(const char *path, const char *encoding, tli_string *text) {
    iconv_t converter = iconv_open("UTF-8", name_for_iconv(encoding));
    if ((intptr_t)converter == -1)
        return TLI_FAIL(TL_ERR_ARG, "--encoding: this system knows no '%s'", encoding);
    tli_string out = {0};
    const bool valid = run_iconv(converter, text->data, text->count, &out);
    (void)iconv_close(converter);
    tli_string_free(text);
    *text = out;
    const char *converted = tli_string_text(text);
    TLI_TRY(tli_string_status(text));
    if (valid) return TL_OK;
    return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, converted, converted + text->count,
                         "the text is not %s here, or is cut short; --encoding names another", encoding);
}

// The length of a text, without the NULs or the Ctrl-Z with which old programs end a file.
static size_t unpadded_length(const tli_string *text) {
    size_t length = text->count;
    while (length && (!text->data[length - 1] || text->data[length - 1] == CTRL_Z))
        length--;
    return length;
}

// How many of the first `length` bytes are UTF-8 with no NUL.
static size_t valid_length(const char *text, size_t length) {
    const char *nul = memchr(text, 0, length);
    return tli_utf8_span(text, nul ? (size_t)(nul - text) : length);
}

static tl_status fail_byte(const char *path, const char *text, const char *at, bool has_mark) {
    if (!*at)
        return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, text, at, "text cannot hold a NUL byte%s",
                             has_mark ? "" : "; if the file is UTF-16, give --encoding utf-16le or utf-16be");
    return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, text, at, "the byte 0x%02x is not UTF-8%s", (unsigned char)*at,
                         has_mark
                             ? ", though the file starts with a byte order mark"
                             : "; save the file as UTF-8, or give its --encoding. From Excel that is "
                               "likely windows-1252, or outside the West windows-1250, windows-1251, gbk, "
                               "big5, cp932 or cp949");
}

// Replaces a file's bytes by their UTF-8.
static tl_status decode(const tli_reading *reading, const char *path, tli_string *text) {
    const char *format = recognise(other_formats, text->data, text->count);
    if (format) return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "this is %s", format);
    const char *mark = recognise(byte_order_marks, text->data, text->count);
    const char *encoding = mark ? mark : reading->desc->encoding;
    const char *earlier = reading->precedent.dialect.encoding;
    if (!encoding && earlier) {
        // The file may have been saved anew, as UTF-8.
        const size_t length = unpadded_length(text);
        if (valid_length(text->data, length) < length) encoding = earlier;
    }
    if (encoding && !tli_same_letters(encoding, "UTF-8")) TLI_TRY(convert(path, encoding, text));
    text->count = unpadded_length(text);
    const char *whole = tli_string_text(text);
    const size_t valid = valid_length(whole, text->count);
    return valid == text->count ? TL_OK : fail_byte(path, whole, whole + valid, mark != NULL);
}

/* ---- Reading files ---- */

// Reads `step` bytes at a time, to the end of the file or until there are more than `limit`.
static void read_in_steps(FILE *file, size_t step, size_t limit, tli_string *bytes) {
    while (bytes->count <= limit && tli_string_room(bytes, step)) {
        const size_t got = fread(bytes->data + bytes->count, 1, step, file);
        bytes->count += got;
        if (got < step) return;
    }
}

// 0 if the file does not tell, as a pipe does not.
static size_t size_of_file(FILE *file) {
    if (fseek(file, 0, SEEK_END) != 0) return 0;
    const long size = ftell(file);
    if (size) rewind(file);
    return size > 0 ? (size_t)size : 0;
}

// Reads a whole file into `bytes`, with a NUL after it.
static tl_status read_bytes(const char *path, tli_string *bytes) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        const int cause = errno;
        return TLI_FAIL(cause == ENOENT ? TL_ERR_NOT_FOUND : TL_ERR_IO, "cannot open '%s': %s",
                        tli_short_path(path).text, strerror(cause));
    }
    const size_t limit = TL_MAX_IMPORT_FILE;
    const size_t size = size_of_file(file);
    if (size <= limit) read_in_steps(file, size ? size + 1 : READ_STEP, limit, bytes);
    const int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    tli_string_text(bytes);
    if (cause) return TLI_FAIL(TL_ERR_IO, "cannot read '%s': %s", tli_short_path(path).text, strerror(cause));
    if (size > limit || bytes->count > limit)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, path, "it is larger than the limit of %zu MiB", limit >> 20);
    return tli_string_status(bytes);
}

static tl_status read_text_through(tli_reading *reading, const char *path, tli_string *bytes, char **text,
                                   size_t *size) {
    TLI_TRY(read_bytes(path, bytes));
    TLI_TRY(decode(reading, path, bytes));
    size_t start = 0;
    while (strncmp(bytes->data + start, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        start += strlen(UTF8_MARK);
    *size = bytes->count - start;
    char *copy = tli_arena_alloc(&reading->arena, *size + 2, 1);
    if (!copy) return TL_ERR_NOMEM;
    *copy = '\0';
    *text = memcpy(copy + 1, bytes->data + start, *size + 1);
    if (strspn(*text, " \t\r\n") == *size)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "%s", "the file is empty");
    return TL_OK;
}

tl_status tli_read_text(tli_reading *reading, const char *path, char **text, size_t *size) {
    tli_string bytes = {0};
    const tl_status status = read_text_through(reading, path, &bytes, text, size);
    tli_string_free(&bytes);
    return status;
}

// Blank lines do not count, nor do tabs that only indent. The bytes may be in any encoding.
static bool most_lines_have_tabs(const char *bytes, size_t size) {
    size_t lines = 0;
    size_t lines_with_tabs = 0;
    bool has_text = false;
    bool has_tab = false;
    for (size_t i = 0; i <= size; i++) {
        const unsigned char byte = i < size ? (unsigned char)bytes[i] : '\n';
        if (byte == '\n' || byte == '\r') {
            if (has_text) lines++;
            if (has_tab) lines_with_tabs++;
            has_text = false;
            has_tab = false;
        } else if (byte == '\t') {
            has_tab = has_text;
        } else if (byte > ' ' && byte < 0xfe) { // 0xfe and 0xff make up UTF-16's byte-order mark
            has_text = true;
        }
    }
    return lines_with_tabs * 2 > lines;
}

bool tli_has_tabs(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    tli_string bytes = {0};
    read_in_steps(file, READ_STEP, 4 * READ_STEP, &bytes);
    const bool has_tabs = !ferror(file) && !bytes.failed && most_lines_have_tabs(bytes.data, bytes.count);
    (void)fclose(file);
    tli_string_free(&bytes);
    return has_tabs;
}

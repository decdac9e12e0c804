// Reading a file as UTF-8, in whatever encoding it was saved.
#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#include "import/read/sheet.h"

// How many of a file's first bytes a guess looks at.
#define SAMPLE_BYTES 4096

#define UTF8_MARK "\xef\xbb\xbf"
#define CTRL_Z 0x1a

// Room for the longest output of one step of iconv().
#define ICONV_STEP 16

/* ---- Guessing the encoding ---- */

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
    {"PK\3\4", 4, "a workbook or a zip archive; save each sheet as CSV"},
    {"\xd0\xcf\x11\xe0", 4, "an old Excel workbook; save each sheet as CSV"},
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

// Without a byte-order mark, UTF-16 shows by the zeros beside its separators and digits. NULL if the bytes
// are not UTF-16.
static const char *guess_utf16(const char *bytes, size_t size) {
    if (size > SAMPLE_BYTES) size = SAMPLE_BYTES;
    size_t zeros[2] = {0}; // at even and at odd offsets
    for (size_t i = 0; i < size; i++) {
        const size_t other_half = (i ^ 1) % size;
        if (!bytes[i] && bytes[other_half]) zeros[i % 2]++;
    }
    const bool little_endian = zeros[1] > zeros[0];
    const size_t more = little_endian ? zeros[1] : zeros[0];
    const size_t fewer = little_endian ? zeros[0] : zeros[1];
    if (more < 2 || more * 10 < size || fewer * 4 > more) return NULL;
    return little_endian ? "UTF-16LE" : "UTF-16BE";
}

static bool is_letter(unsigned char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

// Whether a run of bytes that are not ASCII is likely in Windows-1252. Western text has its accents one or
// two at a time among plain letters. Other scripts come in longer runs.
static bool is_western_run(const unsigned char *run, size_t length, bool in_word) {
    static const char unlikely[] = "\x81\x83\x8d\x8f\x90\x9d";
    static const char punctuation[] = "\x80\x84\x85\x91\x92\x93\x94\x96\x97\x99\xa0\xa1\xab\xb0\xbb\xbf";
    size_t letters = 0;
    size_t marks = 0;
    for (size_t i = 0; i < length; i++) {
        TLI_ASSERT(run[i] >= 0x80);
        if (strchr(unlikely, run[i])) return false;
        if (run[i] >= 0xc0) letters++;
        if (strchr(punctuation, run[i])) marks++;
    }
    if (length == 1) return true;
    return length <= 3 && letters + marks == length && (in_word || !letters);
}

static bool is_western(const char *text, size_t size) {
    TLI_ASSERT(!text[size]);
    const unsigned char *bytes = (const unsigned char *)text;
    size_t western_runs = 0;
    size_t other_runs = 0;
    for (size_t start = 0; start < size; start++) {
        if (bytes[start] < 0x80) continue;
        size_t end = start;
        while (bytes[end] >= 0x80)
            end++;
        const bool in_word = is_letter(bytes[end]) || (start && is_letter(bytes[start - 1]));
        if (is_western_run(bytes + start, end - start, in_word)) {
            western_runs++;
        } else {
            other_runs++;
        }
        start = end;
    }
    return other_runs * 20 <= western_runs;
}

// Whether its UTF-8 characters of several bytes far outnumber the bytes that are not UTF-8.
static bool is_mostly_utf8(const char *text, size_t size) {
    size_t characters = 0;
    size_t stray_bytes = 0;
    size_t at = 0;
    while (at < size) {
        const size_t length = tli_utf8_length(text + at, size - at);
        if (length > 1) characters++;
        if (!length) stray_bytes++;
        at += length ? length : 1;
    }
    return characters >= 2 * stray_bytes;
}

// For text whose first `valid` bytes alone are UTF-8: fails unless it can be taken for Windows-1252.
static tl_status check_western(const char *path, const char *text, size_t size, size_t valid) {
    TLI_ASSERT(valid < size);
    if (is_mostly_utf8(text, size))
        return TLI_FAIL_TEXT(
            TL_ERR_FORMAT, path, text, text + valid,
            "the byte 0x%02x is not UTF-8, though the rest is; mend it, or name the encoding "
            "with --encoding",
            (unsigned char)text[valid]);
    if (is_western(text, size)) return TL_OK;
    return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, text, text + valid, "%s",
                         "the text is neither UTF-8 nor Western European; name its encoding with --encoding, "
                         "such as gbk, shift_jis, euc-kr, big5 or windows-1251");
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

static tl_status convert(const char *path, const char *encoding, tli_string *text) {
    iconv_t converter = iconv_open("UTF-8", encoding);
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

// Replaces a file's bytes by their UTF-8.
static tl_status decode(const tli_reading *reading, const char *path, tli_string *text) {
    const char *format = recognise(other_formats, text->data, text->count);
    if (format) return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "this is %s", format);
    const char *encoding = recognise(byte_order_marks, text->data, text->count);
    if (!encoding) encoding = reading->desc->encoding;
    if (!encoding) encoding = guess_utf16(text->data, text->count);
    const size_t valid = encoding ? 0 : tli_utf8_span(text->data, text->count);
    if (!encoding && valid < text->count && !memchr(text->data, 0, text->count)) {
        TLI_TRY(check_western(path, text->data, text->count, valid));
        tli_warn(reading, "%s: read as Windows-1252; if its accents are wrong, give --encoding", path);
        encoding = "WINDOWS-1252";
    }
    if (encoding) TLI_TRY(convert(path, encoding, text));

    // Old programs pad a file with NULs, or end it with Ctrl-Z.
    while (text->count && (!text->data[text->count - 1] || text->data[text->count - 1] == CTRL_Z))
        text->count--;
    const char *whole = tli_string_text(text);
    const size_t length = strlen(whole);
    if (length < text->count)
        return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, whole, whole + length, "%s",
                             "text cannot hold a NUL byte; is this a binary file?");
    if (encoding || valid >= text->count) return TL_OK;
    return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, whole, whole + valid, "%s", "this is not UTF-8");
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
    if (size <= limit) read_in_steps(file, size ? size + 1 : SAMPLE_BYTES, limit, bytes);
    const int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    tli_string_text(bytes);
    if (cause) return TLI_FAIL(TL_ERR_IO, "cannot read '%s': %s", tli_short_path(path).text, strerror(cause));
    if (size > limit || bytes->count > limit)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, path, "it is larger than the limit of %zu MiB", limit >> 20);
    return tli_string_status(bytes);
}

// Text that is copied from a README or a chat may bring its code fence along. The lines keep their numbers.
static void blank_code_fence(char *text, size_t size) {
    while (size && strchr(" \r\n", text[size - 1]))
        size--;
    if (size < 7 || strncmp(text, "```", 3) != 0 || strncmp(text + size - 4, "\n```", 4) != 0) return;
    memset(text, ' ', strcspn(text, "\r\n"));
    memset(text + size - 3, ' ', 3);
}

static tl_status read_text_through(tli_reading *reading, const char *path, tli_string *bytes, char **text,
                                   size_t *size) {
    TLI_TRY(read_bytes(path, bytes));
    TLI_TRY(decode(reading, path, bytes));
    size_t start = 0;
    while (strncmp(bytes->data + start, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        start += strlen(UTF8_MARK);
    *size = bytes->count - start;
    *text = tli_arena_text(&reading->arena, bytes->data + start, *size);
    if (!*text) return TL_ERR_NOMEM;
    blank_code_fence(*text, *size);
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
    read_in_steps(file, SAMPLE_BYTES, 4 * SAMPLE_BYTES, &bytes);
    const bool has_tabs = !ferror(file) && !bytes.failed && most_lines_have_tabs(bytes.data, bytes.count);
    (void)fclose(file);
    tli_string_free(&bytes);
    return has_tabs;
}

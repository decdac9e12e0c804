// Reading a file in whatever encoding it was saved.
#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#include "import/read/sheet.h"

#define SAMPLE 4096

typedef struct signature {
    const char *bytes;
    size_t size;
    const char *meaning;
} signature;

static const signature marks[] = {{"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
                                  {"\xff\xfe", 2, "UTF-16LE"},     {"\xfe\xff", 2, "UTF-16BE"},
                                  {"\xef\xbb\xbf", 3, "UTF-8"},    {0}};

static const signature binaries[] = {
    {"PK\3\4", 4, "a workbook or a zip archive; save each sheet as CSV"},
    {"\xd0\xcf\x11\xe0", 4, "an old Excel workbook; save each sheet as CSV"},
    {"\x1f\x8b", 2, "compressed with gzip; unpack it first"},
    {"SQLite format 3", 16, "an SQLite database; write its tables out as CSV"},
    {"Taula\r\n", 8, "a Taula database; the database comes first among the arguments"},
    {"<?xml", 5, "XML; export it as CSV or JSON"},
    {0}};

static const char *recognise(const signature *known, const char *bytes, size_t size) {
    while (known->bytes && (size < known->size || memcmp(bytes, known->bytes, known->size) != 0))
        known++;
    return known->meaning;
}

// Without a mark, UTF-16 shows by the zeros beside its separators and digits.
static const char *wide_encoding(const char *bytes, size_t size) {
    size_t zeros[2] = {0};
    size = size < SAMPLE ? size : SAMPLE;
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += !bytes[i] && bytes[(i ^ 1) % size];
    const size_t most = zeros[1] > zeros[0];
    return zeros[most] * 10 < size || zeros[most] < 2 || zeros[!most] * 4 > zeros[most] ? NULL
           : most                                                                       ? "UTF-16LE"
                                                                                        : "UTF-16BE";
}

static bool is_letter(unsigned char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

// Western text has its accents one or two at a time among plain letters. Other scripts come in runs.
static bool is_western_run(const unsigned char *run, size_t length, bool in_word) {
    static const char punctuation[] = "\x80\x84\x85\x91\x92\x93\x94\x96\x97\x99\xa0\xa1\xab\xb0\xbb\xbf";
    size_t letters = 0, marked = 0;
    for (size_t i = 0; i < length; i++) {
        if (strchr("\x81\x83\x8d\x8f\x90\x9d", run[i])) return false;
        letters += run[i] >= 0xc0, marked += strchr(punctuation, run[i]) != NULL;
    }
    return length == 1 || (length <= 3 && letters + marked == length && (in_word || !letters));
}

static tl_status guess_narrow(const char *path, const char *text, size_t size, size_t valid) {
    size_t western = 0, other = 0, characters = 0, strays = 0;
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0, step; i < size; i += step ? step : 1)
        step = tli_utf8_length(text + i, size - i), characters += step > 1, strays += !step;
    for (size_t i = 0, end; i < size; i = end + 1) {
        for (end = i; end < size && bytes[end] >= 0x80;)
            end++;
        if (end > i)
            ++*(is_western_run(bytes + i, end - i, is_letter(bytes[end]) || (i && is_letter(bytes[i - 1])))
                    ? &western
                    : &other);
    }
    if (characters >= 2 * strays)
        return TLI_FAIL(TL_ERR_FORMAT,
                        "%s: the byte 0x%02x is not UTF-8, though the rest is; mend it, or name the encoding "
                        "with --encoding",
                        tli_text_place(path, text, text + valid).text, bytes[valid]);
    if (other * 20 <= western) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT,
                    "%s: the text is neither UTF-8 nor Western European; name its encoding with --encoding, "
                    "such as gbk, shift_jis, euc-kr, big5 or windows-1251",
                    tli_text_place(path, text, text + valid).text);
}

static tl_status convert(const char *path, const char *encoding, tli_string *text) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return TLI_FAIL(TL_ERR_ARG, "--encoding: this system knows no '%s'", encoding);
    tli_string out = {0};
    char *from = text->data;
    bool bad = false;
    for (size_t left = text->count; left && !bad && tli_string_room(&out, left + 16);) {
        char *end = out.data + out.count;
        size_t spare = out.capacity - out.count - 1;
        bad = iconv(converter, &from, &left, &end, &spare) == (size_t)-1 && errno != E2BIG;
        out.count = (size_t)(end - out.data);
    }
    // Some converters hold the last letter back, in case an accent follows.
    size_t room = 16;
    char *to = tli_string_room(&out, room);
    if (to) (void)iconv(converter, NULL, NULL, &to, &room), out.count = (size_t)(to - out.data);
    (void)iconv_close(converter);
    tli_string_free(text);
    *text = out;
    const char *done = tli_string_text(text);
    TLI_TRY(tli_string_status(text));
    if (!bad) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "%s: the text is not %s here, or is cut short; --encoding names another",
                    tli_text_place(path, done, done + text->count).text, encoding);
}

static tl_status decode(tli_reading *reading, const char *path, tli_string *text) {
    const char *binary = recognise(binaries, text->data, text->count);
    if (binary) return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "this is %s", binary);
    const char *encoding = recognise(marks, text->data, text->count);
    if (!encoding) encoding = reading->desc->encoding;
    if (!encoding) encoding = wide_encoding(text->data, text->count);
    const size_t valid = encoding ? 0 : tli_utf8_span(text->data, text->count);
    if (!encoding && valid < text->count && !memchr(text->data, 0, text->count)) {
        TLI_TRY(guess_narrow(path, text->data, text->count, valid));
        tli_warn(reading, "%s: read as Windows-1252; if its accents are wrong, give --encoding", path);
        encoding = "WINDOWS-1252";
    }
    if (encoding) TLI_TRY(convert(path, encoding, text));
    // Old programs pad a file with NULs, or end it with Ctrl-Z.
    while (text->count && (!text->data[text->count - 1] || text->data[text->count - 1] == 0x1a))
        text->count--;
    const char *whole = tli_string_text(text), *end = whole + strlen(whole);
    if (end < whole + text->count)
        return TLI_FAIL(TL_ERR_FORMAT, "%s: text cannot hold a NUL byte; is this a binary file?",
                        tli_text_place(path, whole, end).text);
    const size_t good = encoding ? text->count : valid;
    return good >= text->count ? TL_OK
                               : TLI_FAIL(TL_ERR_FORMAT, "%s: this is not UTF-8",
                                          tli_text_place(path, whole, whole + good).text);
}

// Stops once it is past `limit`. Pipes tell no size beforehand.
static tl_status slurp(const char *path, size_t limit, bool whole, tli_string *text) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        const int cause = errno;
        return TLI_FAIL(cause == ENOENT ? TL_ERR_NOT_FOUND : TL_ERR_IO, "cannot open '%s': %s",
                        tli_short_path(path).text, strerror(cause));
    }
    const long size = whole && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    if (size) rewind(file);
    bool large = size > 0 && (size_t)size > limit;
    for (size_t step = size > 0 ? (size_t)size + 1 : SAMPLE, got = step;
         !large && got == step && tli_string_room(text, step);) {
        text->count += got = fread(text->data + text->count, 1, step, file);
        large = text->count > limit;
    }
    const int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    (void)tli_string_text(text);
    if (cause) return TLI_FAIL(TL_ERR_IO, "cannot read '%s': %s", tli_short_path(path).text, strerror(cause));
    if (large && whole)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, path, "it is larger than the limit of %zu MiB", limit >> 20);
    return tli_string_status(text);
}

// Text that is copied from a README or a chat may bring its code fence along. The lines keep their numbers.
static void blank_fence(char *text, size_t size) {
    while (size && strchr(" \r\n", text[size - 1]))
        size--;
    if (size < 7 || strncmp(text, "```", 3) != 0 || strncmp(text + size - 4, "\n```", 4) != 0) return;
    memset(text, ' ', strcspn(text, "\r\n"));
    memset(text + size - 3, ' ', 3);
}

tl_status tli_read_text(tli_reading *reading, const char *path, char **text, size_t *size) {
    tli_string bytes = {0};
    tl_status status = slurp(path, TL_MAX_IMPORT_FILE, true, &bytes);
    if (status == TL_OK) status = decode(reading, path, &bytes);
    size_t start = 0;
    while (status == TL_OK && strncmp(bytes.data + start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    *size = bytes.count - start;
    if (status == TL_OK && !(*text = tli_arena_text(&reading->arena, bytes.data + start, *size)))
        status = TL_ERR_NOMEM;
    tli_string_free(&bytes);
    if (status == TL_OK) blank_fence(*text, *size);
    if (status == TL_OK && !(*text)[strspn(*text, " \t\r\n")])
        return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "%s", "the file is empty");
    return status;
}

// Tabs that only indent a line do not count.
bool tli_has_tabs(const char *path) {
    tli_string bytes = {0};
    size_t lines = 0, tabbed = 0;
    bool filled = false, inner = false;
    if (slurp(path, 4 * SAMPLE, false, &bytes) != TL_OK) bytes.count = 0;
    for (size_t i = 0; i <= bytes.count; i++) {
        const unsigned char byte = i < bytes.count ? (unsigned char)bytes.data[i] : '\n';
        if (byte == '\n' || byte == '\r') lines += filled, tabbed += inner, filled = inner = false;
        inner |= filled && byte == '\t';
        filled |= byte > ' ' && byte < 0xfe;
    }
    tli_string_free(&bytes);
    return tabbed * 2 > lines;
}

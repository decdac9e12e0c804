// What a cell's stored text means: numbers by their formats, dates, and strings with their escapes.
#include <float.h>
#include <stdio.h>

#include "import/xlsx/book.h"
#include "schema/types.h"
#include "tool/numerals.h"

#define MOST_CODE_DIGITS 32
#define MS_PER_DAY INT64_C(86400000)

// Days from 0000-03-01, the start of a cycle of 400 years.
#define DAY_1899_12_30 693899
#define DAY_1904_01_01 695361
#define DAY_0001_01_01 306
#define DAY_9999_12_31 3652364

/* ---- Number formats ---- */

// Those from 27 to 36 and from 50 on differ by language. Some are a date in one and a time in another.
tli_number_format tli_built_in_format(size_t id) {
    static const struct {
        uint8_t first, last, meaning;
    } ranges[] = {{14, 17, TLI_MEANS_DATE},     {18, 21, TLI_MEANS_TIME}, {22, 22, TLI_MEANS_DATE_AND_TIME},
                  {27, 31, TLI_MEANS_DATE},     {32, 33, TLI_MEANS_TIME}, {34, 36, TLI_MEANS_DATE},
                  {45, 45, TLI_MEANS_TIME},     {47, 47, TLI_MEANS_TIME}, {46, 46, TLI_MEANS_DURATION},
                  {50, 58, TLI_MEANS_DATE},     {71, 74, TLI_MEANS_DATE}, {75, 76, TLI_MEANS_TIME},
                  {78, 78, TLI_MEANS_TIME},     {80, 80, TLI_MEANS_TIME}, {77, 77, TLI_MEANS_DATE_AND_TIME},
                  {79, 79, TLI_MEANS_DURATION}, {81, 81, TLI_MEANS_DATE}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (id >= ranges[i].first && id <= ranges[i].last) return (tli_number_format){ranges[i].meaning, 0};
    return (tli_number_format){0};
}

// The length of the piece that a format's code starts with: a quoted text, something in brackets, a character
// that the one before it makes literal, or one character.
static size_t piece_length(const char *code) {
    if (*code == '"' || *code == '[') {
        const char *end = strchr(code + 1, *code == '"' ? '"' : ']');
        return end ? (size_t)(end - code) + 1 : strlen(code);
    }
    return strchr("\\_*", *code) && code[1] ? 2 : 1;
}

// Such as [h] or [mm], and not a colour, a condition or a language.
static bool is_elapsed_time(const char *piece, size_t length) {
    return *piece == '[' && length > 2 && strspn(piece + 1, "hHmMsS") == length - 2;
}

tli_number_format tli_custom_format(const char *code) {
    const size_t zeros = strspn(code, "0");
    if (zeros > 1 && zeros <= MOST_CODE_DIGITS && (!code[zeros] || code[zeros] == ';'))
        return (tli_number_format){TLI_MEANS_CODE, (uint8_t)zeros};
    bool has_date = false;
    bool has_time = false;
    bool has_month_or_minute = false;
    // The first section is the one for positive numbers.
    for (; *code && *code != ';'; code += piece_length(code)) {
        if (is_elapsed_time(code, piece_length(code))) return (tli_number_format){TLI_MEANS_DURATION, 0};
        if (strchr("dDyY", *code)) has_date = true;
        if (strchr("hHsS", *code)) has_time = true;
        if (strchr("mM", *code)) has_month_or_minute = true;
    }
    if (has_time) return (tli_number_format){has_date ? TLI_MEANS_DATE_AND_TIME : TLI_MEANS_TIME, 0};
    return (tli_number_format){has_date || has_month_or_minute ? TLI_MEANS_DATE : TLI_MEANS_NUMBER, 0};
}

/* ---- Dates and times, in ISO 8601 ---- */

typedef struct date {
    int year, month, day;
} date;

// With years that start in March, a leap day is the last of its year, of its century and of its 400 years.
static date date_of_day(int64_t day) {
    static const int month_lengths[] = {31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31, 29};
    static const struct {
        int days, years, most;
    } cycles[] = {{146097, 400, 25}, {36524, 100, 3}, {1461, 4, 24}, {365, 1, 3}};
    TLI_ASSERT(day >= DAY_0001_01_01 && day <= DAY_9999_12_31);
    int rest = (int)day;
    int year = 0;
    for (size_t i = 0; i < sizeof cycles / sizeof *cycles; i++) {
        int count = rest / cycles[i].days;
        if (count > cycles[i].most) count = cycles[i].most;
        year += count * cycles[i].years;
        rest -= count * cycles[i].days;
    }
    int month = 0;
    for (; month < 11 && rest >= month_lengths[month]; month++)
        rest -= month_lengths[month];
    return (date){month < 10 ? year : year + 1, (month + 2) % 12 + 1, rest + 1};
}

// False if it is outside the years 1 to 9999.
static bool date_of_serial(int64_t serial, bool from_1904, date *found) {
    int64_t day = serial + (from_1904 ? DAY_1904_01_01 : DAY_1899_12_30);
    // Excel counts a 29th of February 1900. It has no dates before that year, but LibreOffice has.
    const bool is_early_1900 = !from_1904 && serial > 0 && serial <= 60;
    if (is_early_1900) day++;
    if (day < DAY_0001_01_01 || day > DAY_9999_12_31) return false;
    *found = is_early_1900 && serial == 60 ? (date){1900, 2, 29} : date_of_day(day);
    return true;
}

// Appends hours, minutes, seconds, and any milliseconds.
static void add_time(tli_number_spelling *out, const char *before, int64_t ms) {
    TLI_ASSERT(ms >= 0);
    size_t length = strlen(out->text);
    length += (size_t)snprintf(out->text + length, sizeof out->text - length, "%s%02d:%02d:%02d", before,
                               (int)(ms / 3600000), (int)(ms / 60000 % 60), (int)(ms / 1000 % 60));
    if (ms % 1000) (void)snprintf(out->text + length, sizeof out->text - length, ".%03d", (int)(ms % 1000));
}

// Gives every part that the value has, even one that its format does not show. False if it is out of range.
static bool spell_moment(double days, tli_number_meaning meaning, bool from_1904, tli_number_spelling *out) {
    if (fabs(days) > DAY_9999_12_31) return false;
    const int64_t ms = (int64_t)(days * (double)MS_PER_DAY + (days < 0 ? -0.5 : 0.5));
    const bool is_dateless = ms >= 0 && ms < MS_PER_DAY && !from_1904;
    const bool is_time = meaning == TLI_MEANS_TIME && ms <= MS_PER_DAY;
    *out = (tli_number_spelling){.kind = TLI_CELL_JSON_STRING};
    if (meaning == TLI_MEANS_DURATION || is_time || is_dateless) {
        add_time(out, ms < 0 ? "-" : "", ms < 0 ? -ms : ms);
        return true;
    }
    const int64_t time = (ms % MS_PER_DAY + MS_PER_DAY) % MS_PER_DAY;
    date day;
    if (!date_of_serial((ms - time) / MS_PER_DAY, from_1904, &day)) return false;
    (void)snprintf(out->text, sizeof out->text, "%04d-%02d-%02d", day.year, day.month, day.day);
    if (time || meaning != TLI_MEANS_DATE) add_time(out, "T", time);
    return true;
}

/* ---- Numbers ---- */

// No two texts of up to 15 digits give one double.
bool tli_is_short_decimal(const char *stored) {
    const char *digits = *stored == '-' ? stored + 1 : stored;
    const char *at = digits;
    while (*at >= '0' && *at <= '9')
        at++;
    if (at == digits || (*digits == '0' && at > digits + 1)) return false;
    if (*at == '.') {
        at++;
        while (*at >= '0' && *at <= '9')
            at++;
        if (at[-1] == '0' || at[-1] == '.' || strncmp(digits, "0.000000", 8) == 0) return false;
    }
    return !*at && at - digits <= DBL_DIG;
}

// The fewest digits that give the number, so 0.10000000000000001 is 0.1.
static void spell_plainly(tl_value number, tli_number_spelling *out) {
    const tli_digits digits = tli_number_text(&number, false);
    _Static_assert(sizeof digits.text + 2 <= sizeof out->text, "there must be room for a fraction");
    memcpy(out->text, digits.text, sizeof digits.text);
    out->kind = TLI_CELL_JSON_SOURCE;
    if (!tli_number_may_be_rounded(&number) || strchr(digits.text, 'e')) return;
    // The digits of a large real may be those of another integer than the one that it is.
    const size_t length = strlen(digits.text);
    tl_value again;
    if (tli_number_parse(digits.text, length, false, &again) && again.type != TL_F64 && tli_make_real(&again))
        return;
    memcpy(out->text + length, ".0", sizeof ".0");
}

bool tli_spell_number(const char *stored, tli_number_format format, bool from_1904,
                      tli_number_spelling *out) {
    const tli_chars text = tli_chars_trim((tli_chars){stored, strlen(stored)});
    tl_value number;
    if (!tli_number_parse(text.start, text.length, false, &number)) return false;
    const double real = tli_number_as_real(&number);
    if (!isfinite(real)) return false;
    if (format.meaning >= TLI_MEANS_DATE && spell_moment(real, format.meaning, from_1904, out)) return true;
    spell_plainly(number, out);
    const size_t length = strlen(out->text);
    if (format.meaning != TLI_MEANS_CODE || strspn(out->text, "0123456789") != length) return true;
    out->kind = TLI_CELL_JSON_STRING;
    if (length >= format.digits) return true;
    memmove(out->text + format.digits - length, out->text, length + 1);
    memset(out->text, '0', format.digits - length);
    return true;
}

/* ---- Strings ---- */

// Writes the character of `count` escapes at `*to`, and moves that on. They are UTF-16, as those of JSON are.
// False for NUL and for half of a character.
static bool undo_escape(const char *text, size_t count, char **to) {
    char json[sizeof "'_uXXXX_uXXXX'"] = "\"";
    for (size_t i = 0; i < count; i++) {
        const char *escape = text + i * TLI_XLSX_ESCAPE_LENGTH;
        if (!tli_starts_as_xlsx_escape(escape) || escape[TLI_XLSX_ESCAPE_LENGTH - 1] != '_') return false;
        if (strncmp(escape, "_x0000_", TLI_XLSX_ESCAPE_LENGTH) == 0) return false;
        (void)snprintf(json + strlen(json), sizeof "_uXXXX'", "\\u%.4s%s", escape + 2,
                       i + 1 < count ? "" : "\"");
    }
    unsigned char room[2 * sizeof json];
    tli_arena arena = TLI_ARENA_IN((tl_allocator){0}, room);
    tl_value character;
    const tli_json source = {json, json, json + strlen(json)};
    if (tli_json_unquote(source, &arena, &character) != TL_OK) return false;
    memcpy(*to, character.as.text.chars, character.as.text.length);
    *to += character.as.text.length;
    return true;
}

// Returns the new length. An escape that gives no character stays as it is.
static size_t undo_escapes(char *text) {
    char *to = text;
    for (const char *from = text; *from;) {
        if (*from == '_' && undo_escape(from, 1, &to)) {
            from += TLI_XLSX_ESCAPE_LENGTH;
        } else if (*from == '_' && undo_escape(from, 2, &to)) {
            from += 2 * TLI_XLSX_ESCAPE_LENGTH;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return (size_t)(to - text);
}

tl_status tli_keep_string(tli_arena *arena, const char *text, size_t length, tli_xlsx_value *value) {
    *value = (tli_xlsx_value){0};
    if (!length) return TL_OK;
    char *copy = tli_arena_text(arena, text, length);
    if (!copy) return TL_ERR_NOMEM;
    if (strstr(copy, "_x")) length = undo_escapes(copy);
    // As in CSV, mere spaces do not make a column of numbers one of texts.
    const tli_cell_kind kind = tli_is_blank(copy) ? TLI_CELL_UNTYPED : TLI_CELL_JSON_STRING;
    *value = (tli_xlsx_value){copy, (uint32_t)length, kind};
    return TL_OK;
}

void tli_start_run(tli_runs *runs, tli_xml *xml, const char *name) {
    TLI_ASSERT(xml->depth > runs->depth);
    if (xml->depth == runs->depth + 1) runs->is_phonetic = strcmp(name, "rPh") == 0;
    xml->keeps_text = !runs->is_phonetic && strcmp(name, "t") == 0;
}

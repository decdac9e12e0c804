// What a workbook can hold: texts, numbers and the names of sheets.
#include "export/workbook_text.h"

#include <float.h>
#include <stdio.h>

#include "import/xlsx/xlsx.h"
#include "schema/types.h"

#define LONGEST_SHEET_NAME 31

/* ---- Texts ---- */

// Of the character that starts with this byte; 0 if none does.
static size_t units_of_byte(char byte) {
    if ((byte & 0xc0) == 0x80) return 0;
    return (byte & 0xf8) == 0xf0 ? 2 : 1;
}

size_t tli_utf16_length(const char *text) {
    size_t length = 0;
    for (; *text; text++)
        length += units_of_byte(*text);
    return length;
}

// The character that `text` starts with, if it must be escaped; or else 0. An XML parser would make a line
// feed of a carriage return.
static unsigned character_to_escape(const char *text) {
    const unsigned char byte = (unsigned char)*text;
    if (byte < ' ') return byte == '\t' || byte == '\n' ? 0 : byte;
    if (byte == 0xef && strncmp(text, "\xef\xbf\xbe", 3) == 0) return 0xfffe;
    if (byte == 0xef && strncmp(text, "\xef\xbf\xbf", 3) == 0) return 0xffff;
    // Even without its last underscore, since the escape of the next character would supply that.
    return tli_starts_as_xlsx_escape(text) ? byte : 0;
}

const char *tli_escape_for_cell(tli_string *buffer, const char *text) {
    const char *rest = text;
    buffer->count = 0;
    for (const char *at = text; *at; at++) {
        const unsigned character = character_to_escape(at);
        if (!character) continue;
        tli_string_add(buffer, rest, (size_t)(at - rest));
        tli_string_format(buffer, "_x%04X_", character);
        rest = character < 0x80 ? at + 1 : at + 3;
    }
    if (rest == text) return text;
    tli_string_put(buffer, rest);
    return tli_string_text(buffer);
}

/* ---- Numbers ---- */

bool tli_number_fits_cell(const char *text, double *number) {
    tl_value value;
    if (!tli_number_parse(text, strlen(text), false, &value)) return false;
    *number = tli_number_as_real(&value);
    const double size = fabs(*number);
    if (value.type != TL_F64) return size < 1e15;
    if (size == 0) return !signbit(*number);
    if (!isfinite(size) || size < 1e-307 || size > 1e307) return false;
    // A spreadsheet saves 15 digits, and libxlsxwriter 16.
    for (int precision = DBL_DIG; precision <= DBL_DIG + 1; precision++) {
        char digits[32];
        const int length = snprintf(digits, sizeof digits, "%.*e", precision - 1, *number);
        if (!tli_number_parse(digits, (size_t)length, false, &value) || value.as.real != *number)
            return false;
    }
    return true;
}

/* ---- The names of sheets ---- */

// At most `room` code units of a table's name, with a hyphen for each character that Excel does not allow.
static tli_sheet_name allowed_name(const char *table, size_t room) {
    tli_sheet_name name = {0};
    size_t length = 0;
    while (*table && units_of_byte(*table) <= room) {
        const size_t size = tli_utf8_length(table, strlen(table));
        if (strchr("[]:*?/\\\t\n", *table) || character_to_escape(table)) {
            name.text[length++] = '-';
        } else {
            memcpy(name.text + length, table, size);
            length += size;
        }
        room -= units_of_byte(*table);
        table += size;
    }
    if (name.text[0] == '\'') name.text[0] = '-';
    if (length && name.text[length - 1] == '\'') name.text[length - 1] = '-';
    return name;
}

// Case does not count.
static tl_id id_of_sheet_name(tli_sheet_name name) {
    for (char *at = name.text; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at = (char)(*at - 'A' + 'a');
    return tl_id_from_name(tl_id_nil(), name.text);
}

tl_status tli_choose_sheet_name(tl_table *taken, const char *table, tli_sheet_name *name) {
    TLI_ASSERT(*table && tli_utf8_span(table, strlen(table)) == strlen(table));
    *name = allowed_name(table, LONGEST_SHEET_NAME);
    // Excel keeps the name History for itself.
    for (size_t number = 2;
         tl_table_has(taken, id_of_sheet_name(*name)) || tli_same_letters(name->text, "History"); number++) {
        char suffix[24];
        const size_t length = (size_t)snprintf(suffix, sizeof suffix, "~%zu", number);
        *name = allowed_name(table, LONGEST_SHEET_NAME - length);
        memcpy(name->text + strlen(name->text), suffix, length + 1);
    }
    return tl_table_insert(taken, id_of_sheet_name(*name), NULL);
}

// The text of entries. Reading accepts any text, since a damaged entry can only look like a change.
#include "import/source/source.h"

static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

// A mark takes this many digits of 6 bits.
#define MARK_DIGITS 11

// A token takes digits of 5 bits, the lowest first. All but the last have this bit too.
#define MORE 32U
#define LONGEST_TOKEN 13

// Between the two tokens of a cell.
#define STORED_AS '~'

// A line has about this many cells, so that a change to one row makes a small diff, and so does a change to
// all.
#define CELLS_PER_LINE 32

uint64_t tli_token_of_text(const char *text, size_t length) {
    uint64_t number = 0;
    size_t count = 0;
    for (; count < length && number < TLI_EXACT_TOKENS && text[count] >= '0' && text[count] <= '9'; count++)
        number = number * 10 + (uint64_t)(text[count] - '0');
    const bool is_plain = length && count == length && (*text != '0' || length == 1);
    if (is_plain && number < TLI_EXACT_TOKENS) return tli_token_of_number(number);
    const uint64_t high_bit = 2 * TLI_EXACT_TOKENS;
    return high_bit | (tl_id_from_data(tl_id_nil(), text, length).lo & (high_bit - 1));
}

uint64_t tli_mark_of(tl_id id) {
    const tl_id hash = tl_id_from_data(id, NULL, 0);
    return hash.hi ^ hash.lo;
}

/* ---- Reading ---- */

static unsigned value_of_digit(char digit) {
    if (digit >= 'a') return (unsigned)(digit - 'a' + 36) & 63;
    if (digit == '_') return 63;
    if (digit >= 'A') return (unsigned)(digit - 'A' + 10);
    return digit == '-' ? 62 : (unsigned)(digit - '0') & 63;
}

static bool ends_entry(char byte) {
    return !byte || byte == ' ';
}

size_t tli_encoded_length(const char *encoded) {
    return strcspn(encoded, " ");
}

bool tli_next_entry(tli_entry_reader *reader, tli_entry *entry) {
    while (!reader->at || !*reader->at) {
        if (reader->next_row == reader->rows.count) return false;
        reader->at = ((const char *const *)reader->rows.items)[reader->next_row++];
    }
    const char *at = reader->at;
    entry->mark = 0;
    for (int i = 0; i < MARK_DIGITS && !ends_entry(*at); i++)
        entry->mark |= (uint64_t)value_of_digit(*at++) << (6 * i);
    entry->cells = at;
    at += tli_encoded_length(at);
    reader->at = *at ? at + 1 : at;
    return true;
}

static const char *read_token(const char *at, uint64_t *token) {
    *token = 0;
    for (int i = 0; i < LONGEST_TOKEN && !ends_entry(*at); i++) {
        const unsigned value = value_of_digit(*at++);
        *token |= (uint64_t)(value % MORE) << (5 * i);
        if (value < MORE) break;
    }
    return at;
}

void tli_decode_cells(const char *encoded, tli_cell_tokens *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        encoded = read_token(encoded, &cells[i].said);
        cells[i].stored = cells[i].said;
        if (*encoded == STORED_AS) encoded = read_token(encoded + 1, &cells[i].stored);
    }
}

/* ---- Writing ---- */

static char *write_token(char *to, uint64_t token) {
    for (; token >= MORE; token /= MORE)
        *to++ = digits[MORE + token % MORE];
    *to++ = digits[token];
    return to;
}

void tli_encode_cells(tli_string *out, const tli_cell_tokens *cells, size_t count) {
    while (count && !cells[count - 1].said && !cells[count - 1].stored)
        count--;
    char *to = tli_string_room(out, count * (2 * LONGEST_TOKEN + 1));
    if (!to) return;
    for (size_t i = 0; i < count; i++) {
        to = write_token(to, cells[i].said);
        if (cells[i].stored == cells[i].said) continue;
        *to++ = STORED_AS;
        to = write_token(to, cells[i].stored);
    }
    out->count = (size_t)(to - out->data);
}

static void start_entry(tli_entry_writer *writer, uint64_t mark) {
    char text[1 + MARK_DIGITS] = " ";
    for (int i = 0; i < MARK_DIGITS; i++)
        text[1 + i] = digits[(mark >> (6 * i)) & 63];
    const size_t skipped = writer->line.count ? 0 : 1;
    tli_string_add(&writer->line, text + skipped, sizeof text - skipped);
}

static void end_line(tli_entry_writer *writer) {
    if (!writer->line.count) return;
    const char *line = tli_arena_text(writer->arena, writer->line.data, writer->line.count);
    writer->line.count = 0;
    if (line && TLI_ROOM(TLI_HEAP, writer->lines, 1) == TL_OK) {
        TLI_PUSH(writer->lines, line);
    } else {
        writer->failed = true;
    }
}

// The marks decide where lines end, so adding a row does not shift the others from line to line.
static void end_entry(tli_entry_writer *writer, uint64_t mark, size_t cell_count) {
    size_t entries_per_line = CELLS_PER_LINE / 2;
    while (entries_per_line > 1 && entries_per_line * cell_count > CELLS_PER_LINE)
        entries_per_line /= 2;
    if (!(mark & (entries_per_line - 1))) end_line(writer);
}

void tli_write_entry(tli_entry_writer *writer, uint64_t mark, const tli_cell_tokens *cells) {
    start_entry(writer, mark);
    tli_encode_cells(&writer->line, cells, writer->column_count);
    end_entry(writer, mark, writer->column_count);
}

void tli_copy_entry(tli_entry_writer *writer, tli_entry entry) {
    start_entry(writer, entry.mark);
    tli_string_add(&writer->line, entry.cells, tli_encoded_length(entry.cells));
    end_entry(writer, entry.mark, writer->column_count);
}

tl_status tli_finish_entries(tli_entry_writer *writer, tl_list *rows) {
    end_line(writer);
    const size_t count = writer->lines.count;
    void *items = tli_arena_array(writer->arena, count, sizeof(char *));
    if (items) tli_copy(items, (const void *)writer->lines.data, count * sizeof(char *));
    *rows = (tl_list){items, count};
    const bool failed = !items || writer->failed || writer->line.failed;
    tli_string_free(&writer->line);
    TLI_RELEASE(TLI_HEAP, writer->lines);
    *writer = (tli_entry_writer){.arena = writer->arena, .column_count = writer->column_count};
    return failed ? TLI_FAIL(TL_ERR_NOMEM, "no memory to remember the imported rows") : TL_OK;
}

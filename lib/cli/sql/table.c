// A statement's rows as aligned text, for people. They are printed a page at a time, and a column is as wide
// as its widest line so far.
#include <locale.h>
#include <wchar.h>

#include "cli/sql/sql.h"

#define WIDEST 80         // columns of the terminal; a cell's longer lines are wrapped
#define GAP 2             // spaces between cells
#define PAGE_CELLS 100000 // a page ends with the row that reaches this

typedef struct cell {
    size_t start; // in the page's text; it advances as the cell's lines are printed
    size_t end;
    bool right_aligned;
} cell;

typedef struct page {
    size_t columns;
    bool has_header;        // its first row is the columns' names
    TLI_VEC(cell) cells;    // row by row
    TLI_VEC(size_t) widths; // of each column
    tli_string text;        // of all the cells: UTF-8 with no control characters but '\n'
    tli_string value;       // the one that is being added
    tli_string out;
} page;

/* ---- Measuring ---- */

// Of one valid character. Without a UTF-8 locale, each is taken to be one column wide.
static size_t width_of(const char *bytes, size_t length) {
    TLI_ASSERT(length >= 1 && length <= 4);
    if (length == 1) return 1;
    uint32_t code = (unsigned char)bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3f);
    const int width = wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

typedef struct line {
    size_t end;   // in the page's text
    size_t width; // in columns of the terminal
    size_t next;  // where the following line starts
} line;

// The first line of what is left of a cell. A long one ends at a space if it can.
static line first_line(const page *self, const cell *rest) {
    TLI_ASSERT(rest->start <= rest->end && rest->end <= self->text.count);
    const char *text = self->text.data;
    size_t at = rest->start;
    size_t width = 0;
    line to_last_space = {0};
    while (at < rest->end) {
        if (text[at] == '\n') return (line){at, width, at + 1};
        if (text[at] == ' ') to_last_space = (line){at, width, at + 1};
        const size_t length = tli_utf8_length(text + at, rest->end - at);
        const size_t character_width = width_of(text + at, length);
        if (width + character_width > WIDEST) {
            if (to_last_space.width > 0) return to_last_space;
            break;
        }
        at += length;
        width += character_width;
    }
    return (line){at, width, at};
}

/* ---- Filling a page ---- */

// Adds text with escapes for what has no width of its own: control characters, and bytes that are not UTF-8.
static void put_escaped(tli_string *to, const char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        const unsigned char byte = (unsigned char)text[at];
        const size_t length = tli_utf8_length(text + at, size - at);
        if (byte == '\r' && at + 1 < size && text[at + 1] == '\n') {
            // The line feed alone ends the line.
        } else if (byte == '\t') {
            tli_string_put(to, "\\t");
        } else if (length == 0 || byte == 0x7f || (byte < ' ' && byte != '\n')) {
            tli_string_format(to, "\\x%02x", byte);
        } else if (cli_starts_with_c1_control(text + at, length)) {
            tli_string_format(to, "\\x%02x", (unsigned char)text[at + 1]);
        } else {
            tli_string_add(to, text + at, length);
        }
        at += length > 0 ? length : 1;
    }
}

// False if there is no memory.
static bool add_cell(page *self, const char *text, size_t size, bool right_aligned) {
    cell added = {.start = self->text.count, .right_aligned = right_aligned};
    put_escaped(&self->text, text, size);
    added.end = self->text.count;
    if (self->text.failed || TLI_ROOM(TLI_HEAP, self->cells, 1) != TL_OK) return false;
    size_t *widest = &self->widths.data[self->cells.count % self->columns];
    TLI_PUSH(self->cells, added);

    while (added.start < added.end) {
        const line first = first_line(self, &added);
        if (first.width > *widest) *widest = first.width;
        TLI_ASSERT(first.next > added.start);
        added.start = first.next;
    }
    return true;
}

static bool add_header(page *self, sqlite3_stmt *statement) {
    if (TLI_ROOM(TLI_HEAP, self->widths, self->columns) != TL_OK) return false;
    for (int i = 0; i < (int)self->columns; i++) {
        TLI_PUSH(self->widths, 1);
        const char *name = sqlite3_column_name(statement, i);
        if (!name || !add_cell(self, name, strlen(name), false)) return false;
    }
    self->has_header = true;
    return true;
}

static bool add_row(page *self, sqlite3_stmt *statement) {
    for (int i = 0; i < (int)self->columns; i++) {
        const int type = sqlite3_column_type(statement, i);
        const bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        self->value.count = 0;
        cli_sql_put_value(&self->value, statement, i);
        if (self->value.failed || !add_cell(self, self->value.data, self->value.count, is_number))
            return false;
    }
    return true;
}

/* ---- Printing a page ---- */

static void put_repeated(tli_string *out, char byte, size_t count) {
    char *room = tli_string_room(out, count);
    if (!room) return;
    memset(room, byte, count);
    out->count += count;
}

// Adds the next line of each cell of a row. Returns whether any has more lines.
static bool put_line(page *self, cell *row) {
    bool more = false;
    size_t spaces = 0; // written only once text follows them, so that no line ends in any
    for (size_t i = 0; i < self->columns; i++) {
        const line first = first_line(self, &row[i]);
        TLI_ASSERT(first.width <= self->widths.data[i]);
        const size_t padding = self->widths.data[i] - first.width;
        if (row[i].right_aligned) spaces += padding;
        if (first.end > row[i].start) {
            put_repeated(&self->out, ' ', spaces);
            tli_string_add(&self->out, self->text.data + row[i].start, first.end - row[i].start);
            spaces = 0;
        }
        if (!row[i].right_aligned) spaces += padding;
        spaces += GAP;

        row[i].start = first.next;
        if (row[i].start < row[i].end) more = true;
    }
    tli_string_put(&self->out, "\n");
    return more;
}

// A name is aligned as the first value under it that is not empty.
static void align_header(page *self) {
    cell *cells = self->cells.data;
    for (size_t column = 0; column < self->columns; column++) {
        size_t first = column + self->columns;
        while (first < self->cells.count && cells[first].start == cells[first].end)
            first += self->columns;
        cells[column].right_aligned = first < self->cells.count && cells[first].right_aligned;
    }
}

static void underline_header(page *self) {
    for (size_t i = 0; i < self->columns; i++) {
        if (i > 0) put_repeated(&self->out, ' ', GAP);
        put_repeated(&self->out, '-', self->widths.data[i]);
    }
    tli_string_put(&self->out, "\n");
}

// Leaves the page empty.
static void print_page(page *self) {
    TLI_ASSERT(self->cells.count % self->columns == 0);
    if (self->has_header) align_header(self);
    for (size_t first = 0; first < self->cells.count; first += self->columns) {
        bool more = true;
        while (more)
            more = put_line(self, self->cells.data + first);
        if (first == 0 && self->has_header) underline_header(self);
    }
    cli_write(self->out.data, self->out.count);
    self->has_header = false;
    self->cells.count = 0;
    self->text.count = 0;
    self->out.count = 0;
}

static int print_rows(page *self, sqlite3_stmt *statement) {
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE) return code;
    self->columns = (size_t)sqlite3_column_count(statement); // only now: a step may prepare it again
    if (self->columns == 0) return SQLITE_MISUSE;
    if (!add_header(self, statement)) return SQLITE_NOMEM;
    while (code == SQLITE_ROW) {
        if (!add_row(self, statement)) return SQLITE_NOMEM;
        if (self->cells.count >= PAGE_CELLS) print_page(self);
        if (ferror(stdout)) return SQLITE_IOERR;
        code = sqlite3_step(statement);
    }
    if (code == SQLITE_DONE) print_page(self);
    return self->out.failed ? SQLITE_NOMEM : code;
}

int cli_sql_print_table(sqlite3_stmt *statement) {
    // For wcwidth(). If there is no such locale, uselocale() changes nothing.
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t before = uselocale(unicode);
    page self = {0};
    const int code = print_rows(&self, statement);
    tli_string_free(&self.text);
    tli_string_free(&self.value);
    tli_string_free(&self.out);
    TLI_RELEASE(TLI_HEAP, self.cells);
    TLI_RELEASE(TLI_HEAP, self.widths);
    (void)uselocale(before);
    if (unicode) freelocale(unicode);
    return code;
}

// However a table is saved, an import gives that table or names an option.
#include <stdio.h>

#include "import/project.h"

TestSuite(saved, .init = project_start, .fini = project_finish);

#define MAX_ROWS 6
#define MAX_COLUMNS 4

typedef struct grid {
    size_t width, height;
    const char *cells[MAX_ROWS][MAX_COLUMNS]; // the first row is the header
} grid;

typedef struct style {
    char separator;
    const char *line_end;
    bool quotes_all, has_decimal_commas, has_title, has_blank_rows;
    size_t empty_columns;
} style;

#define PICK(state, array) (array)[random_below(state, sizeof(array) / sizeof *(array))]

static grid random_grid(uint64_t *state) {
    static const char *const names[] = {"name", "cost", "home", "rank"};
    static const char *const keys[] = {"", "rat", "bat", "imp", "#ff0000", "ogre"};
    static const char *const kinds[][6] = {
        {"1", "20", "-3", "400", "", "5"},
        {"1.5", "0.25", "12", "1.125", "", "3.75"},
        {"den", "a, b", "5\" nail", "x;y", "two\nlines", "\"Aye\""},
        {"cave", "", "pit|hole", "tab\there", "a,b\nc,d", "# one"},
    };
    grid made = {.width = 2 + random_below(state, MAX_COLUMNS - 1),
                 .height = 2 + random_below(state, MAX_ROWS - 1)};
    for (size_t column = 0; column < made.width; column++) {
        const size_t kind = random_below(state, sizeof kinds / sizeof *kinds);
        made.cells[0][column] = names[column];
        for (size_t row = 1; row < made.height; row++)
            made.cells[row][column] = column ? PICK(state, kinds[kind]) : keys[row];
    }
    return made;
}

static void write_cell(FILE *file, const char *text, style how) {
    const bool is_number = strspn(text, "0123456789.-") == strlen(text);
    const bool has_comma = how.has_decimal_commas && is_number && strchr(text, '.');
    const bool needs_quotes =
        strpbrk(text, "\"\n") || strchr(text, how.separator) || (has_comma && how.separator == ',');
    const bool is_quoted = needs_quotes || how.quotes_all;
    if (is_quoted) (void)fputc('"', file);
    for (; *text; text++) {
        if (*text == '"') (void)fputc('"', file);
        (void)fputc(has_comma && *text == '.' ? ',' : *text, file);
    }
    if (is_quoted) (void)fputc('"', file);
}

static void save(const grid *table, style how) {
    FILE *file = fopen("t.csv", "wb");
    cr_assert_not_null(file);
    if (how.has_title) (void)fprintf(file, "All the mobs%s%s", how.line_end, how.line_end);
    for (size_t row = 0; row < table->height; row++) {
        for (size_t column = 0; column < table->width + how.empty_columns; column++) {
            if (column) (void)fputc(how.separator, file);
            if (column < table->width) write_cell(file, table->cells[row][column], how);
        }
        (void)fputs(how.line_end, file);
        if (how.has_blank_rows && row == 2) (void)fputs(how.line_end, file);
    }
    cr_assert_eq(fclose(file), 0);
}

Test(saved, a_table_is_read_as_it_was_or_refused_with_an_option) {
    static const char separators[] = {',', ';', '\t'};
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    const size_t rounds = 1500;
    size_t refusals = 0;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        uint64_t state = seed;
        const grid table = random_grid(&state);
        start_afresh();
        save(&table, (style){.separator = ',', .line_end = "\n"});
        OK(import_as_is((tl_import_desc){
            .paths = TEXTS("t.csv"), .header_line = 1, .quotes = true, .keep_notes = true, .decimal = '.'}));
        cr_assert_eq(counts.rows, table.height - 1);
        char clean[1024];
        (void)snprintf(clean, sizeof clean, "%s", as_json("t"));

        style how = {.separator = PICK(&state, separators)};
        how.line_end = PICK(&state, line_ends);
        how.quotes_all = !random_below(&state, 4);
        how.has_decimal_commas = how.separator == ';' && random_below(&state, 2);
        how.has_title = !random_below(&state, 4);
        how.has_blank_rows = !random_below(&state, 4);
        how.empty_columns = random_below(&state, 2);
        start_afresh();
        save(&table, how);
        if (import_as_is((tl_import_desc){.paths = TEXTS("t.csv")}) == TL_OK) {
            cr_assert_str_eq(as_json("t"), clean, "seed %u gives %s, not %s", (unsigned)seed, as_json("t"),
                             clean);
        } else {
            cr_assert(strstr(tl_last_error(), "give --"), "seed %u: %s", (unsigned)seed, tl_last_error());
            refusals++;
        }
    }
    cr_assert_lt(refusals, rounds / 5, "%zu refusals", refusals);
}

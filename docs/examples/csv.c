#include "csv.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 256 };

typedef struct reader {
    const char *at;
    char *cell_text; // as large as the file, so that any record fits
    int line;
    size_t count;
    const char *cells[MAX_COLUMNS];
    const char *error;
} reader;

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    char *text = NULL;
    for (size_t room = 1 << 16;; room *= 2) {
        char *larger = realloc(text, room + 1);
        if (larger) *size += fread(larger + *size, 1, room - *size, file), text = larger;
        if (!larger || ferror(file)) free(text), text = NULL;
        if (!text || *size < room) break;
    }
    fclose(file);
    if (text) text[*size] = '\0';
    return text;
}

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

// Copies one cell to `out`, without its quotes and the spaces around it, and returns the end of the copy.
static char *read_cell(reader *in, char separator, char *out) {
    in->at += strspn(in->at, " ");
    if (*in->at == '"') {
        for (in->at++; *in->at && (*in->at != '"' || *++in->at == '"'); in->at++) {
            in->line += ends_line(in->at);
            *out++ = *in->at;
            if (!in->at[1]) in->error = "a quote is never closed";
        }
    }
    char *end = out;
    for (; *in->at && *in->at != separator && !strchr("\r\n", *in->at); in->at++) {
        *out++ = *in->at;
        if (*in->at != ' ') end = out;
    }
    *end = '\0';
    return end + 1;
}

// Returns whether any cell of the record has text.
static bool read_record(reader *in, char separator) {
    char *out = in->cell_text;
    bool filled = false;
    for (in->count = 0;; in->at++) {
        const char *cell = in->cells[in->count++] = out;
        out = read_cell(in, separator, out);
        filled = filled || *cell;
        if (*in->at != separator) break;
        if (in->count == MAX_COLUMNS) return in->error = "more than 256 columns", true;
    }
    in->at += *in->at == '\r';
    in->at += *in->at == '\n';
    in->line++;
    return filled;
}

static size_t column(const reader *in, const char *name) {
    for (size_t i = 0; i < in->count; i++) {
        const char *cell = in->cells[i], *wanted = name;
        while (*wanted && tolower((unsigned char)*cell) == *wanted)
            cell++, wanted++;
        if (!*wanted && !*cell) return i;
    }
    return MAX_COLUMNS;
}

// The header is the first line that has both names, and it settles the separator. Returns 0 if there is none.
static char find_header(reader *in, const char *first, const char *second) {
    while (*in->at) {
        const reader start = *in;
        for (const char *separator = ",;\t"; *separator; separator++) {
            *in = start;
            read_record(in, *separator);
            if (column(in, first) < MAX_COLUMNS && column(in, second) < MAX_COLUMNS) return *separator;
        }
    }
    return 0;
}

static bool visit_records(reader *in, const char *path, const char *first, const char *second,
                          csv_visitor *visit, void *ctx) {
    const char separator = find_header(in, first, second);
    if (!separator) {
        fprintf(stderr, "%s: no line names the columns '%s' and '%s'\n", path, first, second);
        return false;
    }
    const size_t a = column(in, first), b = column(in, second);
    for (in->error = NULL; *in->at;) {
        const int line = in->line;
        if (!read_record(in, separator)) continue;
        if (!in->error && (a >= in->count || b >= in->count)) in->error = "too few columns";
        if (!in->error) in->error = visit(in->cells[a], in->cells[b], ctx);
        if (in->error) {
            fprintf(stderr, "%s:%d: %s\n", path, line, in->error);
            return false;
        }
    }
    return true;
}

bool csv_read(const char *folder, const char *file, const char *first, const char *second, csv_visitor *visit,
              void *ctx) {
    char path[4096];
    size_t size = 0;
    snprintf(path, sizeof path, "%s/%s", folder, file);
    char *text = read_file(path, &size), *cell_text = text ? calloc(size + 1, 1) : NULL;
    bool done = false;
    if (!cell_text) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
    } else if (strlen(text) < size) {
        fprintf(stderr, "%s: this is UTF-16 or not text; save it as UTF-8 CSV\n", path);
    } else {
        reader in = {
            .at = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), .cell_text = cell_text, .line = 1};
        done = visit_records(&in, path, first, second, visit, ctx);
    }
    free(cell_text);
    free(text);
    return done;
}

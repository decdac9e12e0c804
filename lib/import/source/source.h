// What a database remembers of the files that were imported into it: the resource TL_SOURCES_TABLE. With
// that as the common ancestor, importing a file again is a three-way merge. docs/formats.md has the encoding.
#ifndef TLI_SOURCE_H
#define TLI_SOURCE_H

#include "tool/buffer.h"
#include "tool/catalog.h"

// A table or a field, by the name that it had when it was first remembered.
typedef struct tli_lasting_name {
    const char *name;
    uint32_t namesakes; // how many others had been renamed from that name by then
} tli_lasting_name;

typedef struct tli_source_column {
    const char *name; // in the file
    tli_lasting_name field;
    bool typed; // an option has given it its type
} tli_source_column;

// The options that settle how a file is read. Each is 0 where none was given.
typedef struct tli_dialect {
    const char *encoding;
    uint64_t header_line;
    char separator, decimal;
    bool no_header, no_quotes;
    bool quotes, keep_notes, skip_notes;
} tli_dialect;

typedef struct tli_source_file {
    const char *path;  // from the import's root
    const char *part;  // of a file that has several, such as the sheet of a workbook; or NULL
    const char *shape; // see tli_sheet
    tli_dialect dialect;
    tl_list rows; // of texts, each with some *entries*: what the file said in one row
} tli_source_file;

// With a grid's name after it, the name under which its map is remembered.
#define TLI_GRID_SOURCE "$grid:"

// All that is remembered for one table, link or grid.
typedef struct tli_source {
    tli_lasting_name table;
    tl_list columns; // of tli_source_column. An entry's cells follow them, so they are only ever added to.
    tl_list files;   // of tli_source_file
} tli_source;

TLI_INLINE const tli_source_column *tli_source_column_at(const tli_source *source, size_t number) {
    TLI_ASSERT(number < source->columns.count);
    return (const tli_source_column *)source->columns.items + number;
}

TLI_INLINE const tli_source_file *tli_source_file_at(const tli_source *source, size_t number) {
    TLI_ASSERT(number < source->files.count);
    return (const tli_source_file *)source->files.items + number;
}

/* ---- store.c ---- */

// Gives a list of tli_source, which is good until the next write to the resource. It is empty if the database
// has no such resource. TL_ERR_FORMAT if that is damaged.
tl_status tli_sources_read(const tl_db *db, tl_list *sources);

// Does nothing if the database has the resource.
tl_status tli_sources_add_table(tl_db *db);

// Sorts the sources, and replaces all that is remembered.
tl_status tli_sources_write(tl_db *db, tli_source *sources, size_t count);

// Each gives an id that is the same for the same thing, in every version of a database.
tl_id tli_id_of_lasting_name(tli_lasting_name name);
tl_id tli_id_of_source_file(const tli_source_file *file);

// The file of a sorted list that has the path and the part of `like`, or NULL.
const tli_source_file *tli_find_source_file(tl_list files, const tli_source_file *like);

// For qsort().
int tli_compare_source_files(const void *a, const void *b);

/* ---- names.c ---- */

tli_lasting_name tli_lasting_table_name(const tl_db *db, const char *name);
tli_lasting_name tli_lasting_field_name(const tl_table *table, const char *name);

// The number of the field that has this lasting name. SIZE_MAX if it has been dropped.
size_t tli_find_lasting_field(const tl_table *table, tli_lasting_name name);

// The source of the table or link that is now called `name`, or NULL. That need not exist.
const tli_source *tli_find_source(const tl_db *db, tl_list sources, const char *name);

// Stores a copy of the shape of the table's first file that has one, or NULL.
tl_status tli_shape_of_table(const tl_db *db, const tl_table *table, tli_arena *arena, const char **shape);

/* ---- entries.c ---- */

// A *token* stands for a value's text, so that a change can be noticed. It is 0 for null. A natural number
// below this limit gives itself plus 1, and anything else a hash above the limit.
#define TLI_EXACT_TOKENS (UINT64_C(1) << 38)

TLI_INLINE uint64_t tli_token_of_number(uint64_t number) {
    TLI_ASSERT(number < TLI_EXACT_TOKENS);
    return number + 1;
}

// What is remembered where two branches disagree. It is the token of nothing, so the cell counts as changed.
#define TLI_UNKNOWN_TOKEN (TLI_EXACT_TOKENS + 1)

// The entry of a chunk has its position, and then its cells themselves.
enum { TLI_CHUNK_POSITION = 3, TLI_CHUNK_TOKENS = TLI_CHUNK_POSITION + 256 };

// The text need not end with a NUL.
uint64_t tli_token_of_text(const char *text, size_t length);

// One cell of an entry. The two differ where the field has another text for the cell's value.
typedef struct tli_cell_tokens {
    uint64_t said;   // by the file
    uint64_t stored; // by the database, for that
} tli_cell_tokens;

// An entry names its row by a *mark*, which is a hash of the id.
uint64_t tli_mark_of(tl_id id);

// The key of a mark in a table.
TLI_INLINE tl_id tli_id_of_mark(uint64_t mark) {
    return (tl_id){0, mark};
}

typedef struct tli_entry {
    uint64_t mark;
    const char *cells; // encoded
} tli_entry;

// Goes through a file's entries. Starts with only `rows` set.
typedef struct tli_entry_reader {
    tl_list rows;
    size_t next_row;
    const char *at;
} tli_entry_reader;

bool tli_next_entry(tli_entry_reader *reader, tli_entry *entry);

// Fills `count` cells. Those that the entry lacks are null.
void tli_decode_cells(const char *encoded, tli_cell_tokens *cells, size_t count);

// Returns how many bytes the encoded cells take.
size_t tli_encoded_length(const char *encoded);

void tli_encode_cells(tli_string *out, const tli_cell_tokens *cells, size_t count);

// Makes the `rows` of a file. Starts as zeros, but for the first two members.
typedef struct tli_entry_writer {
    tli_arena *arena; // gets the result
    size_t column_count;
    tli_string line;
    TLI_VEC(const char *) lines;
    bool failed;
} tli_entry_writer;

void tli_write_entry(tli_entry_writer *writer, uint64_t mark, const tli_cell_tokens *cells);
void tli_copy_entry(tli_entry_writer *writer, tli_entry entry);

// Frees what the writer has used, also on failure. It can then be used again.
tl_status tli_finish_entries(tli_entry_writer *writer, tl_list *rows);

/* ---- paths.c ---- */

// The path of whatever is not a regular file, such as a pipe. Its `part` is a number.
#define TLI_NAMELESS "-"

TLI_INLINE bool tli_is_nameless(const tli_source_file *file) {
    return strcmp(file->path, TLI_NAMELESS) == 0;
}

// What follows a path's last slash, or all of it.
const char *tli_base_name(const char *path);

// Stores the folder's absolute path, with a slash at its end.
tl_status tli_find_root(const char *folder, tli_arena *arena, const char **root);

// Stores NULL if `path` is not that of a regular file.
tl_status tli_path_from_root(const char *root, const char *path, tli_arena *arena, const char **result);

bool tli_file_is_gone(const char *root, const tli_source_file *file);

/* ---- match.c ---- */

typedef struct tli_token_rows {
    const uint64_t *tokens; // row by row
    size_t count;
} tli_token_rows;

// Cells that are null in both rows count for nothing.
typedef struct tli_likeness {
    size_t equal, different;
} tli_likeness;

tli_likeness tli_compare_tokens(const uint64_t *a, const uint64_t *b, size_t count);

tl_id tli_id_of_tokens(const uint64_t *tokens, size_t count);

// Gives each new row the number of the old one that it is a version of, or TLI_UNRANKED.
tl_status tli_match_rows(tli_token_rows old_rows, tli_token_rows new_rows, size_t width, uint32_t *partners);

/* ---- merge.c ---- */

// Merges what three versions of a database remember, and writes that to `into`. `base` may be NULL. There are
// no conflicts: a cell that both have changed becomes unknown, and `winner` decides the rest.
tl_status tli_sources_merge(const tl_db *base, const tl_db *winner, const tl_db *loser, tl_db *into);

#endif

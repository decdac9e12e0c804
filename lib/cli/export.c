// `taula export`: tables as CSV, JSON or xlsx, or a whole database as an SQLite file.
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include <taula/export.h>
#include <taula/sql.h>

#include "cli/cli.h"
#include "tool/keys.h"

// In the order of `format_names`.
enum { NO_FORMAT = -1, CSV, JSON, XLSX, SQLITE };
static const char *const format_names[] = {"csv", "json", "xlsx", "sqlite", NULL};

static bool ends_with(const char *path, const char *end) {
    return strlen(path) > strlen(end) && strcasecmp(path + strlen(path) - strlen(end), end) == 0;
}

static bool is_json_lines(const char *path) {
    return ends_with(path, ".jsonl") || ends_with(path, ".ndjson");
}

static int format_of_path(const char *path) {
    if (ends_with(path, ".csv")) return CSV;
    if (ends_with(path, ".json") || is_json_lines(path)) return JSON;
    if (ends_with(path, ".xlsx")) return XLSX;
    if (ends_with(path, ".sqlite") || ends_with(path, ".sqlite3") || ends_with(path, ".db")) return SQLITE;
    return NO_FORMAT;
}

// NULL for stdout.
static const char *output_of(const cli_call *call) {
    const char *output = cli_value(call, "output");
    return output && strcmp(output, "-") != 0 ? output : NULL;
}

/* ---- One file ---- */

typedef struct file_maker {
    const cli_database *database;
    int format;
    tl_export_desc desc;
    tli_arena *arena;
} file_maker;

// Only a workbook holds more than one table.
static tl_status make_file(const file_maker *maker, const tl_table_info *infos, size_t count,
                           tl_buffer *bytes) {
    TLI_ASSERT(count == 1 || maker->format == XLSX);
    if (maker->format != XLSX) return tl_export(maker->database->db, infos->table, &maker->desc, bytes);
    const tl_table **tables = tli_arena_array(maker->arena, count, sizeof(tl_table *));
    if (!tables) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        tables[i] = infos[i].table;
    return tl_export_workbook(maker->database->db, tables, count, bytes);
}

static tl_status check_not_source(const cli_database *database, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return TL_OK;
    if (file.st_ino != database->file.st_ino || file.st_dev != database->file.st_dev) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "'%s' is the database itself; export it somewhere else", path);
}

// Replaces a regular file in one step. A pipe or a device cannot be replaced, and is written to.
static tl_status write_file(const char *path, const tl_buffer *text) {
    struct stat file;
    if (stat(path, &file) != 0 || S_ISREG(file.st_mode))
        return tli_file_replace(path, text->data, text->size);
    FILE *stream = fopen(path, "wb");
    if (stream) {
        const bool written = fwrite(text->data, 1, text->size, stream) == text->size;
        if (fclose(stream) == 0 && written) return TL_OK;
    }
    return TLI_FAIL(TL_ERR_IO, "cannot write '%s': %s", path, strerror(errno));
}

// To stdout if `path` is NULL.
static tl_status export_one(const file_maker *maker, const tl_table_info *infos, size_t count,
                            const char *path) {
    if (path) TLI_TRY(check_not_source(maker->database, path));
    tl_buffer text;
    TLI_TRY(make_file(maker, infos, count, &text));
    tl_status status = TL_OK;
    if (path) {
        status = write_file(path, &text);
    } else {
        cli_write(text.data, text.size);
    }
    tl_buffer_free(&text);
    return status;
}

/* ---- A folder of files ---- */

// Whether some file system would refuse this byte of a file's name, or hide the file for it.
static bool is_unfit(const char *name, size_t at) {
    if (at == 0 && name[0] == '.') return true;
    return (unsigned char)name[at] < ' ' || strchr("/\\:*?\"<>|", name[at]);
}

// Adds a table's file name to `path`. A table's name may hold anything, but its file must lie in the folder,
// and be no other table's even where case is ignored. `repeats` counts how often each name has come again.
static tl_status put_file_name(tli_string *path, const tl_table_info *info, const char *extension,
                               tl_table *repeats) {
    const size_t start = path->count;
    const char *name = cli_name_of(info);
    char folded[200];
    const size_t length = (size_t)tli_quotable(name, sizeof folded - 1);
    TLI_ASSERT(length < sizeof folded);
    for (size_t i = 0; i < length; i++) {
        if (is_unfit(name, i)) {
            tli_string_put(path, "_");
            folded[i] = '_';
        } else {
            tli_string_add(path, name + i, 1);
            folded[i] = (char)(name[i] | 0x20); // the bit of lower case
        }
    }

    const tl_id key = tl_id_from_data(tl_id_nil(), folded, length);
    size_t *repeat_count = tl_table_get_mut(repeats, key);
    if (repeat_count) {
        *repeat_count += 1;
        tli_string_format(path, "~%zu", *repeat_count + 1);
    } else {
        TLI_TRY(tl_table_insert(repeats, key, NULL));
    }
    TLI_TRY(tli_string_status(path));

    // A layer's name always changes, for its colon.
    if (info->kind != TL_GRID_TABLE && strcmp(tli_string_text(path) + start, name) != 0)
        cli_say("warning: '%s' goes to %s.%s", name, tli_string_text(path), extension);
    tli_string_format(path, ".%s", extension);
    return tli_string_status(path);
}

static tl_status write_folder(const cli_database *database, const tl_table_info *infos,
                              const tl_buffer *texts, size_t count, const char *folder,
                              const char *extension) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return TLI_FAIL(TL_ERR_IO, "cannot make the folder '%s': %s", folder, strerror(errno));
    tl_table *repeats = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!repeats) return TL_ERR_NOMEM;
    tli_string path = {0};
    tl_status status = TL_OK;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        path.count = 0;
        tli_string_format(&path, "%s/", folder);
        status = put_file_name(&path, &infos[i], extension, repeats);
        if (status == TL_OK) status = check_not_source(database, tli_string_text(&path));
        if (status == TL_OK) status = write_file(tli_string_text(&path), &texts[i]);
    }
    tli_string_free(&path);
    tl_table_free(repeats);
    return status;
}

// Nothing is written until every table has its text, so that a refusal leaves no mix of old and new files.
static tl_status export_many(const file_maker *maker, const tl_table_info *infos, size_t count,
                             const char *folder) {
    tl_buffer *texts = tli_arena_array(maker->arena, count, sizeof *texts);
    if (!texts) return TL_ERR_NOMEM;
    tl_status status = TL_OK;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        cli_progress("exporting", (double)i / (double)count);
        status = make_file(maker, &infos[i], 1, &texts[i]);
    }
    if (status == TL_OK)
        status = write_folder(maker->database, infos, texts, count, folder, format_names[maker->format]);
    for (size_t i = 0; i < count; i++)
        tl_buffer_free(&texts[i]);
    return status;
}

/* ---- The command ---- */

// Returns the new count.
static size_t remove_table(tl_table_info *infos, size_t count, const tl_table *unwanted) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (infos[i].table != unwanted) infos[kept++] = infos[i];
    return kept;
}

// A path that does not exist yet is a file if it has a format's extension, or if just one table is named.
static bool is_folder(const char *output, size_t name_count) {
    struct stat file;
    if (stat(output, &file) == 0) return S_ISDIR(file.st_mode);
    if (ends_with(output, "/")) return true;
    return format_of_path(output) == NO_FORMAT && name_count != 1;
}

static tl_status export_tables(const cli_call *call, const cli_database *database, int format,
                               tli_arena *arena) {
    TLI_ASSERT(format != NO_FORMAT && format != SQLITE);
    const size_t name_count = call->operand_count - 1;
    tl_table_info *infos;
    size_t count;
    TLI_TRY(cli_choose_tables(database->db, call->operands + 1, name_count, arena, &infos, &count));
    // The table of missing rows is left out unless it is named: importing the references makes it again.
    if (name_count == 0) count = remove_table(infos, count, tli_missing_table(database->db));

    const char *output = output_of(call);
    const tl_export_desc desc = {.json = format == JSON,
                                 .raw = cli_given(call, "raw"),
                                 .bom = cli_given(call, "bom"),
                                 .array = cli_given(call, "array"),
                                 .lines = output && is_json_lines(output)};
    const file_maker maker = {database, format, desc, arena};
    if (output && is_folder(output, name_count)) return export_many(&maker, infos, count, output);
    if (count == 1 || format == XLSX) return export_one(&maker, infos, count, output);
    return TLI_FAIL(TL_ERR_ARG, "there are %zu tables to export: name one, or give a folder with --output",
                    count);
}

static tl_status export_database(const cli_call *call, const cli_database *database, int format,
                                 tli_arena *arena) {
    if (format != SQLITE) return export_tables(call, database, format, arena);
    const char *output = output_of(call);
    TLI_ASSUME(output);
    TLI_TRY(check_not_source(database, output));
    return tl_sql_export(database->db, output);
}

// NO_FORMAT after saying that --format is wrong.
static int choose_format(const cli_call *call) {
    if (cli_given(call, "format")) return cli_choice(call, "format", format_names);
    const char *output = output_of(call);
    if (output && format_of_path(output) != NO_FORMAT) return format_of_path(output);
    return CSV;
}

static int run(const cli_call *call) {
    const int format = choose_format(call);
    if (format == NO_FORMAT) return CLI_MISUSED;
    if (format == SQLITE && (!output_of(call) || call->operand_count > 1))
        return cli_misused(call->command, "an SQLite file takes the whole database, and needs --output");
    if (format == XLSX && !output_of(call) && isatty(STDOUT_FILENO))
        return cli_misused(call->command, "a workbook is not text: name a file with --output");
    cli_database database;
    tli_arena arena = {0};
    tl_status status = cli_open(&database, call->operands[0], false);
    if (status == TL_OK) status = export_database(call, &database, format, &arena);
    tli_arena_free(&arena);
    cli_abandon(&database);
    return cli_report(status);
}

const cli_command cli_export = {
    .name = "export",
    .operands = "DB [TABLE]...",
    .summary = "Write tables as CSV, JSON or xlsx, or all as an SQLite file",
    .details =
        "One table goes to standard output, or to the file that --output names. Several, or with none "
        "named all, go to a file each in the folder that it "
        "names, or to a sheet each in one workbook. A TABLE may also be a link, or a layer as GRID:LAYER. "
        "References are written as their "
        "targets' keys.\n"
        "In CSV, a text that a spreadsheet would run as a formula gets an apostrophe before it, which "
        "import takes off again. A value that the format cannot hold, such as text that is not UTF-8, makes "
        "the export fail, and nothing is written.",
    .examples = "taula export game.taula items > items.csv\n"
                "taula export game.taula --format json --output exported/\n"
                "taula export game.taula items monsters --output balance.xlsx\n"
                "taula export game.taula --output game.sqlite",
    .options =
        (const cli_option[]){
            {"format", "csv|json|xlsx|sqlite", "By default, as the output's extension says, or csv."},
            {"output", "PATH", "The file or folder to write."},
            {"array", NULL, "In JSON, an array with every member, not the shape that was imported."},
            {"raw", NULL, "No apostrophes before formulas."},
            {"bom", NULL, "Start with a byte-order mark, by which Excel knows UTF-8."},
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

// taula export
#include <errno.h>
#include <strings.h>

#include <taula/export.h>
#include <taula/sql.h>

#include "cli/cli.h"
#include "tool/keys.h"

enum { CSV, JSON, SQLITE };

static bool ends_with(const char *path, const char *end) {
    return path && strlen(path) > strlen(end) && strcasecmp(path + strlen(path) - strlen(end), end) == 0;
}

static int format_of(const char *path) {
    if (ends_with(path, ".csv")) return CSV;
    if (ends_with(path, ".json")) return JSON;
    return ends_with(path, ".sqlite") || ends_with(path, ".sqlite3") || ends_with(path, ".db") ? SQLITE : -1;
}

static tl_status check_not_source(const cli_database *database, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || facts.st_ino != database->seen.st_ino ||
        facts.st_dev != database->seen.st_dev)
        return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "'%s' is the database itself; export it somewhere else", path);
}

// A pipe or a device cannot be replaced.
static tl_status write_file(const char *path, const tl_buffer *text) {
    struct stat facts;
    if (stat(path, &facts) != 0 || S_ISREG(facts.st_mode))
        return tli_file_replace(path, text->data, text->size);
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(text->data, 1, text->size, file) == text->size;
    if (file) written &= fclose(file) == 0;
    return written ? TL_OK : TLI_FAIL(TL_ERR_IO, "cannot write '%s': %s", path, strerror(errno));
}

static const char *output_of(const cli_call *call) {
    const char *output = cli_value(call, "output");
    return output && strcmp(output, "-") != 0 ? output : NULL;
}

static tl_status export_one(const cli_database *database, const tl_table *table, const tl_export_desc *desc,
                            const char *path) {
    tl_buffer text;
    if (path) TLI_TRY(check_not_source(database, path));
    TLI_TRY(tl_export(database->db, table, desc, &text));
    const tl_status status = path ? write_file(path, &text) : TL_OK;
    if (!path) cli_write(text.data, text.size);
    tl_buffer_free(&text);
    return status;
}

// A name may hold anything, but its file must lie in the folder, and be one of its own on any file system.
static tl_status name_file(tli_string *path, const tl_table_info *info, const char *extension,
                           tl_table *taken) {
    const size_t start = path->count;
    char folded[200];
    const char *name = cli_name_of(info);
    const int length = tli_quotable(name, sizeof folded - 1);
    for (int i = 0; i < length; i++) {
        const bool unfit =
            (unsigned char)name[i] < ' ' || strchr("/\\:*?\"<>|", name[i]) || (!i && *name == '.');
        tli_string_add(path, unfit ? "_" : name + i, 1);
        folded[i] = (char)(unfit ? '_' : name[i] | 0x20);
    }
    const tl_id key = tl_id_from_data(tl_id_nil(), folded, (size_t)length);
    size_t *earlier = tl_table_get_mut(taken, key);
    if (earlier) tli_string_format(path, "~%zu", ++*earlier + 1);
    if (!earlier) TLI_TRY(tl_table_insert(taken, key, NULL));
    if (info->kind != TL_GRID_TABLE && strcmp(tli_string_text(path) + start, name) != 0)
        cli_say("warning: '%s' goes to %s%s", name, tli_string_text(path), extension);
    tli_string_put(path, extension);
    return tli_string_status(path);
}

static tl_status write_folder(const cli_database *database, const tl_table_info *infos,
                              const tl_buffer *texts, size_t count, const char *folder,
                              const char *extension) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return TLI_FAIL(TL_ERR_IO, "cannot make the folder '%s': %s", folder, strerror(errno));
    tl_table *taken = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    tli_string path = {0};
    tl_status status = taken ? TL_OK : TL_ERR_NOMEM;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        path.count = 0;
        tli_string_format(&path, "%s/", folder);
        status = name_file(&path, &infos[i], extension, taken);
        if (status == TL_OK) status = check_not_source(database, tli_string_text(&path));
        if (status == TL_OK) status = write_file(tli_string_text(&path), &texts[i]);
    }
    tli_string_free(&path);
    tl_table_free(taken);
    return status;
}

// Nothing is written until every table has its text, so that a refusal leaves no mix of old and new files.
static tl_status export_many(const cli_database *database, const tl_table_info *infos, size_t count,
                             const tl_export_desc *desc, const char *folder, tli_arena *arena) {
    tl_buffer *texts = tli_arena_array(arena, count + 1, sizeof *texts);
    if (!texts) return TL_ERR_NOMEM;
    tl_status status = TL_OK;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        cli_progress("exporting", (double)i / (double)count);
        status = tl_export(database->db, infos[i].table, desc, &texts[i]);
    }
    if (status == TL_OK)
        status = write_folder(database, infos, texts, count, folder, desc->json ? ".json" : ".csv");
    for (size_t i = 0; i < count; i++)
        tl_buffer_free(&texts[i]);
    return status;
}

static tl_status export_tables(const cli_call *call, const cli_database *database, int format,
                               tli_arena *arena) {
    const char *output = output_of(call);
    const tl_export_desc desc = {format == JSON, cli_value(call, "raw") != NULL,
                                 cli_value(call, "bom") != NULL};
    size_t count;
    tl_table_info *infos;
    TLI_TRY(
        cli_choose_tables(database->db, call->operands + 1, call->operand_count - 1, arena, &infos, &count));
    // References give the placeholders' keys back by themselves.
    for (size_t i = count; i-- && call->operand_count == 1;)
        if (infos[i].table == tli_missing_table(database->db))
            memmove(infos + i, infos + i + 1, (--count - i) * sizeof *infos);
    struct stat facts;
    const bool folder =
        output && (stat(output, &facts) == 0
                       ? S_ISDIR(facts.st_mode)
                       : ends_with(output, "/") || (format_of(output) < 0 && call->operand_count != 2));
    if (folder) return export_many(database, infos, count, &desc, output, arena);
    if (count == 1) return export_one(database, infos->table, &desc, output);
    return TLI_FAIL(TL_ERR_ARG, "there are %zu tables to export: name one, or give a folder with --output",
                    count);
}

static int run(const cli_call *call) {
    const char *output = output_of(call);
    const int format = cli_value(call, "format") || format_of(output) < 0
                           ? cli_choice(call, "format", (const char *[]){"csv", "json", "sqlite", NULL})
                           : format_of(output);
    if (format < 0) return CLI_MISUSED;
    if (format == SQLITE && (!output || call->operand_count > 1))
        return cli_misused(call->command, "an SQLite file takes the whole database, and needs --output");
    cli_database database;
    tli_arena arena = {0};
    tl_status status = cli_open(&database, call->operands[0], false);
    if (status == TL_OK && format == SQLITE) status = check_not_source(&database, output);
    if (status == TL_OK)
        status = format == SQLITE ? tl_sql_export(database.db, output)
                                  : export_tables(call, &database, format, &arena);
    tli_arena_free(&arena);
    return cli_conclude(&database, status);
}

const cli_command cli_export = {
    .name = "export",
    .operands = "DB [TABLE]...",
    .summary = "Write tables as CSV or JSON, or all as an SQLite file",
    .details =
        "One table goes to standard output, or to the file that --output names. Several, or with none "
        "named all, go to a file each in the folder that it "
        "names. A TABLE may also be a link, or a layer as GRID:LAYER. References are written as their "
        "targets' keys.\n"
        "In CSV, a text that a spreadsheet would run as a formula gets an apostrophe before it, which "
        "import takes off again. A value that the format cannot hold, such as text that is not UTF-8, makes "
        "the export fail, and nothing is written.",
    .examples = "taula export game.taula items > items.csv\n"
                "taula export game.taula --format json --output exported/\n"
                "taula export game.taula --output game.sqlite",
    .options =
        (const cli_option[]){
            {"format", "csv|json|sqlite", "By default, as the output's extension says, or csv."},
            {"output", "PATH", "The file or folder to write."},
            {"raw", NULL, "No apostrophes before formulas."},
            {"bom", NULL, "Start with a byte-order mark, by which Excel knows UTF-8."},
            {0}},
    .least = 1,
    .most = SIZE_MAX,
    .run = run,
};

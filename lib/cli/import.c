// `taula import`: brings spreadsheets, JSON and the files of editors into a database.
#include <stdlib.h>

#include <taula/import.h>

#include "cli/cli.h"
#include "sandbox/sandbox.h"

static void warn(const char *text, void *ctx) {
    (void)ctx;
    cli_say("warning: %s", text);
}

static void progress(const char *stage, double fraction, void *ctx) {
    (void)ctx;
    cli_progress(stage, fraction);
}

static void print_conflict(const tl_conflict *conflict, void *ctx) {
    (void)ctx;
    cli_print("conflict: %s: %s\n", conflict->subject, conflict->cause);
    cli_print("  database: %s\n", conflict->ours ? conflict->ours : "(absent)");
    cli_print("  file:     %s\n", conflict->theirs ? conflict->theirs : "(absent)");
}

static tl_texts texts(const cli_call *call, const char *name) {
    const cli_option_values *values = cli_values(call, name);
    return (tl_texts){.items = values->items, .count = values->count};
}

// A character, given as itself or by its name. 0 if the option is not given, and -1 if it is neither.
static int character(const cli_call *call, const char *option) {
    static const struct {
        const char *name;
        char character;
    } names[] = {
        {"tab", '\t'}, {"\\t", '\t'}, {"comma", ','}, {"semicolon", ';'}, {"point", '.'}, {"space", ' '},
    };
    const char *value = cli_value(call, option);
    if (!value) return 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(value, names[i].name) == 0) return names[i].character;
    return strlen(value) == 1 ? (unsigned char)value[0] : -1;
}

// A line's number. 0 if the option is not given, and -1 if it is no such number.
static long line_number(const cli_call *call, const char *option) {
    const char *value = cli_value(call, option);
    if (!value) return 0;
    char *end;
    const long number = strtol(value, &end, 10);
    return *end == '\0' && number >= 1 ? number : -1;
}

// The sides also have the names that `taula merge` gives them. False, after a message, for any other.
static bool read_preference(const cli_call *call, tl_preference *prefer) {
    const int choice =
        cli_choice(call, "prefer", (const char *const[]){"database", "file", "ours", "theirs", NULL});
    *prefer = TL_PREFER_NEITHER;
    if (cli_given(call, "prefer")) *prefer = choice % 2 ? TL_PREFER_THEIRS : TL_PREFER_OURS;
    return choice >= 0;
}

static void summarise(const char *verb, const tl_import_counts *counts) {
    tli_string text = {0};
    tli_string_format(&text, "%s %zu row%s (%zu new) into %zu table%s", verb, counts->rows,
                      cli_plural(counts->rows), counts->added, counts->tables, cli_plural(counts->tables));
    if (counts->references)
        tli_string_format(&text, ", with %zu reference%s (%zu missing)", counts->references,
                          cli_plural(counts->references), counts->missing);
    if (counts->maps)
        tli_string_format(&text, ", and %zu tile layer%s", counts->layers, cli_plural(counts->layers));
    if (counts->removed)
        tli_string_format(&text, "; removed %zu that the files no longer have", counts->removed);
    if (counts->kept)
        tli_string_format(&text, "; kept %zu change%s made in the database", counts->kept,
                          cli_plural(counts->kept));
    if (counts->conflicts)
        tli_string_format(&text, "; settled %zu conflict%s", counts->conflicts,
                          cli_plural(counts->conflicts));
    cli_say("%s", tli_string_text(&text));
    tli_string_free(&text);
}

static tl_status print_difference(const tl_difference *difference, void *ctx) {
    (void)ctx;
    cli_print_difference(difference);
    return TL_OK;
}

static void warn_of_check(const char *check, const char *cause) {
    cli_say("warning: the import breaks the check '%s' (%s): replace it with 'taula check --add'", check,
            cause);
}

static tl_status copy_database(tl_db *db, tl_db **copy) {
    tl_buffer bytes;
    *copy = tl_db_new(NULL);
    if (!*copy) return TL_ERR_NOMEM;
    TLI_TRY(tl_db_save_memory(db, &bytes));
    const tl_status status = tl_db_load_memory(*copy, bytes.data, bytes.size);
    tl_buffer_free(&bytes);
    return status;
}

// `before` is a copy of the database, if the import may edit its fields or is a dry run.
static tl_status import_and_save(cli_database *database, tl_db *before, const tl_import_desc *desc,
                                 bool is_dry) {
    tl_import_counts counts;
    TLI_TRY(tl_import(database->db, desc, &counts));
    if (before) TLI_TRY(tli_find_broken_checks(database->db, before, before, warn_of_check));
    if (is_dry) {
        TLI_TRY(tl_db_diff(before, database->db, print_difference, NULL));
    } else {
        cli_progress("saving", 0.9);
        TLI_TRY(cli_save(database));
    }
    summarise(is_dry ? "nothing was saved; without --dry-run, this would have imported" : "imported",
              &counts);
    return TL_OK;
}

// Files are remembered by their paths from the database's own folder, which hold in every clone.
static tl_status open_and_import(const char *path, tl_import_desc desc, bool is_dry) {
    tli_string root = {0};
    const char *slash = strrchr(path, '/');
    tli_string_add(&root, path, slash ? (size_t)(slash - path) + 1 : 0);
    tli_string_put(&root, ".");
    desc.root = tli_string_text(&root);
    cli_database database;
    tl_db *before = NULL;
    tl_status status = cli_open(&database, path, true);
    if (status == TL_OK) status = tli_string_status(&root);
    if (status == TL_OK && (is_dry || desc.renames.count || desc.drops.count))
        status = copy_database(database.db, &before);
    const bool is_new = !database.file.st_mode;
    if (status == TL_OK && is_new && !before) tl_private_db_skip_edges(database.db);
    if (status == TL_OK) status = import_and_save(&database, before, &desc, is_dry);
    tl_db_free(before);
    cli_abandon(&database);
    tli_string_free(&root);
    return status;
}

static int run(const cli_call *call) {
    const int separator = character(call, "separator");
    if (separator < 0) return cli_misused(call->command, "--separator takes one character, or 'tab'");
    const int decimal = character(call, "decimal");
    if (decimal != 0 && decimal != '.' && decimal != ',')
        return cli_misused(call->command, "--decimal takes point or comma");
    const long header_line = line_number(call, "header-line");
    if (header_line < 0) return cli_misused(call->command, "--header-line takes a line's number, from 1");
    tl_preference prefer;
    if (!read_preference(call, &prefer)) return CLI_MISUSED;

    const tl_import_desc desc = {
        .paths = {call->operands + 1, call->operand_count - 1},
        .except = call->operands[0],
        .table = cli_value(call, "table"),
        .keys = texts(call, "key"),
        .keyless = texts(call, "no-key"),
        .refs = texts(call, "ref"),
        .ref_files = texts(call, "refs"),
        .types = texts(call, "type"),
        .links = texts(call, "link"),
        .encoding = cli_value(call, "encoding"),
        .separator = (char)separator,
        .decimal = (char)decimal,
        .header_line = (size_t)header_line,
        .sheets = texts(call, "sheet"),
        .no_header = cli_given(call, "no-header"),
        .no_quotes = cli_given(call, "no-quotes"),
        .quotes = cli_given(call, "quotes"),
        .keep_notes = cli_given(call, "keep-notes"),
        .skip_notes = cli_given(call, "skip-notes"),
        .raw = cli_given(call, "raw"),
        .prune = cli_given(call, "prune"),
        .one_row = cli_given(call, "one-row"),
        .keyed = cli_given(call, "keyed"),
        .source = cli_value(call, "source"),
        .renames = texts(call, "rename"),
        .drops = texts(call, "drop"),
        .prefer = prefer,
        .overwrite = cli_given(call, "overwrite"),
        .forget = cli_given(call, "forget"),
        .on_conflict = print_conflict,
        .reshape = true,
        .disposable = true,
        .warn = warn,
        .progress = progress,
    };
    return cli_report(open_and_import(call->operands[0], desc, cli_given(call, "dry-run")));
}

const cli_command cli_import = {
    .name = "import",
    .operands = "DB FILE|DIR...",
    .summary = "Bring in CSV, xlsx, JSON, CastleDB, LDtk and Tiled files",
    .details =
        "Makes DB if there is none, and a table for each file or sheet, named after it. Types, separators "
        "and headers are found out; where a file has two readings, the message names the option that settles "
        "it.\n"
        "A row's id comes from its key, by default the column id, guid, uuid or ---. A table remembers its "
        "key, types, references and options. A reference to an absent row points at a placeholder in the "
        "table 'missing', until a later import brings that row.\n"
        "Importing again is a merge: what only the file has changed is taken, and what only the database has "
        "changed is kept. Where both have changed a cell, the import lists it and writes nothing.\n"
        "Limits: 1999 columns, 16 MiB a cell, JSON nested 256 deep, 1 GiB a file.",
    .examples = "taula import game.taula items.csv recipes.csv --ref recipes.result=items\n"
                "taula import game.taula data/ --refs refs.csv --key names.item,language\n"
                "taula import game.json design.xlsx --dry-run\n"
                "taula import game.taula export-7.csv --table items --prune",
    .options =
        (const cli_option[]){
            {"table", "NAME", "Put all the files into this table."},
            {"key", "TABLE.COLUMN[,COLUMN]", "What tells the table's rows apart."},
            {"no-key", "TABLE", "Do not take its id column for a key."},
            {"ref", "TABLE.PATH=TARGET", "The column, or a path such as drops[].item, holds keys of TARGET."},
            {"refs", "FILE.csv", "Many of those, under the header table,column,target."},
            {"link", "TABLE", "Make a table of two references a many-to-many link."},
            {"type", "TABLE.PATH=TYPE", "Such as int, real, bool, text, json, u8, enum, text[] or f32[3]."},
            {"prune", NULL, "Remove the rows that the files no longer have."},
            {"dry-run", NULL, "Show what would change, and save nothing."},
            {"prefer", "file|database", "The side that wins where both have changed a cell."},
            {"overwrite", NULL, "Take all that the files say, over any edit."},
            {"rename", "TABLE.OLD=NEW", "The file has renamed a column; its field follows."},
            {"drop", "TABLE.COLUMN", "The file has dropped a column; its field goes too."},
            {"source", "FILE", "The file is a new version of this one."},
            {"forget", NULL, "Remember nothing, so the next import is no merge."},
            {"encoding", "NAME", "Such as windows-1252 or shift_jis. The default is UTF-8."},
            {"separator", "CHARACTER", "Or 'tab'."},
            {"decimal", "point|comma", "The decimal mark; the other one parts thousands."},
            {"header-line", "N", "The line that names the columns."},
            {"no-header", NULL, "No line does: the first row is data."},
            {"no-quotes", NULL, "A quotation mark is a character like any other."},
            {"quotes", NULL, "Quotes enclose a cell, even if its lines look like rows."},
            {"keep-notes", NULL, "Rows that look like comments, units or totals are data."},
            {"skip-notes", NULL, "Rows that could be either are not data."},
            {"sheet", "NAME", "Read this sheet of a workbook, and not all."},
            {"one-row", NULL, "A JSON file that is an object is one row."},
            {"keyed", NULL, "Such a file has a row in each member."},
            {"raw", NULL, "Keep the apostrophe that guards a formula, as in '=1+1."},
            {0}},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};

// `taula import`: brings CSV, TSV, JSON and Tiled maps into a database.
#include <stdlib.h>

#include <taula/import.h>

#include "cli/cli.h"

static void warn(const char *text, void *ctx) {
    (void)ctx;
    cli_say("warning: %s", text);
}

static void progress(const char *stage, double fraction, void *ctx) {
    (void)ctx;
    cli_progress(stage, fraction);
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

static void summarise(const tl_import_counts *counts) {
    tli_string text = {0};
    tli_string_format(&text, "imported %zu row%s (%zu new) into %zu table%s", counts->rows,
                      cli_plural(counts->rows), counts->added, counts->tables, cli_plural(counts->tables));
    if (counts->references)
        tli_string_format(&text, ", with %zu reference%s (%zu missing)", counts->references,
                          cli_plural(counts->references), counts->missing);
    if (counts->maps)
        tli_string_format(&text, ", and %zu tile layer%s", counts->layers, cli_plural(counts->layers));
    if (counts->removed)
        tli_string_format(&text, "; removed %zu that the files no longer have", counts->removed);
    cli_say("%s", tli_string_text(&text));
    tli_string_free(&text);
}

static tl_status import_and_save(cli_database *database, const tl_import_desc *desc) {
    tl_import_counts counts;
    TLI_TRY(tl_import(database->db, desc, &counts));
    cli_progress("saving", 0.9);
    TLI_TRY(cli_save(database));
    summarise(&counts);
    return TL_OK;
}

static int run(const cli_call *call) {
    const int separator = character(call, "separator");
    if (separator < 0) return cli_misused(call->command, "--separator takes one character, or 'tab'");
    const int decimal = character(call, "decimal");
    if (decimal != 0 && decimal != '.' && decimal != ',')
        return cli_misused(call->command, "--decimal takes point or comma");
    const long header_line = line_number(call, "header-line");
    if (header_line < 0) return cli_misused(call->command, "--header-line takes a line's number, from 1");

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
        .reshape = true,
        .disposable = true,
        .warn = warn,
        .progress = progress,
    };
    cli_database database;
    tl_status status = cli_open(&database, call->operands[0], true);
    if (status == TL_OK) status = import_and_save(&database, &desc);
    cli_abandon(&database);
    return cli_report(status);
}

const cli_command cli_import = {
    .name = "import",
    .operands = "DB FILE|DIR...",
    .summary = "Bring in CSV, TSV, JSON and Tiled maps",
    .details = "Makes DB if there is none, and a table for each file, named after the file. Types, "
               "encodings, separators and headers are found out; where a file "
               "is ambiguous, the message names the option that settles it.\n"
               "A row's id comes from its key, by default the column id, guid, uuid or ---, so importing "
               "again updates rows in place and keeps what refers to "
               "them. A table remembers its key, types and references. A reference to an absent row points "
               "at a placeholder in the table 'missing', until a "
               "later import brings that row.\n"
               "Limits: 1999 columns, 16 MiB a cell, JSON nested 256 deep, 1 GiB a file.",
    .examples = "taula import game.taula items.csv recipes.csv --ref recipes.result=items\n"
                "taula import game.taula data/ --refs refs.csv --key names.item,language\n"
                "taula import game.taula export-7.csv --table items --prune",
    .options =
        (const cli_option[]){{"table", "NAME", "Put all the files into this table."},
                             {"key", "TABLE.COLUMN[,COLUMN]", "What tells the table's rows apart."},
                             {"no-key", "TABLE", "Do not take its id column for a key."},
                             {"ref", "TABLE.COLUMN=TARGET", "The column holds keys of the table TARGET."},
                             {"refs", "FILE.csv", "Many of those, under the header table,column,target."},
                             {"link", "TABLE", "Make a table of two references a many-to-many link."},
                             {"type", "TABLE.COLUMN=TYPE", "One of int, real, bool, text and json."},
                             {"prune", NULL, "Remove the rows that the files no longer have."},
                             {"encoding", "NAME", "Such as gbk, shift_jis or windows-1251."},
                             {"separator", "CHARACTER", "Or 'tab'."},
                             {"decimal", "point|comma", "The decimal mark; the other one parts thousands."},
                             {"header-line", "N", "The line that names the columns."},
                             {"no-header", NULL, "No line does: the first row is data."},
                             {"no-quotes", NULL, "A quotation mark is a character like any other."},
                             {"quotes", NULL, "Quotes enclose a cell, even if its lines look like rows."},
                             {"keep-notes", NULL, "Rows that look like comments, types or totals are data."},
                             {"skip-notes", NULL, "Rows that could be either are not data."},
                             {"sheet", "NAME", "Read this sheet of a workbook, and not all."},
                             {"raw", NULL, "Keep the apostrophe that guards a formula, as in '=1+1."},
                             {0}},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};

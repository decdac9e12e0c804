// `taula convert`: between the binary format and the text format.
#include <strings.h>

#include <taula/text.h>

#include "cli/cli.h"

// Whether the name is that of a format which only `taula export` writes.
static bool names_export_format(const char *path) {
    static const char *const extensions[] = {".csv", ".tsv", ".sqlite", ".sqlite3"};
    const char *extension = strrchr(path, '.');
    if (!extension) return false;
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (strcasecmp(extension, extensions[i]) == 0) return true;
    return false;
}

// To stdout, as text, if the path is "-".
static tl_status save_to(tl_db *db, const char *path) {
    if (strcmp(path, "-") != 0) return tl_db_save_any(db, path);
    tl_buffer text;
    TLI_TRY(tl_db_save_text(db, &text));
    cli_write(text.data, text.size);
    tl_buffer_free(&text);
    return TL_OK;
}

static int run(const cli_call *call) {
    const char *to = call->operand_count > 1 ? call->operands[1] : "-";
    if (names_export_format(to))
        return cli_misused(call->command,
                           "convert writes only Taula's own formats; for '%s', see 'taula export'", to);
    cli_database from;
    tl_status status = cli_open(&from, call->operands[0], false);
    if (status == TL_OK) status = save_to(from.db, to);
    cli_close(&from);
    return cli_report(status);
}

const cli_command cli_convert = {
    .name = "convert",
    .operands = "FROM [TO]",
    .summary = "Go between the binary format and the text format",
    .details =
        "Saves the database FROM as TO: as text if that ends in .json, and otherwise in the binary format. "
        "Without TO, or with -, it prints the text.\n"
        "The text has one row a line, in an order that follows from the content alone. Converting a text "
        "file to itself puts it back in that form after an edit by hand.",
    .examples = "taula convert game.taula game.json\n"
                "taula convert game.json game.taula\n"
                "taula convert game.taula | grep sword",
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};

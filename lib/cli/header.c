// `taula header`: C structs and field lists for a database's tables.
#include <taula/export.h>

#include "cli/cli.h"

static tl_status print_header(const cli_call *call, const tl_db *db, tli_arena *arena) {
    (void)arena;
    // The default prefix is the file's name up to its first dot.
    const char *path = call->operands[0];
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char stem[64];
    (void)snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "."), name);

    const char *prefix = cli_value(call, "prefix");
    const tl_header_desc desc = {.prefix = prefix ? prefix : stem};
    tl_buffer text;
    TLI_TRY(tl_export_header(db, &desc, &text));
    cli_write(text.data, text.size);
    tl_buffer_free(&text);
    return TL_OK;
}

static int run(const cli_call *call) {
    return cli_run_reader(call, print_header);
}

const cli_command cli_header = {
    .name = "header",
    .operands = "DB",
    .summary = "Write C structs and field lists for the tables",
    .details =
        "Writes a header for C and C++20 with a struct, a list of fields and a typed table for each "
        "table of DB, and a function PREFIX_declare() that adds "
        "them and the links to a database. A game calls that, and then tl_db_load().\n"
        "Each nullable field, such as an imported number, has a has_ member that is false for null. Set it "
        "to store a 0; any other value sets it by itself.",
    .examples = "taula header game.taula > game.h",
    .options = (const cli_option[]){{"prefix", "NAME", "Of every name; by default the database's own."}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

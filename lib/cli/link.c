// `taula link`: adds a link.
#include "cli/cli.h"
#include "tool/catalog.h"
#include "tool/words.h"

static tl_status add_link(cli_database *database, const tl_link_desc *desc) {
    // The core allows that, but SQL and the other commands would take the name for the table's.
    if (tli_table_called(database->db, desc->name))
        return TLI_FAIL(TL_ERR_EXISTS, "there is already a table called '%s'", desc->name);
    if (!tl_db_create_link(database->db, desc)) return tl_last_status();
    TLI_TRY(cli_save(database));
    cli_say("added the link %s", desc->name);
    return TL_OK;
}

static int run(const cli_call *call) {
    const int kind = cli_choice(call, "kind", tli_link_kind_words);
    if (kind < 0) return CLI_MISUSED;
    const int policy = cli_choice(call, "on-delete", tli_on_destroy_words);
    if (policy < 0) return CLI_MISUSED;
    const tl_link_desc desc = {.name = call->operands[1],
                               .inverse_name = cli_value(call, "inverse"),
                               .kind = (tl_link_kind)kind,
                               .on_target_destroy = (tl_on_destroy)policy,
                               .acyclic = cli_given(call, "acyclic")};
    cli_database database;
    tl_status status = cli_open(&database, call->operands[0], false);
    if (status == TL_OK) status = add_link(&database, &desc);
    cli_abandon(&database);
    return cli_report(status);
}

const cli_command cli_link = {
    .name = "link",
    .operands = "DB NAME",
    .summary = "Add a link",
    .details =
        "Adds a link: a set of edges between the rows of any tables. In SQL it is a table with the columns "
        "source and target, and ALTER TABLE and DROP TABLE rename and drop it.",
    .examples = "taula link game.json needs --inverse needed_by --acyclic",
    .options =
        (const cli_option[]){
            {"kind", "KIND", "many_to_many (the default), many_to_one, one_to_many or one_to_one."},
            {"inverse", "NAME", "The name of the other direction."},
            {"on-delete", "POLICY", "When a target is deleted: unlink (the default), cascade or restrict."},
            {"acyclic", NULL, "Refuse edges that would close a cycle."},
            {0}},
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};

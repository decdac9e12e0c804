// Listing, adding and removing the stored checks of a database's file.
#include <taula/sql.h>

#include "cli/cli.h"
#include "sandbox/sandbox.h"

static void put_json(tli_string *text, const tli_check *check) {
    tli_string_put(text, "{\"name\":");
    tli_string_quote(text, check->name, strlen(check->name));
    tli_string_put(text, ",\"sql\":");
    tli_string_quote(text, check->sql, strlen(check->sql));
    tli_string_put(text, "}");
}

tl_status cli_list_checks(const tl_db *db, bool json, tli_arena *arena) {
    tli_check *checks;
    size_t count;
    TLI_TRY(tli_checks_list(db, arena, &checks, &count));
    tli_string text = {.allocator = tli_arena_allocator(arena)};
    if (json) tli_string_put(&text, "[");
    for (size_t i = 0; i < count; i++) {
        if (json) {
            if (i) tli_string_put(&text, ",\n");
            put_json(&text, &checks[i]);
        } else {
            tli_string_format(&text, "%s\t%s\n", checks[i].name, checks[i].sql);
        }
    }
    if (json) tli_string_put(&text, "]\n");
    const char *all = tli_string_text(&text);
    TLI_TRY(tli_string_status(&text));
    cli_write(all, text.count);
    return TL_OK;
}

static tl_status try_check(tl_db *db, const char *sql, double seconds) {
    tli_check_run run = {.db = db, .seconds = seconds};
    TLI_TRY(tli_sandbox_open(&run.connection));
    tl_status status = tl_sql_attach(db, run.connection);
    if (status == TL_OK) status = tli_run_check(&run, sql);
    (void)sqlite3_close(run.connection);
    return status;
}

tl_status cli_add_check(cli_database *database, const char *name, const char *sql, double seconds) {
    const tl_status status = try_check(database->db, sql, seconds);
    if (status != TL_OK) return TLI_FAIL(status, "check '%s': %s", name, tl_last_error());
    tli_check check = {.name = name, .sql = sql};
    TLI_TRY(tli_check_find(database->db, name, &check.id));
    TLI_TRY(tli_check_write(database->db, check));
    TLI_TRY(cli_save(database));
    cli_say("%s the check '%s'", tl_id_is_nil(check.id) ? "added" : "replaced", name);
    return TL_OK;
}

tl_status cli_remove_check(cli_database *database, const char *name) {
    tl_id id;
    TLI_TRY(tli_check_find(database->db, name, &id));
    if (tl_id_is_nil(id)) return TLI_FAIL(TL_ERR_NOT_FOUND, "'%s' has no check '%s'", database->path, name);
    TLI_TRY(tl_entity_destroy(database->db, id));
    TLI_TRY(cli_save(database));
    cli_say("removed the check '%s'", name);
    return TL_OK;
}

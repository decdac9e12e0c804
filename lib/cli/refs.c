// taula refs
#include "cli/cli.h"
#include "tool/keys.h"

typedef struct reached {
    const char *through; // a link's or a table's name
    size_t depth;
} reached;

static tl_status find_by_value(const tl_table *table, size_t field, const char *value, tl_id *id) {
    const char *name = tl_table_fields(table, NULL)[field].name;
    tli_string text = {0};
    size_t count = 0;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        text.count = 0;
        tli_string_field(&text, table, (const char *)tl_table_rows(table) + i * tl_table_row_size(table),
                         name);
        if (strcmp(tli_string_text(&text), value) == 0) *id = tl_table_ids(table)[i], count++;
    }
    tli_string_free(&text);
    if (count == 1) return TL_OK;
    return TLI_FAIL(count ? TL_ERR_ARG : TL_ERR_NOT_FOUND, "table '%s' has %zu rows whose %s is '%s'",
                    tl_table_name(table), count, name, value);
}

// A key of several fields, with commas between them as the commands print it.
static tl_id find_as_printed(const tl_db *db, const tl_table *table, const char *key) {
    tli_string wanted = {0}, text = {0};
    tl_id found = tl_id_nil();
    tli_string_format(&wanted, "%s[%s]", tl_table_name(table), key);
    for (size_t i = 0; i < tl_table_count(table) && tl_id_is_nil(found); i++) {
        text.count = 0;
        tli_string_entity(&text, db, tl_table_ids(table)[i]);
        if (strcmp(tli_string_text(&text), tli_string_text(&wanted)) == 0) found = tl_table_ids(table)[i];
    }
    tli_string_free(&wanted), tli_string_free(&text);
    return found;
}

static tl_status find_row(const cli_call *call, const tl_db *db, tli_arena *arena, tl_id *id) {
    const char *key = call->operands[call->operand_count - 1], *sign = strchr(key, '=');
    tl_table_info *info = NULL;
    size_t count;
    if (call->operand_count == 3) TLI_TRY(cli_choose_tables(db, call->operands + 1, 1, arena, &info, &count));
    if (!tl_id_is_nil(*id = tli_entity_of_key(db, info ? info->table : NULL, tl_text(key)))) return TL_OK;
    if (!info)
        return TLI_FAIL(TL_ERR_NOT_FOUND,
                        "'%s' is not the id of an entity; to find a row by its key, name the table first",
                        key);
    const tl_field *fields = tl_table_fields(info->table, &count);
    const char *column = sign ? tli_arena_text(arena, key, (size_t)(sign - key)) : NULL;
    const size_t field = column ? tli_field_called(fields, count, column) : count;
    if (field < count) return find_by_value(info->table, field, sign + 1, id);
    if (!tl_id_is_nil(*id = find_as_printed(db, info->table, key))) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND,
                    "table '%s' has no row with the key '%s'; COLUMN=VALUE finds one by another column",
                    tl_table_name(info->table), key);
}

// The rows of a table of just two references stand for edges, from the first to the second. Returns the
// table.
static const tl_table *as_edge(const tl_db *db, tl_id id, tl_id ends[2]) {
    const tl_table *table = tl_entity_archetype(db, id)->record;
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < 2; i++) {
        const tl_value end = count == 2 && fields[i].type == TL_REF
                                 ? tl_row_field(table, tl_table_get(table, id), i)
                                 : tl_null();
        if (end.type != TL_ID) return NULL;
        ends[i] = end.as.id;
    }
    return table;
}

static tl_status reach(tl_table *found, tl_id id, const char *through, size_t depth) {
    return tl_table_has(found, id) ? TL_OK : tl_table_insert(found, id, &(reached){through, depth});
}

static tl_status step(const tl_db *db, tl_table *found, tl_id id, bool forward, size_t depth) {
    for (tl_edge_iter it = tl_entity_references(db, id); forward && tl_edge_next(&it);)
        TLI_TRY(reach(found, it.target, tl_link_describe(it.link)->name, depth));
    for (tl_edge_iter it = tl_entity_referrers(db, id); tl_edge_next(&it);) {
        tl_id ends[2];
        const tl_table *join = as_edge(db, it.target, ends);
        if (join && tl_id_equal(ends[!forward], id))
            TLI_TRY(reach(found, ends[forward], tl_table_name(join), depth));
        if (!join && !forward) TLI_TRY(reach(found, it.target, tl_link_describe(it.link)->name, depth));
    }
    return TL_OK;
}

// Its key, and after a tab what it is called.
static void describe(tli_string *line, const tl_db *db, tl_id id) {
    const tl_table *table = tl_entity_archetype(db, id)->record;
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    tli_string_entity(line, db, id);
    tli_string_put(line, "\t");
    const size_t label = tli_label_field(fields, count);
    if (label < count) tli_string_field(line, table, tl_table_get(table, id), fields[label].name);
}

static void print_found(const tl_db *db, const tl_table *found, bool forward) {
    const reached *rows = tl_table_rows(found);
    tli_string line = {0};
    size_t absent = 0;
    for (size_t i = 1; i < tl_table_count(found); i++) {
        line.count = 0;
        describe(&line, db, tl_table_ids(found)[i]);
        for (size_t at = 0; at < line.count; at++)
            if (line.data[at] == '\n' || line.data[at] == '\r') line.data[at] = ' ';
        cli_print("%s\t%zu\t%s\t%s\n", forward ? "uses" : "used by", rows[i].depth, rows[i].through,
                  tli_string_text(&line));
        absent += tl_table_has(tli_missing_table(db), tl_table_ids(found)[i]);
    }
    const size_t count = tl_table_count(found) - 1 - absent;
    line.count = 0;
    if (absent) tli_string_format(&line, ", and %zu that %s missing", absent, absent == 1 ? "is" : "are");
    cli_say("%s %zu other row%s%s", forward ? "uses" : "used by", count, count == 1 ? "" : "s",
            tli_string_text(&line));
    tli_string_free(&line);
}

static tl_status walk(const tl_db *db, tl_id start, bool forward, bool transitive) {
    tl_table *found = tl_table_new(&(tl_table_desc){.size = sizeof(reached)});
    tl_status status = found ? reach(found, start, NULL, 0) : TL_ERR_NOMEM;
    for (size_t i = 0; status == TL_OK && i < tl_table_count(found) && (transitive || !i); i++)
        status = step(db, found, tl_table_ids(found)[i], forward,
                      ((const reached *)tl_table_rows(found))[i].depth + 1);
    if (status == TL_OK) print_found(db, found, forward);
    tl_table_free(found);
    return status;
}

static tl_status list(const cli_call *call, const tl_db *db, tli_arena *arena) {
    const bool uses = cli_value(call, "uses"), used_by = cli_value(call, "used-by"),
               transitive = cli_value(call, "transitive");
    tl_id id;
    TLI_TRY(find_row(call, db, arena, &id));
    if (uses || !used_by) TLI_TRY(walk(db, id, true, transitive));
    return used_by || !uses ? walk(db, id, false, transitive) : TL_OK;
}

static int run(const cli_call *call) {
    return cli_read(call, list);
}

const cli_command cli_refs = {
    .name = "refs",
    .operands = "DB [TABLE] KEY|COLUMN=VALUE|UUID",
    .summary = "Show what a row uses, and what uses it",
    .details = "Lists each other row once, nearest first: the direction, the distance, the field or link "
               "that leads there, the row's table and key, and its name, "
               "parted by tabs. The rows of a table of just two references count as edges from the first to "
               "the second.",
    .examples = "taula refs game.taula items sword\ntaula refs assets.taula assets path=Scenes/Main.unity "
                "--uses --transitive",
    .options = (const cli_option[]){{"uses", NULL, "Only what it uses."},
                                    {"used-by", NULL, "Only what uses it."},
                                    {"transitive", NULL, "At any distance."},
                                    {0}},
    .least = 2,
    .most = 3,
    .run = run,
};

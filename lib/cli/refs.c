// `taula refs`: what a row uses, and what uses it.
#include "cli/cli.h"
#include "tool/nested.h"

/* ---- Finding the row ---- */

static tl_status find_by_value(const tl_table *table, const char *field, const char *value, tl_id *id) {
    const char *rows = tl_table_rows(table);
    tli_string text = {0};
    size_t count = 0;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        text.count = 0;
        tli_string_field(&text, table, rows + i * tl_table_row_size(table), field);
        if (strcmp(tli_string_text(&text), value) != 0) continue;
        *id = tl_table_ids(table)[i];
        count++;
    }
    tli_string_free(&text);
    if (count == 1) return TL_OK;
    return TLI_FAIL(count > 0 ? TL_ERR_ARG : TL_ERR_NOT_FOUND, "table '%s' has %zu rows whose %s is '%s'",
                    tl_table_name(table), count, field, value);
}

// Finds a key of several fields, with commas between them as the commands print it. Nil if there is none.
static tl_id find_as_printed(const tl_db *db, const tl_table *table, const char *key) {
    tli_string wanted = {0};
    tli_string text = {0};
    tl_id found = tl_id_nil();
    tli_string_format(&wanted, "%s[%s]", tl_table_name(table), key);
    for (size_t i = 0; i < tl_table_count(table) && tl_id_is_nil(found); i++) {
        const tl_id id = tl_table_ids(table)[i];
        text.count = 0;
        tli_string_entity(&text, db, id);
        if (strcmp(tli_string_text(&text), tli_string_text(&wanted)) == 0) found = id;
    }
    tli_string_free(&wanted);
    tli_string_free(&text);
    return found;
}

// `key` is a key or an id, or else COLUMN=VALUE, or else a key of several fields.
static tl_status find_in_table(const tl_db *db, const tl_table *table, const char *key, tli_arena *arena,
                               tl_id *id) {
    *id = tli_entity_of_key(db, table, tl_text(key));
    if (!tl_id_is_nil(*id)) return TL_OK;

    const char *equals = strchr(key, '=');
    if (equals) {
        const char *column = tli_arena_text(arena, key, (size_t)(equals - key));
        if (!column) return TL_ERR_NOMEM;
        size_t field_count;
        const tl_field *fields = tl_table_fields(table, &field_count);
        const size_t field = tli_field_called(fields, field_count, column);
        if (field < field_count) return find_by_value(table, fields[field].name, equals + 1, id);
    }

    *id = find_as_printed(db, table, key);
    if (!tl_id_is_nil(*id)) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND,
                    "table '%s' has no row with the key '%s'; COLUMN=VALUE finds one by another column",
                    tl_table_name(table), key);
}

static tl_status find_row(const cli_call *call, const tl_db *db, tli_arena *arena, tl_id *id) {
    const char *key = call->operands[call->operand_count - 1];
    if (call->operand_count == 3) {
        tl_table_info *info;
        size_t count;
        TLI_TRY(cli_choose_tables(db, call->operands + 1, 1, arena, &info, &count));
        TLI_ASSERT(count == 1);
        return find_in_table(db, info->table, key, arena, id);
    }
    *id = tli_entity_of_key(db, NULL, tl_text(key));
    if (!tl_id_is_nil(*id)) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND,
                    "'%s' is not the id of an entity; to find a row by its key, name the table first", key);
}

/* ---- Searching from it, breadth first ---- */

typedef enum direction { USES, USED_BY } direction;

// A row of the table of entities that have been found. The search starts at its first row.
typedef struct reached {
    const char *through; // a link's or a table's name
    size_t depth;
} reached;

// A row of a table of just two references, which stands for an edge from the first to the second.
typedef struct join_row {
    const tl_table *table;
    tl_id source;
    tl_id target;
} join_row;

// False if the entity is no such row, or if one of its references is null.
static bool read_join_row(const tl_db *db, tl_id id, join_row *join) {
    const tl_table *table = tl_entity_archetype(db, id)->record;
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    if (count != 2 || fields[0].type != TL_REF || fields[1].type != TL_REF) return false;
    const void *row = tl_table_get(table, id);
    TLI_ASSERT(row);
    const tl_value source = tl_row_field(table, row, 0);
    const tl_value target = tl_row_field(table, row, 1);
    if (source.type != TL_ID || target.type != TL_ID) return false;
    *join = (join_row){table, source.as.id, target.as.id};
    return true;
}

static tl_status reach(tl_table *found, tl_id id, const char *through, size_t depth) {
    if (tl_table_has(found, id)) return TL_OK;
    return tl_table_insert(found, id, &(reached){through, depth});
}

static tl_status reach_used(const tl_db *db, tl_table *found, tl_id id, size_t depth) {
    tl_edge_iter references = tl_entity_references(db, id);
    while (tl_edge_next(&references))
        TLI_TRY(reach(found, references.target, tl_link_describe(references.link)->name, depth));
    tl_edge_iter referrers = tl_entity_referrers(db, id);
    while (tl_edge_next(&referrers)) {
        join_row join;
        if (read_join_row(db, referrers.target, &join) && tl_id_equal(join.source, id))
            TLI_TRY(reach(found, join.target, tl_table_name(join.table), depth));
    }
    return TL_OK;
}

static tl_status reach_users(const tl_db *db, tl_table *found, tl_id id, size_t depth) {
    tl_edge_iter referrers = tl_entity_referrers(db, id);
    while (tl_edge_next(&referrers)) {
        join_row join;
        if (!read_join_row(db, referrers.target, &join)) {
            TLI_TRY(reach(found, referrers.target, tl_link_describe(referrers.link)->name, depth));
        } else if (tl_id_equal(join.target, id)) {
            TLI_TRY(reach(found, join.source, tl_table_name(join.table), depth));
        }
    }
    return TL_OK;
}

// `found` is also the queue, since a table keeps its rows in the order in which they were added.
static tl_status search(const tl_db *db, tl_table *found, tl_id start, direction way, bool transitive) {
    TLI_ASSERT(tl_table_count(found) == 0);
    TLI_TRY(reach(found, start, NULL, 0));
    for (size_t i = 0; i < tl_table_count(found); i++) {
        const tl_id id = tl_table_ids(found)[i];
        const reached *rows = tl_table_rows(found);
        const size_t depth = rows[i].depth + 1;
        TLI_ASSERT(i == 0 || rows[i - 1].depth <= rows[i].depth);
        if (way == USES) {
            TLI_TRY(reach_used(db, found, id, depth));
        } else {
            TLI_TRY(reach_users(db, found, id, depth));
        }
        if (!transitive) break;
    }
    return TL_OK;
}

/* ---- Printing ---- */

// An entity's table and key, and after a tab its label, on one line.
static void describe(tli_string *line, const tl_db *db, tl_id id) {
    const tl_table *table = tl_entity_archetype(db, id)->record;
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    tli_string_entity(line, db, id);
    tli_string_put(line, "\t");
    const size_t label = tli_label_field(fields, count);
    if (label < count) tli_string_field(line, table, tl_table_get(table, id), fields[label].name);
    for (size_t at = 0; at < line->count; at++)
        if (line->data[at] == '\n' || line->data[at] == '\r') line->data[at] = ' ';
}

typedef struct resource_printer {
    const tl_table *found;
    bool transitive;
    const tl_field *field; // that is being read
    const tl_table *resource;
    size_t depth; // the least at which that field uses a row that has been found; 0 if it uses none
} resource_printer;

static void print_resource(const resource_printer *printer) {
    if (!printer->depth) return;
    const char *name = tl_table_name(printer->resource);
    cli_print("used by\t%zu\t%s.%s\t%s\t\n", printer->depth, name, printer->field->name, name);
}

static tl_status note_resource(void *ctx, const tl_table *resource, const tl_field *field, tl_id target) {
    resource_printer *printer = ctx;
    if (field != printer->field) {
        print_resource(printer);
        *printer = (resource_printer){printer->found, printer->transitive, field, resource, 0};
    }
    const reached *row = tl_table_get(printer->found, target);
    if (!row || (row->depth && !printer->transitive)) return TL_OK;
    if (!printer->depth || row->depth + 1 < printer->depth) printer->depth = row->depth + 1;
    return TL_OK;
}

// One line for each field of a resource that uses the row.
static tl_status print_resources(const tl_db *db, const tl_table *found, bool transitive) {
    resource_printer printer = {.found = found, .transitive = transitive};
    TLI_TRY(tli_each_resource_target(db, note_resource, &printer));
    print_resource(&printer);
    return TL_OK;
}

static void print_found(const tl_db *db, const tl_table *found, direction way) {
    const char *verb = way == USES ? "uses" : "used by";
    const reached *rows = tl_table_rows(found);
    tli_string line = {0};
    size_t present = 0;
    size_t missing = 0;
    for (size_t i = 1; i < tl_table_count(found); i++) {
        const tl_id id = tl_table_ids(found)[i];
        line.count = 0;
        describe(&line, db, id);
        cli_print("%s\t%zu\t%s\t%s\n", verb, rows[i].depth, rows[i].through, tli_string_text(&line));
        if (tl_table_has(tli_missing_table(db), id)) {
            missing++;
        } else {
            present++;
        }
    }

    line.count = 0;
    if (missing > 0)
        tli_string_format(&line, ", and %zu that %s missing", missing, missing == 1 ? "is" : "are");
    cli_say("%s %zu other row%s%s", verb, present, cli_plural(present), tli_string_text(&line));
    tli_string_free(&line);
}

static tl_status list_direction(const tl_db *db, tl_id start, direction way, bool transitive) {
    tl_table *found = tl_table_new(&(tl_table_desc){.size = sizeof(reached)});
    if (!found) return TL_ERR_NOMEM;
    tl_status status = search(db, found, start, way, transitive);
    if (status == TL_OK && way == USED_BY) status = print_resources(db, found, transitive);
    if (status == TL_OK) print_found(db, found, way);
    tl_table_free(found);
    return status;
}

static tl_status list(const cli_call *call, const tl_db *db, tli_arena *arena) {
    const bool uses = cli_given(call, "uses");
    const bool used_by = cli_given(call, "used-by");
    const bool both = !uses && !used_by;
    const bool transitive = cli_given(call, "transitive");
    tl_id id;
    TLI_TRY(find_row(call, db, arena, &id));
    if (uses || both) TLI_TRY(list_direction(db, id, USES, transitive));
    if (used_by || both) TLI_TRY(list_direction(db, id, USED_BY, transitive));
    return TL_OK;
}

static int run(const cli_call *call) {
    return cli_run_reader(call, list);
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
    .min_operands = 2,
    .max_operands = 3,
    .run = run,
};

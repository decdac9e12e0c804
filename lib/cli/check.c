// `taula check`: verifies a database, and lists its problems: values that break a rule, references to
// absent rows, and what the stored checks find. Each absent row has a stand-in, in the table of missing rows.
#include <taula/sql.h>

#include "cli/cli.h"
#include "sandbox/sandbox.h"
#include "schema/types.h"
#include "tool/nested.h"
#include "tool/rules.h"

#define DEFAULT_SECONDS 60

typedef enum output_format { AS_TEXT, AS_JSON } output_format;

static const char *const format_names[] = {"text", "json", NULL};

typedef struct checker {
    tl_db *db;
    output_format format;
    double seconds;         // for each stored check
    const char *check;      // the name of the one that is running, or NULL
    size_t count;           // of all problems
    size_t reference_count; // of those that are references to absent rows
    tl_table *referenced;   // the ids of the stand-ins that something refers to
    tli_string message;     // of the next problem
    tli_string line, scratch;
} checker;

// Where a problem is. What does not apply is NULL or nil.
typedef struct place {
    const tl_table *table;
    tl_id id;
    const char *field;
    const char *link; // its name; or that of a layer, with `cell`
    const tl_cell *cell;
} place;

/* ---- Printing ---- */

static void put_member(tli_string *line, const char *name, const char *text) {
    tli_string_format(line, ",\"%s\":", name);
    if (text) {
        tli_string_quote(line, text, strlen(text));
    } else {
        tli_string_put(line, "null");
    }
}

static void put_cell(tli_string *line, const tl_cell *cell) {
    tli_string_format(line, "[%ld,%ld,%ld]", (long)cell->x, (long)cell->y, (long)cell->z);
}

static void put_json(checker *self, const char *rule, const place *at) {
    tli_string *line = &self->line;
    self->scratch.count = 0;
    const bool has_key = tli_string_row_key(&self->scratch, self->db, at->table, at->id);
    tli_string_format(line, "%s{\"rule\":\"%s\"", self->count ? ",\n" : "[", rule);
    put_member(line, "table", at->table ? tl_table_name(at->table) : NULL);
    put_member(line, "key", has_key ? tli_string_text(&self->scratch) : NULL);
    const tli_id_string id = tli_id_text(at->id);
    put_member(line, "id", tl_id_is_nil(at->id) ? NULL : id.text);
    put_member(line, "field", at->field);
    put_member(line, "message", tli_string_text(&self->message));
    if (self->check) put_member(line, "check", self->check);
    if (at->link) put_member(line, at->cell ? "layer" : "link", at->link);
    if (at->cell) {
        tli_string_put(line, ",\"cell\":");
        put_cell(line, at->cell);
    }
    tli_string_put(line, "}");
}

// A row that has no key is named by its id.
static void put_row(checker *self, const place *at) {
    tli_string *line = &self->line;
    const tl_table *record = tli_record_table_of(self->db, at->id);
    self->scratch.count = 0;
    if (tl_id_is_nil(at->id)) {
        if (at->table) tli_string_put(line, tl_table_name(at->table));
    } else if (!record || record == tli_missing_table(self->db) ||
               tli_string_row_key(&self->scratch, self->db, record, at->id)) {
        tli_string_entity(line, self->db, at->id);
    } else {
        tli_string_format(line, "%s[%s]", tl_table_name(record), tli_id_text(at->id).text);
    }
}

static void put_text(checker *self, const place *at) {
    tli_string *line = &self->line;
    if (at->cell) {
        put_cell(line, at->cell);
    } else {
        put_row(self, at);
    }
    if (self->check) {
        tli_string_format(line, "%s%s\tcheck %s", at->field && line->count ? "." : "",
                          at->field ? at->field : "", self->check);
    } else if (at->link) {
        tli_string_format(line, "\t%s", at->link);
    } else {
        tli_string_format(line, "\t%s.%s", tl_table_name(at->table), at->field);
    }
    tli_string_format(line, "\t%s\n", tli_string_text(&self->message));
}

// Prints a problem with `self->message`, and counts it.
static tl_status report(checker *self, const char *rule, const place *at) {
    self->line.count = 0;
    if (self->format == AS_JSON) {
        put_json(self, rule, at);
    } else {
        put_text(self, at);
    }
    TLI_TRY(tli_string_status(&self->line));
    TLI_TRY(tli_string_status(&self->message));
    TLI_TRY(tli_string_status(&self->scratch));
    cli_write(self->line.data, self->line.count);
    self->message.count = 0;
    self->count++;
    return TL_OK;
}

/* ---- Rules ---- */

typedef struct row_check {
    checker *self;
    place at;
} row_check;

// References to absent rows are found from the other end, together with edges and cells.
static tl_status report_problem(void *ctx, const tli_problem *problem) {
    row_check *row = ctx;
    if (problem->kind == TLI_PROBLEM_MISSING) return TL_OK;
    row->at.field = problem->path;
    tli_string_problem(&row->self->message, row->self->db, problem);
    return report(row->self, tli_problem_words[problem->kind], &row->at);
}

static tl_status report_rows(checker *self, const tl_table *table, tli_arena *arena) {
    tli_rules rules;
    TLI_TRY(tli_rules_of(self->db, table, TLI_FOR_REPORTS, arena, &rules));
    if (!rules.count) return TL_OK;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        row_check row = {self, {.table = table, .id = tl_table_id_at(table, i)}};
        TLI_TRY(tli_row_problems(&rules, row.at.id, tl_table_get(table, row.at.id), report_problem, &row));
    }
    return TL_OK;
}

typedef struct edge_check {
    checker *self;
    const tl_link *link;
    tl_edge edge;
} edge_check;

// It is reported at the edge's source.
static tl_status report_edge_problem(void *ctx, const tli_problem *problem) {
    const edge_check *check = ctx;
    checker *self = check->self;
    const place at = {.table = tli_record_table_of(self->db, check->edge.from),
                      .id = check->edge.from,
                      .field = problem->path,
                      .link = tl_link_name(check->link)};
    tli_string_format(&self->message, "%s of the edge to ", problem->path);
    tli_string_entity(&self->message, self->db, check->edge.to);
    tli_string_put(&self->message, ": ");
    tli_string_problem(&self->message, self->db, problem);
    return report(self, tli_problem_words[problem->kind], &at);
}

static tl_status report_edge_data(checker *self, const tl_table_info *info, tli_arena *arena) {
    tli_rules rules;
    TLI_TRY(tli_rules_of(self->db, info->table, TLI_FOR_REPORTS, arena, &rules));
    for (size_t i = 0; rules.count && i < tl_table_count(info->table); i++) {
        edge_check check = {self, info->link, tli_nth_edge(info->link, i)};
        TLI_TRY(
            tli_row_problems(&rules, tl_id_nil(), tli_nth_row(info->table, i), report_edge_problem, &check));
    }
    return TL_OK;
}

/* ---- References to absent rows ---- */

static tl_status report_reference(checker *self, const place *at, tl_id absent) {
    tli_string_entity(&self->message, self->db, absent);
    TLI_TRY(report(self, tli_problem_words[TLI_PROBLEM_MISSING], at));
    self->reference_count++;
    return tl_table_set(self->referenced, absent, NULL);
}

static tl_status report_edges(checker *self, tl_edge_iter edges, tl_id absent) {
    while (tl_edge_next(&edges)) {
        place at = {.table = tli_holder_of_link(self->db, edges.link),
                    .id = edges.target,
                    .link = tl_link_describe(edges.link)->name};
        if (at.table) {
            at.field = at.link + strlen(tl_table_name(at.table)) + 1; // the link is called "TABLE.PATH"
        } else {
            at.table = tli_record_table_of(self->db, at.id);
        }
        TLI_TRY(report_reference(self, &at, absent));
    }
    return TL_OK;
}

static tl_status report_resource(void *ctx, const tl_table *resource, const tl_field *field, tl_id target) {
    checker *self = ctx;
    if (!tl_entity_is_stand_in(self->db, target)) return TL_OK;
    return report_reference(self, &(place){.table = resource, .field = field->name}, target);
}

// Reports the cells of a layer that hold a stand-in.
static tl_status report_cells(checker *self, const tl_table_info *info) {
    TLI_ASSERT(info->kind == TL_GRID_TABLE);
    const tl_layer *layer = tli_layer_of_table(self->db, info->table);
    if (!layer || tl_layer_describe(layer)->type != TL_REF) return TL_OK;
    tl_span span = tl_layer_stored_spans(layer, NULL);
    while (tl_span_next(&span)) {
        const tl_id *ids = span.cells;
        for (size_t i = 0; i < span.count; i++) {
            if (!tl_entity_is_stand_in(self->db, ids[i])) continue;
            const tl_cell cell = tl_span_cell(&span, i);
            TLI_TRY(report_reference(self, &(place){.link = cli_name_of(info), .cell = &cell}, ids[i]));
        }
    }
    return TL_OK;
}

/* ---- Stored checks ---- */

static tl_status report_check_row(void *ctx, const tli_check_problem *problem) {
    checker *self = ctx;
    tli_string_put(&self->message, problem->message);
    return report(self, "check",
                  &(place){.table = problem->table, .id = problem->id, .field = problem->field});
}

// A check that cannot run is a problem itself.
static tl_status run_check(checker *self, sqlite3 *connection, const tli_check *check) {
    tli_check_run run = {self->db, connection, self->seconds, report_check_row, .ctx = self};
    self->check = check->name;
    const tl_status status = tli_run_check(&run, check->sql);
    if (status != TL_ERR_FORMAT && status != TL_ERR_LIMIT) return status;
    tli_string_format(&self->message, "the check cannot run: %s", tl_last_error());
    return report(self, "check", &(place){0});
}

static tl_status run_checks(checker *self, tli_arena *arena) {
    tli_check *checks;
    size_t count;
    TLI_TRY(tli_checks_list(self->db, arena, &checks, &count));
    if (!count) return TL_OK;
    sqlite3 *connection;
    TLI_TRY(tli_sandbox_open(&connection));
    tl_status status = tl_sql_attach(self->db, connection);
    for (size_t i = 0; i < count && status == TL_OK; i++)
        status = run_check(self, connection, &checks[i]);
    (void)sqlite3_close(connection);
    return status;
}

/* ---- The whole database ---- */

static tl_status report_all(checker *self, tli_arena *arena) {
    size_t table_count;
    const tl_table_info *catalog = tli_catalog_sorted(self->db, arena, &table_count);
    if (!catalog) return TL_ERR_NOMEM;
    const tl_table *missing = tli_missing_table(self->db);
    for (size_t i = 0; i < table_count; i++) {
        const tl_table_info *info = &catalog[i];
        if (info->kind == TL_GRID_TABLE && missing) TLI_TRY(report_cells(self, info));
        if (info->kind <= TL_RESOURCE_TABLE && tli_is_content(info))
            TLI_TRY(report_rows(self, info->table, arena));
        if (info->link && tli_is_content(info)) TLI_TRY(report_edge_data(self, info, arena));
    }
    if (missing) TLI_TRY(tli_each_resource_target(self->db, report_resource, self));
    for (size_t i = 0; i < tl_table_count(missing); i++) {
        const tl_id absent = tl_table_ids(missing)[i];
        TLI_TRY(report_edges(self, tl_entity_referrers(self->db, absent), absent));
        TLI_TRY(report_edges(self, tl_entity_references(self->db, absent), absent));
    }
    return TL_OK;
}

// Says how many problems there are, and fails if there is one that counts.
static tl_status sum_up(checker *self, const cli_call *call) {
    const char *path = call->operands[0];
    if (self->count == 0) {
        cli_say("'%s' is intact, no rule is broken, and no reference is missing", path);
        return TL_OK;
    }
    const size_t others = self->count - self->reference_count;
    const size_t row_count = tl_table_count(self->referenced);
    TLI_ASSERT(row_count <= self->reference_count);
    tli_string *text = &self->message;
    if (others) tli_string_format(text, "%zu problem%s", others, cli_plural(others));
    if (others && self->reference_count) tli_string_put(text, ", and ");
    if (self->reference_count)
        tli_string_format(text, "%zu missing reference%s, to %zu row%s", self->reference_count,
                          cli_plural(self->reference_count), row_count, cli_plural(row_count));
    tl_set_error(TL_ERR_CONFLICT, "'%s' is intact, but has %s", path, tli_string_text(text));
    if (others || !cli_given(call, "allow-missing")) return TL_ERR_CONFLICT;
    cli_say("%s", tl_last_error());
    return TL_OK;
}

static tl_status check(checker *self, const cli_call *call, tli_arena *arena) {
    TLI_TRY(tl_db_check(self->db));
    self->referenced = tl_table_new(&(tl_table_desc){.allocator = tli_arena_allocator(arena)});
    if (!self->referenced) return TL_ERR_NOMEM;
    TLI_TRY(report_all(self, arena));
    TLI_TRY(run_checks(self, arena));
    if (self->format == AS_JSON) cli_print("%s]\n", self->count ? "" : "[");
    return sum_up(self, call);
}

/* ---- The command ---- */

static tl_status run_on(checker *self, const cli_call *call, cli_database *database, tli_arena *arena) {
    TLI_TRY(cli_open(database, call->operands[0], false));
    self->db = database->db;
    if (cli_given(call, "add"))
        return cli_add_check(database, cli_value(call, "add"), cli_value(call, "sql"), self->seconds);
    if (cli_given(call, "remove")) return cli_remove_check(database, cli_value(call, "remove"));
    if (cli_given(call, "list")) return cli_list_checks(self->db, self->format == AS_JSON, arena);
    return check(self, call, arena);
}

// 0 if the option's value is not a number above that.
static double seconds_of(const cli_call *call) {
    const char *text = cli_value(call, "timeout");
    if (!text) return DEFAULT_SECONDS;
    tl_value number;
    if (!tli_number_parse(text, strlen(text), false, &number)) return 0;
    const double seconds = tli_number_as_real(&number);
    return seconds > 0 ? seconds : 0;
}

static int run(const cli_call *call) {
    const int format = cli_choice(call, "format", format_names);
    if (format < 0) return CLI_MISUSED;
    checker self = {.format = (output_format)format, .seconds = seconds_of(call)};
    if (self.seconds == 0) return cli_misused(call->command, "--timeout takes a number of seconds above 0");
    const size_t additions = cli_values(call, "add")->count;
    if (additions + cli_values(call, "remove")->count + cli_values(call, "list")->count > 1)
        return cli_misused(call->command, "give only one of --add, --remove and --list");
    if (additions != cli_values(call, "sql")->count)
        return cli_misused(call->command, "--add and --sql go together");

    cli_database database;
    tli_arena arena = {0};
    const tl_status status = run_on(&self, call, &database, &arena);
    tli_string_free(&self.message);
    tli_string_free(&self.line);
    tli_string_free(&self.scratch);
    tli_arena_free(&arena);
    cli_abandon(&database);
    return cli_report(status);
}

const cli_command cli_check = {
    .name = "check",
    .operands = "DB",
    .summary = "Verify a database, and list its problems",
    .details =
        "Reads the whole file and verifies its checksums, keys, indexes and links. Then lists each value "
        "that breaks a rule of its field, each null key, each reference to an absent row, and each row that "
        "a stored check finds. A line has the row or cell, the field, link, layer or check, and what is "
        "wrong, parted by tabs. The exit status is 1 if there is damage or a problem.\n"
        "A stored check is a named query that only reads. Its column _id says which row has the problem, and "
        "the columns field and message say where and what it is.",
    .examples = "taula check game.json --format json > problems.json\n"
                "taula check game.json --add free --sql 'SELECT _id FROM items WHERE price = 0'",
    .options =
        (const cli_option[]){{"format", "FORMAT", "text (the default) or json."},
                             {"allow-missing", NULL, "List missing references, but do not fail for them."},
                             {"timeout", "SECONDS", "For how long each stored check may run; 60 by default."},
                             {"add", "NAME", "Store a check, in place of any of that name."},
                             {"sql", "QUERY", "The query of the check to store."},
                             {"remove", "NAME", "Remove a stored check."},
                             {"list", NULL, "List the stored checks."},
                             {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

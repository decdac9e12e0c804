// `taula check`: verifies a database, and lists its problems: values that break a rule, and references to
// absent rows. Each absent row has a stand-in, in the table of missing rows.
#include "cli/cli.h"
#include "tool/nested.h"
#include "tool/rules.h"

typedef enum output_format { AS_TEXT, AS_JSON } output_format;

static const char *const format_names[] = {"text", "json", NULL};

typedef struct checker {
    const tl_db *db;
    output_format format;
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
    if (at->link) {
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
        row_check row = {self, {.table = table, .id = tl_table_ids(table)[i]}};
        TLI_TRY(tli_row_problems(&rules, row.at.id, tli_nth_row(table, i), report_problem, &row));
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

static tl_status check(const cli_call *call, const tl_db *db, tli_arena *arena) {
    TLI_TRY(tl_db_check(db));
    checker self = {.db = db, .format = (output_format)cli_choice(call, "format", format_names)};
    self.referenced = tl_table_new(&(tl_table_desc){.allocator = tli_arena_allocator(arena)});
    if (!self.referenced) return TL_ERR_NOMEM;
    tl_status status = report_all(&self, arena);
    if (status == TL_OK && self.format == AS_JSON) cli_print("%s]\n", self.count ? "" : "[");
    if (status == TL_OK) status = sum_up(&self, call);
    tli_string_free(&self.message);
    tli_string_free(&self.line);
    tli_string_free(&self.scratch);
    return status;
}

static int run(const cli_call *call) {
    if (cli_choice(call, "format", format_names) < 0) return CLI_MISUSED;
    return cli_run_reader(call, check);
}

const cli_command cli_check = {
    .name = "check",
    .operands = "DB",
    .summary = "Verify a database, and list its problems",
    .details =
        "Reads the whole file and verifies its checksums, keys, indexes and links. Then lists each value "
        "that breaks a rule of its field, each null key, and each reference to an absent row. A line has "
        "the row or cell, the field, link or layer, and what is wrong, parted by tabs. The exit status is 1 "
        "if there is damage or a problem.",
    .examples = "taula check game.json\n"
                "taula check game.json --format json > problems.json",
    .options =
        (const cli_option[]){{"format", "FORMAT", "text (the default) or json."},
                             {"allow-missing", NULL, "List missing references, but do not fail for them."},
                             {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

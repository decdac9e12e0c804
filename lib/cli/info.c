// `taula info`: lists a database's tables, with their fields and indexes.
#include "cli/cli.h"
#include "tool/design.h"
#include "tool/words.h"

#define WIDEST_NAME 40 // characters; a longer name does not widen its column

/* ---- Aligning names ---- */

static int character_count(const char *text) {
    int count = 0;
    for (; *text; text++)
        if (cli_starts_character(*text)) count++;
    return count;
}

// The width of a column that also holds `name`.
static int widen(int width, const char *name) {
    int needed = character_count(name);
    if (needed > WIDEST_NAME) needed = WIDEST_NAME;
    return needed > width ? needed : width;
}

static void print_padded(const char *name, int width) {
    const int spare = width - character_count(name);
    cli_print("%s%*s", name, spare > 0 ? spare : 0, "");
}

/* ---- Fields and indexes ---- */

static void print_policy(tl_on_destroy policy, bool acyclic) {
    if (policy != TL_UNLINK) cli_print(", %s", tli_on_destroy_words[policy]);
    if (acyclic) cli_print(", acyclic");
}

static void print_details(const tl_field *field) {
    if (field->type == TL_CHARS) cli_print(", %zu bytes", field->item_size);
    if (field->nullable) cli_print(", nullable");
    if (field->inverse_name && *field->inverse_name) cli_print(", inverse %s", field->inverse_name);
    if (field->former_names && *field->former_names) cli_print(", formerly %s", field->former_names);
}

// All of a field's line after its name.
static void print_field_type(const tl_field *field, bool detailed) {
    cli_print("  %s%s", field->list ? "list of " : "", tli_type_word(field->type));
    if (field->count) cli_print("[%zu]", field->count);
    if (field->target) cli_print(" to %s", field->target);
    for (size_t i = 0; i < field->name_count; i++)
        if (tli_name_is_current(field, i)) cli_print("%s%s", i == 0 ? " (" : ", ", field->names[i].name);
    if (field->name_count > 0) cli_print(")");
    print_policy(field->on_target_destroy, field->acyclic);
    if (field->key) cli_print(", key");
    if (field->required) cli_print(", required");
    if (field->min != 0 || field->max != 0) cli_print(", %.15g to %.15g", field->min, field->max);
    if (field->default_text) cli_print(", default %s", field->default_text);
    if (detailed) print_details(field);
    if (field->description) cli_print(": %s", field->description);
    cli_print("\n");
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static void print_fields(const tl_field *fields, size_t count, int indent, bool detailed) {
    TLI_ASSERT(fields || count == 0);
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = widen(width, fields[i].name);
    for (size_t i = 0; i < count; i++) {
        cli_print("%*s", indent, "");
        print_padded(fields[i].name, width);
        print_field_type(&fields[i], detailed);
        print_fields(fields[i].fields, fields[i].field_count, indent + 2, detailed);
    }
}

void cli_print_field(const tl_field *field) {
    print_fields(field, 1, 0, true);
}

static void print_index(const tl_index *index) {
    const tl_index_info info = tl_index_describe(index);
    if (info.natural) return; // its fields already show as keys
    cli_print("  %s%sindex", info.unique ? "unique " : "", info.ordered ? "ordered " : "");
    if (info.name) cli_print(" %s", info.name);
    cli_print(" on");
    for (size_t i = 0; i < info.field_count; i++) {
        char path[256];
        (void)tl_index_field(index, i, path, sizeof path);
        cli_print("%s%s", i == 0 ? " " : ", ", path);
    }
    cli_print("\n");
}

static void print_schema(const tl_table *table) {
    const tl_table_desc desc = tl_table_describe(table);
    print_fields(desc.fields, desc.field_count, 2, false);
    for (size_t i = 0; tl_table_index(table, i); i++)
        print_index(tl_table_index(table, i));
    if (desc.ordered) cli_print("  ordered rows\n");
}

/* ---- Tables ---- */

static void print_count(unsigned long long count, const char *noun) {
    cli_print("%9llu %s%s", count, noun, cli_plural(count));
}

static void print_layer_summary(const tl_layer *layer) {
    const tl_layer_desc *desc = tl_layer_describe(layer);
    print_count(tl_layer_count(layer, NULL, NULL), "cell");
    cli_print(", of %s", desc->size ? tli_type_word(desc->type) : "bits");
}

static void print_link_summary(const tl_table_info *info) {
    const tl_link_desc *desc = tl_link_describe(info->link);
    print_count(tl_table_count(info->table), "edge");
    cli_print(", %s", tli_link_kind_words[desc->kind]);
    if (*desc->inverse_name) cli_print(", inverse %s", desc->inverse_name);
    print_policy(desc->on_target_destroy, desc->acyclic);
}

static void print_summary(const tl_db *db, const tl_table_info *info, int width) {
    print_padded(cli_name_of(info), width);
    cli_print("  %-9s ", tli_table_kind_words[info->kind]);
    const tl_layer *layer = info->kind == TL_GRID_TABLE ? tli_layer_of_table(db, info->table) : NULL;
    if (layer) {
        print_layer_summary(layer);
    } else if (info->link) {
        print_link_summary(info);
    } else {
        print_count(tl_table_count(info->table), "row");
    }
    cli_print("\n");
}

static tl_status print_totals(const tl_db *db, tli_arena *arena) {
    size_t table_count;
    const tl_table_info *catalog = tli_catalog_sorted(db, arena, &table_count);
    if (!catalog) return TL_ERR_NOMEM;
    // The edges of a reference field are in a table whose `holder` is the table with that field.
    size_t reference_count = 0;
    for (size_t i = 0; i < table_count; i++)
        if (catalog[i].holder) reference_count += tl_table_count(catalog[i].table);
    cli_print("entities: %zu, references: %zu\n", tl_entity_count(db), reference_count);
    return TL_OK;
}

static tl_status print_all(const cli_call *call, const tl_db *db, tli_arena *arena) {
    const size_t name_count = call->operand_count - 1;
    tl_table_info *infos;
    size_t count;
    TLI_TRY(cli_choose_tables(db, call->operands + 1, name_count, arena, &infos, &count));
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = widen(width, cli_name_of(&infos[i]));
    for (size_t i = 0; i < count; i++) {
        print_summary(db, &infos[i], width);
        if (name_count > 0 || cli_given(call, "fields")) print_schema(infos[i].table);
    }
    if (name_count > 0) return TL_OK;
    if (count > 0) cli_print("\n");
    return print_totals(db, arena);
}

static int run(const cli_call *call) {
    return cli_run_reader(call, print_all);
}

const cli_command cli_info = {
    .name = "info",
    .operands = "DB [TABLE]...",
    .summary = "List the tables, or a table's fields",
    .details = "Lists the tables, links and layers with their sizes; a layer's is its cells that are not "
               "zero. Tables that are named come with their fields and indexes.",
    .examples = "taula info game.taula\ntaula info game.taula items",
    .options = (const cli_option[]){{"fields", NULL, "Show every table's fields."}, {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

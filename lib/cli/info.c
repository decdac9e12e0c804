// taula info
#include "cli/cli.h"
#include "tool/catalog.h"
#include "tool/words.h"

// Pads by characters, not bytes.
static int padding(const char *text, int width) {
    for (; *text; text++)
        width -= (*text & 0xc0) != 0x80;
    return width > 0 ? width : 0;
}

static int widen(int width, const char *text) {
    const int own = 40 - padding(text, 40);
    return own > width ? own : width;
}

static void print_policy(tl_on_destroy policy, bool acyclic) {
    if (policy != TL_UNLINK) cli_print(", %s", tli_on_destroy_words[policy]);
    if (acyclic) cli_print(", acyclic");
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static void print_fields(const tl_field *fields, size_t count, int indent) {
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = widen(width, fields[i].name);
    for (const tl_field *field = fields; field && field < fields + count; field++) {
        cli_print("%*s%s%*s  %s%s", indent, "", field->name, padding(field->name, width), "",
                  field->list ? "list of " : "", tli_type_word(field->type));
        if (field->count) cli_print("[%zu]", field->count);
        if (field->target) cli_print(" to %s", field->target);
        for (size_t i = 0; i < field->name_count; i++)
            cli_print("%s%s%s", i ? ", " : " (", field->names[i].name, i + 1 == field->name_count ? ")" : "");
        print_policy(field->on_target_destroy, field->acyclic);
        cli_print("%s", field->key ? ", key" : "");
        if (field->min != 0 || field->max != 0) cli_print(", %.15g to %.15g", field->min, field->max);
        if (field->default_text) cli_print(", default %s", field->default_text);
        cli_print("%s%s\n", field->description ? ": " : "", field->description ? field->description : "");
        print_fields(field->fields, field->field_count, indent + 2);
    }
}

static void print_indexes(const tl_table *table) {
    const tl_index *index;
    for (size_t number = 0; (index = tl_table_index(table, number)); number++) {
        const tl_index_info info = tl_index_describe(index);
        if (info.natural) continue;
        cli_print("  %s%sindex on", info.unique ? "unique " : "", info.ordered ? "ordered " : "");
        for (size_t i = 0; i < info.field_count; i++) {
            char path[256];
            (void)tl_index_field(index, i, path, sizeof path);
            cli_print("%s%s", i ? ", " : " ", path);
        }
        cli_print("\n");
    }
}

static void print_summary(const tl_db *db, const tl_table_info *info, int width) {
    const tl_layer *layer = info->kind == TL_GRID_TABLE ? tli_layer_of_table(db, info->table) : NULL;
    const unsigned long long count = layer ? tl_layer_count(layer, NULL, NULL) : tl_table_count(info->table);
    const char *name = cli_name_of(info);
    cli_print("%s%*s  %-9s %9llu %s%s", name, padding(name, width), "", tli_table_kind_words[info->kind],
              count,
              layer        ? "cell"
              : info->link ? "edge"
                           : "row",
              count == 1 ? "" : "s");
    if (layer)
        cli_print(", of %s",
                  tl_layer_describe(layer)->size ? tli_type_word(tl_layer_describe(layer)->type) : "bits");
    if (info->link) {
        const tl_link_desc *desc = tl_link_describe(info->link);
        cli_print(", %s%s%s", tli_link_kind_words[desc->kind], *desc->inverse_name ? ", inverse " : "",
                  desc->inverse_name);
        print_policy(desc->on_target_destroy, desc->acyclic);
    }
    cli_print("\n");
}

static tl_status print_all(const cli_call *call, const tl_db *db, tli_arena *arena) {
    tl_table_info *infos;
    size_t count, references = 0, all = 0;
    int width = 0;
    TLI_TRY(cli_choose_tables(db, call->operands + 1, call->operand_count - 1, arena, &infos, &count));
    for (size_t i = 0; i < count; i++)
        width = widen(width, cli_name_of(&infos[i]));
    for (size_t i = 0; i < count; i++) {
        print_summary(db, &infos[i], width);
        if (call->operand_count == 1 && !cli_value(call, "fields")) continue;
        const tl_table_desc desc = tl_table_describe(infos[i].table);
        print_fields(desc.fields, desc.field_count, 2);
        print_indexes(infos[i].table);
    }
    if (call->operand_count > 1) return TL_OK;
    if (!(infos = tli_catalog_sorted(db, arena, &all))) return TL_ERR_NOMEM;
    for (size_t i = 0; i < all; i++)
        references += infos[i].holder ? tl_table_count(infos[i].table) : 0;
    cli_print("%sentities: %zu, references: %zu\n", count ? "\n" : "", tl_entity_count(db), references);
    return TL_OK;
}

static int run(const cli_call *call) {
    return cli_read(call, print_all);
}

const cli_command cli_info = {
    .name = "info",
    .operands = "DB [TABLE]...",
    .summary = "List the tables, or a table's fields",
    .details = "Lists the tables, links and layers with their sizes; a layer's is its cells that are not "
               "zero. Tables that are named come with their fields and indexes.",
    .examples = "taula info game.taula\ntaula info game.taula items",
    .options = (const cli_option[]){{"fields", NULL, "Show every table's fields."}, {0}},
    .least = 1,
    .most = SIZE_MAX,
    .run = run,
};

// `taula field`: shows, adds, changes or drops one field.
#include "cli/cli.h"
#include "sandbox/sandbox.h"
#include "schema/types.h"
#include "tool/design.h"
#include "tool/words.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// The options as an edit. Each of the readers returns false after it has said what is wrong.
typedef struct reader {
    const cli_call *call;
    tli_arena arena;
    tli_field_edit edit;
} reader;

/* ---- Reading the options ---- */

static const char *const opposites[][2] = {
    {"list", "no-list"},       {"nullable", "no-nullable"},
    {"key", "no-key"},         {"required", "no-required"},
    {"min", "no-min"},         {"max", "no-max"},
    {"default", "no-default"}, {"description", "no-description"},
    {"target", "no-target"},   {"inverse", "no-inverse"},
    {"acyclic", "no-acyclic"}, {"before", "last"},
    {"list", "count"},
};

static size_t count_given(const cli_call *call) {
    size_t count = 0;
    for (const cli_option *option = call->command->options; option->name; option++)
        if (cli_given(call, option->name)) count++;
    return count;
}

static bool options_agree(const cli_call *call) {
    for (size_t i = 0; i < COUNT_OF(opposites); i++) {
        if (!cli_given(call, opposites[i][0]) || !cli_given(call, opposites[i][1])) continue;
        cli_misused(call->command, "give --%s or --%s, not both", opposites[i][0], opposites[i][1]);
        return false;
    }
    if (!cli_given(call, "drop") || count_given(call) == 1) return true;
    cli_misused(call->command, "--drop takes no other option");
    return false;
}

// Notes the property as given if the option or its opposite is. Returns the option's value, or NULL.
static const char *take(reader *self, const char *option, unsigned property) {
    bool is_given = cli_given(self->call, option);
    for (size_t i = 0; i < COUNT_OF(opposites); i++) {
        if (strcmp(opposites[i][0], option) != 0) continue;
        if (cli_given(self->call, opposites[i][1])) is_given = true;
    }
    if (is_given) self->edit.given |= property;
    return cli_value(self->call, option);
}

static void read_plain_options(reader *self) {
    tl_field *to = &self->edit.to;
    to->name = take(self, "rename", TLI_GIVEN_NAME);
    to->list = take(self, "list", TLI_GIVEN_LIST) != NULL;
    to->nullable = take(self, "nullable", TLI_GIVEN_NULLABLE) != NULL;
    to->key = take(self, "key", TLI_GIVEN_KEY) != NULL;
    to->required = take(self, "required", TLI_GIVEN_REQUIRED) != NULL;
    to->default_text = take(self, "default", TLI_GIVEN_DEFAULT);
    to->description = take(self, "description", TLI_GIVEN_DESCRIPTION);
    to->target = take(self, "target", TLI_GIVEN_TARGET);
    to->inverse_name = take(self, "inverse", TLI_GIVEN_INVERSE_NAME);
    to->acyclic = take(self, "acyclic", TLI_GIVEN_ACYCLIC) != NULL;
    self->edit.before = take(self, "before", TLI_GIVEN_PLACE);
}

static bool read_choices(reader *self) {
    tl_field *to = &self->edit.to;
    const int type = cli_choice(self->call, "type", tli_type_words + 1);
    if (type < 0) return false;
    if (take(self, "type", TLI_GIVEN_TYPE)) to->type = (tl_type)(type + 1);
    const int policy = cli_choice(self->call, "on-delete", tli_on_destroy_words);
    if (policy < 0) return false;
    if (take(self, "on-delete", TLI_GIVEN_ON_DESTROY)) to->on_target_destroy = (tl_on_destroy)policy;
    return true;
}

static bool read_size(reader *self, const char *option, unsigned property, size_t *size) {
    if (!take(self, option, property)) return true;
    return cli_count(self->call, option, TL_MAX_FIELDED_SIZE, size);
}

// `*bound` starts as what removes it.
static bool read_bound(reader *self, const char *option, unsigned property, double *bound) {
    const char *text = take(self, option, property);
    if (!text) return true;
    tl_value number;
    if (!tli_number_parse(text, strlen(text), false, &number) || isnan(tli_number_as_real(&number))) {
        cli_misused(self->call->command, "--%s takes a number, not '%s'", option, text);
        return false;
    }
    *bound = tli_number_as_real(&number);
    return true;
}

// Without the white space at its ends.
static const char *copy_trimmed(reader *self, const char *start, size_t length) {
    const tli_chars text = tli_chars_trim((tli_chars){start, length});
    const char *copy = tli_arena_text(&self->arena, text.start, text.length);
    if (!copy) cli_report(TL_ERR_NOMEM);
    return copy;
}

// "NAME" or "NAME=VALUE".
static bool read_name(reader *self, const char *start, size_t length, tl_name *name) {
    const char *sign = memchr(start, '=', length);
    const size_t name_length = sign ? (size_t)(sign - start) : length;
    *name = (tl_name){copy_trimmed(self, start, name_length), TLI_ANY_VALUE};
    if (!name->name || !sign) return name->name != NULL;
    const tli_chars digits = tli_chars_trim((tli_chars){sign + 1, length - name_length - 1});
    tl_value number;
    if (!tli_number_parse(digits.start, digits.length, false, &number) || number.type != TL_I64) {
        cli_misused(self->call->command, "in --names, the value of '%s' must be an integer", name->name);
        return false;
    }
    name->value = number.as.integer;
    return true;
}

static bool read_names(reader *self) {
    const char *list = take(self, "names", TLI_GIVEN_NAMES);
    if (!list) return true;
    tl_name *names = tli_arena_array(&self->arena, strlen(list) + 1, sizeof *names);
    if (!names) return cli_report(TL_ERR_NOMEM) == CLI_DONE;
    self->edit.to.names = names;
    while (true) {
        const size_t length = strcspn(list, ",");
        if (!read_name(self, list, length, &names[self->edit.to.name_count++])) return false;
        if (!list[length]) return true;
        list += length + 1;
    }
}

static bool read_name_changes(reader *self) {
    const cli_option_values *values = cli_values(self->call, "rename-value");
    tli_name_change *changes = tli_arena_array(&self->arena, values->count, sizeof *changes);
    if (!changes) return cli_report(TL_ERR_NOMEM) == CLI_DONE;
    for (size_t i = 0; i < values->count; i++) {
        const char *text = values->items[i];
        const char *sign = strchr(text, '=');
        if (!sign) {
            cli_misused(self->call->command, "--rename-value takes OLD=NEW, not '%s'", text);
            return false;
        }
        changes[i].from = copy_trimmed(self, text, (size_t)(sign - text));
        changes[i].to = copy_trimmed(self, sign + 1, strlen(sign + 1));
        if (!changes[i].from || !changes[i].to) return false;
    }
    self->edit.name_changes = changes;
    self->edit.name_change_count = values->count;
    return true;
}

static bool read_options(reader *self) {
    tl_field *to = &self->edit.to;
    if (!options_agree(self->call)) return false;
    read_plain_options(self);
    to->min = -(double)INFINITY;
    to->max = (double)INFINITY;
    if (!read_bound(self, "min", TLI_GIVEN_MIN, &to->min)) return false;
    if (!read_bound(self, "max", TLI_GIVEN_MAX, &to->max)) return false;
    if (!read_size(self, "count", TLI_GIVEN_COUNT, &to->count)) return false;
    if (!read_size(self, "size", TLI_GIVEN_ITEM_SIZE, &to->item_size)) return false;
    return read_choices(self) && read_names(self) && read_name_changes(self);
}

/* ---- The command ---- */

// A table's name may have dots too, so the longest that fits is taken.
static tl_status find_table(const tl_db *db, const char *target, tli_arena *arena, tl_table **table,
                            const char **path) {
    char *name = tli_arena_text(arena, target, strlen(target));
    if (!name) return TL_ERR_NOMEM;
    for (char *dot = strrchr(name, '.'); dot; dot = strrchr(name, '.')) {
        *dot = '\0';
        *table = tli_table_called(db, name);
        *path = target + strlen(name) + 1;
        if (*table) return TL_OK;
    }
    // Unless it is a link or a layer, this fails, and lists the tables that there are.
    tl_table_info *chosen;
    size_t count;
    TLI_TRY(cli_choose_tables(db, (const char *[]){name}, 1, arena, &chosen, &count));
    return TLI_FAIL(TL_ERR_ARG, "'%s' is a %s, and not a table of fields", name,
                    tli_table_kind_words[chosen->kind]);
}

static tl_status edit_field(reader *self, tl_db *db, tl_table *table, const char *path) {
    tli_check_guard guard;
    TLI_TRY(tli_check_guard_begin(&guard, db));
    if (cli_given(self->call, "drop")) return tli_check_guard_end(&guard, tli_design_drop(table, path));
    return tli_check_guard_end(&guard, tli_design_field(db, table, path, &self->edit));
}

static tl_status show_or_edit(reader *self, cli_database *database) {
    const char *target = self->call->operands[1];
    tl_table *table;
    const char *path;
    TLI_TRY(find_table(database->db, target, &self->arena, &table, &path));
    const tl_field *field = tli_field_at(table, path);
    if (count_given(self->call) == 0) {
        if (!field)
            return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%s'", tl_table_name(table), path);
        cli_print_field(field);
        return TL_OK;
    }
    if (!field && self->edit.to.type == TL_STRUCT)
        return TLI_FAIL(TL_ERR_ARG,
                        "a struct cannot be empty: add it with its first member, as in '%s%s.MEMBER'", target,
                        self->edit.to.list ? "[]" : "");
    const char *done = field ? "changed" : "added";
    if (cli_given(self->call, "drop")) done = "dropped";
    TLI_TRY(edit_field(self, database->db, table, path));
    TLI_TRY(cli_save(database));
    cli_say("%s the field %s", done, target);
    return TL_OK;
}

static int run(const cli_call *call) {
    if (!strchr(call->operands[1], '.'))
        return cli_misused(call->command, "name the field as TABLE.FIELD, not '%s'", call->operands[1]);
    reader self = {.call = call};
    int exit_status = CLI_MISUSED;
    if (read_options(&self)) {
        cli_database database;
        tl_status status = cli_open(&database, call->operands[0], false);
        if (status == TL_OK) status = show_or_edit(&self, &database);
        exit_status = cli_report(status);
        cli_abandon(&database);
    }
    tli_arena_free(&self.arena);
    return exit_status;
}

const cli_command cli_field = {
    .name = "field",
    .operands = "DB TABLE.FIELD",
    .summary = "Show, add, change or drop a field",
    .details =
        "With no option, prints the field. Otherwise it changes just what is given, or adds the field if it "
        "is "
        "absent. It refuses a change that would alter a value, make a row break a rule, or break a stored "
        "check, and names the rows or the check.\n"
        "A path such as monsters.size.width leads into a struct, which is added with its first member. With "
        "monsters.drops[].item, what is added is a list of structs.",
    .examples = "taula field game.json spells.mana --type u8 --min 1 --max 99 --default 10\n"
                "taula field game.json spells.school --type enum --names fire,frost\n"
                "taula field game.json spells.school --rename-value frost=ice\n"
                "taula field game.json 'monsters.drops[].item' --target items",
    .options =
        (const cli_option[]){
            {"type", "TYPE",
             "bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, text, json, chars, bytes, id, ref, enum "
             "or "
             "flags. The values are converted."},
            {"list", NULL, "Hold any number of values."},
            {"no-list", NULL, "Hold one value."},
            {"count", "N", "Hold a fixed array of N values, or with 0 one value."},
            {"size", "BYTES", "The size of chars, an enum or flags."},
            {"nullable", NULL, "Allow null. Text, JSON and references always do."},
            {"no-nullable", NULL, "Have no room for null."},
            {"key", NULL, "Be part of the natural key."},
            {"no-key", NULL, "Leave the key."},
            {"required", NULL, "Have the tools refuse null."},
            {"no-required", NULL, "Remove that rule."},
            {"min", "NUMBER", "The lowest value."},
            {"no-min", NULL, "Remove that bound."},
            {"max", "NUMBER", "The highest value."},
            {"no-max", NULL, "Remove that bound."},
            {"default", "VALUE", "The value of new rows, and of every row if the field is new."},
            {"no-default", NULL, "Remove the default."},
            {"names", "A,B=N,...",
             "All the names of an enum or flags, in order. Those that it has keep their values. Text that "
             "becomes an enum without this option gets the names that its rows have."},
            {"rename-value", "OLD=NEW", "Rename one of those names. May be repeated."},
            {"target", "TABLE", "The table that a reference leads to."},
            {"no-target", NULL, "Let it lead to any table."},
            {"on-delete", "POLICY", "When the target is deleted: unlink (the default), cascade or restrict."},
            {"inverse", "NAME", "Name the other direction of the reference."},
            {"no-inverse", NULL, "Remove that name."},
            {"acyclic", NULL, "Refuse references that would close a cycle."},
            {"no-acyclic", NULL, "Allow cycles."},
            {"description", "TEXT", "What the tools show about the field."},
            {"no-description", NULL, "Remove the description."},
            {"rename", "NAME", "Give the field another name. Older programs still find it."},
            {"before", "FIELD", "Put it just ahead of this field."},
            {"last", NULL, "Put it after the other fields."},
            {"drop", NULL, "Remove the field with its values."},
            {0}},
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};

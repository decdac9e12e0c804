// Reading the properties of a field from a request. They are spelt as the list of tables gives them.
#include <math.h>

#include "inspector/edit/editor.h"
#include "schema/text.h"
#include "tool/words.h"

#define PROPERTIES                                                                                           \
    "name type list count nullable key required min max max_bytes default description names fields target "  \
    "inverse_name on_target_destroy acyclic"

tl_status tli_arg_word(const tli_arg *object, const char *name, const char *const *words, int *number) {
    const char *given = NULL;
    TLI_TRY(tli_arg_text(object, name, false, &given));
    if (!given) return TL_OK;
    for (int i = 0; words[i]; i++) {
        if (!*words[i] || strcmp(words[i], given) != 0) continue;
        *number = i;
        return TL_OK;
    }
    tli_string choices = {0};
    for (int i = 0; words[i]; i++) {
        if (choices.count) tli_string_put(&choices, ", ");
        tli_string_put(&choices, words[i]);
    }
    const tl_status status = TLI_FAIL(TL_ERR_ARG, "'%s' must be one of: %s", name, tli_string_text(&choices));
    tli_string_free(&choices);
    return status;
}

/* ---- Single properties. Null takes one away, which leaves its member zero. ---- */

typedef struct property_reader {
    tli_editor *editor;
    const tli_arg *object;
    tli_field_edit *edit;
} property_reader;

// Notes that the property is given, if it is. Returns it, unless it is absent or null.
static const tli_arg *take(property_reader *reader, const char *name, unsigned bit) {
    const tli_arg *arg = tli_arg_called(reader->object, name);
    if (!arg) return NULL;
    reader->edit->given |= bit;
    return arg->kind == TLI_ARG_NULL ? NULL : arg;
}

static tl_status read_flag(property_reader *reader, const char *name, unsigned bit, bool *flag) {
    if (!take(reader, name, bit)) return TL_OK;
    return tli_arg_flag(reader->object, name, flag);
}

static tl_status read_text(property_reader *reader, const char *name, unsigned bit, const char **text) {
    if (!take(reader, name, bit)) return TL_OK;
    return tli_arg_text(reader->object, name, true, text);
}

// `open` is the infinity that stands for no bound.
static tl_status read_bound(property_reader *reader, const char *name, unsigned bit, double open,
                            double *bound) {
    *bound = open;
    const tli_arg *arg = take(reader, name, bit);
    if (!arg) return TL_OK;
    tl_value value;
    if (!tli_arg_is_scalar(arg) || !tli_number_parse(arg->text, arg->length, false, &value))
        return TLI_FAIL(TL_ERR_ARG, "'%s' must be a number", name);
    if (value.type == TL_I64) {
        *bound = (double)value.as.integer;
    } else if (value.type == TL_U64) {
        *bound = (double)value.as.natural;
    } else {
        *bound = value.as.real;
    }
    if (isnan(*bound)) return TLI_FAIL(TL_ERR_ARG, "'%s' must be a number", name);
    return TL_OK;
}

static tl_status read_name(property_reader *reader) {
    if (!tli_arg_called(reader->object, "name")) return TL_OK;
    const char **name = &reader->edit->to.name;
    reader->edit->given |= TLI_GIVEN_NAME;
    TLI_TRY(tli_arg_text(reader->object, "name", true, name));
    if (**name && **name != '$' && !strpbrk(*name, ".[")) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "a field's name must not be empty, start with '$', or have '.' or '[' in it");
}

static tl_status read_shape(property_reader *reader) {
    tl_field *to = &reader->edit->to;
    int type = 0;
    TLI_TRY(tli_arg_word(reader->object, "type", tli_type_words, &type));
    to->type = (tl_type)type;
    if (type) reader->edit->given |= TLI_GIVEN_TYPE;
    TLI_TRY(read_flag(reader, "list", TLI_GIVEN_LIST, &to->list));
    TLI_TRY(read_flag(reader, "nullable", TLI_GIVEN_NULLABLE, &to->nullable));
    if (take(reader, "count", TLI_GIVEN_COUNT))
        TLI_TRY(tli_arg_size(reader->object, "count", TL_MAX_FIELDED_SIZE, &to->count));
    if (!take(reader, "max_bytes", TLI_GIVEN_ITEM_SIZE)) return TL_OK;
    TLI_TRY(tli_arg_size(reader->object, "max_bytes", TL_MAX_FIELDED_SIZE, &to->item_size));
    to->item_size++; // for the NUL
    return TL_OK;
}

static tl_status read_reference(property_reader *reader) {
    tl_field *to = &reader->edit->to;
    TLI_TRY(read_text(reader, "target", TLI_GIVEN_TARGET, &to->target));
    TLI_TRY(read_text(reader, "inverse_name", TLI_GIVEN_INVERSE_NAME, &to->inverse_name));
    TLI_TRY(read_flag(reader, "acyclic", TLI_GIVEN_ACYCLIC, &to->acyclic));
    int policy = TL_UNLINK;
    if (take(reader, "on_target_destroy", TLI_GIVEN_ON_DESTROY))
        TLI_TRY(tli_arg_word(reader->object, "on_target_destroy", tli_on_destroy_words, &policy));
    to->on_target_destroy = (tl_on_destroy)policy;
    return TL_OK;
}

/* ---- The names of an enum or of flags ---- */

// The highest bit of flags makes a number that only an unsigned integer holds.
static tl_status read_named_value(const tli_arg *arg, int64_t *number) {
    tl_value value;
    const bool parsed = tli_arg_is_scalar(arg) && tli_number_parse(arg->text, arg->length, false, &value);
    if (!parsed || value.type == TL_F64) return TLI_FAIL(TL_ERR_ARG, "a name's 'value' must be an integer");
    *number = value.type == TL_U64 ? (int64_t)value.as.natural : value.as.integer;
    return TL_OK;
}

// `*was` is left alone unless the item renames a value.
static tl_status read_one_name(const tli_arg *item, tl_name *name, const char **was) {
    name->value = TLI_ANY_VALUE;
    if (item->kind == TLI_ARG_STRING) {
        name->name = item->text;
        return TL_OK;
    }
    if (item->kind != TLI_ARG_OBJECT)
        return TLI_FAIL(TL_ERR_ARG, "each of 'names' must be a string or an object");
    TLI_TRY(tli_args_allow(item, "name value was"));
    TLI_TRY(tli_arg_text(item, "name", true, &name->name));
    TLI_TRY(tli_arg_text(item, "was", false, was));
    const tli_arg *value = tli_arg_called(item, "value");
    return value ? read_named_value(value, &name->value) : TL_OK;
}

static tl_status read_names(property_reader *reader) {
    if (!take(reader, "names", TLI_GIVEN_NAMES)) return TL_OK;
    const tli_arg *array;
    TLI_TRY(tli_arg_group(reader->object, "names", TLI_ARG_ARRAY, &array));
    tli_arena *arena = &reader->editor->job->arena;
    tl_name *names = tli_arena_array(arena, array->count, sizeof *names);
    tli_name_change *changes = tli_arena_array(arena, array->count, sizeof *changes);
    if (!names || !changes) return TL_ERR_NOMEM;
    tli_field_edit *edit = reader->edit;
    edit->to.names = names;
    edit->name_changes = changes;
    TLI_EACH_ARG (item, array) {
        tl_name *name = &names[edit->to.name_count++];
        const char *was = NULL;
        TLI_TRY(read_one_name(item, name, &was));
        if (was && strcmp(was, name->name) != 0)
            changes[edit->name_change_count++] = (tli_name_change){.from = was, .to = name->name};
    }
    return TL_OK;
}

/* ---- Whole fields ---- */

// NOLINTNEXTLINE(misc-no-recursion): as deep as the request, which is limited
tl_status tli_read_field_edit(tli_editor *editor, const tli_arg *object, tli_field_edit *edit) {
    TLI_TRY(tli_args_allow(object, PROPERTIES));
    *edit = (tli_field_edit){0};
    property_reader reader = {.editor = editor, .object = object, .edit = edit};
    tl_field *to = &edit->to;
    TLI_TRY(read_name(&reader));
    TLI_TRY(read_shape(&reader));
    TLI_TRY(read_flag(&reader, "key", TLI_GIVEN_KEY, &to->key));
    TLI_TRY(read_flag(&reader, "required", TLI_GIVEN_REQUIRED, &to->required));
    TLI_TRY(read_bound(&reader, "min", TLI_GIVEN_MIN, -INFINITY, &to->min));
    TLI_TRY(read_bound(&reader, "max", TLI_GIVEN_MAX, INFINITY, &to->max));
    TLI_TRY(read_text(&reader, "description", TLI_GIVEN_DESCRIPTION, &to->description));
    TLI_TRY(read_reference(&reader));
    TLI_TRY(read_names(&reader));
    const tli_arg *fallback = take(&reader, "default", TLI_GIVEN_DEFAULT);
    if (fallback) TLI_TRY(tli_text_form(editor, fallback, &to->default_text));
    if (!take(&reader, "fields", TLI_GIVEN_FIELDS)) return TL_OK;
    return tli_read_new_fields(editor, object, &to->fields, &to->field_count);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the request, which is limited
tl_status tli_read_new_fields(tli_editor *editor, const tli_arg *object, const tl_field **fields,
                              size_t *count) {
    const tli_arg *array;
    TLI_TRY(tli_arg_group(object, "fields", TLI_ARG_ARRAY, &array));
    *fields = NULL;
    *count = 0;
    if (!array || !array->count) return TL_OK;
    if (array->count > TL_MAX_FIELDS)
        return TLI_FAIL(TL_ERR_LIMIT, "'fields' has more than %d items", TL_MAX_FIELDS);
    tli_arena *arena = &editor->job->arena;
    tl_field *described = tli_arena_array(arena, array->count, sizeof *described);
    if (!described) return TL_ERR_NOMEM;
    *fields = described;
    TLI_EACH_ARG (item, array) {
        tli_field_edit edit;
        TLI_TRY(tli_read_field_edit(editor, item, &edit));
        const char *name = NULL;
        TLI_TRY(tli_arg_text(item, "name", true, &name));
        TLI_TRY(tli_design_describe(name, &edit, arena, &described[(*count)++]));
    }
    return TL_OK;
}

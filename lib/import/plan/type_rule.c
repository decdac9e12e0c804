// Reading the TYPE of --type: a word, what it takes in round brackets, and square brackets for a list or
// array.
#include "import/plan/importer.h"
#include "tool/words.h"

static bool read_integer(tli_chars text, int64_t *integer) {
    text = tli_chars_trim(text);
    tl_value number;
    if (!tli_number_parse(text.start, text.length, false, &number) || number.type != TL_I64) return false;
    *integer = number.as.integer;
    return true;
}

static tl_status read_size(tli_chars text, size_t *size) {
    int64_t integer;
    if (!read_integer(text, &integer) || integer < 1 || integer > (int64_t)TL_MAX_FIELDED_SIZE)
        return TLI_FAIL(TL_ERR_ARG, "'%.*s' is not a size", (int)text.length, text.start);
    *size = (size_t)integer;
    return TL_OK;
}

// "NAME" or "NAME=VALUE".
static tl_status read_name(tli_arena *arena, tli_chars text, tl_name *name) {
    const char *equals = memchr(text.start, '=', text.length);
    const size_t length = equals ? (size_t)(equals - text.start) : text.length;
    name->value = TLI_ANY_VALUE;
    if (equals && !read_integer((tli_chars){equals + 1, text.length - length - 1}, &name->value))
        return TLI_FAIL(TL_ERR_ARG, "in '%.*s', the value is not an integer", (int)text.length, text.start);
    const tli_chars word = tli_chars_trim((tli_chars){text.start, length});
    name->name = tli_arena_text(arena, word.start, word.length);
    return name->name ? TL_OK : TL_ERR_NOMEM;
}

static tl_status read_names(tli_arena *arena, tli_chars text, tl_field *field) {
    tl_name *names = tli_arena_array(arena, text.length + 1, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    field->names = names;
    const char *const end = text.start + text.length;
    for (const char *at = text.start; at <= end;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        if (!comma) comma = end;
        TLI_TRY(read_name(arena, (tli_chars){at, (size_t)(comma - at)}, &names[field->name_count++]));
        at = comma + 1;
    }
    return TL_OK;
}

// Takes brackets off the start of `*text`, if they are there, and gives what is in them.
static bool take_brackets(const char **text, char open, char close, tli_chars *inside) {
    const char *end = **text == open ? strrchr(*text, close) : NULL;
    if (!end) return false;
    *inside = (tli_chars){*text + 1, (size_t)(end - *text - 1)};
    *text = end + 1;
    return true;
}

// What is between the square brackets: an array's count, and then the characters that part the items.
static tl_status read_sequence(tli_chars text, tli_path_rule *rule) {
    size_t digits = 0;
    while (digits < text.length && text.start[digits] >= '0' && text.start[digits] <= '9')
        digits++;
    rule->field.list = digits == 0;
    if (digits) TLI_TRY(read_size((tli_chars){text.start, digits}, &rule->field.count));
    const size_t length = text.length - digits;
    if (length >= sizeof rule->separators.text || strspn(text.start + digits, "|;,:/+& ") < length)
        return TLI_FAIL(TL_ERR_ARG, "square brackets hold a count, or separators out of |;,:/+& and space");
    tli_copy(rule->separators.text, text.start + digits, length);
    return TL_OK;
}

tl_status tli_read_type_rule(tli_arena *arena, tli_path_rule *rule) {
    const char *text = rule->type;
    tl_field *field = &rule->field;
    const size_t length = strcspn(text, "([");
    *field = (tl_field){.type = tli_type_called(tli_chars_trim((tli_chars){text, length}))};
    text += length;
    const bool is_named = tli_type_is_named(field->type);
    tli_chars inside;
    if (is_named && take_brackets(&text, '(', ')', &inside)) TLI_TRY(read_names(arena, inside, field));
    if (field->type == TL_CHARS && take_brackets(&text, '(', ')', &inside))
        TLI_TRY(read_size(inside, &field->item_size));
    const bool is_nested = strstr(text, "][") != NULL;
    if (is_nested) return TLI_FAIL(TL_ERR_ARG, "no field is a list of lists, but json[] can hold one");
    if (take_brackets(&text, '[', ']', &inside)) TLI_TRY(read_sequence(inside, rule));
    if (field->type && !*text && (field->type != TL_CHARS || field->item_size)) return TL_OK;
    return TLI_FAIL(
        TL_ERR_ARG,
        "the types are int, real, bool, text and json; i8 to i64, u8 to u64, f32, f64, id, ref, bytes, "
        "chars(N), struct, enum, enum(A,B), flags and flags(A,B); and TYPE[] and TYPE[N]");
}

/* ---- Noted rules ---- */

#define NOTE "Imported as "

bool tli_is_noted_rule(const char *description) {
    if (!description || strncmp(description, NOTE, strlen(NOTE)) != 0) return false;
    const char *type = description + strlen(NOTE);
    return tli_type_called(tli_chars_trim((tli_chars){type, strcspn(type, "([,")})) != 0;
}

tl_status tli_note_rule(tli_arena *arena, tl_field *field, const tli_path_rule *rule) {
    if (field->description && !tli_is_noted_rule(field->description)) return TL_OK;
    field->description = rule ? tli_arena_join(arena, NOTE, rule->type, "") : NULL;
    return field->description || !rule ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_note_arrays(tli_arena *arena, tl_field *field, const tli_path_rule *rule) {
    TLI_ASSERT(field->type == TL_FLAGS);
    tli_path_rule longer = {.type = tli_arena_join(arena, rule->type, TLI_IN_ARRAYS, "")};
    return longer.type ? tli_note_rule(arena, field, &longer) : TL_ERR_NOMEM;
}

tl_status tli_recall_rule(tli_arena *arena, const tl_field *field, tli_path_rule *rule) {
    *rule = (tli_path_rule){0};
    if (!tli_is_noted_rule(field->description) || strcmp(field->description, TLI_POINTED) == 0) return TL_OK;
    const char *type = field->description + strlen(NOTE);
    const size_t ending = tli_flags_are_arrays(field) ? strlen(TLI_IN_ARRAYS) : 0;
    rule->type = tli_arena_text(arena, type, strlen(type) - ending);
    if (!rule->type) return TL_ERR_NOMEM;
    const tl_status status = tli_read_type_rule(arena, rule);
    if (status != TL_OK || rule->field.type != field->type) *rule = (tli_path_rule){0};
    return status == TL_ERR_NOMEM ? status : TL_OK;
}

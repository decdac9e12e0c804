// The outline of a column of JSON: which kinds of value its cells have, at every path within them.
#include "import/plan/importer.h"

// An object with more is taken for a dictionary. It bounds the search for a member.
#define MOST_MEMBERS 512
// For all the paths of one column.
#define MOST_PLACES 16384
// No double needs more.
#define DOUBLE_DIGITS 17

// NOLINTBEGIN(misc-no-recursion): no deeper than TL_MAX_NESTING

static void note_oddity(const tli_outliner *own, tli_outline *place, const char *oddity) {
    if (place->oddity) return;
    place->oddity = oddity;
    place->odd_row = own->row;
}

static tli_outline *new_place(tli_outliner *own) {
    own->place_count++;
    return tli_arena_array(&own->arena, 1, sizeof(tli_outline));
}

static void add_kind(const tli_outliner *own, tli_outline *place, tli_json_kind kind) {
    if (!(place->kinds & 1U << kind)) place->first_rows[kind] = own->row;
    place->kinds |= 1U << kind;
}

static bool is_spelled_as_real(tli_json number) {
    for (const char *at = number.at; at < number.end; at++)
        if (*at == '.' || *at == 'e' || *at == 'E') return true;
    return false;
}

// From the first that is not 0 to the last.
static size_t count_significant_digits(tli_json number) {
    size_t count = 0;
    size_t significant = 0;
    for (const char *at = number.at; at < number.end && *at != 'e' && *at != 'E'; at++) {
        if (*at < '0' || (*at == '0' && !count)) continue;
        count++;
        if (*at != '0') significant = count;
    }
    return significant;
}

static void add_real(tli_outline *place, tli_json source, tl_value number) {
    const size_t digits = count_significant_digits(source);
    place->reals = true;
    if (digits > DOUBLE_DIGITS || (digits && tli_number_as_real(&number) == 0)) place->precise = true;
    if (!tli_make_integer(&number)) {
        place->fractions = true;
    } else if (memchr(source.at, '.', (size_t)(source.end - source.at))) {
        place->pointed = true;
    }
}

// Whether a double holds the integer, or is written just so.
static bool suits_double(tli_json source, tl_value number) {
    const bool is_integer = number.type != TL_F64;
    if (tli_make_real(&number) && is_integer) return true;
    const tli_chars text = {source.at, (size_t)(source.end - source.at)};
    return tli_chars_are(text, tli_number_text(&number, false).text);
}

static void add_number(const tli_outliner *own, tli_outline *place, tli_json source) {
    add_kind(own, place, TLI_JSON_NUMBER);
    tl_value number;
    if (!tli_number_parse(source.at, (size_t)(source.end - source.at), false, &number)) {
        note_oddity(own, place, "a number is too large");
    } else if (is_spelled_as_real(source)) {
        add_real(place, source, number);
    } else {
        if (number.type == TL_F64) place->reals = true;
        if (number.type == TL_U64) place->huge = true;
        if (*source.at == '-') place->negatives = true;
        if (!suits_double(source, number)) tli_tally_add(&place->inexact, own->row);
    }
}

// `*text` is NULL if a text cannot hold the string.
static tl_status read_string(tli_outliner *own, tli_json string, const char **text) {
    const tl_status status = tli_scalar_text(&own->arena, string, text);
    if (status != TL_OK) *text = NULL;
    return status == TL_ERR_NOMEM ? status : TL_OK;
}

static tl_status add_string(tli_outliner *own, tli_outline *place, tli_json string) {
    add_kind(own, place, TLI_JSON_STRING);
    if (!tli_json_is(string, "nan") && !tli_json_is(string, "inf") && !tli_json_is(string, "-inf"))
        tli_tally_add(&place->words, own->row);
    const bool has_escapes = memchr(string.at, '\\', (size_t)(string.end - string.at)) != NULL;
    if (!has_escapes && !own->keeps_strings) return TL_OK;
    const char *text;
    TLI_TRY(read_string(own, string, &text));
    if (!text) note_oddity(own, place, "a string is not text");
    if (!text || !own->keeps_strings) return TL_OK;
    const tl_allocator allocator = tli_arena_allocator(&own->arena);
    TLI_TRY(TLI_ROOM(&allocator, place->strings, 1));
    TLI_PUSH(place->strings, ((tli_outline_string){text, own->row}));
    return TL_OK;
}

tli_outline *tli_outline_member(const tli_outline *place, const char *name) {
    for (tli_outline *member = place ? place->members : NULL; member; member = member->next)
        if (strcmp(member->name, name) == 0) return member;
    return NULL;
}

// `*member` starts as the one before it in its object, or NULL. A new one goes just after that, so that the
// members have the order of every object, if there is such an order. It ends as NULL if there can be none.
static tl_status find_member(tli_outliner *own, tli_outline *place, tli_json name, tli_outline **member) {
    tli_outline **link = *member ? &(*member)->next : &place->members;
    *member = *link;
    const bool has_escapes = memchr(name.at, '\\', (size_t)(name.end - name.at)) != NULL;
    if (*member && !has_escapes && tli_json_is(name, (*member)->name)) return TL_OK;
    const char *text;
    TLI_TRY(read_string(own, name, &text));
    *member = text ? tli_outline_member(place, text) : NULL;
    if (*member) return TL_OK;
    if (!text || !*text || strcmp(text, TLI_NULLS) == 0) {
        note_oddity(own, place, "a member's name cannot be that of a field");
    } else if (place->member_count == MOST_MEMBERS || own->place_count >= MOST_PLACES) {
        note_oddity(own, place, "the objects have too many different members");
    } else {
        *member = new_place(own);
        if (!*member) return TL_ERR_NOMEM;
        (*member)->name = text;
        (*member)->next = *link;
        *link = *member;
        place->member_count++;
    }
    return TL_OK;
}

static tl_status add_value(tli_outliner *own, tli_outline *place, tli_json value, size_t depth);

static tl_status add_object(tli_outliner *own, tli_outline *place, tli_json object, size_t depth) {
    add_kind(own, place, TLI_JSON_OBJECT);
    if (depth >= TL_MAX_NESTING) note_oddity(own, place, "the objects are nested too deeply");
    tli_outline *member = NULL;
    for (tli_json name, value; !place->oddity && tli_json_next(&object, &name, &value);) {
        TLI_TRY(find_member(own, place, name, &member));
        if (!member) break;
        if (member->last_object == place->count) note_oddity(own, place, "an object has a member twice");
        member->last_object = place->count;
        TLI_TRY(add_value(own, member, value, depth + 1));
    }
    return TL_OK;
}

// No field is a list of lists, so the outline ends with the second.
static tl_status add_array(tli_outliner *own, tli_outline *place, tli_json array, size_t depth) {
    add_kind(own, place, TLI_JSON_ARRAY);
    for (tli_json item; tli_json_next(&array, NULL, &item);) {
        if (!place->item) place->item = new_place(own);
        if (!place->item) return TL_ERR_NOMEM;
        if (*item.at == '[') {
            add_kind(own, place->item, TLI_JSON_ARRAY);
        } else {
            TLI_TRY(add_value(own, place->item, item, depth));
        }
    }
    return TL_OK;
}

static tl_status add_value(tli_outliner *own, tli_outline *place, tli_json value, size_t depth) {
    place->count++;
    own->value_count++;
    switch (*value.at) {
    case '{': return add_object(own, place, value, depth);
    case '[': return add_array(own, place, value, depth);
    case '"': return add_string(own, place, value);
    case 'n': tli_tally_add(&place->nulls, own->row); break;
    case 't':
    case 'f': add_kind(own, place, TLI_JSON_BOOL); break;
    default: add_number(own, place, value);
    }
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_outline_cell(tli_outliner *own, size_t row, const char *json) {
    tli_json whole = {json, json, json + strlen(json)};
    tli_json value;
    own->row = row;
    TLI_TRY(tli_json_skip(&whole, &value));
    TLI_TRY(tli_json_finish(&whole));
    return add_value(own, &own->whole, value, 0);
}

// The differences between two schemas, with one for each edit: a table, link, layer, field, named value or
// index that is added, dropped, renamed or moved, and each property that is changed.
#include "text/diff/differ.h"

tl_status tli_report_difference(tli_differ *diff, bool in_before, bool in_after) {
    TLI_ASSERT(in_before || in_after);
    tl_difference difference = {.subject = tli_string_text(&diff->subject)};
    if (in_before) difference.before = tli_string_text(&diff->shown[TLI_BEFORE]);
    if (in_after) difference.after = tli_string_text(&diff->shown[TLI_AFTER]);
    for (int side = 0; side < TLI_PAIR; side++) {
        TLI_TRY(tli_string_status(&diff->shown[side]));
        diff->shown[side].count = 0;
    }
    TLI_TRY(tli_string_status(&diff->subject));
    // A comparison that ran out of memory may have found a difference that is not there.
    TLI_TRY(tli_string_status(&diff->scratch));
    diff->reported++;
    return diff->found(&difference, diff->ctx);
}

// For something that just `side` has.
static tl_status report_one_side(tli_differ *diff, int side) {
    return tli_report_difference(diff, side == TLI_BEFORE, side == TLI_AFTER);
}

// The subject names what has been renamed.
static tl_status report_rename(tli_differ *diff, const char *before, const char *after) {
    tli_emit_text(&diff->shown[TLI_BEFORE], before);
    tli_emit_text(&diff->shown[TLI_AFTER], after);
    return tli_report_difference(diff, true, true);
}

/* ---- Properties. `word` and `path` name their owner, as in "field" and "items.price". ---- */

static bool has_property(const tli_property *property, const void *owner) {
    if (property->kind != TLI_A_TEXT) return true;
    return *(const char *const *)(const void *)((const char *)owner + property->offset) != NULL;
}

// If the owner has been `renamed`, that explains its former names too.
static tl_status diff_properties(tli_differ *diff, const char *word, const char *path,
                                 const tli_property *properties, const void *const owners[TLI_PAIR],
                                 bool renamed) {
    for (const tli_property *property = properties; property->key; property++) {
        if (renamed && property->role == TLI_NAMING) continue;
        if (tli_property_equal(property, owners[TLI_BEFORE], owners[TLI_AFTER])) continue;
        tli_string_format(tli_new_subject(diff), "%s %s (%s)", word, path, property->key);
        bool has[TLI_PAIR];
        for (int side = 0; side < TLI_PAIR; side++) {
            has[side] = has_property(property, owners[side]);
            if (has[side]) tli_emit_property(&diff->shown[side], property, owners[side]);
        }
        TLI_TRY(tli_report_difference(diff, has[TLI_BEFORE], has[TLI_AFTER]));
    }
    return TL_OK;
}

tli_datum tli_default_of(const tli_part *part, size_t number) {
    TLI_ASSERT(number < part->row.count);
    const unsigned char *at = part->defaults.data;
    for (size_t i = 0; i < number; i++)
        at = tli_form_skip(&part->row.inner[i], at);
    return (tli_datum){&part->row.inner[number], at};
}

static tl_status diff_defaults(tli_differ *diff, const char *word, const char *path,
                               const tli_datum defaults[TLI_PAIR]) {
    if (tli_datums_same(defaults[TLI_BEFORE], defaults[TLI_AFTER], &diff->scratch)) return TL_OK;
    tli_string_format(tli_new_subject(diff), "%s %s (default)", word, path);
    for (int side = 0; side < TLI_PAIR; side++)
        (void)tli_emit_value(&diff->shown[side], defaults[side].form, defaults[side].data, NULL);
    return tli_report_difference(diff, true, true);
}

/* ---- The named values of an enum or flags. `path` is the field's. ---- */

static void show_number(tli_string *out, const tl_field *field, const tl_name *name) {
    if (field->type == TL_ENUM) {
        tli_string_format(out, "%lld", (long long)name->value);
    } else {
        tli_string_format(out, "%llu", (unsigned long long)name->value);
    }
}

// `names` are the first names of one value.
static tl_status diff_value(tli_differ *diff, const char *path, const tl_field *const fields[TLI_PAIR],
                            const tl_name *const names[TLI_PAIR]) {
    const tl_name *before = names[TLI_BEFORE];
    const tl_name *after = names[TLI_AFTER];
    TLI_ASSUME(before || after);
    if (before && after && strcmp(before->name, after->name) != 0) {
        tli_string_format(tli_new_subject(diff), "rename of value %s.%s", path, before->name);
        TLI_TRY(report_rename(diff, before->name, after->name));
    }
    if (before && after && before->value == after->value) return TL_OK;
    tli_string_format(tli_new_subject(diff), "value %s.%s", path, after ? after->name : before->name);
    for (int side = 0; side < TLI_PAIR; side++)
        if (names[side]) show_number(&diff->shown[side], fields[side], names[side]);
    return tli_report_difference(diff, before != NULL, after != NULL);
}

static bool is_matched(const tl_name *const *matches, size_t count, const tl_name *name) {
    for (size_t i = 0; i < count; i++)
        if (matches[i] == name) return true;
    return false;
}

static tl_status diff_first_names(tli_differ *diff, const char *path,
                                  const tl_field *const fields[TLI_PAIR]) {
    const tl_field *before = fields[TLI_BEFORE];
    const tl_field *after = fields[TLI_AFTER];
    const tl_name **matches = tli_match_values(after, before, &diff->temporary);
    if (!matches) return TL_ERR_NOMEM;
    for (size_t i = 0; i < before->name_count; i++) {
        const tl_name *name = &before->names[i];
        if (!tli_is_first_name(before, name) || is_matched(matches, after->name_count, name)) continue;
        TLI_TRY(diff_value(diff, path, fields, (const tl_name *[]){name, NULL}));
    }
    const tl_name *last_match = NULL;
    bool reordered = false;
    for (size_t i = 0; i < after->name_count; i++) {
        if (!tli_is_first_name(after, &after->names[i])) continue;
        TLI_TRY(diff_value(diff, path, fields, (const tl_name *[]){matches[i], &after->names[i]}));
        if (!matches[i]) continue;
        if (last_match && matches[i] < last_match) reordered = true;
        last_match = matches[i];
    }
    if (!reordered) return TL_OK;
    tli_string_format(tli_new_subject(diff), "order of the values of %s", path);
    for (int side = 0; side < TLI_PAIR; side++)
        tli_show_value_order(&diff->shown[side], fields[side]);
    return tli_report_difference(diff, true, true);
}

static tl_status diff_names(tli_differ *diff, const char *path, const tl_field *const fields[TLI_PAIR]) {
    if (tli_same_names(fields[TLI_BEFORE], fields[TLI_AFTER])) return TL_OK;
    const size_t reported = diff->reported;
    TLI_TRY(diff_first_names(diff, path, fields));
    if (diff->reported > reported) return TL_OK;
    // Only the values' former names have changed.
    tli_string_format(tli_new_subject(diff), "field %s (names)", path);
    for (int side = 0; side < TLI_PAIR; side++) {
        for (size_t i = 0; i < fields[side]->name_count; i++) {
            tli_string_format(&diff->shown[side], "%s%s = ", i ? ", " : "", fields[side]->names[i].name);
            show_number(&diff->shown[side], fields[side], &fields[side]->names[i]);
        }
    }
    return tli_report_difference(diff, true, true);
}

/* ---- Fields. `path` is that of the table or struct that holds them. ---- */

static tl_status diff_fields(tli_differ *diff, const char *path, const tl_field *const parents[TLI_PAIR],
                             tli_part *const parts[TLI_PAIR]);

// For a field that both sides have. `defaults` are absent inside a struct, whose default is given whole.
static tl_status diff_shared_field(tli_differ *diff, const char *path, const tl_field *const fields[TLI_PAIR],
                                   const tli_datum defaults[TLI_PAIR]) {
    const tl_field *before = fields[TLI_BEFORE];
    const tl_field *after = fields[TLI_AFTER];
    const bool renamed = strcmp(before->name, after->name) != 0;
    if (renamed) {
        tli_string_format(tli_new_subject(diff), "rename of field %s.%s", path, before->name);
        TLI_TRY(report_rename(diff, before->name, after->name));
    }
    const char *own_path = tli_arena_join(&diff->temporary, path, ".", after->name);
    if (!own_path) return TL_ERR_NOMEM;
    TLI_TRY(diff_properties(diff, "field", own_path, tli_field_properties, (const void *[]){before, after},
                            renamed));
    const bool text_explains_default = !tli_texts_equal(before->default_text, after->default_text);
    if (defaults[TLI_BEFORE].form && !text_explains_default)
        TLI_TRY(diff_defaults(diff, "field", own_path, defaults));
    TLI_TRY(diff_names(diff, own_path, fields));
    return diff_fields(diff, own_path, fields, NULL);
}

// `numbers` are the field's positions, or SIZE_MAX on a side that lacks it.
static tl_status diff_field(tli_differ *diff, const char *path, const tl_field *const parents[TLI_PAIR],
                            tli_part *const parts[TLI_PAIR], const size_t numbers[TLI_PAIR]) {
    const tl_field *fields[TLI_PAIR] = {0};
    tli_datum defaults[TLI_PAIR] = {{0}};
    for (int side = 0; side < TLI_PAIR; side++) {
        if (numbers[side] == SIZE_MAX) continue;
        fields[side] = &parents[side]->fields[numbers[side]];
        if (parts) defaults[side] = tli_default_of(parts[side], numbers[side]);
    }
    if (fields[TLI_BEFORE] && fields[TLI_AFTER]) return diff_shared_field(diff, path, fields, defaults);
    const int side = fields[TLI_AFTER] ? TLI_AFTER : TLI_BEFORE;
    TLI_ASSUME(fields[side]);
    tli_string_format(tli_new_subject(diff), "field %s.%s", path, fields[side]->name);
    tli_emit_field(&diff->shown[side], fields[side], defaults[side]);
    return report_one_side(diff, side);
}

// `parts` is given for whole rows, and NULL for structs inside them.
static tl_status diff_fields(tli_differ *diff, const char *path, const tl_field *const parents[TLI_PAIR],
                             tli_part *const parts[TLI_PAIR]) {
    bool reordered = false;
    for (int side = 0; side < TLI_PAIR; side++) {
        if (!parents[side]) continue;
        const int other = tli_opposite(side);
        size_t last_match = 0;
        for (size_t i = 0; i < parents[side]->field_count; i++) {
            size_t numbers[TLI_PAIR] = {SIZE_MAX, SIZE_MAX};
            numbers[side] = i;
            if (parents[other]) numbers[other] = tli_field_match(parents[other], parents[side], i);
            if (numbers[other] != SIZE_MAX) {
                if (numbers[other] < last_match) reordered = true;
                last_match = numbers[other];
                if (side == TLI_BEFORE) continue; // it has its turn on the other side
            }
            TLI_TRY(diff_field(diff, path, parents, parts, numbers));
        }
    }
    if (!reordered) return TL_OK;
    tli_string_format(tli_new_subject(diff), "order of the fields of %s", path);
    for (int side = 0; side < TLI_PAIR; side++)
        tli_show_field_order(&diff->shown[side], parents[side]);
    return tli_report_difference(diff, true, true);
}

/* ---- Indexes, which follow their fields to new names ---- */

// Whether `other` has the index with the paths that its fields have there.
static bool has_same_index(tli_differ *diff, const tli_part *other, const tli_part *part,
                           const tli_key *index) {
    tli_string *path = &diff->scratch;
    for (size_t i = 0; other && i < other->index_count; i++) {
        const tli_key *candidate = &other->indexes[i];
        bool same = candidate->count == index->count && candidate->unique == index->unique &&
                    candidate->ordered == index->ordered && tli_compare_key_names(candidate, index) == 0;
        for (size_t n = 0; same && n < index->count; n++) {
            path->count = 0;
            same = tli_translate_path(path, &other->row, &part->row, index->paths[n]) &&
                   strcmp(tli_string_text(path), candidate->paths[n]) == 0;
        }
        if (same) return true;
    }
    return false;
}

static tl_status diff_indexes(tli_differ *diff, const char *table, tli_part *const parts[TLI_PAIR]) {
    for (int side = 0; side < TLI_PAIR; side++) {
        const tli_part *part = parts[side];
        for (size_t i = 0; part && i < part->index_count; i++) {
            if (has_same_index(diff, parts[tli_opposite(side)], part, &part->indexes[i])) continue;
            tli_string_format(tli_new_subject(diff), "index of %s", table);
            tli_emit_index(&diff->shown[side], &part->indexes[i]);
            TLI_TRY(report_one_side(diff, side));
        }
    }
    return TL_OK;
}

/* ---- Parts ---- */

static tl_status diff_shared_part(tli_differ *diff, const tli_part *before, const tli_part *after) {
    const char *word = tli_part_word(after->kind);
    const bool renamed = strcmp(before->name, after->name) != 0;
    if (renamed) {
        tli_string_format(tli_new_subject(diff), "rename of %s %s", word, before->name);
        TLI_TRY(report_rename(diff, before->name, after->name));
    }
    TLI_TRY(diff_properties(diff, word, after->name, tli_part_properties(after->kind),
                            (const void *[]){before, after}, renamed));
    if (!after->raw) return TL_OK;
    return diff_defaults(diff, word, after->name,
                         (tli_datum[]){tli_default_of(before, 0), tli_default_of(after, 0)});
}

tl_status tli_diff_descriptions(tli_differ *diff, tli_part *const parts[TLI_PAIR]) {
    const int latest = parts[TLI_AFTER] ? TLI_AFTER : TLI_BEFORE;
    const tli_part *part = parts[latest];
    TLI_ASSUME(part);
    if (parts[tli_opposite(latest)]) {
        TLI_TRY(diff_shared_part(diff, parts[TLI_BEFORE], part));
    } else {
        tli_name_part(tli_new_subject(diff), part);
        tli_emit_part_summary(&diff->shown[latest], part);
        TLI_TRY(report_one_side(diff, latest));
    }
    const tl_field *rows[TLI_PAIR] = {0};
    for (int side = 0; side < TLI_PAIR; side++)
        if (parts[side] && parts[side]->field_count) rows[side] = parts[side]->row.field;
    TLI_TRY(diff_fields(diff, part->name, rows, parts));
    return diff_indexes(diff, part->name, parts);
}

static bool layers_have_moved(const tli_differ *diff, const char *grid) {
    const tli_document *after = &diff->sides[TLI_AFTER];
    size_t last_place = 0;
    for (size_t i = 0; i < after->parts.count; i++) {
        if (!tli_texts_equal(after->parts.data[i]->grid.name, grid)) continue;
        const tli_part *old = tli_document_find(&diff->sides[TLI_BEFORE], after->parts.data[i]);
        if (!old) continue;
        if (old->place < last_place) return true;
        last_place = old->place;
    }
    return false;
}

tl_status tli_diff_layer_order(tli_differ *diff, const char *grid) {
    if (!layers_have_moved(diff, grid)) return TL_OK;
    tli_string_format(tli_new_subject(diff), "order of the layers of %s", grid);
    for (int side = 0; side < TLI_PAIR; side++)
        tli_show_layer_order(&diff->shown[side], &diff->sides[side], grid, &diff->sides[tli_opposite(side)]);
    return tli_report_difference(diff, true, true);
}

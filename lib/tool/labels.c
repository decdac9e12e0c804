// The names under which entities are shown to people: a label, or else the key.
#include "tool/labels.h"

// How far a name follows keys that are made of references to rows whose keys are too.
#define MAX_DEPTH 3

// How many names tli_display_targets() gives.
#define MAX_TARGETS 3

size_t tli_label_of_table(const tl_table_info *info, const tl_table *missing) {
    if (info->kind > TL_ATTRIBUTE_TABLE || *tl_table_name(info->table) == '$') return SIZE_MAX;
    if (info->table == missing) return TLI_MISSING_KEY;
    size_t count;
    const tl_field *fields = tl_table_fields(info->table, &count);
    const size_t label = tli_label_field(fields, count);
    return label < count ? label : SIZE_MAX;
}

static tli_label_facts facts_of(const tli_labeller *labeller, const tl_table *table) {
    if (!table) return (tli_label_facts){.label = SIZE_MAX};
    return labeller->facts_of(labeller->ctx, table);
}

// An entity's tables in the order in which they may name it: the record table at place 0, and then the
// attributes. NULL for a place that has none.
static const tl_table *table_at(const tl_archetype *archetype, size_t place) {
    TLI_ASSERT(place <= archetype->table_count);
    if (place == 0) return archetype->record;
    const tl_table *table = archetype->tables[place - 1];
    return table == archetype->record ? NULL : table;
}

// The entity's first label that is not empty, or null.
static tl_value label_of(const tli_labeller *labeller, const tl_archetype *archetype, tl_id id) {
    for (size_t place = 0; archetype && place <= archetype->table_count; place++) {
        const tl_table *table = table_at(archetype, place);
        const size_t number = facts_of(labeller, table).label;
        if (number == SIZE_MAX) continue;
        const tl_value label = tl_row_field(table, tl_table_get(table, id), number);
        TLI_ASSERT(!label.type || label.type == TL_TEXT);
        if (label.type && label.as.text.length) return label;
    }
    return tl_null();
}

static const tl_table *first_table_with_key(const tli_labeller *labeller, const tl_archetype *archetype) {
    for (size_t place = 0; archetype && place <= archetype->table_count; place++) {
        const tl_table *table = table_at(archetype, place);
        if (facts_of(labeller, table).has_key) return table;
    }
    return NULL;
}

// Appends the parts of an entity's key that are not null. A reference is shown by its target's name.
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep
static void add_key(const tli_labeller *labeller, const tl_archetype *archetype, tl_id id, int depth,
                    tli_string *out) {
    const tl_table *table = first_table_with_key(labeller, archetype);
    const void *row = tl_table_get(table, id);
    if (!row) return;
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    size_t numbers[TL_MAX_KEY_FIELDS];
    const size_t parts = tli_key_fields(fields, count, numbers);
    const size_t start = out->count;
    for (size_t i = 0; i < parts; i++) {
        const tl_field *field = &fields[numbers[i]];
        const tl_value key = tl_row_field(table, row, numbers[i]);
        if (!key.type) continue;
        if (out->count > start) tli_string_put(out, ", ");
        const size_t before = out->count;
        if (field->type == TL_REF && depth < MAX_DEPTH) {
            const tl_archetype *target = tl_entity_archetype(labeller->db, key.as.id);
            tli_string_value(out, label_of(labeller, target, key.as.id));
            if (out->count == before) add_key(labeller, target, key.as.id, depth + 1, out);
        }
        if (out->count == before) tli_string_field(out, table, row, field->name);
    }
}

static tl_value text_unless_empty(tli_string *string) {
    if (!string->count) return tl_null();
    return tl_text(tli_string_text(string));
}

tl_value tli_display_name(const tli_labeller *labeller, tl_id id, tli_string *scratch) {
    const tl_archetype *archetype = tl_entity_archetype(labeller->db, id);
    const tl_value label = label_of(labeller, archetype, id);
    if (label.type) return label;
    scratch->count = 0;
    add_key(labeller, archetype, id, 0, scratch);
    return text_unless_empty(scratch);
}

bool tli_is_bare_name(tl_value name) {
    if (!name.type) return true;
    TLI_ASSERT(name.type == TL_TEXT);
    const char *text = name.as.text.chars;
    const bool has_sign = name.as.text.length > 1 && *text == '-';
    for (size_t at = has_sign ? 1 : 0; at < name.as.text.length; at++)
        if (text[at] < '0' || text[at] > '9') return false;
    return true;
}

/* ---- Rows that are known by what they refer to ---- */

// Walks the references of an entity's record that are not null.
typedef struct target_iter {
    tl_id target;
    const tl_table *table;
    const void *row;
    const tl_field *fields;
    size_t next, count; // of `fields`
} target_iter;

static target_iter targets_of(const tli_labeller *labeller, tl_id id) {
    target_iter it = {.table = tli_record_table_of(labeller->db, id)};
    if (!facts_of(labeller, it.table).has_references) return it;
    it.row = tl_table_get(it.table, id);
    it.fields = tl_table_fields(it.table, &it.count);
    return it;
}

static bool next_target(target_iter *it) {
    while (it->next < it->count) {
        const size_t number = it->next++;
        if (it->fields[number].type != TL_REF) continue;
        const tl_value value = tl_row_field(it->table, it->row, number);
        if (value.type != TL_ID) continue;
        it->target = value.as.id;
        return true;
    }
    return false;
}

// An entity's name. If that is bare, the name of its first target, unless that is bare too.
static tl_value most_useful_name(const tli_labeller *labeller, tl_id id, tli_string *scratch) {
    const tl_value name = tli_display_name(labeller, id, scratch);
    if (!tli_is_bare_name(name)) return name;
    target_iter it = targets_of(labeller, id);
    if (!next_target(&it)) return name;
    const tl_value further = tli_display_name(labeller, it.target, scratch);
    if (!tli_is_bare_name(further)) return further;
    // The first name may have been overwritten in `scratch`.
    return tli_display_name(labeller, id, scratch);
}

tl_value tli_display_targets(const tli_labeller *labeller, tl_id id, tli_string *scratch) {
    tli_string list = {0};
    size_t named = 0;
    for (target_iter it = targets_of(labeller, id); named < MAX_TARGETS && next_target(&it);) {
        const tl_value name = most_useful_name(labeller, it.target, scratch);
        if (!name.type) continue;
        if (named) tli_string_put(&list, ", ");
        tli_string_value(&list, name);
        named++;
    }
    scratch->count = 0;
    if (list.failed) scratch->failed = true;
    tli_string_put(scratch, tli_string_text(&list));
    tli_string_free(&list);
    return text_unless_empty(scratch);
}

// Whether a row has references and no label, and its key has a reference in it or is bare.
static bool is_named_by_references(const tli_labeller *labeller, tl_id id, tli_string *scratch) {
    const tl_archetype *archetype = tl_entity_archetype(labeller->db, id);
    if (!archetype || !facts_of(labeller, archetype->record).has_references) return false;
    if (label_of(labeller, archetype, id).type) return false;
    size_t count;
    const tl_field *fields = tl_table_fields(archetype->record, &count);
    for (size_t i = 0; i < count; i++)
        if (fields[i].key && fields[i].type == TL_REF) return true;
    return tli_is_bare_name(tli_display_name(labeller, id, scratch));
}

size_t tli_joined_entities(const tli_labeller *labeller, tl_id id, tl_id end, tl_id *others, size_t room,
                           tli_string *scratch) {
    if (!is_named_by_references(labeller, id, scratch)) return 0;
    size_t count = 0;
    bool has_end = false;
    for (target_iter it = targets_of(labeller, id); next_target(&it);) {
        if (!has_end && tl_id_equal(it.target, end)) {
            has_end = true;
        } else if (count < room) {
            others[count++] = it.target;
        }
    }
    return has_end ? count : 0;
}

// What people call an entity: a field that is like a name, or else its key.
#include "inspector/model/model.h"

// A key may be made of references, to rows whose keys are too.
#define MAX_DEPTH 3

size_t tli_choose_label(const tli_table_model *model) {
    if (model->info.kind > TL_ATTRIBUTE_TABLE || tli_model_is_system(model)) return TLI_NO_COLUMN;
    if (model->info.table == model->all->missing) return TLI_MISSING_KEY;
    const size_t label = tli_label_field(model->fields, model->field_count);
    return label < model->field_count ? label : TLI_NO_COLUMN;
}

bool tli_field_names(const tli_table_model *model, size_t number) {
    return number == model->label || model->fields[number].key;
}

// The record table comes before the attributes, which follow in their order.
static const tli_table_model *table_at(const tli_models *all, const tl_archetype *archetype, size_t place) {
    const tl_table *table = place ? archetype->tables[place - 1] : archetype->record;
    return place && table == archetype->record ? NULL : tli_model_of(all, table);
}

static tl_value label_of(const tli_models *all, const tl_archetype *archetype, tl_id id) {
    for (size_t place = 0; archetype && place <= archetype->table_count; place++) {
        const tli_table_model *model = table_at(all, archetype, place);
        if (!model || model->label == TLI_NO_COLUMN) continue;
        const tl_value label =
            tl_row_field(model->info.table, tl_table_get(model->info.table, id), model->label);
        if (label.type && label.as.text.length) return label;
    }
    return tl_null();
}

static void add_key(const tli_models *all, const tl_archetype *archetype, tl_id id, int depth,
                    tli_string *out) {
    const tli_table_model *model = NULL;
    for (size_t place = 0; archetype && place <= archetype->table_count && !(model && model->keyed); place++)
        model = table_at(all, archetype, place);
    const void *row = model && model->keyed ? tl_table_get(model->info.table, id) : NULL;
    const size_t start = out->count;
    for (size_t i = 0; row && i < model->field_count; i++) {
        const tl_field *field = &model->fields[i];
        const tl_value key = field->key ? tl_row_field(model->info.table, row, i) : tl_null();
        if (!key.type) continue;
        if (out->count > start) tli_string_put(out, ", ");
        const size_t before = out->count;
        if (field->type == TL_REF && depth < MAX_DEPTH) {
            const tl_archetype *target = tl_entity_archetype(all->db, key.as.id);
            tli_string_value(out, label_of(all, target, key.as.id));
            if (out->count == before) add_key(all, target, key.as.id, depth + 1, out);
        }
        if (out->count == before) tli_string_field(out, model->info.table, row, field->name);
    }
}

tl_value tli_entity_name(const tli_models *all, tl_id id, tli_string *scratch) {
    const tl_archetype *archetype = tl_entity_archetype(all->db, id);
    const tl_value label = label_of(all, archetype, id);
    if (label.type) return label;
    scratch->count = 0;
    add_key(all, archetype, id, 0, scratch);
    return tl_text(scratch->count ? tli_string_text(scratch) : NULL);
}

bool tli_name_says_nothing(tl_value name) {
    if (!name.type) return true;
    const char *text = name.as.text.chars;
    size_t at = name.as.text.length > 1 && *text == '-';
    while (at < name.as.text.length && text[at] >= '0' && text[at] <= '9')
        at++;
    return at == name.as.text.length;
}

// The target of the next reference of its record, from the field `*number` on; nil when there is no more.
static tl_id next_target(const tli_models *all, tl_id id, size_t *number) {
    const tl_archetype *archetype = tl_entity_archetype(all->db, id);
    const tli_table_model *record = archetype ? tli_model_of(all, archetype->record) : NULL;
    while (record && record->refers && *number < record->field_count) {
        const size_t i = (*number)++;
        if (record->fields[i].type != TL_REF) continue;
        const tl_value target = tl_row_field(record->info.table, tl_table_get(record->info.table, id), i);
        if (target.type == TL_ID) return target.as.id;
    }
    return tl_id_nil();
}

// Its name, or where that says nothing, that of its first target if this says more.
static tl_value telling_name(const tli_models *all, tl_id id, tli_string *scratch) {
    const tl_value name = tli_entity_name(all, id, scratch);
    if (!tli_name_says_nothing(name)) return name;
    const tl_value further = tli_entity_name(all, next_target(all, id, &(size_t){0}), scratch);
    return tli_name_says_nothing(further) ? tli_entity_name(all, id, scratch) : further;
}

tl_value tli_entity_about(const tli_models *all, tl_id id, tli_string *scratch) {
    tli_string list = {0};
    tl_id target;
    for (size_t number = 0, named = 0; named < 3 && !tl_id_is_nil(target = next_target(all, id, &number));) {
        const tl_value name = telling_name(all, target, scratch);
        if (name.type) tli_string_put(&list, named++ ? ", " : ""), tli_string_value(&list, name);
    }
    scratch->count = 0, scratch->failed |= list.failed;
    tli_string_put(scratch, tli_string_text(&list));
    tli_string_free(&list);
    return tl_text(scratch->count ? tli_string_text(scratch) : NULL);
}

static bool is_named_by_references(const tli_models *all, tl_id id, tli_string *scratch) {
    const tl_archetype *archetype = tl_entity_archetype(all->db, id);
    const tli_table_model *record = archetype ? tli_model_of(all, archetype->record) : NULL;
    if (!record || !record->refers || label_of(all, archetype, id).type) return false;
    for (size_t i = 0; i < record->field_count; i++)
        if (record->fields[i].key && record->fields[i].type == TL_REF) return true;
    return tli_name_says_nothing(tli_entity_name(all, id, scratch));
}

size_t tli_entity_joins(const tli_models *all, tl_id id, tl_id end, tl_id others[TLI_MAX_JOINED],
                        tli_string *scratch) {
    if (!is_named_by_references(all, id, scratch)) return 0;
    size_t count = 0, field = 0;
    bool has_end = false;
    for (tl_id target = next_target(all, id, &field); !tl_id_is_nil(target);
         target = next_target(all, id, &field)) {
        if (!has_end && tl_id_equal(target, end)) {
            has_end = true;
        } else if (count < TLI_MAX_JOINED) {
            others[count++] = target;
        }
    }
    return has_end ? count : 0;
}

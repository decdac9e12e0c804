// Entities' names, by the rules of tool/labels.h and from what the table models have cached.
#include "inspector/model/model.h"
#include "tool/labels.h"

_Static_assert(TLI_NO_COLUMN == SIZE_MAX, "a model's label is passed to and from tool/labels.h as it is");

size_t tli_choose_label(const tli_table_model *model) {
    return tli_label_of_table(&model->info, model->all->missing);
}

bool tli_field_names(const tli_table_model *model, size_t number) {
    TLI_ASSERT(number < model->field_count);
    return number == model->label || model->fields[number].key;
}

static tli_label_facts facts_from_model(const void *all, const tl_table *table) {
    const tli_table_model *model = tli_model_of(all, table);
    if (!model) return (tli_label_facts){.label = SIZE_MAX};
    return (tli_label_facts){.label = model->label, .has_key = model->keyed, .has_references = model->refers};
}

static tli_labeller labeller_of(const tli_models *all) {
    return (tli_labeller){.db = all->db, .facts_of = facts_from_model, .ctx = all};
}

tl_value tli_entity_name(const tli_models *all, tl_id id, tli_string *scratch) {
    const tli_labeller labeller = labeller_of(all);
    return tli_display_name(&labeller, id, scratch);
}

bool tli_name_says_nothing(tl_value name) {
    return tli_is_bare_name(name);
}

tl_value tli_entity_about(const tli_models *all, tl_id id, tli_string *scratch) {
    const tli_labeller labeller = labeller_of(all);
    return tli_display_targets(&labeller, id, scratch);
}

size_t tli_entity_joins(const tli_models *all, tl_id id, tl_id end, tl_id others[TLI_MAX_JOINED],
                        tli_string *scratch) {
    const tli_labeller labeller = labeller_of(all);
    return tli_joined_entities(&labeller, id, end, others, TLI_MAX_JOINED, scratch);
}

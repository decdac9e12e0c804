// Finding the defaults that a header has to give besides its lists of fields.
#include "export/defaults.h"

// `model` has one row, under nil, which has the defaults that the fields state.
static tl_status find_default(tl_table *model, const tl_table_desc *desc, size_t number, tli_arena *arena,
                              const char **text) {
    const char *name = desc->fields[number].name;
    const void *stated_row = tl_table_get(model, tl_id_nil());
    tli_string actual = {.allocator = tli_arena_allocator(arena)};
    tli_string stated = actual;
    tli_string_field(&actual, model, desc->defaults, name);
    tli_string_field(&stated, model, stated_row, name);
    const bool same_text = strcmp(tli_string_text(&actual), tli_string_text(&stated)) == 0;
    TLI_TRY(tli_string_status(&actual));
    TLI_TRY(tli_string_status(&stated));
    // Null and an empty text read alike.
    if (same_text &&
        tl_row_field(model, desc->defaults, number).type == tl_row_field(model, stated_row, number).type)
        return TL_OK;

    const tl_status status = tl_table_set_text(model, tl_id_nil(), name, actual.data);
    if (status == TL_OK) *text = actual.data;
    return status == TL_ERR_NOMEM ? status : TL_OK;
}

tl_status tli_unstated_defaults(const tl_table_desc *desc, tli_arena *arena, const char ***texts) {
    TLI_ASSERT(desc->field_count > 0 && desc->defaults);
    *texts = (const char **)tli_arena_array(arena, desc->field_count, sizeof **texts);
    if (!*texts) return TL_ERR_NOMEM;
    tl_table *model = tl_table_new(
        &(tl_table_desc){.size = desc->size, .fields = desc->fields, .field_count = desc->field_count});
    if (!model) return tl_last_status();
    tl_status status = tl_table_insert(model, tl_id_nil(), NULL);
    for (size_t i = 0; i < desc->field_count && status == TL_OK; i++)
        status = find_default(model, desc, i, arena, &(*texts)[i]);
    tl_table_free(model);
    return status;
}

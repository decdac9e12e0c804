// Telling a reference that a destroy has cleared from one that someone has edited.
#include "text/merge/merge.h"

// Two versions of a value that have the same size.
typedef struct clearing_check {
    const tli_merger *merger;
    int side;
    const unsigned char *before, *after;
    size_t compared; // bytes
} clearing_check;

static bool agree_up_to(const clearing_check *check, size_t end) {
    return memcmp(check->before + check->compared, check->after + check->compared, end - check->compared) ==
           0;
}

// Passes over a reference that a destroy has cleared. Stops at any other difference before it.
static tl_status pass_cleared_ref(void *ctx, tli_datum ref) {
    clearing_check *check = ctx;
    const size_t offset = (size_t)(ref.data - check->before);
    if (!tl_id_is_nil(tli_stored_id(check->after + offset))) return TL_OK;
    if (!tli_side_deleted_entity(check->merger, check->side, tli_stored_id(ref.data))) return TL_ERR_CONFLICT;
    if (!agree_up_to(check, offset)) return TL_ERR_CONFLICT;
    check->compared = offset + ref.form->size;
    return TL_OK;
}

bool tli_cleared_by_destroy(const tli_merger *merger, int side, tli_datum before, tli_datum after) {
    if (!before.form || !after.form || !before.form->has_refs) return false;
    if (!tli_forms_alike(before.form, after.form)) return false;
    const size_t size = tli_datum_bytes(before).size;
    if (tli_datum_bytes(after).size != size) return false;
    clearing_check check = {merger, side, before.data, after.data, 0};
    if (tli_datum_each_ref(before, pass_cleared_ref, &check) != TL_OK) return false;
    return check.compared && agree_up_to(&check, size);
}

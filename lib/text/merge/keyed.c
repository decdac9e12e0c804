// Merging a column that holds references on one side, and their targets' keys on another. The tools keep the
// key when they change such a column's type, so each version is translated before they are compared.
#include "text/merge/merge.h"
#include "tool/keys.h"

typedef struct translator {
    tli_merger *merger;
    const tli_form *form; // to translate into
    tli_datum base;
} translator;

static bool is_reference(const tli_form *form) {
    return form->type == TL_REF && tli_target_identity(form->field);
}

static bool can_be_key(const tli_form *form) {
    return !form->inner && !tli_form_is_id(form);
}

// The version on `side` of the table that a reference leads to, or NULL.
static const tl_table *target_on(const translator *own, int side, const tli_form *reference) {
    const tli_document *document = &own->merger->sides[side];
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *part = document->parts.data[i];
        if (part->identity == tli_target_identity(reference->field))
            return tli_table_called(document->db, part->name);
    }
    return NULL;
}

static tli_string new_string(const translator *own) {
    return (tli_string){.allocator = tli_arena_allocator(&own->merger->temporary)};
}

// Makes `*version` the value that the text reads as. It stays as it is if the form cannot hold that.
static tl_status replace_version(const translator *own, const char *text, tli_datum *version) {
    tli_string bytes = new_string(own);
    if (own->form->nullable) tli_emit_fixed(&bytes, 1, 1);
    const char *wanted =
        tli_leaf_parse(&bytes, own->form, (tli_slice){(const unsigned char *)text, strlen(text)});
    TLI_TRY(tli_string_status(&bytes));
    if (!wanted) *version = (tli_datum){own->form, (const unsigned char *)bytes.data};
    return TL_OK;
}

/* ---- From a reference to its key ---- */

// Stores NULL if the side has no key for the target.
static tl_status key_on(const translator *own, int side, tli_datum reference, const char **key) {
    *key = NULL;
    const tl_table *target = target_on(own, side, reference.form);
    if (!target) return TL_OK;
    const tl_value value =
        tli_key_of_reference(own->merger->sides[side].db, target, tli_stored_id(reference.data));
    if (!value.type || value.type == TL_ID) return TL_OK;
    tli_string text = new_string(own);
    tli_string_value(&text, value);
    *key = tli_string_text(&text);
    return tli_string_status(&text);
}

// Whether a side has made this reference, which the base's row did not have.
static bool is_new_reference(const translator *own, int side, tli_datum reference) {
    if (side == TLI_BASE) return false;
    return tli_datum_count_refs(own->base, NULL, tli_stored_id(reference.data)) == 0;
}

static tl_status to_key(const translator *own, int side, tli_datum *version) {
    const char *keys[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(key_on(own, s, *version, &keys[s]));
    const char *key = keys[side];
    if (is_new_reference(own, side, *version)) {
        // The other side may have given the target another key.
        const char *other = keys[tli_other_side(side)];
        if (other && tli_texts_equal(key, keys[TLI_BASE])) key = other;
    }
    return key ? replace_version(own, key, version) : TL_OK;
}

/* ---- From a key to its reference ---- */

// The key is looked up on its own side first. Failing that, it may be one that only the others have.
static tl_status to_reference(const translator *own, int side, tli_datum *version) {
    tli_string text = new_string(own);
    (void)tli_leaf_format(&text, version->form, version->data + tli_flag_size(version->form));
    const tl_value key = tl_text(tli_string_text(&text));
    TLI_TRY(tli_string_status(&text));
    const int order[] = {side, TLI_BASE, TLI_OURS, TLI_THEIRS};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        const tl_table *target = target_on(own, order[i], own->form);
        if (!target) continue;
        const tl_id id = tli_entity_of_key(own->merger->sides[order[i]].db, target, key);
        if (!tl_id_is_nil(id)) return replace_version(own, tli_id_text(id).text, version);
    }
    return TL_OK;
}

tl_status tli_translate_keys(tli_merger *merger, const tli_form *form, tli_datum versions[TLI_SIDES]) {
    const translator own = {merger, form, versions[TLI_BASE]};
    for (int side = 0; side < TLI_SIDES; side++) {
        tli_datum *version = &versions[side];
        if (!version->form || version->form->type == form->type) continue;
        if (tli_form_is_null(version->form, version->data)) continue;
        if (is_reference(version->form) && can_be_key(form)) {
            TLI_TRY(to_key(&own, side, version));
        } else if (is_reference(form) && can_be_key(version->form)) {
            TLI_TRY(to_reference(&own, side, version));
        }
    }
    return TL_OK;
}

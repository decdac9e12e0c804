// The descriptions of tables, links and layers as JSON.
#include "text/document/document.h"

static void emit_name(tli_string *out, const char *text) {
    if (text) tli_emit_string(out, text, strlen(text));
    if (!text) tli_emit_text(out, "null");
}

static void emit_number(tli_string *out, const tli_form *form, uint64_t bits) {
    unsigned char bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(bits >> 8 * i);
    (void)tli_emit_value(out, form, bytes, NULL);
}

void tli_emit_property(tli_string *out, const tli_property *property, const void *owner) {
    union {
        const char *text;
        bool flag;
        size_t size;
        uint32_t side;
        uint64_t bits;
        unsigned choice;
    } as = {0};
    memcpy(&as, (const char *)owner + property->offset, tli_property_size(property));
    switch (property->kind) {
    case TLI_A_TEXT: emit_name(out, as.text); break;
    case TLI_A_FLAG: tli_emit_text(out, as.flag ? "true" : "false"); break;
    case TLI_A_SIZE: emit_number(out, &tli_natural_form, as.size); break;
    case TLI_A_SIDE: emit_number(out, &tli_natural_form, as.side); break;
    case TLI_A_REAL: emit_number(out, &tli_real_form, as.bits); break;
    case TLI_A_CHOICE: emit_name(out, property->choices[as.choice]); break;
    }
}

// Those that are zero are left out.
static void emit_properties(tli_string *out, const tli_property *property, const void *owner,
                            const char *separator) {
    for (; property->key; property++) {
        if (tli_all_zeros(
                (tli_slice){(const unsigned char *)owner + property->offset, tli_property_size(property)}))
            continue;
        tli_string_format(out, "%s\"%s\": ", separator, property->key);
        tli_emit_property(out, property, owner);
        separator = ", ";
    }
}

static void emit_default(tli_string *out, tli_datum preset) {
    if (!preset.form || tli_all_zeros(tli_datum_bytes(preset))) return;
    tli_emit_text(out, ", \"default\": ");
    (void)tli_emit_value(out, preset.form, preset.data, NULL);
}

// `presets` is the table's default row, or absent for the members of a struct.
static void emit_fields(tli_string *out, const tl_field *whole, tli_datum presets, int depth) {
    tli_emit_text(out, ", \"fields\": [");
    for (size_t i = 0; i < whole->field_count; i++) {
        const tli_datum preset = {presets.form ? &presets.form->inner[i] : NULL, presets.data};
        if (depth) tli_string_format(out, "\n%*s", 2 * depth, "");
        tli_emit_field(out, &whole->fields[i], preset, depth);
        tli_emit_text(out, depth ? "," : i + 1 < whole->field_count ? ", " : "");
        if (preset.form) presets.data = tli_form_skip(preset.form, preset.data);
    }
    if (depth) tli_string_format(out, "\n%*snull", 2 * depth - 2, "");
    tli_emit_text(out, "]");
}

void tli_emit_field(tli_string *out, const tl_field *field, tli_datum preset, int depth) {
    emit_properties(out, tli_field_properties, field, "{");
    emit_default(out, preset);
    for (size_t i = 0; i < field->name_count; i++) {
        tli_emit_text(out, i ? ", [" : ", \"names\": [[");
        emit_name(out, field->names[i].name);
        tli_emit_text(out, ", ");
        emit_number(out, field->type == TL_ENUM ? &tli_signed_form : &tli_natural_form,
                    (uint64_t)field->names[i].value);
        tli_emit_text(out, i + 1 < field->name_count ? "]" : "]]");
    }
    if (field->field_count) emit_fields(out, field, (tli_datum){0}, depth ? depth + 1 : 0);
    tli_emit_text(out, "}");
}

void tli_emit_index(tli_string *out, const tli_key *index) {
    for (size_t i = 0; i < index->count; i++)
        tli_emit_text(out, i ? ", " : "{\"fields\": ["), emit_name(out, index->paths[i]);
    tli_string_format(out, "]%s%s}", index->unique ? ", \"unique\": true" : "",
                      index->ordered ? ", \"ordered\": true" : "");
}

void tli_emit_part(tli_string *out, const tli_part *part, bool brief) {
    tli_string_format(out, "{\"%s\": ", tli_part_word(part->kind));
    emit_name(out, part->kind == TL_GRID_TABLE ? part->layer.name : part->name);
    emit_properties(out, tli_part_properties(part->kind), part, ", ");
    if (part->raw) emit_default(out, (tli_datum){part->row.inner, part->defaults.data});
    if (brief || !part->field_count) return;
    emit_fields(out, part->row.field, (tli_datum){&part->row, part->defaults.data}, 1);
    if (!tli_part_has_rows(part)) return;
    tli_emit_text(out, ", \"indexes\": [\n");
    for (size_t i = 0; i < part->index_count; i++)
        tli_emit_text(out, "  "), tli_emit_index(out, &part->indexes[i]), tli_emit_text(out, ",\n");
    tli_emit_text(out, "null]");
}

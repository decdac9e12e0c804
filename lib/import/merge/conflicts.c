// Reporting what both the file and the database have changed.
#include <stdio.h>

#include "import/merge/merge.h"

void tli_import_conflict(tli_import *import, const tl_conflict *conflict) {
    const tl_import_desc *desc = import->reading.desc;
    if (!import->counts.conflicts) {
        tli_phrase *first = &import->first_conflict;
        (void)snprintf(first->text, sizeof first->text, "%.*s", tli_quotable(conflict->subject, 200),
                       conflict->subject);
    }
    import->counts.conflicts++;
    if (desc->on_conflict) desc->on_conflict(conflict, desc->ctx);
}

static void name_row(tli_import *import, const tl_table *table, tl_id id, tli_string *name) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    const void *row = tl_table_get(table, id);
    if (tli_row_has_key(table, row, fields, count)) {
        tli_string_entity(name, import->db, id);
        return;
    }
    tli_string_format(name, "%s[", tl_table_name(table));
    for (size_t i = 0; i < tli_min(count, TLI_NAMING_CELLS); i++) {
        import->scratch.count = 0;
        tli_string_as_cell(&import->scratch, import->db, table, row, i);
        tli_string_format(name, "%s%s", i ? "," : "", tli_excerpt(tli_string_text(&import->scratch)).text);
    }
    tli_string_put(name, "]");
}

tl_status tli_row_conflict(tli_import *import, const tl_table *table, tl_id id, size_t field,
                           const char *cause, const char *place, const char *theirs) {
    enum { SUBJECT, CAUSE, OURS, TEXT_COUNT };
    tli_string texts[TEXT_COUNT] = {{0}};
    name_row(import, table, id, &texts[SUBJECT]);
    tli_string_format(&texts[SUBJECT], ".%s", tli_nth_field(table, field)->name);
    tli_string_format(&texts[CAUSE], "%s (%s)", cause, place);
    if (!tli_string_as_cell(&texts[OURS], import->db, table, tl_table_get(table, id), field))
        tli_string_put(&texts[OURS], "null");
    tli_import_conflict(import, &(tl_conflict){.subject = tli_string_text(&texts[SUBJECT]),
                                               .cause = tli_string_text(&texts[CAUSE]),
                                               .ours = tli_string_text(&texts[OURS]),
                                               .theirs = theirs});
    tl_status status = TL_OK;
    for (int i = 0; i < TEXT_COUNT; i++) {
        if (status == TL_OK) status = tli_string_status(&texts[i]);
        tli_string_free(&texts[i]);
    }
    return status;
}

tl_status tli_check_conflicts(const tli_import *import) {
    const size_t count = import->counts.conflicts;
    if (!count || import->reading.desc->prefer != TL_PREFER_NEITHER) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT,
                    "%zu conflict%s between the files and the database, %s %s; nothing is imported until "
                    "they agree, or --prefer names the file or the database",
                    count, tli_plural(count), count == 1 ? "at" : "the first at",
                    import->first_conflict.text);
}

// Finding the table or field that a source means, after renames.
//
// A rename keeps the old name among the former ones. So if more things have a name among their former ones
// than had when it was remembered, the thing that then had the name is one of those.
#include "import/source/source.h"

static bool was_renamed_from(const char *present, const char *former_names, const char *name) {
    return tli_names_include(former_names, name, strlen(name)) && strcmp(present, name) != 0;
}

// Counts the tables that were renamed from `name.name`. `*renamed` gets the name of the one that is meant, if
// that is among them.
static uint32_t count_renamed_tables(const tl_db *db, tli_lasting_name name, const char **renamed) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    uint32_t count = 0;
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        if (infos[i].kind > TL_ATTRIBUTE_TABLE) continue;
        const tl_table_desc desc = tl_table_describe(infos[i].table);
        if (!was_renamed_from(desc.name, desc.former_names, name.name)) continue;
        if (count == name.namesakes) *renamed = desc.name;
        count++;
    }
    return count;
}

// The same for fields, by their numbers.
static uint32_t count_renamed_fields(const tl_table *table, tli_lasting_name name, size_t *renamed) {
    size_t field_count;
    const tl_field *fields = tl_table_fields(table, &field_count);
    uint32_t count = 0;
    for (size_t i = 0; i < field_count; i++) {
        if (!was_renamed_from(fields[i].name, fields[i].former_names, name.name)) continue;
        if (count == name.namesakes) *renamed = i;
        count++;
    }
    return count;
}

tli_lasting_name tli_lasting_table_name(const tl_db *db, const char *name) {
    const char *unused;
    return (tli_lasting_name){name, count_renamed_tables(db, (tli_lasting_name){name, 0}, &unused)};
}

tli_lasting_name tli_lasting_field_name(const tl_table *table, const char *name) {
    size_t unused;
    return (tli_lasting_name){name, count_renamed_fields(table, (tli_lasting_name){name, 0}, &unused)};
}

size_t tli_find_lasting_field(const tl_table *table, tli_lasting_name name) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    size_t number = tli_field_called(fields, count, name.name);
    count_renamed_fields(table, name, &number);
    return number < count ? number : SIZE_MAX;
}

// Of the table or link that is called `name`.
static const char *former_names_of(const tl_db *db, const char *name) {
    const tl_table *table = tli_table_called(db, name);
    if (table) return tl_table_describe(table).former_names;
    const tl_link *link = tl_db_find_link(db, name);
    return link ? tl_link_describe(link)->former_names : NULL;
}

const tli_source *tli_find_source(const tl_db *db, tl_list sources, const char *name) {
    const char *former_names = former_names_of(db, name);
    const bool is_table = tli_info_called(db, name) != NULL;
    for (size_t i = 0; i < sources.count; i++) {
        const tli_source *source = (const tli_source *)sources.items + i;
        const char *meant = source->table.name;
        const bool is_former = was_renamed_from(name, former_names, meant);
        if (!is_former && strcmp(meant, name) != 0) continue;
        if (is_former && !is_table) return source;
        count_renamed_tables(db, source->table, &meant);
        if (strcmp(meant, name) == 0) return source;
    }
    return NULL;
}

tl_status tli_shape_of_table(const tl_db *db, const tl_table *table, tli_arena *arena, const char **shape) {
    *shape = NULL;
    tl_list sources;
    TLI_TRY(tli_sources_read(db, &sources));
    const tli_source *source = tli_find_source(db, sources, tl_table_name(table));
    for (size_t i = 0; source && i < source->files.count; i++) {
        const char *found = tli_source_file_at(source, i)->shape;
        if (!found) continue;
        *shape = tli_arena_text(arena, found, strlen(found));
        return *shape ? TL_OK : TL_ERR_NOMEM;
    }
    return TL_OK;
}

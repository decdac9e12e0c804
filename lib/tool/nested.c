// Reading and rewriting the references in the text form of a field.
#include "tool/nested.h"

#include "base/error.h"
#include "schema/types.h"

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

static bool field_has_match(const tl_field *field, tli_ref_filter filter) {
    for (size_t i = 0; i < field->field_count; i++)
        if (field_has_match(&field->fields[i], filter)) return true;
    if (field->type != TL_REF || (filter.required && !field->required)) return false;
    return !filter.target || (field->target && strcmp(field->target, filter.target) == 0);
}

static bool field_has_refs(const tl_field *field) {
    return field_has_match(field, TLI_ANY_REF);
}

bool tli_field_has_inner_refs(const tl_field *field) {
    return !tli_field_is_single(field) && field_has_refs(field);
}

/* ---- Links ---- */

bool tli_link_is_nested(const tl_db *db, const tl_link *link) {
    return tl_link_describe(link)->kind == TL_MANY_TO_MANY && tli_holder_of_link(db, link);
}

bool tli_link_is_join(const tl_db *db, const tl_link *link) {
    return tl_link_describe(link)->kind == TL_MANY_TO_MANY && !tli_holder_of_link(db, link);
}

// The TL_REF at a path without indexes. `*outermost` gets the one of `fields` that it is in.
static const tl_field *ref_at_path(const tl_field *fields, size_t count, const char *path,
                                   const tl_field **outermost) {
    for (size_t i = 0; i < count; i++) {
        const tl_field *field = &fields[i];
        const size_t length = strlen(field->name);
        if (strncmp(field->name, path, length) != 0) continue;
        const tl_field *found = !path[length] && field->type == TL_REF ? field : NULL;
        if (path[length] == '.')
            found = ref_at_path(field->fields, field->field_count, path + length + 1, outermost);
        if (!found) continue;
        *outermost = field;
        return found;
    }
    return NULL;
}

// The link of a reference is called "TABLE.PATH".
static const tl_field *ref_of_link(const tl_table *holder, const tl_link *link, const tl_field **outermost) {
    size_t count;
    const tl_field *fields = tl_table_fields(holder, &count);
    const char *name = tl_link_describe(link)->name;
    const size_t length = strlen(tl_table_name(holder));
    if (strlen(name) <= length) return NULL;
    return ref_at_path(fields, count, name + length + 1, outermost);
}

const tl_field *tli_field_of_nested_link(const tl_db *db, const tl_link *link) {
    TLI_ASSERT(tli_link_is_nested(db, link));
    const tl_field *outermost;
    return ref_of_link(tli_holder_of_link(db, link), link, &outermost);
}

/* ---- Walking JSON ---- */

typedef struct json_ref {
    const tl_field *field;
    const char *text; // of the string, number or bool
} json_ref;

// Sets `*replacement` to an id, or leaves it null to keep the reference as it is written.
typedef tl_status ref_rewrite(void *ctx, const json_ref *ref, tl_value *replacement);

typedef struct rewriter {
    ref_rewrite *rewrite;
    void *ctx;
    tli_string *out;    // NULL to only read
    const char *copied; // the end of the source that `out` has
    tli_arena arena;    // for one string at a time
} rewriter;

// The content of a string, or the source of another scalar. NULL if there is a NUL in it.
static tl_status read_scalar(rewriter *own, tli_json value, const char **text) {
    tli_arena_reset(&own->arena);
    if (tli_json_peek(&value) != '"') {
        *text = tli_arena_text(&own->arena, value.at, (size_t)(value.end - value.at));
        return *text ? TL_OK : TL_ERR_NOMEM;
    }
    tl_value string;
    TLI_TRY(tli_json_unquote(value, &own->arena, &string));
    *text = strlen(string.as.text.chars) == string.as.text.length ? string.as.text.chars : NULL;
    return TL_OK;
}

static tl_status rewrite_scalar(rewriter *own, json_ref ref, tli_json value) {
    TLI_TRY(read_scalar(own, value, &ref.text));
    tl_value replacement = tl_null();
    if (ref.text && *ref.text) TLI_TRY(own->rewrite(own->ctx, &ref, &replacement));
    if (!replacement.type) return TL_OK;
    tli_string_add(own->out, own->copied, (size_t)(value.at - own->copied));
    tli_string_format(own->out, "\"%s\"", tli_id_text(replacement.as.id).text);
    own->copied = value.end;
    return TL_OK;
}

// `value` is one of the field's items, or its value if it has none.
static tl_status rewrite_item(rewriter *own, const tl_field *field, tli_json value);

static tl_status rewrite_value(rewriter *own, const tl_field *field, tli_json value) {
    if (tli_json_peek(&value) != '[') return rewrite_item(own, field, value);
    for (tli_json item; tli_json_next(&value, NULL, &item);)
        TLI_TRY(rewrite_item(own, field, item));
    return TL_OK;
}

static tl_status rewrite_item(rewriter *own, const tl_field *field, tli_json value) {
    const char first = tli_json_peek(&value);
    if (first == 'n' || first == '[') return TL_OK;
    if (first != '{')
        return field->type == TL_REF ? rewrite_scalar(own, (json_ref){field, NULL}, value) : TL_OK;
    for (tli_json name, member; tli_json_next(&value, &name, &member);) {
        const char *text;
        TLI_TRY(read_scalar(own, name, &text));
        const size_t number = tli_field_called(field->fields, field->field_count, text ? text : "");
        if (number < field->field_count && field_has_refs(&field->fields[number]))
            TLI_TRY(rewrite_value(own, &field->fields[number], member));
    }
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

// The syntax of `json` must be right.
static tl_status rewrite_json(tli_string *out, const tl_field *field, const char *json, ref_rewrite *rewrite,
                              void *ctx) {
    unsigned char buffer[256];
    rewriter own = {rewrite, ctx, out, json, TLI_ARENA_IN((tl_allocator){0}, buffer)};
    tli_json whole = {json, json, json + strlen(json)};
    tli_json value;
    tl_status status = tli_json_skip(&whole, &value);
    if (status == TL_OK) status = rewrite_value(&own, field, value);
    tli_arena_free(&own.arena);
    if (status != TL_OK || !out) return status;
    tli_string_put(out, own.copied);
    return tli_string_status(out);
}

// For a list, array or struct in a row. One that is null has no references, and is written as its text form.
static tl_status rewrite_field(tli_string *out, const tl_table *table, const void *row, const tl_field *field,
                               ref_rewrite *rewrite, void *ctx) {
    tli_string json = {0};
    tli_string_field(&json, table, row, field->name);
    const char *text = tli_string_text(&json);
    tl_status status = tli_string_status(&json);
    if (status == TL_OK && *text) status = rewrite_json(out, field, text, rewrite, ctx);
    tli_string_free(&json);
    return status;
}

// For a reference in text that the core has written.
static tl_id written_id(const json_ref *ref) {
    tl_id id;
    return tli_key_is_id(ref->text, strlen(ref->text), &id) ? id : tl_id_nil();
}

/* ---- From ids to keys ---- */

static bool suits_json(tl_value key) {
    if (key.type != TL_TEXT) return key.type == TL_I64 || key.type == TL_U64;
    const size_t length = key.as.text.length;
    return length && !memchr(key.as.text.chars, 0, length) &&
           tli_utf8_span(key.as.text.chars, length) == length;
}

tl_id tli_entity_of_nested_key(const tl_db *db, const tl_field *field, tl_value key) {
    const tl_table *target = tli_table_called(db, field->target);
    if (target || !field->target) return tli_entity_of_key(db, target, key);
    tli_digits digits = {""};
    if (key.type != TL_TEXT) digits = tli_number_text(&key, false);
    const tl_id id = tli_placeholder_of(db, field->target, key.type == TL_TEXT ? key : tl_text(digits.text));
    return tl_id_is_nil(id) ? tli_entity_of_key(db, NULL, key) : id;
}

tl_value tli_nested_key(const tl_db *db, const tl_field *field, tl_id id) {
    if (!field->target) return tl_null();
    const tl_value key = tli_key_of_reference(db, tli_table_called(db, field->target), id);
    return suits_json(key) && tl_id_equal(tli_entity_of_nested_key(db, field, key), id) ? key : tl_null();
}

/* ---- From keys to ids ---- */

typedef struct resolution {
    tli_key_resolver *resolve;
    void *ctx;
} resolution;

static tl_status replace_with_id(void *ctx, const json_ref *ref, tl_value *replacement) {
    const resolution *job = ctx;
    tl_id id;
    const bool is_nil =
        strlen(ref->text) >= TLI_SHORTEST_UUID && tl_id_parse(ref->text, &id) == TL_OK && tl_id_is_nil(id);
    if (is_nil) return TL_OK;
    TLI_TRY(job->resolve(job->ctx, ref->field, ref->text, &id));
    *replacement = tl_ref(id);
    return TL_OK;
}

tl_status tli_string_resolved(tli_string *out, const tl_field *field, const char *json,
                              tli_key_resolver *resolve, void *ctx) {
    if (tli_json_check(json, strlen(json)) == TL_OK)
        return rewrite_json(out, field, json, replace_with_id, &(resolution){resolve, ctx});
    tli_string_put(out, json);
    return tli_string_status(out);
}

/* ---- Targets ---- */

static tl_id single_target(const unsigned char *row, const tl_field *field) {
    tl_id target;
    memcpy(&target, row + field->offset, sizeof target);
    return target;
}

typedef struct target_reader {
    const tl_table *table;
    const tl_field *field;
    tli_target_visit *visit;
    void *ctx;
} target_reader;

static tl_status visit_written(void *ctx, const json_ref *ref, tl_value *replacement) {
    const target_reader *reader = ctx;
    (void)replacement;
    const tl_id id = written_id(ref);
    return tl_id_is_nil(id) ? TL_OK : reader->visit(reader->ctx, reader->table, reader->field, id);
}

tl_status tli_each_target(const tl_table *table, const void *row, const tl_field *field,
                          tli_target_visit *visit, void *ctx) {
    if (tli_field_has_inner_refs(field))
        return rewrite_field(NULL, table, row, field, visit_written,
                             &(target_reader){table, field, visit, ctx});
    if (field->type != TL_REF) return TL_OK;
    const tl_id target = single_target(row, field);
    return tl_id_is_nil(target) ? TL_OK : visit(ctx, table, field, target);
}

typedef tl_status resource_field_visit(void *ctx, tl_table *resource, const tl_field *field);

// Returns the first saved resource from the catalog's row `*next` on, and steps past it. NULL at the end.
static tl_table *next_saved_resource(const tl_db *db, size_t *next) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    const size_t count = tl_table_count(catalog);
    while (*next < count) {
        const tl_table_info *info = &infos[*next];
        *next += 1;
        if (info->kind == TL_RESOURCE_TABLE && tli_is_content(info)) return info->table;
    }
    return NULL;
}

// Visits the fields of saved resources that have references.
static tl_status each_resource_field(const tl_db *db, resource_field_visit *visit, void *ctx) {
    size_t next = 0;
    for (tl_table *resource; (resource = next_saved_resource(db, &next));) {
        for (size_t number = 0; number < tli_count_fields(resource); number++) {
            const tl_field *field = tli_nth_field(resource, number);
            if (field_has_refs(field)) TLI_TRY(visit(ctx, resource, field));
        }
    }
    return TL_OK;
}

static tl_status read_resource_field(void *ctx, tl_table *resource, const tl_field *field) {
    target_reader *reader = ctx;
    reader->table = resource;
    return tli_each_target(resource, tli_nth_row(resource, 0), field, reader->visit, reader->ctx);
}

tl_status tli_each_resource_target(const tl_db *db, tli_target_visit *visit, void *ctx) {
    return each_resource_field(db, read_resource_field, &(target_reader){.visit = visit, .ctx = ctx});
}

typedef struct target_search {
    tl_id id;
    tli_ref_filter filter;
} target_search;

static tl_status stop_at_match(void *ctx, const json_ref *ref, tl_value *replacement) {
    const target_search *search = ctx;
    (void)replacement;
    const bool found =
        tl_id_equal(written_id(ref), search->id) && field_has_match(ref->field, search->filter);
    return found ? TL_ERR_EXISTS : TL_OK;
}

static bool field_refers_to(const tl_table *resource, const tl_field *field, target_search search) {
    if (!field_has_match(field, search.filter)) return false;
    const void *row = tli_nth_row(resource, 0);
    if (!tli_field_has_inner_refs(field)) return tl_id_equal(single_target(row, field), search.id);
    return rewrite_field(NULL, resource, row, field, stop_at_match, &search) != TL_OK;
}

bool tli_resource_refers_to(const tl_table *resource, tl_id id, tli_ref_filter filter) {
    for (size_t number = 0; number < tli_count_fields(resource); number++)
        if (field_refers_to(resource, tli_nth_field(resource, number), (target_search){id, filter}))
            return true;
    return false;
}

const tl_table *tli_resource_referring_to(const tl_db *db, tl_id id, tli_ref_filter filter) {
    size_t next = 0;
    for (const tl_table *resource; (resource = next_saved_resource(db, &next));)
        if (tli_resource_refers_to(resource, id, filter)) return resource;
    return NULL;
}

static tl_status stop_at_matching_field(void *filter, tl_table *resource, const tl_field *field) {
    (void)resource;
    return field_has_match(field, *(const tli_ref_filter *)filter) ? TL_ERR_EXISTS : TL_OK;
}

bool tli_resources_have_refs(const tl_db *db, tli_ref_filter filter) {
    return each_resource_field(db, stop_at_matching_field, &filter) != TL_OK;
}

/* ---- Changing targets ---- */

typedef struct retargeting {
    tl_id from, to;
    const tl_field *only; // the TL_REF to change; NULL for any
    bool changed;
} retargeting;

static tl_status replace_target_id(void *ctx, const json_ref *ref, tl_value *replacement) {
    retargeting *job = ctx;
    if ((job->only && job->only != ref->field) || !tl_id_equal(written_id(ref), job->from)) return TL_OK;
    *replacement = tl_ref(job->to);
    job->changed = true;
    return TL_OK;
}

static tl_status retarget_field(retargeting job, tl_table *table, tl_id id, const tl_field *field) {
    const unsigned char *row = tl_table_get(table, id);
    if (tli_field_is_single(field)) {
        if (!tl_id_equal(single_target(row, field), job.from)) return TL_OK;
        return tl_table_set_value(table, id, field->name, tl_ref(job.to));
    }
    tli_string json = {0};
    tl_status status = rewrite_field(&json, table, row, field, replace_target_id, &job);
    if (status == TL_OK && job.changed)
        status = tl_table_set_text(table, id, field->name, tli_string_text(&json));
    tli_string_free(&json);
    return status;
}

tl_status tli_retarget_nested(tl_db *db, const tl_link *link, tl_id source, tl_id from, tl_id to) {
    tl_table *holder = tli_table_called(db, tl_table_name(tli_holder_of_link(db, link)));
    const tl_field *outermost;
    const retargeting job = {from, to, .only = ref_of_link(holder, link, &outermost)};
    return job.only ? retarget_field(job, holder, source, outermost) : TL_OK;
}

static tl_status retarget_resource_field(void *job, tl_table *resource, const tl_field *field) {
    return retarget_field(*(const retargeting *)job, resource, tl_id_nil(), field);
}

tl_status tli_retarget_resources(tl_db *db, tl_id from, tl_id to) {
    return each_resource_field(db, retarget_resource_field, &(retargeting){.from = from, .to = to});
}

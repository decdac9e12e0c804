// The public calls that edit a table's fields. Each changes a copy of them, from which the new layout is
// made.
#include "db/alter/alter.h"
#include "schema/text.h"

// A copy of a table's fields that is being changed.
typedef struct field_draft {
    tli_table_state *table_state;
    tli_arena arena;
    tl_field row;
    bool drops; // values that have no place in it are to be cleared
} field_draft;

/* ---- Finding a field in the draft ---- */

// Gives a struct its own copy of its members, with room for one more. NULL on failure.
static tl_field *copy_members(field_draft *draft, tl_field *whole) {
    tl_field *members = tli_arena_array(&draft->arena, whole->field_count + 1, sizeof *members);
    if (!members) return NULL;
    tli_copy(members, whole->fields, whole->field_count * sizeof *members);
    whole->fields = members;
    return members;
}

// One member of a struct, whose members can be changed.
typedef struct draft_member {
    tl_field *whole, *members, *field;
} draft_member;

// A name may have a dot in it, so the whole of the path is tried first. NULL if no member leads that way.
static tl_field *member_on_path(tl_field *members, size_t count, const char *path) {
    tl_field *holder = NULL;
    for (tl_field *member = members; member < members + count; member++) {
        const size_t length = strlen(member->name);
        if (strncmp(member->name, path, length) != 0) continue;
        if (!path[length]) return member;
        if (path[length] == '.' && member->type == TL_STRUCT) holder = member;
    }
    return holder;
}

static tl_status find_in_draft(field_draft *draft, const char *path, draft_member *found) {
    if (!path) return TLI_FAIL_NULL("path");
    found->whole = &draft->row;
    for (const char *rest = path;;) {
        found->members = copy_members(draft, found->whole);
        if (!found->members) return TL_ERR_NOMEM;
        found->field = member_on_path(found->members, found->whole->field_count, rest);
        if (!found->field)
            return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%s'", tli_name(draft->table_state),
                            path);
        rest += strlen(found->field->name);
        if (!*rest) return TL_OK;
        rest++; // the dot
        found->whole = found->field;
    }
}

/* ---- From the draft to the table ---- */

static bool has_own_default(const tli_shape *member, const unsigned char *defaults) {
    if (member->field->default_text) return false; // the new description says what becomes of that
    if (member->present != TLI_ALWAYS) return defaults[member->present];
    for (size_t i = 0; i < member->size; i++)
        if (defaults[member->offset + i]) return true;
    return false;
}

// A table that a program once saved may have defaults that its fields do not give.
static tl_status carry_defaults(const tl_table *table, tl_table *layout, tli_arena *arena) {
    if (!table->schema || !layout->schema) return TL_OK;
    tli_conversion conversion;
    TLI_TRY(tli_conversion_of_edit(layout, table, arena, &conversion));
    unsigned char *defaults = tli_arena_alloc(arena, layout->size, 16);
    if (!defaults) return TL_ERR_NOMEM;
    memcpy(defaults, layout->defaults, layout->size);
    for (size_t i = 0; i < layout->schema->row.count; i++) {
        const tli_value_map *member = &conversion.plan.inner[i];
        if (member->from && has_own_default(member->from, table->defaults))
            TLI_TRY(tli_convert_if_fits(member, defaults, table->defaults, arena));
    }
    TLI_TRY(tli_apply_defaults(&layout->schema->row, defaults, arena));
    return tli_table_set_defaults(layout, defaults);
}

static tl_status take_layout_of(field_draft *draft, tl_table *layout) {
    tli_table_state *state = draft->table_state;
    if (tli_same_fields(state->table, layout)) return TL_OK;
    TLI_TRY(carry_defaults(state->table, layout, &draft->arena));
    if (draft->drops) TLI_TRY(tli_clear_for_layout(state, layout));
    const tl_table_desc desc = tl_table_describe(layout);
    TLI_TRY(tli_alter_layout(state, &desc));
    return tli_verify(state->db, tli_log_count(state->db) - 1);
}

static tl_status apply_draft(field_draft *draft) {
    const tl_table_desc desc = {.fields = draft->row.fields, .field_count = draft->row.field_count};
    tl_table *layout = tli_table_new_beside(draft->table_state->table, &desc);
    if (!layout) return tl_last_status();
    const tl_status status = take_layout_of(draft, layout);
    tl_table_free(layout);
    return status;
}

static field_draft draft_of(tli_table_state *state) {
    field_draft draft = {
        .table_state = state, .arena.allocator = state->db->allocator, .row.type = TL_STRUCT};
    draft.row.fields = tl_table_fields(state->table, &draft.row.field_count);
    return draft;
}

// What a public call was given.
typedef struct field_request {
    tl_status (*change)(field_draft *draft, const struct field_request *request);
    const char *path, *before;
    const tl_field *field;
    tli_table_state *table_state;
} field_request;

// The draft is made inside the transaction, since beginning one may run callbacks.
static tl_status carry_out_request(tl_db *db, void *ctx) {
    (void)db;
    const field_request *request = ctx;
    TLI_TRY(tli_check_fields_editable(request->table_state));
    field_draft draft = draft_of(request->table_state);
    tl_status status = request->change(&draft, request);
    if (status == TL_OK) status = apply_draft(&draft);
    tli_arena_free(&draft.arena);
    return status;
}

static tl_status edit_fields(tl_table *table, field_request request) {
    request.table_state = tli_editable_table(table);
    if (!request.table_state) return tl_last_status();
    return tli_alter(request.table_state->db, carry_out_request, &request);
}

/* ---- Adding, moving and dropping ---- */

static tl_status take_field(const tl_field *given, tl_field *field) {
    if (!given) return TLI_FAIL_NULL("field");
    if (!given->name || !*given->name) return TLI_FAIL(TL_ERR_ARG, "a field needs a name");
    *field = *given;
    field->size = 0;
    field->private_kind = 0;
    return TL_OK;
}

static tl_status check_name_is_free(const field_draft *draft, const tl_field *whole, const char *name) {
    for (size_t i = 0; i < whole->field_count; i++)
        if (strcmp(whole->fields[i].name, name) == 0)
            return TLI_FAIL(TL_ERR_EXISTS, "table '%s' already has a field '%s'",
                            tli_name(draft->table_state), name);
    return TL_OK;
}

static tl_status add_to_draft(field_draft *draft, const field_request *request) {
    draft_member holder = {.field = &draft->row};
    if (request->path) TLI_TRY(find_in_draft(draft, request->path, &holder));
    tl_field *whole = holder.field;
    if (whole->type != TL_STRUCT)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': field '%s' is not a struct", tli_name(draft->table_state),
                        whole->name);
    tl_field *members = copy_members(draft, whole);
    if (!members) return TL_ERR_NOMEM;
    TLI_TRY(take_field(request->field, &members[whole->field_count]));
    TLI_TRY(check_name_is_free(draft, whole, request->field->name));
    whole->field_count++;
    return TL_OK;
}

tl_status tl_table_add_field(tl_table *table, const char *within, const tl_field *field) {
    return edit_fields(table, (field_request){.change = add_to_draft, .path = within, .field = field});
}

static void remove_member(const draft_member *found) {
    const tl_field *end = found->members + found->whole->field_count;
    memmove(found->field, found->field + 1, (size_t)(end - found->field - 1) * sizeof *end);
    found->whole->field_count--;
}

static tl_status move_in_draft(field_draft *draft, const field_request *request) {
    draft_member found;
    TLI_TRY(find_in_draft(draft, request->path, &found));
    const tl_field moved = *found.field;
    if (tli_same_text(request->before, moved.name)) return TL_OK;
    remove_member(&found);
    const size_t count = found.whole->field_count;
    size_t place = 0;
    while (place < count && !tli_same_text(found.members[place].name, request->before))
        place++;
    if (place == count && request->before)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%s' beside '%s'",
                        tli_name(draft->table_state), request->before, request->path);
    memmove(found.members + place + 1, found.members + place, (count - place) * sizeof moved);
    found.members[place] = moved;
    found.whole->field_count++;
    return TL_OK;
}

tl_status tl_table_move_field(tl_table *table, const char *path, const char *before) {
    return edit_fields(table, (field_request){.change = move_in_draft, .path = path, .before = before});
}

static tl_status drop_from_draft(field_draft *draft, const field_request *request) {
    draft_member found;
    TLI_TRY(find_in_draft(draft, request->path, &found));
    if (found.field->key)
        return TLI_FAIL(TL_ERR_RESTRICTED,
                        "table '%s': field '%s' is part of the key, so it cannot be dropped",
                        tli_name(draft->table_state), request->path);
    remove_member(&found);
    draft->drops = true;
    return TL_OK;
}

tl_status tl_table_drop_field(tl_table *table, const char *path) {
    return edit_fields(table, (field_request){.change = drop_from_draft, .path = path});
}

/* ---- Altering ---- */

static bool has_value_name(const tl_field *field, const char *name) {
    for (size_t i = 0; field->names && i < field->name_count; i++)
        if (tli_same_text(field->names[i].name, name)) return true;
    return false;
}

// Whether the old name has gone, and its value has a new one.
static bool is_value_renamed(const tl_field *old, const tl_field *field, const tl_name *name) {
    if (has_value_name(field, name->name)) return false;
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value == name->value && !has_value_name(old, field->names[i].name)) return true;
    return false;
}

static tl_status keep_old_value_names(field_draft *draft, const tl_field *old, tl_field *field) {
    if (!field->names || !old->name_count) return TL_OK;
    tl_name *names = tli_arena_array(&draft->arena, field->name_count + old->name_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    size_t count = field->name_count;
    tli_copy(names, field->names, count * sizeof *names);
    for (size_t i = 0; i < old->name_count; i++)
        if (is_value_renamed(old, field, &old->names[i])) names[count++] = old->names[i];
    field->names = names;
    field->name_count = count;
    return TL_OK;
}

// A former name belongs to the field that had it last.
static tl_status note_old_name(field_draft *draft, const draft_member *found, const char *old_name) {
    for (tl_field *member = found->members; member < found->members + found->whole->field_count; member++)
        if (tli_was_called(member, old_name))
            TLI_TRY(tli_former_names_edit(&member->former_names, old_name, NULL, &draft->arena));
    return tli_former_names_edit(&found->field->former_names, found->field->name, old_name, &draft->arena);
}

static tl_status alter_in_draft(field_draft *draft, const field_request *request) {
    draft_member found;
    TLI_TRY(find_in_draft(draft, request->path, &found));
    const tl_field old = *found.field;
    tl_field field;
    TLI_TRY(take_field(request->field, &field));
    const bool renames = strcmp(field.name, old.name) != 0;
    if (renames) TLI_TRY(check_name_is_free(draft, found.whole, field.name));
    field.former_names = old.former_names;
    const bool keeps_width =
        field.type == old.type || (tli_type_is_named(field.type) && tli_type_is_named(old.type));
    if (!keeps_width && field.item_size == old.item_size && field.type != TL_CHARS) field.item_size = 0;
    TLI_TRY(keep_old_value_names(draft, &old, &field));
    *found.field = field;
    return renames ? note_old_name(draft, &found, old.name) : TL_OK;
}

tl_status tl_table_alter_field(tl_table *table, const char *path, const tl_field *field) {
    return edit_fields(table, (field_request){.change = alter_in_draft, .path = path, .field = field});
}

/* ---- Following a table's rename ---- */

// NOLINTNEXTLINE(misc-no-recursion): as deep as structs nest
static tl_status retarget_members(field_draft *draft, tl_field *whole, const char *old_name,
                                  const char *name) {
    tl_field *members = copy_members(draft, whole);
    if (!members) return TL_ERR_NOMEM;
    for (tl_field *member = members; member < members + whole->field_count; member++) {
        if (tli_same_text(member->target, old_name)) member->target = name;
        if (member->type == TL_STRUCT) TLI_TRY(retarget_members(draft, member, old_name, name));
    }
    return TL_OK;
}

static bool aims_at(const tl_table *table, const char *name) {
    for (size_t i = 0; i < tli_ref_count(table); i++)
        if (tli_same_text(table->schema->refs[i].field->target, name)) return true;
    return false;
}

// A table that cannot change finds its target by the former name.
tl_status tli_retarget(tl_db *db, const char *old_name, const char *name) {
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        tli_table_state *state = tli_state_at(db, number);
        if (!aims_at(state->table, old_name)) continue;
        if (tli_check_editable(state) != TL_OK || tli_check_fields_editable(state) != TL_OK) continue;
        field_draft draft = draft_of(state);
        tl_status status = retarget_members(&draft, &draft.row, old_name, name);
        if (status == TL_OK) status = apply_draft(&draft);
        tli_arena_free(&draft.arena);
        TLI_TRY(status);
    }
    return TL_OK;
}

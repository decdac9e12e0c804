// Telling whether a file that is one JSON object is one row, or holds a row in each member.
//
// The options decide first, then the tables that exist, then the files of a folder taken together, and last
// the file by itself. Whatever is still open to both readings is refused.
#include "import/json/members.h"

// Whether an object's values are alike is judged from so many of them, and so many members of each.
#define SAMPLE_SIZE 8

// A file, and what its object looks like.
typedef struct object {
    tli_json_file *file;
    tli_json json;
    tli_members members;
    bool has_key;    // a member such as `id` is a string or a number
    bool is_mixed;   // its values are of several kinds, as those of a row are
    bool holds_rows; // its values are all objects, or it wraps an array of them
    bool is_table;   // it holds rows that are alike, or its members are numbered
} object;

// A table that exists and has fields, or all zeros.
typedef struct known_table {
    const char *name; // that it was asked for by
    const tl_table *table;
    tli_json_form form;
} known_table;

typedef struct judge {
    const tl_import_desc *desc;
    const tl_db *db;
    tli_arena *arena;
    object *objects;
    size_t count;
    known_table own, of_folder; // the last that were looked up
    tl_table *names;            // how many of the open objects have a member of each name
} judge;

void tli_json_note_content(tli_json_file *file, bool lines) {
    const bool is_object = *tli_json_of_file(file).at == '{';
    file->content = is_object ? TLI_JSON_AN_OBJECT : TLI_JSON_ONE_VALUE;
    if (lines) file->content = TLI_JSON_MANY_VALUES;
}

static bool is_open(const object *self) {
    return self->file->content == TLI_JSON_AN_OBJECT;
}

static tl_status refuse(const object *self, const char *doubt) {
    return TLI_FAIL_FILE(TL_ERR_FORMAT, self->file->path,
                         "this object could be one row, or hold a row in each member%s; import it with "
                         "--one-row or --keyed, which its table remembers",
                         doubt);
}

static tl_status take_as(const object *self, tli_json_content content) {
    self->file->content = content;
    return TL_OK;
}

static tl_status take_as_row_of_folder(const judge *own, const object *self) {
    tli_json_file *file = self->file;
    if (!own->desc->table) file->table = file->folder->table ? file->folder->table : file->folder->name;
    file->is_of_folder = true;
    return take_as(self, TLI_JSON_ONE_ROW);
}

/* ---- What an object looks like ---- */

static bool is_same_name(tli_json a, tli_json b) {
    return a.end - a.at == b.end - b.at && memcmp(a.at, b.at, (size_t)(a.end - a.at)) == 0;
}

static bool share_a_name(tli_json a, const tli_json b) {
    tli_json name, other, value;
    for (size_t i = 0; i < SAMPLE_SIZE && tli_json_next(&a, &name, &value); i++) {
        tli_json rest = b;
        for (size_t k = 0; k < SAMPLE_SIZE && tli_json_next(&rest, &other, &value); k++)
            if (is_same_name(name, other)) return true;
    }
    return false;
}

static bool has_values_alike(tli_json json) {
    size_t pairs = 0;
    size_t alike = 0;
    tli_json previous = {0};
    tli_json name, value;
    while (pairs < SAMPLE_SIZE && tli_json_next(&json, &name, &value)) {
        if (*value.at != '{') continue;
        if (previous.at) pairs++;
        if (previous.at && share_a_name(previous, value)) alike++;
        previous = value;
    }
    return alike * 2 > pairs;
}

// A member's name, unless it is long. Escapes stay as they are.
static tli_phrase name_text(tli_json name) {
    tli_phrase phrase = {""};
    const size_t length = (size_t)(name.end - name.at) - 2;
    if (length < sizeof phrase.text) memcpy(phrase.text, name.at + 1, length);
    return phrase;
}

static bool has_key(tli_json json, const tli_key_names *key) {
    tli_json name, value;
    while (tli_json_next(&json, &name, &value)) {
        if (!strchr("\"-0123456789", *value.at)) continue;
        if (tli_find_name(key->names, key->count, name_text(name).text) < key->count) return true;
    }
    return false;
}

// Several files such as {"pools": [{...}]} may be a row each, unless what they wrap has keys.
static bool wraps_table(const judge *own, const object *self, const tli_key_names *key) {
    if (!tli_members_wrap_rows(&self->members)) return false;
    tli_json array = self->members.last_value;
    tli_json first;
    return !own->desc->table || (tli_json_next(&array, NULL, &first) && has_key(first, key));
}

static void look_at(const judge *own, object *self) {
    self->json = tli_json_of_file(self->file);
    self->members = tli_count_members(self->json);
    const tli_members *members = &self->members;
    const char *table = own->desc->table ? own->desc->table : self->file->folder->name;
    const tli_key_names key = tli_key_names_of(own->desc, table, NULL);
    self->has_key = members->strings + members->numbers && has_key(self->json, &key);

    const size_t values = members->count - members->nulls;
    const size_t kinds[] = {members->bools, members->numbers, members->strings, members->arrays,
                            members->objects};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i] && kinds[i] < values) self->is_mixed = true;

    const bool all_objects = values && members->objects == values;
    self->holds_rows = all_objects || tli_members_wrap_rows(members);
    // Into one table, two files with the same keys are more likely to be two rows.
    const bool rows_are_alike = all_objects && !own->desc->table && has_values_alike(self->json);
    const bool is_numbered = members->count && members->numbered == members->count;
    self->is_table = rows_are_alike || is_numbered || wraps_table(own, self, &key);
}

/* ---- By the tables that exist ---- */

static tl_status look_up(const judge *own, const char *name, known_table *known) {
    if (known->name == name) return TL_OK;
    *known = (known_table){.name = name};
    const tl_table *table = tli_table_called(own->db, tli_present_name(own->db, name));
    if (!tli_count_fields(table)) return TL_OK;
    tli_json_shape shape;
    TLI_TRY(tli_json_recall_shape(own->db, table, own->arena, &shape));
    known->table = table;
    known->form = shape.form;
    return TL_OK;
}

// Whether most members of an object are fields of the table.
static bool fits_as_row(tli_json json, const known_table *known) {
    if (!known->table) return false;
    size_t field_count;
    const tl_field *fields = tl_table_fields(known->table, &field_count);
    size_t count = 0;
    size_t found = 0;
    tli_json name, value;
    for (; tli_json_next(&json, &name, &value); count++) {
        if (count == TL_MAX_IMPORT_COLUMNS) return false;
        if (tli_field_called(fields, field_count, name_text(name).text) < field_count) found++;
    }
    return found * 2 > count;
}

static bool fits_as_keyed(const object *self, const known_table *known) {
    if (self->holds_rows || self->is_table || known->form == TLI_SHAPE_VALUES) return true;
    const tli_members *members = &self->members;
    if (known->form == TLI_SHAPE_KEYED) return members->nulls == members->count;
    if (known->form == TLI_SHAPE_WRAPPED) return members->count == 1 && members->arrays;
    if (known->form != TLI_SHAPE_UNKNOWN) return false;
    size_t count;
    const tl_field *fields = tl_table_fields(known->table, &count);
    return tli_field_called(fields, count, "value") < count;
}

// The table that the file is named after, or that the import names.
static tl_status settle_by_own_table(judge *own, const object *self) {
    const known_table *known = &own->own;
    TLI_TRY(look_up(own, self->file->table, &own->own));
    if (!known->table) return TL_OK;
    const bool as_row = fits_as_row(self->json, known);
    const bool as_keyed = fits_as_keyed(self, known);
    if (known->form == TLI_SHAPE_LINES && (as_row || !as_keyed)) return take_as(self, TLI_JSON_MANY_VALUES);
    if (known->form == TLI_SHAPE_ROW || known->form == TLI_SHAPE_FILES) {
        if (as_row || (own->desc->table && !as_keyed)) return take_as(self, TLI_JSON_ONE_ROW);
        if (as_keyed && fits_as_row(self->members.last_value, known))
            return take_as(self, TLI_JSON_KEYED_ROWS);
        return own->desc->table ? refuse(self, "") : TL_OK;
    }
    const bool was_object = known->form != TLI_SHAPE_UNKNOWN && known->form != TLI_SHAPE_ARRAY;
    if (as_keyed && (was_object || !as_row)) return take_as(self, TLI_JSON_KEYED_ROWS);
    if (as_keyed) return refuse(self, "");
    return as_row && own->desc->table ? take_as(self, TLI_JSON_ONE_ROW) : TL_OK;
}

// The table whose rows were files in its folder, or else that has the folder's name.
static tl_status settle_by_table_of_folder(judge *own, const object *self) {
    const tli_json_folder *folder = self->file->folder;
    TLI_TRY(look_up(own, folder->table ? folder->table : folder->name, &own->of_folder));
    const bool as_row = fits_as_row(self->json, &own->of_folder);
    const bool as_keyed = self->holds_rows || self->is_table;
    if (as_row && (folder->table || !as_keyed)) return take_as_row_of_folder(own, self);
    if (!folder->table) return TL_OK;
    const bool is_named_after_it = strcmp(tli_present_name(own->db, folder->name), folder->table) == 0;
    if (is_named_after_it && !as_keyed) return take_as_row_of_folder(own, self);
    if (!is_named_after_it && self->is_table) return TL_OK;
    return refuse(self, ", and other files of its folder are one row each");
}

/* ---- By the file alone ---- */

static tl_status settle_alone(judge *own, const object *self) {
    const tli_json_file *file = self->file;
    TLI_TRY(look_up(own, file->table, &own->own));
    if (fits_as_row(self->json, &own->own)) return take_as(self, TLI_JSON_ONE_ROW);
    const bool is_whole_folder = file->was_found && file->folder->file_count == 1;
    if (self->has_key && is_whole_folder) return take_as_row_of_folder(own, self);
    if (self->has_key && (self->is_mixed || own->desc->table)) return take_as(self, TLI_JSON_ONE_ROW);
    if (self->has_key) return refuse(self, "");
    if (self->is_mixed && !self->is_table && (own->desc->table || is_whole_folder)) return refuse(self, "");
    return take_as(self, TLI_JSON_KEYED_ROWS);
}

/* ---- By the files together ---- */

// Of the open objects that have members, and do not look like tables.
typedef struct evidence {
    const object *first, *first_sharing;
    size_t count, with_key, mixed, holding_rows;
    size_t members, shared; // how many members they have, and how many of those another has too
} evidence;

static bool is_evidence(const object *self) {
    return is_open(self) && self->members.count && !self->is_table;
}

static tl_id id_of_name(tli_json name) {
    return tl_id_from_data(tl_id_nil(), name.at, (size_t)(name.end - name.at));
}

static tl_status count_names(judge *own, const object *self) {
    tli_json name, value;
    for (tli_json rest = self->json; tli_json_next(&rest, &name, &value);) {
        size_t *count = tl_table_get_mut(own->names, id_of_name(name));
        if (count) {
            ++*count;
        } else {
            TLI_TRY(tl_table_insert(own->names, id_of_name(name), &(size_t){1}));
        }
    }
    return TL_OK;
}

// How many of its members another object has too.
static size_t count_shared(const judge *own, const object *self) {
    const size_t own_share = is_evidence(self) ? 1 : 0;
    size_t shared = 0;
    tli_json name, value;
    for (tli_json rest = self->json; tli_json_next(&rest, &name, &value);) {
        const size_t *count = tl_table_get(own->names, id_of_name(name));
        if (count && *count > own_share) shared++;
    }
    return shared;
}

static tl_status gather_evidence(judge *own, evidence *all) {
    const object *const end = own->objects + own->count;
    for (const object *self = own->objects; self < end; self++) {
        if (!is_evidence(self)) continue;
        if (!all->first) all->first = self;
        all->count++;
        all->members += self->members.count;
        if (self->has_key) all->with_key++;
        if (self->is_mixed) all->mixed++;
        if (self->holds_rows) all->holding_rows++;
    }
    if (all->count < 2) return TL_OK;
    own->names = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!own->names) return TL_ERR_NOMEM;
    for (const object *self = own->objects; self < end; self++)
        if (is_evidence(self)) TLI_TRY(count_names(own, self));
    for (const object *self = own->objects; self < end; self++) {
        if (!is_evidence(self)) continue;
        all->shared += count_shared(own, self);
        if (all->shared && !all->first_sharing) all->first_sharing = self;
    }
    return TL_OK;
}

// Whether the folder has files that are tables in their own right.
static bool has_other_tables(const judge *own) {
    if (own->desc->table) return false;
    for (size_t i = 0; i < own->count; i++)
        if (own->objects[i].file->content == TLI_JSON_KEYED_ROWS) return true;
    return own->objects->file->folder->file_count > own->count;
}

static bool are_rows(const judge *own, const evidence *all) {
    if (all->count < 2) return false;
    if (all->with_key == all->count) return true;
    const bool are_alike = all->shared * 2 > all->members || all->with_key * 2 > all->count;
    // In one table, members that are in several files cannot be keys.
    const bool look_like_rows =
        all->with_key || all->mixed || (own->desc->table && all->holding_rows < all->count);
    return are_alike && look_like_rows && !has_other_tables(own);
}

static tl_status take_all_as_rows(const judge *own) {
    for (size_t i = 0; i < own->count; i++) {
        const object *self = &own->objects[i];
        if (!is_open(self)) continue;
        const bool may_be_table = self->holds_rows || self->is_table;
        if (may_be_table && count_shared(own, self) * 2 <= self->members.count)
            return refuse(self, ", and the files beside it are one row each");
        TLI_TRY(take_as_row_of_folder(own, self));
    }
    return TL_OK;
}

static tl_status settle_together(judge *own) {
    evidence all = {0};
    TLI_TRY(gather_evidence(own, &all));
    if (are_rows(own, &all)) return take_all_as_rows(own);
    if (all.first_sharing) return refuse(all.first_sharing, ", and so could another that has such members");
    if (all.count > 1 && all.with_key && !has_other_tables(own))
        return refuse(all.first, ", and so could the files beside it");
    for (size_t i = 0; i < own->count; i++)
        if (is_open(&own->objects[i])) TLI_TRY(settle_alone(own, &own->objects[i]));
    return TL_OK;
}

// Leaves the object open if neither an option nor a table decides.
static tl_status settle_by_what_is_known(judge *own, object *self) {
    tli_json_file *file = self->file;
    if (own->desc->keyed) {
        if (!own->desc->table) file->table = file->name;
        return take_as(self, TLI_JSON_KEYED_ROWS);
    }
    if (file->was_one_row) return take_as(self, TLI_JSON_ONE_ROW);
    if (own->desc->one_row) {
        const bool is_alone = own->count == 1 && !file->was_found && !file->folder->table;
        return is_alone ? take_as(self, TLI_JSON_ONE_ROW) : take_as_row_of_folder(own, self);
    }
    look_at(own, self);
    TLI_TRY(settle_by_own_table(own, self));
    if (!is_open(self) || own->desc->table) return TL_OK;
    return settle_by_table_of_folder(own, self);
}

tl_status tli_json_settle_objects(tli_reading *reading, const tl_db *db, tli_json_file *const *files,
                                  size_t count) {
    TLI_ASSERT(count > 0);
    if (reading->desc->one_row && reading->desc->keyed)
        return TLI_FAIL(TL_ERR_ARG, "--one-row and --keyed exclude each other");
    tli_arena arena = {0};
    judge own = {.desc = reading->desc, .db = db, .arena = &arena, .count = count};
    own.objects = tli_arena_array(&arena, count, sizeof *own.objects);
    tl_status status = own.objects ? TL_OK : TL_ERR_NOMEM;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        TLI_ASSERT(files[i]->content == TLI_JSON_AN_OBJECT);
        own.objects[i].file = files[i];
        status = settle_by_what_is_known(&own, &own.objects[i]);
    }
    if (status == TL_OK) status = settle_together(&own);
    tl_table_free(own.names);
    tli_arena_free(&arena);
    return status;
}

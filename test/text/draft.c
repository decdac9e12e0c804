#define _GNU_SOURCE
#include "text/draft.h"

#include <stdio.h>
#include <stdlib.h>

const char shop[] =
    "{'taula': 2, 'content': [\n"
    "\n"
    "{'table': 'items', 'fields': [\n"
    "  {'name': 'name', 'type': 'text', 'key': true},\n"
    "  {'name': 'price', 'type': 'i32'},\n"
    "  {'name': 'grade', 'type': 'enum', 'item_size': 1, 'names': [['plain', 0], ['rare', 1]]},\n"
    "  {'name': 'ammo', 'type': 'ref', 'acyclic': true},\n"
    "  {'name': 'size', 'type': 'struct', 'nullable': true, 'fields': [\n"
    "    {'name': 'w', 'type': 'f32'},\n"
    "    {'name': 'h', 'type': 'f32'},\n"
    "  null]},\n"
    "null], 'indexes': [\n"
    "null], 'rows': [\n"
    "  {'name': 'arrow', 'price': 1, 'grade': 'plain', '$id': @a},\n"
    "  {'name': 'bow', 'price': 20, 'grade': 'plain', 'ammo': @a, 'size': {'w': 1, 'h': 5}, '$id': @b},\n"
    "  {'name': 'club', 'price': 3, 'grade': 'plain', '$id': @c},\n"
    "  {'name': 'dagger', 'price': 4, 'grade': 'rare', '$id': @d},\n"
    "null]},\n"
    "\n"
    "{'attribute': 'hp', 'size': 1, 'rows': [\n"
    "  {'$bytes': '09', '$id': @b},\n"
    "null]},\n"
    "\n"
    "{'link': 'likes', 'edges': [\n"
    "  {'from': @b, 'to': @a},\n"
    "  {'from': @b, 'to': @d},\n"
    "  {'from': @b, 'to': @e},\n"
    "null]},\n"
    "\n"
    "{'link': 'parent', 'kind': 'many_to_one', 'acyclic': true, 'edges': [\n"
    "  {'from': @d, 'to': @e},\n"
    "null]},\n"
    "\n"
    "{'layer': 'tile', 'grid': 'map', 'width': 20, 'height': 9, 'depth': 1, 'type': 'u8', 'size': 1, "
    "'chunks': [\n"
    "  {'at': [0, 0, 0], 'cells': [[1,2,3]]},\n"
    "null]},\n"
    "\n"
    "{'layer': 'wall', 'grid': 'map', 'width': 20, 'height': 9, 'depth': 1, 'chunks': [\n"
    "  {'at': [0, 0, 0], 'cells': ['.#.#']},\n"
    "null]},\n"
    "\n"
    "{'entities': [\n"
    "  @e,\n"
    "null]},\n"
    "\n"
    "null]}\n";

#define ID_START "\"00000000-0000-0000-0000-0000000000"

static struct {
    char *text;
    tl_db *db;
} held[4096];
static size_t held_count;

void draft_end(void) {
    for (; held_count; held_count--) {
        free(held[held_count - 1].text);
        tl_db_free(held[held_count - 1].db);
    }
}

static void hold(char *text, tl_db *db) {
    if (held_count == sizeof held / sizeof *held || (!text && !db)) cr_assert_fail("%s", tl_last_error());
    held[held_count].text = text, held[held_count++].db = db;
}

tl_db *kept(tl_db *db) {
    return hold(NULL, db), db;
}

tl_db *new_db(void) {
    return kept(tl_db_new(NULL));
}

sample whole_sample(heap *owner) {
    const sample s = sample_new(owner);
    sample_grid_add(kept(s.db));
    sample_fill(&s);
    sample_grid_fill(s.db);
    OK(tl_table_set_value(s.things, C, "owner", tl_ref(A)));
    OK(tl_link_move(tl_db_find_link(s.db, "owns"), A, C, B));
    cr_assert(tl_table_add_index(s.things, &(tl_index_desc){"mood,part.weight", .ordered = true}));
    return s;
}

typedef struct stream {
    FILE *file;
    char *text;
    size_t size;
} stream;

static void open_stream(stream *out) {
    if (!(out->file = open_memstream(&out->text, &out->size))) abort();
}

static const char *close_stream(stream *out) {
    if (fclose(out->file)) abort();
    return hold(out->text, NULL), out->text;
}

const char *undrafted(const char *draft) {
    stream out;
    for (open_stream(&out); *draft; draft++) {
        if (*draft == '@') {
            fprintf(out.file, ID_START "%02x\"", *++draft);
        } else {
            fputc(*draft == '\'' ? '"' : *draft, out.file);
        }
    }
    return close_stream(&out);
}

const char *drafted(const char *text) {
    const char *const start = &ID_START[1];
    stream out;
    for (open_stream(&out); *text; text++) {
        const char *id = text + (*text == '"');
        const long letter =
            strncmp(id, start, strlen(start)) ? 0 : strtol((char[]){id[34], id[35], 0}, NULL, 16);
        if (letter) fprintf(out.file, "@%c", (int)letter), text = id + 35 + (id != text);
        if (!letter) fputc(*text == '"' ? '\'' : *text, out.file);
    }
    return close_stream(&out);
}

const char *changed(const char *draft, const char *const *pairs) {
    for (stream out; *pairs; pairs += 2) {
        const char *at = strstr(draft, *pairs);
        cr_assert(at, "the draft has no %s", *pairs);
        if (!at) break;
        open_stream(&out);
        fprintf(out.file, "%.*s%s%s", (int)(at - draft), draft, pairs[1], at + strlen(*pairs));
        draft = close_stream(&out);
    }
    return draft;
}

const char *shop_with_mobs(void) {
    return CHANGED(
        shop, "{'attribute': 'hp'",
        "{'table': 'missing', 'fields': [{'name': 'table', 'type': 'text'}, {'name': 'key', 'type': 'text'}],"
        " 'rows': [{'table': 'items', 'key': 'wand', '$id': @w}]},\n"
        "{'table': 'mobs', 'fields': [{'name': 'kind', 'type': 'text', 'key': true},"
        " {'name': 'level', 'type': 'i64'},"
        " {'name': 'loot', 'type': 'ref', 'target': 'items', 'inverse_name': 'carriers'},"
        " {'name': 'drops', 'type': 'struct', 'list': true,"
        " 'fields': [{'name': 'item', 'type': 'ref', 'target': 'items'}, {'name': 'n', 'type': 'i32'}]}],"
        " 'indexes': [{'fields': ['level']}],"
        " 'rows': [{'kind': 'imp', 'level': 1, 'loot': @w, 'drops': [{'item': @a, 'n': 2}], '$id': @i},"
        " {'kind': 'orc', 'level': 6, 'loot': @b, '$id': @o}]},\n"
        "{'attribute': 'hp'");
}

tl_status load_draft(tl_db *db, const char *draft) {
    const char *text = undrafted(draft);
    return tl_db_load_text(db, text, strlen(text));
}

tl_db *db_of(const char *draft) {
    tl_db *db = new_db();
    OK(load_draft(db, draft));
    return db;
}

const char *text_of(tl_db *db) {
    tl_buffer text;
    if (tl_db_save_text(db, &text) != TL_OK) cr_assert_fail("%s", tl_last_error());
    char *copy = strdup(text.data);
    tl_buffer_free(&text);
    return hold(copy, NULL), copy;
}

const char *draft_of(tl_db *db) {
    return drafted(text_of(db));
}

static const char *or_none(const char *text) {
    return text ? text : "none";
}

static tl_status list_difference(const tl_difference *found, void *file) {
    fprintf(file, "%s: %s -> %s\n", found->subject, or_none(found->before), or_none(found->after));
    return TL_OK;
}

const char *differences(tl_db *before, tl_db *after) {
    stream out;
    open_stream(&out);
    OK(tl_db_diff(before, after, list_difference, out.file));
    return drafted(close_stream(&out));
}

static void list_conflict(const tl_conflict *found, void *file) {
    fprintf(file, "%s: %s: %s | %s | %s\n", found->subject, found->cause, or_none(found->base),
            or_none(found->ours), or_none(found->theirs));
}

outcome merged(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer) {
    stream out;
    open_stream(&out);
    outcome result = {.db = new_db()};
    result.status =
        tl_db_merge(result.db, &(tl_merge_desc){base, ours, theirs, prefer, list_conflict, out.file});
    result.conflicts = drafted(close_stream(&out));
    return result;
}

uint64_t seeds(void) {
    const char *wanted = getenv("TAULA_SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : 100;
}

#include "persist/desk.h"

#define MAX_KEPT 512
#define MAX_WORDS 64
#define WORD_SIZE 48

typedef struct words {
    char word[MAX_WORDS][WORD_SIZE];
    size_t count;
    char joined[MAX_WORDS * WORD_SIZE];
} words;

heap memory;
sample first;

static tl_db *databases[MAX_KEPT];
static tl_buffer buffers[MAX_KEPT];
static void *blocks[MAX_KEPT];
static size_t buffer_count, block_count;
static words events;
static tl_origin origin;

void desk_open(void) {
    folder_enter();
    first = filled_sample();
}

void desk_close(void) {
    for (size_t i = 0; i < MAX_KEPT; i++)
        if (databases[i]) discard(databases[i]);
    while (buffer_count)
        tl_buffer_free(&buffers[--buffer_count]);
    while (block_count)
        free(blocks[--block_count]);
    folder_leave();
    cr_assert_eq(memory.blocks, 0, "%zu bytes were not given back", memory.bytes);
}

static tl_db **place_of(const tl_db *db) {
    size_t i = 0;
    while (i < MAX_KEPT - 1 && databases[i] != db)
        i++;
    cr_assert_eq(databases[i], db);
    return &databases[i];
}

sample empty_sample(void) {
    const sample s = sample_new(&memory);
    *place_of(NULL) = s.db;
    return s;
}

sample filled_sample(void) {
    const sample s = empty_sample();
    sample_fill(&s);
    return s;
}

tl_db *bare_db(void) {
    return *place_of(NULL) = tl_db_new(&(tl_db_desc){.allocator = heap_allocator(&memory)});
}

void discard(tl_db *db) {
    OK(tl_db_check(db));
    *place_of(db) = NULL;
    tl_db_free(db);
}

static tl_buffer buffer_from(tl_status (*fill)(tl_db *, tl_buffer *), tl_db *db) {
    cr_assert_lt(buffer_count, MAX_KEPT);
    OK(fill(db, &buffers[buffer_count]));
    return buffers[buffer_count++];
}

tl_buffer saved(tl_db *db) {
    return buffer_from(tl_db_save_memory, db);
}

tl_buffer taken(tl_db *db) {
    return buffer_from(tl_db_take_changes, db);
}

static void *keep(void *block) {
    cr_assert_lt(block_count, MAX_KEPT);
    return blocks[block_count++] = block;
}

const char *dumped(const tl_db *db) {
    return keep(dump(db));
}

bytes contents(const char *path) {
    const bytes content = file_read(path);
    keep(content.data);
    return content;
}

tl_table *new_table(tl_db *db, const char *name, const tl_field *fields, size_t count) {
    tl_table *table =
        tl_db_add_table(db, &(tl_table_desc){.name = name, .fields = fields, .field_count = count});
    cr_assert_not_null(table, "%s", tl_last_error());
    return table;
}

tl_status carry(tl_db *from, tl_db *to) {
    const tl_buffer file = saved(from);
    return tl_db_load_memory(to, file.data, file.size);
}

void disk_holds(const char *expected) {
    const sample s = empty_sample();
    OK(tl_db_load(s.db, SAVED));
    HOLDS(s.db, expected);
    discard(s.db);
}

void tool_finds(const char *expected) {
    tl_db *tool = bare_db();
    OK(tl_db_load(tool, SAVED));
    HOLDS(tool, expected);
    discard(tool);
}

void disk_is_current(void) {
    char *expected = dump(first.db);
    disk_holds(expected);
    free(expected);
}

void put(tl_table *table, tl_id id, const char *members) {
    if (!tl_table_has(table, id)) OK(tl_table_set(table, id, NULL));
    OK(tl_table_set_text(table, id, "", members));
}

const char *text_at(const tl_db *db, const char *table, tl_id id, const char *path) {
    static char text[1024];
    OK(tl_table_get_text(tl_db_find_table(db, table), id, path, text, sizeof text, NULL));
    return text;
}

static char *next_word(words *list) {
    cr_assert_lt(list->count, MAX_WORDS);
    return list->word[list->count++];
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static const char *take_sorted(words *list) {
    qsort(list->word, list->count, WORD_SIZE, by_text);
    char *end = list->joined;
    *end = 0;
    for (size_t i = 0; i < list->count; i++)
        end += sprintf(end, i ? " %s" : "%s", list->word[i]);
    list->count = 0;
    return list->joined;
}

const char *unknown_in(const tl_db *db) {
    static words names;
    tl_unknown unknown[MAX_WORDS];
    const size_t count = tl_db_unknown(db, unknown, MAX_WORDS);
    cr_assert_eq(tl_db_unknown(db, NULL, 0), count);
    for (const tl_unknown *it = unknown; it < unknown + count; it++) {
        if (!it->table) {
            snprintf(next_word(&names), WORD_SIZE, "link:%s", tl_link_name(it->link));
        } else {
            snprintf(next_word(&names), WORD_SIZE, "%s%s%s", tl_table_name(it->table), it->field ? "." : "",
                     it->field ? it->field : "");
        }
    }
    return take_sorted(&names);
}

static void log_event(const tl_event *event, void *ctx) {
    static const unsigned char signs[] = {
        [TL_ADDED] = '+', [TL_CHANGED] = '~', [TL_REMOVED] = '-', [TL_DESTROYED] = '!'};
    const char *name = tl_table_name(event->table), *colon = strchr(name, ':');
    const int sign = signs[event->kind], id = event->id.lo ? (int)event->id.lo : '0';
    cr_assert_eq(event->origin, origin);
    const size_t fail_in = memory.fail_in; // the check allocates
    memory.fail_in = 0;
    OK(tl_db_check(ctx));
    memory.fail_in = fail_in;
    if (colon) {
        snprintf(next_word(&events), WORD_SIZE, "%c%s.%c%c", sign, colon + 1, id, (int)event->target.lo);
    } else if (*name == '$') {
        snprintf(next_word(&events), WORD_SIZE, "%c%c", sign, id);
    } else {
        snprintf(next_word(&events), WORD_SIZE, "%c%s.%c", sign, name, id);
    }
}

void listen_to(tl_db *db, tl_origin expected) {
    origin = expected;
    OK(tl_observer_add(db, &(tl_observer_desc){.callback = log_event, .ctx = db}, NULL));
}

const char *heard(void) {
    return take_sorted(&events);
}

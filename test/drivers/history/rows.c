// Random ids and rows, from few enough values that keys collide and equal rows are written.
#include "driver.h"

enum { TRANSIENT_HALF = 1, TRANSIENT_IDS = 3, FIRST_TRANSIENT = 0xf0 };

size_t id_count;

bool is_transient(tl_id id) {
    return id.hi == TRANSIENT_HALF;
}

tl_id fixed_id(bool transient) {
    if (transient) return (tl_id){TRANSIENT_HALF, FIRST_TRANSIENT + below(TRANSIENT_IDS)};
    return (tl_id){0, 1 + below(id_count)};
}

tl_id choose_row_id(const tl_table *table) {
    const size_t count = tl_table_count(table);
    return count && below(12) ? tl_table_ids(table)[below(count)] : fixed_id(false);
}

tl_id choose_id(void) {
    return choose_row_id(tl_db_find_table(live.db, "$entities"));
}

tl_id choose_ref(void) {
    return below(2) ? tl_id_nil() : choose_id();
}

static const char *choose_text(char text[40]) {
    static const char *const words[] = {"",   "a",        "b",
                                        "ab", "\xc3\xa9", "longer than any short text could be"};
    const size_t count = sizeof words / sizeof *words, chosen = below(count + 1);
    return chosen == count ? NULL : memcpy(text, words[chosen], strlen(words[chosen]) + 1);
}

// Mostly short, since one bad target fails the whole write.
static tl_list choose_refs(any_row *row) {
    const tl_list list = {row->refs, below(2) ? 0 : below(5)};
    for (size_t i = 0; i < list.count; i++)
        row->refs[i] = choose_ref();
    return list;
}

static void choose_asset(any_row *row) {
    asset *a = &row->as.asset;
    a->folder = (uint8_t)below(4);
    a->name = choose_text(row->texts[0]);
    a->size = (int32_t)below(6) - 2;
    a->tags = (tl_list){row->tags, below(4)};
    for (size_t i = 0; i < a->tags.count; i++)
        row->tags[i] = choose_text(row->texts[1 + i]);
    a->owner = choose_ref();
    a->related = choose_refs(row);
    a->weight = below(2) ? 0.0F : below(2) ? -0.0F : 0.1F;
}

static void choose_node(any_row *row) {
    node *n = &row->as.node;
    n->label = choose_text(row->texts[0]);
    n->parent = choose_ref();
    n->pinned = below(3) ? tl_id_nil() : choose_ref();
    for (size_t i = 0; i < 2; i++)
        n->slots[i] = choose_ref();
    n->has_code = !below(3);
    n->code = (int32_t)below(6);
    n->rank = (int16_t)below(3);
    n->parts = (tl_list){row->parts, below(4)};
    for (size_t i = 0; i < n->parts.count; i++) {
        row->parts[i].amount = (uint8_t)below(2);
        row->parts[i].maker = below(2) ? tl_id_nil() : choose_ref();
        row->parts[i].name = choose_text(row->texts[1 + i]);
    }
}

static void choose_note(any_row *row) {
    note *n = &row->as.note;
    const size_t length = below(sizeof n->title + 1);
    memset(n->title, 't', length);
    if (length < sizeof n->title) n->title[length] = '\0';
    n->bytes = (tl_list){row->texts[0], below(3)};
    n->subject.about = choose_ref();
    n->subject.page = (int16_t)below(4);
    n->has_reply = below(2);
    n->reply.about = choose_ref();
}

void choose_row(size_t table, any_row *row) {
    memset(row, (int)below(3), sizeof *row); // the padding too
    switch (table) {
    case ASSETS: choose_asset(row); break;
    case NODES: choose_node(row); break;
    case NOTES: choose_note(row); break;
    case SETTINGS:
    case MESSAGES:
        row->as.settings.title = choose_text(row->texts[0]);
        row->as.settings.volume = (int32_t)below(3);
        row->as.settings.start = choose_ref();
        row->as.settings.recent = choose_refs(row);
        break;
    case WIDGETS:
        row->as.widget.caption = choose_text(row->texts[0]);
        row->as.widget.shows = choose_ref();
        row->as.widget.lists = choose_refs(row);
        break;
    default: row->as.bytes[below(OPAQUE_SIZE)] = (uint8_t)below(3);
    }
}

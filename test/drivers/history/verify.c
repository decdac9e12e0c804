// What must hold of any database: every index equals a full scan, and every reference equals its edge.
#include "driver.h"

enum { MAX_ROWS = 256, MAX_ITEMS = 256 };

typedef struct entry {
    tl_value key[2]; // an unused value is null
    tl_id id;
} entry;

static int compare_values(const tl_value *a, const tl_value *b) {
    if (!a->type || !b->type) return (a->type != 0) - (b->type != 0);
    if (a->type == TL_ID) return tl_id_compare(a->as.id, b->as.id);
    if (a->type == TL_I64) return (a->as.integer > b->as.integer) - (a->as.integer < b->as.integer);
    const size_t x = a->as.text.length, y = b->as.text.length;
    const int order = memcmp(a->as.text.chars, b->as.text.chars, x < y ? x : y);
    return order ? order : (x > y) - (x < y);
}

static int compare_keys(const entry *a, const entry *b) {
    const int order = compare_values(&a->key[0], &b->key[0]);
    return order ? order : compare_values(&a->key[1], &b->key[1]);
}

static int compare_entries(const void *a, const void *b) {
    const int order = compare_keys(a, b);
    return order ? order : tl_id_compare(((const entry *)a)->id, ((const entry *)b)->id);
}

static int compare_ids(const void *a, const void *b) {
    return tl_id_compare(*(const tl_id *)a, *(const tl_id *)b);
}

static bool lists(const tl_id *ids, const entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!tl_id_equal(ids[i], entries[i].id)) return false;
    return true;
}

static void verify_index(tl_index *index, const index_spec *spec, const tl_table *table) {
    static entry scan[MAX_ROWS];
    static tl_id found[MAX_ROWS];
    const size_t count = tl_table_count(table), width = spec->paths[1] ? 2 : 1;
    REQUIRE(count <= MAX_ROWS);
    for (size_t i = 0; i < count; i++) {
        scan[i] = (entry){.id = tl_table_ids(table)[i]};
        for (size_t k = 0; k < width; k++)
            REQUIRE_OK(tl_table_get_value(table, scan[i].id, spec->paths[k], &scan[i].key[k]));
    }
    qsort(scan, count, sizeof *scan, compare_entries);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const tl_value *key = scan[first].key;
        while (end < count && compare_keys(&scan[first], &scan[end]) == 0)
            end++;
        REQUIRE(!spec->desc.unique || end - first == 1 || !key[0].type || !key[width - 1].type);
        REQUIRE(tl_index_find_all(index, key, found, MAX_ROWS) == end - first);
        qsort(found, end - first, sizeof *found, compare_ids);
        REQUIRE(lists(found, scan + first, end - first));
        if (!spec->desc.ordered) continue;
        const tl_range above = {.low = key, .low_count = width, .exclude_low = true};
        REQUIRE(tl_index_range(index, &above, NULL, 0) == count - end);
    }
    if (spec->desc.ordered)
        REQUIRE(tl_index_range(index, NULL, found, MAX_ROWS) == count && lists(found, scan, count));
}

static void verify_ref(const world *w, const ref_spec *spec, const tl_link *link) {
    const tl_table *table = w->tables[spec->table];
    size_t edges = 0;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_id from = tl_table_ids(table)[i];
        tl_id to;
        memcpy(&to, (const char *)tl_table_get(table, from) + spec->offset, sizeof to);
        REQUIRE(tl_id_equal(to, tl_link_target(link, from)));
        REQUIRE(tl_id_is_nil(to) || tl_entity_alive(w->db, to));
        REQUIRE(spec->table == WIDGETS || is_transient(from) || !is_transient(to));
        edges += !tl_id_is_nil(to);
    }
    REQUIRE(tl_table_count(tl_link_table(link)) == edges);
}

// The items of a nested reference in one row.
static size_t nested_targets(const ref_spec *spec, const char *row, tl_id *targets) {
    if (spec->table == NOTES) {
        const note *n = (const void *)row;
        targets[0] = n->reply.about;
        return n->has_reply ? 1 : 0;
    }
    tl_list list;
    memcpy(&list, row + spec->offset, sizeof list);
    REQUIRE(list.count <= MAX_ITEMS);
    for (size_t i = 0; i < list.count; i++)
        targets[i] =
            spec->table == NODES ? ((const part *)list.items)[i].maker : ((const tl_id *)list.items)[i];
    return list.count;
}

static void verify_nested_ref(const world *w, const ref_spec *spec, const tl_link *link) {
    const tl_table *table = w->tables[spec->table];
    size_t edges = 0;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_id from = tl_table_ids(table)[i];
        tl_id targets[MAX_ITEMS];
        const size_t count = nested_targets(spec, tl_table_get(table, from), targets);
        qsort(targets, count, sizeof *targets, compare_ids);
        for (size_t k = 0; k < count; k++) {
            if (tl_id_is_nil(targets[k]) || (k && tl_id_equal(targets[k], targets[k - 1]))) continue;
            REQUIRE(tl_entity_alive(w->db, targets[k]) && tl_link_has(link, from, targets[k]));
            REQUIRE(spec->table == WIDGETS || is_transient(from) || !is_transient(targets[k]));
            edges++;
        }
    }
    REQUIRE(tl_table_count(tl_link_table(link)) == edges);
}

static void verify_settings(const world *w) {
    const settings *s = tl_table_rows(w->tables[SETTINGS]);
    for (size_t i = 0; i <= s->recent.count; i++) {
        const tl_id target = i < s->recent.count ? ((const tl_id *)s->recent.items)[i] : s->start;
        REQUIRE(tl_id_is_nil(target) || (tl_entity_alive(w->db, target) && !is_transient(target)));
    }
}

void verify(const world *w) {
    REQUIRE_OK(tl_db_check(w->db));
    if (!w->tables[0] || (w == &live && (lent || open_loops))) return; // a look-up would settle
    for (size_t i = 0; i < INDEXES && w->indexes[i]; i++)
        verify_index(w->indexes[i], &index_specs[i], w->tables[index_specs[i].table]);
    for (size_t i = 0; i < FIXED_REFS; i++)
        verify_ref(w, &ref_specs[i], w->links[PLAIN_LINKS + i]);
    for (size_t i = FIXED_REFS; i < REFS; i++)
        verify_nested_ref(w, &ref_specs[i], w->links[PLAIN_LINKS + i]);
    verify_settings(w);
}

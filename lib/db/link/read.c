// Reading edges.
#include "db/link/link.h"

bool tl_link_has(const tl_link *link, tl_id from, tl_id to) {
    return link && tli_edge_find(link, from, to) != TLI_NONE;
}

const void *tl_link_get(const tl_link *link, tl_id from, tl_id to) {
    const uint32_t number = link ? tli_edge_find(link, from, to) : TLI_NONE;
    return number == TLI_NONE ? NULL : tli_edge_at(link->edges, number) + 1;
}

tl_id tl_link_target(const tl_link *link, tl_id from) {
    const uint32_t number = link ? tli_first_edge(tli_edge_list_of(link, from)) : TLI_NONE;
    return number == TLI_NONE ? tl_id_nil() : tli_target_at(link, number);
}

// A list whose rows lie together and in order is copied without its threads. Along any other, each step may
// wait for memory, so a whole one is read from both ends at once.
size_t tl_link_targets(const tl_link *link, tl_id from, tl_id *targets, size_t capacity) {
    const tli_edge_list *end = link ? tli_edge_list_of(link, from) : NULL;
    if (!end) return 0;
    const size_t count = end->count, wanted = !targets ? 0 : capacity < count ? capacity : count;
    const tli_edge_node *nodes = link->edges->nodes.data;
    const tl_table *table = link->edges->table_state->table;
    const unsigned char *ids =
        table->head.rows + (link->backward ? offsetof(tl_edge, from) : offsetof(tl_edge, to));
    const size_t size = table->size, side = link->backward;
    uint32_t front = end->first, back = end->last;
    if (!end->mixed && back - front + 1 == count) {
        for (size_t i = 0; i < wanted; i++)
            memcpy(&targets[i], ids + (front + i) * size, sizeof(tl_id));
        return count;
    }
    for (size_t low = 0, high = wanted; low < high; front = nodes[front].next[side]) {
        memcpy(&targets[low++], ids + front * size, sizeof(tl_id));
        if (wanted < count || low == high) continue;
        memcpy(&targets[--high], ids + back * size, sizeof(tl_id));
        back = nodes[back].prev[side];
    }
    return count;
}

enum { ONE_LINK, FORWARD_LINKS, BACKWARD_LINKS };

// Makes `edge` the one to come.
static void aim(tl_edge_iter *it, uint32_t edge) {
    it->private_state.edge = edge;
    if (edge != TLI_NONE) it->private_state.next = tli_target_at(it->link, edge);
}

// Goes to the start of the first end in scope, from `end` on.
static void start_end(tl_edge_iter *it, const tli_edge_list *end) {
    const tl_db *db = it->private_state.db;
    const int scope = it->private_state.scope;
    while (end && scope != ONE_LINK && tli_link_of(db, end)->backward != (scope == BACKWARD_LINKS))
        end = tli_edge_list_at(db, end->next);
    it->private_state.end = end ? (uint32_t)(end - db->links.lists.data) : TLI_NONE;
    if (end) it->link = tli_link_of(db, end);
    it->target = it->private_state.kept = tl_id_nil();
    aim(it, tli_first_edge(end));
}

static tl_edge_iter start(const tl_db *db, tl_id from, int scope, const tli_edge_list *end) {
    tl_edge_iter it = {
        .private_state = {.db = db, .from = from, .version = db ? db->links.version : 0, .scope = scope}};
    start_end(&it, end);
    return it;
}

tl_edge_iter tl_link_edges(const tl_link *link, tl_id from) {
    return start(link ? link->edges->db : NULL, from, ONE_LINK, link ? tli_edge_list_of(link, from) : NULL);
}

tl_edge_iter tl_entity_references(const tl_db *db, tl_id id) {
    return start(db, id, FORWARD_LINKS, db ? tli_first_edge_list(db, tli_entity(db, id)) : NULL);
}

tl_edge_iter tl_entity_referrers(const tl_db *db, tl_id id) {
    return start(db, id, BACKWARD_LINKS, db ? tli_first_edge_list(db, tli_entity(db, id)) : NULL);
}

// Edges have been written since the last step, so the numbers in hand are found again from ids.
static void find_place(tl_edge_iter *it) {
    const tl_db *db = it->private_state.db;
    const tl_id from = it->private_state.from;
    const tli_edge_list *end = tli_edge_list_of(it->link, from);
    it->private_state.version = db->links.version;
    it->private_state.end = end ? (uint32_t)(end - db->links.lists.data) : TLI_NONE;
    if (it->private_state.edge == TLI_NONE) return;
    if (tl_link_has(it->link, from, it->target)) it->private_state.kept = it->target;
    const uint32_t next = tli_edge_find(it->link, from, it->private_state.next);
    const uint32_t kept = next == TLI_NONE ? tli_edge_find(it->link, from, it->private_state.kept) : TLI_NONE;
    if (next == TLI_NONE && tl_id_is_nil(it->private_state.kept)) {
        aim(it, tli_first_edge(end));
    } else {
        aim(it, kept == TLI_NONE ? next : tli_edge_after(it->link, kept));
    }
}

bool tl_edge_next(tl_edge_iter *it) {
    if (!it || it->private_state.end == TLI_NONE) return false;
    const tl_db *db = it->private_state.db;
    if (TLI_UNLIKELY(it->private_state.version != db->links.version)) {
        find_place(it);
    } else {
        it->private_state.kept = it->target; // the last edge that the body left in place
    }
    while (it->private_state.edge == TLI_NONE) {
        const tli_edge_list *end = tli_edge_list_at(db, it->private_state.end);
        if (!end) return false;
        start_end(it, it->private_state.scope == ONE_LINK ? NULL : tli_edge_list_at(db, end->next));
    }
    const uint32_t edge = it->private_state.edge;
    it->target = it->private_state.next;
    it->data = tli_edge_at(it->link->edges, edge) + 1;
    aim(it, tli_edge_after(it->link, edge));
    return true;
}

tl_link *tl_link_inverse(tl_link *link) {
    return link ? tli_inverse(link) : NULL;
}

const tl_link_desc *tl_link_describe(const tl_link *link) {
    return link ? &link->edges->desc : NULL;
}

const char *tl_link_name(const tl_link *link) {
    return link ? link->name : "";
}

const tl_table *tl_link_table(const tl_link *link) {
    return link ? link->edges->table_state->table : NULL;
}

// Writing a frozen view as a snapshot, a slice at a time.
//
// Rows and edges move between slices, so one pass over a table may miss some, and meet others twice. A
// section therefore marks the entities whose row or list it has written, and goes on making passes until it
// has as many rows or edges as the view has counted.
#include "db/link/link.h"
#include "persist/save.h"

// What looking at one of these counts as, in bytes. An edge takes several look-ups that cannot overlap.
enum { ENTITY_WORK = 8, ROW_WORK = 48, EDGE_WORK = 192 };

typedef enum section_kind {
    DESCRIPTION_SECTION,
    RESOURCE_SECTION,
    CHUNK_SECTION,
    ENTITY_SECTION,
    ROW_SECTION,
    LIST_SECTION
} section_kind;

typedef struct section {
    section_kind kind;
    const tli_saved_table *table;
    const tl_link *link; // for lists: the side that reads them; NULL if there are none
    tli_list_section lists;
} section;

// Where a pass finds the entities that it visits.
typedef enum pass_kind {
    STORED_PASS, // in the table, which keeps the order of its rows
    KEPT_PASS,   // among what the view has kept, which includes what has been removed
    PLACE_PASS,  // at every place, which misses nothing
    ORDER_PASS   // in the order of an ordered table, which misses nothing either
} pass_kind;

// A list of edges that is partly written.
typedef struct open_list {
    tl_id owner;
    uint32_t place;
    tl_id next; // the next target; nil if no list is open
    bool at_start;
} open_list;

// How far the current section has got.
typedef struct section_progress {
    bool begun;
    size_t left; // rows or edges that are yet to be found
    pass_kind pass;
    size_t at, end;       // in a pass over rows or places
    const tli_kept *kept; // the next, in a pass over those
    uint64_t looked_at;   // in all passes
    open_list list;
    tl_id last_row; // in a pass in order: the row that was visited last, or nil; `at` is its place

    // The count of rows comes before them, and leaves out those of transient entities. So if there are any
    // such entities, the section is first run just to count.
    bool counting;
    size_t counted;
} section_progress;

struct tli_slicer {
    tli_saver saver;
    tli_frozen *frozen;
    TLI_VEC(section) sections;
    size_t current;
    section_progress progress;
    uint64_t *visited;  // a bit for each place
    tli_arena decoded;  // for the kept parts of one joined row
    uint64_t work;      // so far, besides the bytes
    uint64_t work_ends; // for this slice, with the bytes
};

static uint64_t work_done(const tli_slicer *own) {
    const tli_writer *out = own->saver.out;
    return own->work + out->flushed + (uint64_t)(out->at - out->start);
}

static bool may_go_on(const tli_slicer *own) {
    return work_done(own) < own->work_ends;
}

/* ---- One row ---- */

static bool row_exists(tli_frozen_row row) {
    return row.stored || row.kept;
}

// The row as a struct, or the defaults if there is none.
static tl_status decode_row(tli_slicer *own, const tl_table *table, tli_frozen_row row,
                            const void **decoded) {
    *decoded = row.stored ? row.stored : table->defaults;
    if (!row.kept) return TL_OK;
    void *fresh = tli_arena_array(&own->decoded, 1, table->size);
    if (!fresh) return TL_ERR_NOMEM;
    const tl_allocator borrowed = tli_arena_allocator(&own->decoded);
    tli_reader in = {row.kept->bytes, row.kept->bytes + row.kept->size, TL_OK};
    tli_get_row(&in, table, fresh, &borrowed);
    *decoded = fresh;
    return in.status;
}

static tl_status put_with_unknown_fields(tli_slicer *own, const tli_saved_table *table, tl_id id,
                                         uint32_t place, tli_frozen_row row) {
    const tli_table_state *beside = table->state->unknown_fields;
    tli_frozen_row rest;
    const void *known, *unknown;
    tli_arena_reset(&own->decoded);
    TLI_TRY(tli_frozen_get_row(own->frozen, beside, id, place, NULL, &rest));
    TLI_TRY(decode_row(own, table->state->table, row, &known));
    TLI_TRY(decode_row(own, beside->table, rest, &unknown));
    return tli_put_joined_row(&own->saver, table, id, known, unknown);
}

static tl_status put_frozen_row(tli_slicer *own, const tli_saved_table *table, tl_id id, uint32_t place,
                                tli_frozen_row row) {
    TLI_ASSERT(row_exists(row));
    if (table->joined) return put_with_unknown_fields(own, table, id, place, row);
    if (row.kept) {
        tli_put(own->saver.out, row.kept->bytes, row.kept->size);
    } else {
        tli_put_row(own->saver.out, table->state->table, row.stored);
    }
    return TL_OK;
}

static tl_status put_resource(tli_slicer *own, const tli_saved_table *table) {
    tli_frozen_row row;
    TLI_TRY(tli_frozen_get_row(own->frozen, table->state, tl_id_nil(), TLI_NONE, NULL, &row));
    return put_frozen_row(own, table, tl_id_nil(), TLI_NONE, row);
}

/* ---- Chunks. They move only by swap-remove, so a pass from the last to the first misses none that is still
 * there. ---- */

static bool chunk_is_empty(const tl_table *table, tli_frozen_row chunk) {
    if (!chunk.kept) return memcmp(chunk.stored, table->defaults, table->size) == 0;
    return chunk.kept->size == table->size && memcmp(chunk.kept->bytes, table->defaults, table->size) == 0;
}

static tl_status put_chunk_once(tli_slicer *own, const tli_saved_table *layer, tl_id id) {
    const tl_table *table = layer->state->table;
    tli_frozen_row chunk;
    own->work += ROW_WORK + table->size;
    TLI_TRY(tli_frozen_get_row(own->frozen, layer->state, id, TLI_NONE, NULL, &chunk));
    if (!row_exists(chunk)) return TL_OK;
    if (!chunk_is_empty(table, chunk)) {
        tli_put_id(own->saver.out, id);
        TLI_TRY(put_frozen_row(own, layer, id, TLI_NONE, chunk));
    }
    own->progress.left--;
    return tli_frozen_drop_row(own->frozen, layer->state, id);
}

static tl_status put_some_chunks(tli_slicer *own, const tli_saved_table *layer, bool *finished) {
    section_progress *now = &own->progress;
    const tl_table *table = layer->state->table;
    const tli_frozen_table *frozen = tli_frozen_table_of(own->frozen, layer->state);
    if (!now->begun) *now = (section_progress){.begun = true, .left = frozen->count, .at = table->head.count};
    now->at = tli_min(now->at, table->head.count);
    while (now->left && may_go_on(own)) {
        if (now->at) {
            now->at--;
            TLI_TRY(put_chunk_once(own, layer, table->head.ids[now->at]));
        } else if (now->pass == STORED_PASS) {
            now->pass = KEPT_PASS;
            now->kept = frozen->newest;
        } else {
            if (!now->kept) return TLI_DAMAGED("layer '%s' has lost a chunk", tli_name(layer->state));
            TLI_TRY(put_chunk_once(own, layer, now->kept->id));
            now->kept = now->kept->older;
        }
    }
    *finished = !now->left;
    if (*finished) tli_put_chunks_end(own->saver.out);
    return TL_OK;
}

/* ---- Entities ---- */

static void put_some_entities(tli_slicer *own, bool *finished) {
    section_progress *now = &own->progress;
    tli_saver *saver = &own->saver;
    const tli_frozen *frozen = own->frozen;
    if (!now->begun) tli_put_count(saver->out, frozen->entities - frozen->transient_entities);
    now->begun = true;
    for (; now->at < frozen->entities && may_go_on(own); now->at++) {
        bool transient;
        const tl_id id = tli_frozen_entity(frozen, (uint32_t)now->at, &transient);
        own->work += saver->transient ? ROW_WORK : ENTITY_WORK;
        if (saver->transient && now->at % 64 == 0)
            saver->transient_before[now->at / 64] = (uint32_t)now->counted;
        if (transient) {
            TLI_ASSUME(saver->transient);
            tli_set_bit(saver->transient, now->at);
            now->counted++;
        } else {
            tli_put_id(saver->out, id);
        }
    }
    *finished = now->at == frozen->entities;
}

/* ---- Visiting an entity: writing its row, or its list of edges ---- */

static tl_status visit_row(tli_slicer *own, const section *part, tl_id id, uint32_t place,
                           const void *stored) {
    section_progress *now = &own->progress;
    tli_frozen_row row;
    TLI_TRY(tli_frozen_get_row(own->frozen, part->table->state, id, place, stored, &row));
    if (!row_exists(row)) return TL_OK;
    now->left--;
    const uint32_t number = tli_saved_number(&own->saver, place);
    if (number == TLI_NONE) return TL_OK;
    now->counted++;
    if (now->counting) return TL_OK;
    tli_put_entity(own->saver.out, number);
    return put_frozen_row(own, part->table, id, place, row);
}

static bool list_is_open(const tli_slicer *own) {
    return !tl_id_is_nil(own->progress.list.next);
}

// Stops early if the slice is used up.
static void continue_list(tli_slicer *own, const section *part) {
    open_list *list = &own->progress.list;
    while (list_is_open(own) && may_go_on(own)) {
        const tl_id target = list->next;
        const tli_frozen_edge edge =
            tli_frozen_get_edge(own->frozen, part->link, list->owner, list->place, target);
        const bool alone = list->at_start && tl_id_is_nil(edge.next);
        list->next = edge.next;
        list->at_start = false;
        own->work += EDGE_WORK;
        own->progress.left--;
        if (alone && part->lists == TLI_EDGE_PLACES) continue;
        const uint32_t owner = tli_saved_number(&own->saver, list->place);
        const uint32_t other = tli_saved_number(&own->saver, tli_frozen_place(own->frozen, target));
        if (owner == TLI_NONE || other == TLI_NONE) continue;
        tli_put_listed_edge(own->saver.out, part->lists, owner, other, edge.data, part->link->edges);
    }
}

// `place` may be TLI_NONE. `stored` is the entity's row in the table, or NULL if that has not been looked up.
static tl_status visit(tli_slicer *own, const section *part, tl_id id, uint32_t place, const void *stored) {
    own->work += ROW_WORK;
    own->progress.looked_at++;
    if (place == TLI_NONE || tli_bit_is_set(own->visited, place)) return TL_OK;
    tli_set_bit(own->visited, place);
    if (!part->link) return visit_row(own, part, id, place, stored);
    own->work += EDGE_WORK;
    const tl_id first = tli_frozen_first_target(own->frozen, part->link, id, place);
    own->progress.list = (open_list){id, place, first, true};
    continue_list(own, part);
    return TL_OK;
}

/* ---- Passes ---- */

static const tli_table_state *source_of(const section *part) {
    return part->link ? part->link->edges->table_state : part->table->state;
}

static void start_pass(tli_slicer *own, const section *part, pass_kind pass) {
    section_progress *now = &own->progress;
    now->pass = pass;
    now->at = 0;
    now->end = pass == PLACE_PASS ? own->frozen->entities : tli_row_count(source_of(part));
    now->kept = tli_frozen_table_of(own->frozen, source_of(part))->newest;
}

// The places are looked up in batches, so that their cache misses overlap.
static tl_status visit_stored(tli_slicer *own, const section *part) {
    section_progress *now = &own->progress;
    const tl_table *table = source_of(part)->table;
    now->end = tli_min(now->end, table->head.count);
    if (now->at >= now->end) {
        start_pass(own, part, KEPT_PASS);
        return TL_OK;
    }
    const size_t count = tli_min(now->end - now->at, TLI_BATCH);
    tl_id ids[TLI_BATCH];
    uint32_t places[TLI_BATCH];
    for (size_t i = 0; i < count; i++)
        ids[i] =
            part->link ? tli_target_at(tli_inverse(part->link), now->at + i) : table->head.ids[now->at + i];
    tli_frozen_places(own->frozen, ids, count, places);
    for (size_t i = 0; i < count && may_go_on(own); i++) {
        TLI_TRY(visit(own, part, ids[i], places[i], tli_table_row(table, now->at)));
        now->at++;
    }
    return TL_OK;
}

// A small table is read again, since that costs less than a pass over the places.
static tl_status visit_kept(tli_slicer *own, const section *part) {
    section_progress *now = &own->progress;
    const tli_kept *kept = now->kept;
    if (!kept) {
        const bool is_small = now->looked_at + tli_row_count(source_of(part)) < own->frozen->entities;
        now->looked_at++;
        start_pass(own, part, is_small ? STORED_PASS : PLACE_PASS);
        return TL_OK;
    }
    now->kept = kept->older;
    own->work += EDGE_WORK; // for the cache misses
    const tl_id id = part->link ? tli_kept_edge_owner(part->link, kept) : kept->id;
    return visit(own, part, id, tli_frozen_place(own->frozen, id), NULL);
}

static tl_status visit_place(tli_slicer *own, const section *part) {
    section_progress *now = &own->progress;
    if (now->at >= now->end) return TLI_DAMAGED("table '%s' has lost a row", tli_name(source_of(part)));
    const uint32_t place = (uint32_t)now->at++;
    own->work++;
    if (tli_bit_is_set(own->visited, place)) return TL_OK;
    bool transient;
    own->work += EDGE_WORK; // for the cache misses
    return visit(own, part, tli_frozen_entity(own->frozen, place, &transient), place, NULL);
}

static tl_status visit_next_in_order(tli_slicer *own, const section *part) {
    section_progress *now = &own->progress;
    const tl_id id = tli_frozen_row_after(own->frozen, part->table->state, now->last_row, (uint32_t)now->at);
    const uint32_t place = tli_frozen_place(own->frozen, id);
    if (place == TLI_NONE || tli_bit_is_set(own->visited, place))
        return TLI_DAMAGED("table '%s' has lost its order", tli_name(part->table->state));
    now->last_row = id;
    now->at = place;
    own->work += EDGE_WORK; // for the cache misses
    return visit(own, part, id, place, NULL);
}

static void start_visits(tli_slicer *own, const section *part, bool counting) {
    const size_t count = tli_frozen_table_of(own->frozen, source_of(part))->count;
    own->progress = (section_progress){.begun = true, .left = count, .counting = counting};
    if (!count) return;
    const size_t bytes = tli_place_bitmap_bytes(own->frozen);
    memset(own->visited, 0, bytes);
    own->work += bytes / 64;
    start_pass(own, part, source_of(part)->order ? ORDER_PASS : STORED_PASS);
}

static tl_status visit_some(tli_slicer *own, const section *part) {
    const section_progress *now = &own->progress;
    continue_list(own, part);
    while (now->left && may_go_on(own)) {
        TLI_ASSERT(!list_is_open(own));
        switch (now->pass) {
        case STORED_PASS: TLI_TRY(visit_stored(own, part)); break;
        case KEPT_PASS: TLI_TRY(visit_kept(own, part)); break;
        case PLACE_PASS: TLI_TRY(visit_place(own, part)); break;
        case ORDER_PASS: TLI_TRY(visit_next_in_order(own, part)); break;
        }
    }
    return TL_OK;
}

static tl_status put_some_rows(tli_slicer *own, const section *part, bool *finished) {
    const section_progress *now = &own->progress;
    if (!now->begun) {
        start_visits(own, part, own->frozen->transient_entities != 0);
        if (!now->counting) tli_put_count(own->saver.out, now->left);
    }
    TLI_TRY(visit_some(own, part));
    *finished = !now->left && !now->counting;
    if (!now->left && now->counting) {
        tli_put_count(own->saver.out, now->counted);
        start_visits(own, part, false);
    }
    return TL_OK;
}

static tl_status put_some_lists(tli_slicer *own, const section *part, bool *finished) {
    if (part->link) {
        if (!own->progress.begun) start_visits(own, part, false);
        TLI_TRY(visit_some(own, part));
    }
    *finished = !own->progress.left;
    if (*finished) tli_put_list_end(own->saver.out);
    return TL_OK;
}

/* ---- The sections ---- */

static tl_status continue_section(tli_slicer *own, const section *part, bool *finished) {
    *finished = true;
    switch (part->kind) {
    case DESCRIPTION_SECTION:
        tli_put_entry(own->saver.out, part->table->state, tli_saved_layout(part->table));
        return TL_OK;
    case RESOURCE_SECTION: return put_resource(own, part->table);
    case CHUNK_SECTION: return put_some_chunks(own, part->table, finished);
    case ENTITY_SECTION: put_some_entities(own, finished); return TL_OK;
    case ROW_SECTION: return put_some_rows(own, part, finished);
    default: TLI_ASSERT(part->kind == LIST_SECTION); return put_some_lists(own, part, finished);
    }
}

// Tells the view what it need no longer keep.
static void end_section(tli_slicer *own, const section *part) {
    own->current++;
    own->progress = (section_progress){0};
    if (part->kind == DESCRIPTION_SECTION || part->kind == ENTITY_SECTION) return;
    if (part->kind == LIST_SECTION && part->lists == TLI_EDGES) return; // its places follow
    tli_frozen_table_of(own->frozen, source_of(part))->finished = true;
}

tl_status tli_slicer_advance(tli_slicer *own, uint64_t work, bool *finished) {
    TLI_TRY(own->frozen->status);
    own->work_ends = work_done(own) + work;
    while (own->current < own->sections.count && may_go_on(own)) {
        const section *part = &own->sections.data[own->current];
        bool section_finished;
        TLI_TRY(continue_section(own, part, &section_finished));
        TLI_TRY(own->saver.out->status);
        if (section_finished) end_section(own, part);
    }
    *finished = own->current == own->sections.count;
    return TL_OK;
}

uint64_t tli_slicer_estimate(const tli_slicer *own) {
    const tli_frozen *frozen = own->frozen;
    const bool has_transient = frozen->transient_entities != 0;
    uint64_t work = (uint64_t)frozen->entities * (has_transient ? ROW_WORK : ENTITY_WORK);
    for (size_t i = 0; i < own->sections.count; i++) {
        const section *part = &own->sections.data[i];
        if (part->kind == ENTITY_SECTION) continue;
        const uint64_t count = tli_frozen_table_of(frozen, source_of(part))->count;
        if (part->kind == CHUNK_SECTION) work += count * (ROW_WORK + source_of(part)->table->size);
        const uint64_t row_work = source_of(part)->order ? ROW_WORK + EDGE_WORK : ROW_WORK;
        if (part->kind == ROW_SECTION) work += count * row_work * (has_transient ? 2 : 1);
        if (part->link) work += count * (ROW_WORK + 2 * EDGE_WORK);
    }
    return work;
}

/* ---- Listing the sections, by the walks that define their order ---- */

static tl_status add_section(tli_slicer *own, section part) {
    TLI_TRY(TLI_ROOM(&own->saver.db->allocator, own->sections, 1));
    TLI_PUSH(own->sections, part);
    return TL_OK;
}

static tl_status add_table_section(tli_slicer *own, section_kind kind, size_t entry) {
    return add_section(own, (section){.kind = kind, .table = &own->saver.entries[entry]});
}

static tl_status add_description(void *ctx, size_t entry, tl_table_kind *kind) {
    tli_slicer *own = ctx;
    *kind = own->saver.entries[entry].state->kind;
    return add_table_section(own, DESCRIPTION_SECTION, entry);
}

static tl_status add_resource(void *ctx, size_t entry) {
    return add_table_section(ctx, RESOURCE_SECTION, entry);
}

static tl_status add_chunks(void *ctx, size_t entry) {
    return add_table_section(ctx, CHUNK_SECTION, entry);
}

static tli_entry_outline outline_entry(void *ctx, size_t entry) {
    const tli_slicer *own = ctx;
    return tli_saved_outline(&own->saver.entries[entry]);
}

static tl_status add_entities(void *ctx) {
    return add_section(ctx, (section){.kind = ENTITY_SECTION});
}

static tl_status add_edges(void *ctx, size_t entry) {
    tli_slicer *own = ctx;
    const tli_saved_table *table = &own->saver.entries[entry];
    return add_section(own, (section){LIST_SECTION, table, table->state->link, TLI_EDGES});
}

static tl_status add_edge_places(void *ctx, size_t entry) {
    tli_slicer *own = ctx;
    const tli_saved_table *table = &own->saver.entries[entry];
    return add_section(own, (section){LIST_SECTION, table, tli_inverse(table->state->link), TLI_EDGE_PLACES});
}

static tl_status add_rows(void *ctx, size_t entry) {
    return add_table_section(ctx, ROW_SECTION, entry);
}

static tl_status add_referrers(void *ctx, size_t entry, size_t ref) {
    tli_slicer *own = ctx;
    const tli_saved_table *table = &own->saver.entries[entry];
    const tl_link *link = tli_saved_ref_link(table, ref);
    return add_section(own, (section){LIST_SECTION, table, link ? tli_inverse(link) : NULL, TLI_REFERRERS});
}

/* ---- Making and freeing ---- */

static size_t rank_bytes(const tli_frozen *frozen) {
    return tli_place_bitmap_bytes(frozen) / sizeof(uint64_t) * sizeof(uint32_t);
}

// These are not from the arena, which would touch all their pages now.
static tl_status make_bitmaps(tli_slicer *own) {
    const tli_frozen *frozen = own->frozen;
    own->visited = tli_db_alloc(frozen->db, tli_place_bitmap_bytes(frozen));
    if (!own->visited) return TL_ERR_NOMEM;
    if (!frozen->transient_entities) return TL_OK;
    own->saver.transient = tli_db_alloc(frozen->db, tli_place_bitmap_bytes(frozen));
    own->saver.transient_before = tli_db_alloc(frozen->db, rank_bytes(frozen));
    return own->saver.transient && own->saver.transient_before ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_slicer_new(tli_frozen *frozen, tli_writer *out, unsigned padding, tli_slicer **slicer) {
    static const tli_entry_sections entries = {add_description, add_resource, add_chunks};
    static const tli_content_sections content = {outline_entry,   add_entities, add_edges,
                                                 add_edge_places, add_rows,     add_referrers};
    tli_slicer *own = tli_db_alloc(frozen->db, sizeof *own);
    *slicer = own;
    if (!own) return TL_ERR_NOMEM;
    own->saver = tli_saver_for(frozen->db, out);
    own->frozen = frozen;
    own->decoded.allocator = frozen->db->allocator;
    TLI_TRY(make_bitmaps(own));
    TLI_TRY(tli_saver_list_entries(&own->saver));
    tli_put_entry_count(out, own->saver.count, padding);
    TLI_TRY(tli_walk_entries(&entries, own, own->saver.count));
    return tli_walk_content(&content, own, own->saver.count);
}

void tli_slicer_free(tli_slicer *own) {
    if (!own) return;
    tl_db *db = own->saver.db;
    tli_db_free(db, own->visited, tli_place_bitmap_bytes(own->frozen));
    tli_db_free(db, own->saver.transient, tli_place_bitmap_bytes(own->frozen));
    tli_db_free(db, own->saver.transient_before, rank_bytes(own->frozen));
    TLI_RELEASE(&db->allocator, own->sections);
    tli_arena_free(&own->decoded);
    tli_saver_free(&own->saver);
    tli_db_free(db, own, sizeof *own);
}

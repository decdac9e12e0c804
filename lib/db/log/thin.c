// Thinning the log: dropping the versions of texts and lists that no one can ask for any more.
//
// If two records overwrite one row, and no transaction, commit or reader starts between them, nothing stops
// at the version that they have in common. So the first hands its change of a text or list on to the second:
// 1 to 2 and 2 to 3 become 1 to 1 and 1 to 3. No record moves, and keys and fixed references stay as they
// were recorded. The edges of nested references have records of their own, and are verified after a replay.
#include "db/index/index.h"
#include "db/link/link.h"
#include "db/log/log.h"

// A pass reads the whole log. It waits until this much has been replaced, so that it costs less than the
// copying did.
#define SLACK_BYTES ((size_t)64 << 10)
#define SLACK_BYTES_PER_RECORD 128

// Without a pass, an overwrite that replaces this much looks this far back for its row.
#define LARGE_BYTES 256
#define NEARBY_RECORDS 16

static bool is_overwrite(const tli_change *change) {
    return change->kind == TL_CHANGED && !change->undescribed && !change->moved;
}

/* ---- Two records of one row ---- */

// The rows of the two.
typedef struct versions {
    const unsigned char *first;
    unsigned char *between[2];
} versions;

// Whether an index or a link follows something in these bytes of the rows.
static bool is_followed(const tli_table_state *state, size_t offset, size_t size) {
    TLI_EACH_NODE (const tl_index, index, state->indexes)
        for (size_t i = 0; i < index->count; i++)
            if (index->parts[i].offset - offset < size) return true;
    for (size_t i = 0; i < tli_fixed_link_count(state); i++)
        if (state->refs.data[i]->edges->offset - offset < size) return true;
    return false;
}

// `shape` is a struct that starts at the offset `base`. Returns whether it has changed anything.
// NOLINTNEXTLINE(misc-no-recursion): as deep as structs nest
static bool hand_on_members(const tli_table_state *state, const tli_shape *shape, size_t base,
                            const versions *rows) {
    bool changed = false;
    for (const tli_shape *member = shape->inner; member < shape->inner + shape->count; member++) {
        const size_t offset = base + member->offset;
        if (!member->owns || tli_same_bytes(rows->first + offset, rows->between[0] + offset, member->size))
            continue;
        if (is_followed(state, offset, member->size)) {
            if (member->type == TL_STRUCT && hand_on_members(state, member, offset, rows)) changed = true;
            continue;
        }
        for (size_t i = 0; i < 2; i++) {
            tli_retain(member, rows->first + base);
            tli_release(member, &state->table->allocator, rows->between[i] + base);
            tli_copy_value(member, rows->between[i] + base, rows->first + base);
        }
        changed = true;
    }
    return changed;
}

static bool changes_nothing(const tl_db *db, const tli_change *change) {
    const tl_table *table = change->table_state->table;
    return tli_rows_equal(table, tli_logged_before(db, change), tli_logged_after(db, change));
}

// A record that is left with no change is kept out of the history and of files. Returns whether it has
// changed anything.
static bool hand_on(tl_db *db, tli_change *earlier, tli_change *later) {
    if (!is_overwrite(earlier) || !is_overwrite(later)) return false;
    if (earlier->table_state != later->table_state) return false; // a schema edit lies between them
    const tli_change_list *records = &db->log.changes;
    const tli_table_state *state = later->table_state;
    const versions rows = {tli_before(records, earlier),
                           {tli_after(records, earlier), tli_before(records, later)}};
    TLI_ASSERT(rows.first && rows.between[0] && rows.between[1]);
    const tli_shape *row = &state->table->schema->row;
    // They differ after a write through a pointer that had ended.
    if (!tli_equal(row, rows.between[0], rows.between[1])) return false;
    if (!hand_on_members(state, row, 0, &rows)) return false;
    later->persistent = (earlier->persistent || later->persistent) && !changes_nothing(db, later);
    earlier->persistent = earlier->persistent && !changes_nothing(db, earlier);
    return true;
}

/* ---- The pass ---- */

// Whether a transaction or a reader starts at a record. `*level` counts the transactions that start earlier.
static bool starts_something(const tl_db *db, size_t number, size_t *level) {
    bool starts = false;
    while (*level < db->txn.levels.count && db->txn.levels.data[*level].first <= number) {
        starts = true;
        *level += 1;
    }
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->next == number) starts = true;
    return starts;
}

// `latest` leads from a row to the number of its last record so far.
static tl_status thin_records(tl_db *db, tl_table *latest) {
    tli_change *records = db->log.changes.items.data;
    size_t level = 0;
    size_t commit = 0;
    size_t start = 0;
    for (size_t number = 0; number < tli_log_count(db); number++) {
        if (starts_something(db, number, &level)) start = number;
        if (commit < db->log.commits.count && db->log.commits.data[commit].end == number) {
            start = number;
            commit++;
        }
        tli_change *change = &records[number];
        if (!tli_owns(change->table_state->table)) continue;
        const tl_id key = tli_chain_key(db, change->table_state->number, change->id);
        const size_t *earlier = tli_table_stored(latest, key);
        if (earlier && *earlier >= start) (void)hand_on(db, &records[*earlier], change);
        TLI_TRY(tl_table_set(latest, key, &number));
    }
    return TL_OK;
}

/* ---- After each write ---- */

// The last record at which a transaction, a commit or a reader starts.
static size_t latest_start(const tl_db *db) {
    size_t start = tli_in_transaction(db) ? db->txn.levels.data[db->txn.levels.count - 1].first : 0;
    if (db->log.ended > start) start = db->log.ended;
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->next > start) start = cursor->next;
    return start;
}

static bool thin_nearby(tl_db *db, size_t number) {
    tli_change *records = db->log.changes.items.data;
    tli_change *later = &records[number];
    const size_t start = latest_start(db);
    for (size_t left = number; left > start && number - left < NEARBY_RECORDS; left--) {
        tli_change *earlier = &records[left - 1];
        if (earlier->table_state == later->table_state && tl_id_equal(earlier->id, later->id))
            return hand_on(db, earlier, later);
    }
    return false;
}

// Returns how much the record has replaced that is left for a pass.
static size_t thin_record(tl_db *db, size_t number) {
    const tli_change *change = tli_log_at(db, number);
    const tl_table *table = change->table_state->table;
    if (!is_overwrite(change) || !tli_owns(table)) return 0;
    const size_t bytes =
        tli_replaced_bytes(&table->schema->row, tli_logged_before(db, change), tli_logged_after(db, change));
    return bytes >= LARGE_BYTES && thin_nearby(db, number) ? 0 : bytes;
}

// An undo does not thin the log, since it may be reading it.
void tli_log_thin(tl_db *db, size_t first) {
    TLI_ASSERT(!db->write.depth && db->log.applied == tli_log_count(db));
    if (db->log.origin == TL_BY_UNDO) return;
    for (size_t number = first; number < tli_log_count(db); number++)
        db->log.replaced_bytes += thin_record(db, number);
    if (db->log.replaced_bytes < SLACK_BYTES) return;
    if (db->log.replaced_bytes / SLACK_BYTES_PER_RECORD < tli_log_count(db)) return;
    db->log.replaced_bytes = 0;
    // Without memory, the versions just stay.
    tl_table *latest = NULL;
    if (tli_ensure_table(db, &latest, "$latest", sizeof(size_t)) == TL_OK) (void)thin_records(db, latest);
    tl_table_free(latest);
}

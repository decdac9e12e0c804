// Holding writes made through pointers to a table's rules. Whatever breaks one is put back and reported.
#include "db/index.h"
#include "db/log.h"
#include "db/refs.h"
#include "db/tiles.h"

// Putting one value back can make another a duplicate, or close a cycle. After this many rounds, all the
// changed values of a field that is still at fault go back together.
#define GENTLE_ROUNDS 8

static void report(tli_store *store, tl_id id) {
    const tl_status status = tl_last_status();
    tli_set_error(status, "a write through a pointer to row %s of table '%s' was put back: %s",
                  tli_id_text(id).text, tli_name(store), tl_last_error());
    tli_report(store->db);
}

void tli_put_back_pointers(tli_store *store, tl_id id, void *row, const void *old) {
    const tl_field *altered =
        tli_owns(store->table) ? tli_restore_pointers(&store->table->schema->row, row, old) : NULL;
    if (!altered) return;
    tli_set_error(TL_ERR_ARG, "the table owns what field '%s' points at; change it with a set",
                  altered->name);
    report(store, id);
}

typedef struct loan {
    tl_id id;
    unsigned char *row;
    const unsigned char *old;
} loan;

static loan written_at(const tli_store *store, size_t i) {
    const size_t number = store->db->written.data[i];
    unsigned char *row = tli_table_row(store->table, number);
    return (loan){store->table->head.ids[number], row, tli_old_row(store, number)};
}

typedef enum remedy {
    STOP,
    PUT_BACK_ONE, // the value at fault
    PUT_BACK_ALL  // that field, in every written row
} remedy;

static void put_back_ref(const tl_link *link, loan own) {
    tli_set_ref_in(link, own.row, tli_ref_in(link, own.old));
}

static tl_status relink(tli_store *store, tl_link *link, remedy how, bool *broken) {
    const size_t count = store->db->written.count;
    for (int adding = 0; adding < 2; adding++) {
        for (size_t i = 0; i < count; i++) {
            const loan own = written_at(store, i);
            if (tl_id_equal(tli_ref_in(link, own.row), tli_ref_in(link, own.old))) continue;
            const tl_status status = tli_ref_sync(link, own.id, adding);
            if (status == TL_OK) continue;
            if (status == TL_ERR_NOMEM || status == TL_ERR_LIMIT) return status;
            *broken = true;
            if (how == STOP) return TL_OK;
            report(store, own.id);
            put_back_ref(link, own);
            if (how == PUT_BACK_ONE) continue;
            for (size_t other = 0; other < count; other++)
                put_back_ref(link, written_at(store, other));
            return TL_OK;
        }
    }
    return TL_OK;
}

// The indexes already have the new keys.
static void undo_duplicates(tli_store *store, const tl_index *index, remedy how, bool *broken) {
    const size_t count = store->db->written.count;
    for (size_t i = 0; i < count; i++) {
        const loan own = written_at(store, i);
        if (tli_keys_equal(index, own.row, own.old) ||
            tli_index_check_unique(index, own.id, own.row) == TL_OK)
            continue;
        *broken = true;
        if (how == STOP) return;
        report(store, own.id);
        tli_key_copy(index, own.row, own.old);
    }
    for (size_t i = 0; *broken && how == PUT_BACK_ALL && i < count; i++)
        tli_key_copy(index, written_at(store, i).row, written_at(store, i).old);
}

static tl_status try_settling(tli_store *store, remedy how, bool *broken) {
    for (size_t ref = 0; ref < store->refs.count; ref++)
        TLI_TRY(relink(store, store->refs.data[ref], how, broken));
    if (*broken) return TL_OK;
    TLI_TRY(tli_announce_written(store));
    TLI_EACH_NODE (tl_index, index, store->indexes)
        if (index->unique && !*broken) undo_duplicates(store, index, how, broken);
    return TL_OK;
}

// A round that finds a broken rule is taken back.
static tl_status run_round(tli_store *store, remedy how, bool *broken) {
    *broken = false;
    const tli_write write = tli_write_begin(store->db);
    const tl_status status = try_settling(store, how, broken);
    (void)tli_write_end(store->db, write, status == TL_OK && *broken ? TL_ERR_CONFLICT : status);
    return status;
}

tl_status tli_settle_strictly(tli_store *store, bool put_back, bool *broken) {
    for (size_t i = 0; i < store->db->written.count; i++) {
        const loan own = written_at(store, i);
        tli_put_back_pointers(store, own.id, own.row, own.old);
    }
    if (!put_back) return run_round(store, STOP, broken);
    size_t round = 0;
    do {
        TLI_TRY(run_round(store, round++ < GENTLE_ROUNDS ? PUT_BACK_ONE : PUT_BACK_ALL, broken));
    } while (*broken);
    return TL_OK;
}

/* ---- Writes through pointers that had ended. No old bytes are left to put back. ---- */

static tl_status mend_links(tli_store *store) {
    for (size_t ref = 0; ref < store->refs.count; ref++)
        for (int adding = 0; adding < 2; adding++)
            for (size_t i = 0; i < store->table->head.count; i++)
                TLI_TRY(tli_ref_sync(store->refs.data[ref], store->table->head.ids[i], adding));
    return TL_OK;
}

static tl_status mend_indexes(tli_store *store) {
    TLI_EACH_NODE (tl_index, index, store->indexes) {
        tl_index *heir;
        TLI_TRY(tli_index_new(index, store->table, &heir));
        tli_index_inherit(index, heir);
    }
    return TL_OK;
}

// A journal's checkpoint may come in the middle of a commit, when nothing else can be written.
static tl_status mend(tli_store *store) {
    if (store->db->exact || store->db->step.open) {
        TLI_TRY(tli_check_refs(store));
        return tli_indexes_check(store);
    }
    if (tli_check_refs(store) != TL_OK) TLI_TRY(mend_links(store));
    return tli_indexes_check(store) == TL_OK ? TL_OK : mend_indexes(store);
}

tl_status tli_ensure_loadable(tl_db *db) {
    for (size_t number = 0; number < db->catalog->table->head.count; number++) {
        tli_store *store = tli_store_at(db, number);
        if (store->transient) continue;
        if (store->tiles) TLI_TRY(tli_tiles_check_all_refs(store));
        if (store->tiles || !store->loans.ever_lent) continue;
        const tl_status status = mend(store);
        if (status == TL_ERR_NOMEM) return status;
        if (status != TL_OK)
            return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' was written through a pointer that had ended: %s",
                            tli_name(store), tl_last_error());
    }
    return TL_OK;
}

// Creating many entities at once, with their rows: all of them or none.
#include "base/id.h"
#include "db/storage/storage.h"
#include "db/write/write.h"

typedef struct spawning {
    tl_db *db;
    const tl_id *ids;
    size_t count;
    tl_column *columns; // a copy, in the order of the tables' numbers
    size_t column_count;
    const tl_column *record; // among those, or NULL
    tli_arena arena;
} spawning;

/* ---- The arguments ---- */

static bool lies_in_a_column(const tl_column *columns, size_t count, const void *pointer) {
    for (size_t i = 0; i < count; i++)
        if (tli_table_contains(columns[i].table, pointer)) return true;
    return false;
}

// An insertion sort, since there are few columns.
static tl_status add_column(spawning *job, tl_column column) {
    const tli_table_state *state = tli_state_in(job->db, column.table, "cannot create entities");
    if (!state) return tl_last_status();
    if (!tli_holds_entities(state) || state->unknown_fields_of)
        return TLI_FAIL(TL_ERR_ARG, "cannot create entities: '%s' is not a record table or an attribute",
                        tli_name(state));
    size_t place = job->column_count++;
    while (place > 0 && tli_state_of(job->columns[place - 1].table)->number > state->number) {
        job->columns[place] = job->columns[place - 1];
        place--;
    }
    job->columns[place] = column;
    if (place > 0 && job->columns[place - 1].table == column.table)
        return TLI_FAIL(TL_ERR_ARG, "cannot create entities: table '%s' is in two columns", tli_name(state));
    return TL_OK;
}

// Points `*array` at a copy if it lies in one of the tables, which are about to move.
static tl_status move_out_of_tables(spawning *job, const void **array, size_t item_size) {
    if (!*array || !item_size || !lies_in_a_column(job->columns, job->column_count, *array)) return TL_OK;
    void *copy = tli_arena_array(&job->arena, job->count, item_size);
    if (!copy) return TL_ERR_NOMEM;
    *array = memcpy(copy, *array, job->count * item_size);
    return TL_OK;
}

static tl_status read_columns(spawning *job, const tl_column *columns, size_t count) {
    if (!columns && count) return TLI_FAIL(TL_ERR_ARG, "cannot create entities: columns is NULL");
    if (job->count > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "cannot create %zu entities at once; the limit is %zu", job->count,
                        TL_MAX_ROWS);
    job->columns = tli_arena_array(&job->arena, count, sizeof *columns);
    if (!job->columns) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        TLI_TRY(add_column(job, columns[i]));
    for (size_t i = 0; i < count; i++) {
        tl_column *column = &job->columns[i];
        TLI_TRY(move_out_of_tables(job, &column->rows, column->table->size));
        if (tli_state_of(column->table)->kind != TL_RECORD_TABLE) continue;
        if (job->record)
            return TLI_FAIL(TL_ERR_ARG, "cannot create entities: '%s' and '%s' are both record tables",
                            job->record->table->name, column->table->name);
        job->record = column;
    }
    return TL_OK;
}

/* ---- The short path, for when nothing wants a record ---- */

static bool can_spawn_quietly(const spawning *job) {
    if (tli_in_loop(job->db) || tli_needs_record(job->db->entities, TL_ADDED)) return false;
    if (job->record && tli_state_of(job->record->table)->transient) return false;
    for (size_t i = 0; i < job->column_count; i++) {
        const tli_table_state *state = tli_state_of(job->columns[i].table);
        if (tli_needs_record(state, TL_ADDED) || tli_has_loans(state) || state->write.follower_count)
            return false;
    }
    return true;
}

static tl_status spawn_quietly(spawning *job, bool *taken) {
    tl_db *db = job->db;
    const void **rows = tli_arena_array(&job->arena, job->column_count, sizeof *rows);
    if (!rows) return TL_ERR_NOMEM;
    tli_storage_tidy_if_due(db);
    tli_archetype *archetype = db->storage.bare;
    for (size_t i = 0; i < job->column_count; i++) {
        archetype = tli_archetype_find(db, archetype, tli_state_of(job->columns[i].table), NULL);
        if (!archetype) return TL_ERR_NOMEM;
        rows[i] = job->columns[i].rows;
    }
    return tli_entities_append(db, archetype, job->ids, job->count, rows, taken);
}

/* ---- The general path: one write, made of the ordinary ones ---- */

// `seen` is empty. A record table makes its own entities, and would overwrite the rows of living ones.
static tl_status check_new_ids(const spawning *job, tl_table *seen) {
    for (size_t i = 0; i < job->count; i++) {
        const tl_id id = job->ids[i];
        if (tl_entity_alive(job->db, id) && !tl_entity_is_stand_in(job->db, id))
            return TLI_FAIL_ID(TL_ERR_EXISTS, "%sentity %s is already alive", "", id);
        if (tl_table_has(seen, id))
            return TLI_FAIL_ID(TL_ERR_EXISTS, "%sentity %s is in the batch twice", "", id);
        TLI_TRY(tl_table_set(seen, id, NULL));
    }
    return TL_OK;
}

// Writes through pointers are settled first, since a failure must not take them back with the rest.
static tl_status prepare_spawn(const spawning *job) {
    tl_db *db = job->db;
    tl_table *seen = NULL;
    TLI_TRY(tli_ensure_table(db, &seen, "$batch", 0));
    const tl_status status = check_new_ids(job, seen);
    tl_table_free(seen);
    TLI_TRY(status);
    for (size_t i = 0; i < job->column_count; i++)
        TLI_TRY(tli_settle_rows(tli_state_of(job->columns[i].table), job->ids, job->count));
    if (!db->catalog.stand_ins) return TL_OK;
    return tli_settle_table(db->catalog.stand_ins);
}

static tl_status write_column(const spawning *job, const tl_column *column) {
    return tli_write_rows(tli_state_of(column->table), job->ids, job->count, column->rows);
}

static tl_status forget_target(void *ctx, tl_id *target) {
    (void)ctx;
    *target = tl_id_nil();
    return TL_OK;
}

// A loop checks a reference as it queues the row, when the later entities of the batch are not there yet. So
// the records are first queued without their references.
static tl_status queue_records_without_refs(spawning *job) {
    tli_table_state *state = tli_state_of(job->record->table);
    if (!tli_in_loop(job->db) || !state->refs.count || !job->record->rows) return TL_OK;
    const size_t size = state->table->size;
    unsigned char *rows = tli_arena_array(&job->arena, job->count, size);
    if (!rows) return TL_ERR_NOMEM;
    memcpy(rows, job->record->rows, job->count * size);
    for (size_t i = 0; i < job->count; i++)
        for (size_t ref = 0; ref < state->refs.count; ref++)
            TLI_TRY(tli_ref_map(state->refs.data[ref]->edges->ref, rows + i * size, &job->arena,
                                forget_target, NULL));
    return tli_write_rows(state, job->ids, job->count, rows);
}

static tl_status write_entities(spawning *job) {
    if (job->record) {
        TLI_TRY(queue_records_without_refs(job));
        TLI_TRY(write_column(job, job->record));
    } else {
        for (size_t i = 0; i < job->count; i++)
            TLI_TRY(tli_entity_insert(job->db, job->ids[i]));
    }
    for (size_t i = 0; i < job->column_count; i++)
        if (&job->columns[i] != job->record) TLI_TRY(write_column(job, &job->columns[i]));
    return TL_OK;
}

static tl_status spawn_generally(spawning *job) {
    tl_db *db = job->db;
    TLI_TRY(prepare_spawn(job));
    if (!tli_in_loop(db)) {
        const tli_write write = tli_atomic_begin(db);
        return tli_atomic_end(db, write, write_entities(job));
    }
    tli_command *const last_command = db->write.last_command;
    const tl_status status = write_entities(job);
    if (status != TL_OK) tli_defer_cancel(db, last_command);
    return status;
}

static tl_status spawn(spawning *job) {
    if (!job->count) return TL_OK;
    if (!can_spawn_quietly(job)) return spawn_generally(job);
    bool taken;
    TLI_TRY(spawn_quietly(job, &taken));
    // The general path says what is wrong with an id, or replaces its stand-in.
    return taken ? spawn_generally(job) : TL_OK;
}

/* ---- The public calls ---- */

tl_status tl_entity_insert_many(tl_db *db, const tl_id *ids, size_t count, const tl_column *columns,
                                size_t column_count) {
    if (!db || (!ids && count)) return TLI_FAIL_NULL(db ? "ids" : "db");
    unsigned char buffer[512];
    spawning job = {.db = db, .count = count, .arena = TLI_ARENA_IN(db->allocator, buffer)};
    const void *safe_ids = ids;
    tl_status status = read_columns(&job, columns, column_count);
    if (status == TL_OK) status = move_out_of_tables(&job, &safe_ids, sizeof *ids);
    job.ids = safe_ids;
    if (status == TL_OK) status = spawn(&job);
    tli_arena_free(&job.arena);
    return tli_finish(db, status);
}

static tl_status draw_ids(spawning *job, tl_id *ids) {
    if (ids && lies_in_a_column(job->columns, job->column_count, ids))
        return TLI_FAIL(TL_ERR_ARG, "cannot create entities: ids points into a table that is about to grow");
    if (!ids) ids = tli_arena_array(&job->arena, job->count, sizeof *ids);
    if (!ids) return TL_ERR_NOMEM;
    job->ids = ids;
    if (tli_ids_new(ids, job->count)) return TL_OK;
    for (size_t i = 0; i < job->count; i++)
        ids[i] = tli_unused_id(job->db, NULL);
    return TL_OK;
}

tl_status tl_entity_create_many(tl_db *db, tl_id *ids, size_t count, const tl_column *columns,
                                size_t column_count) {
    if (!db) return TLI_FAIL_NULL("db");
    unsigned char buffer[512];
    spawning job = {.db = db, .count = count, .arena = TLI_ARENA_IN(db->allocator, buffer)};
    tl_status status = read_columns(&job, columns, column_count);
    if (status == TL_OK) status = draw_ids(&job, ids);
    if (status == TL_OK) status = spawn(&job);
    tli_arena_free(&job.arena);
    return tli_finish(db, status);
}

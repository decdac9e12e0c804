// The bounds of commits in the log, with their authors, counts and labels. They are the same for every
// reader.
#include "db/log/log.h"

static bool commits_are_needed(const tl_db *db) {
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->needs_commits) return true;
    return false;
}

static bool has_open_commit(const tl_db *db) {
    for (size_t i = db->log.ended; i < tli_log_count(db); i++)
        if (tli_log_at(db, i)->persistent) return true;
    return false;
}

static size_t label_size(const char *label) {
    return label ? strlen(label) + 1 : 0;
}

tl_status tli_log_reserve_commit(tl_db *db, const char *label) {
    if (!commits_are_needed(db)) return TL_OK;
    const size_t size = label_size(label);
    TLI_TRY(TLI_ROOM(&db->allocator, db->log.commits, 1));
    return TLI_ROOM(&db->allocator, db->log.labels, size);
}

static tl_status mark_commit(tl_db *db, const tl_commit *commit) {
    tli_log_state *log = &db->log;
    TLI_TRY(tli_log_reserve_commit(db, commit->label));
    const tli_commit_mark mark = {.end = tli_log_count(db),
                                  .author = commit->author,
                                  .count = commit->count,
                                  .label = log->labels.count,
                                  .labelled = commit->label != NULL,
                                  .local = commit->local};
    TLI_PUSH(log->commits, mark);
    if (commit->local) log->author_count = commit->count;
    if (!commit->label) return TL_OK;
    const size_t size = label_size(commit->label);
    memcpy(log->labels.data + log->labels.count, commit->label, size);
    log->labels.count += size;
    return TL_OK;
}

static tl_status end_open_commit(tl_db *db, const tl_commit *commit) {
    if (!commits_are_needed(db)) return TL_OK;
    if (has_open_commit(db)) TLI_TRY(mark_commit(db, commit));
    db->log.ended = tli_log_count(db);
    return TL_OK;
}

tl_status tli_log_end_commit(tl_db *db, const char *label) {
    const tl_commit commit = {
        .author = db->log.author, .count = db->log.author_count + 1, .label = label, .local = true};
    return end_open_commit(db, &commit);
}

tl_status tli_log_end_foreign_commit(tl_db *db, const tl_commit *commit) {
    const tl_commit foreign = {.author = commit->author, .count = commit->count, .label = commit->label};
    return end_open_commit(db, &foreign);
}

tl_commit tli_log_commit_at(const tl_db *db, size_t number) {
    TLI_ASSERT(number < db->log.commits.count);
    const tli_commit_mark *mark = &db->log.commits.data[number];
    const char *label = mark->labelled ? db->log.labels.data + mark->label : NULL;
    return (tl_commit){.author = mark->author, .count = mark->count, .label = label, .local = mark->local};
}

void tli_log_revoke_commits(tl_db *db, size_t first) {
    tli_log_state *log = &db->log;
    if (log->ended > first) log->ended = first;
    while (log->commits.count && log->commits.data[log->commits.count - 1].end > first) {
        log->commits.count--;
        const tli_commit_mark *mark = &log->commits.data[log->commits.count];
        log->labels.count = mark->label;
        if (mark->local) log->author_count = mark->count - 1;
    }
}

tl_status tli_log_set_author(tl_db *db, tl_id author, uint64_t count) {
    TLI_TRY(tli_log_end_commit(db, NULL));
    db->log.author = author;
    db->log.author_count = count;
    return TL_OK;
}

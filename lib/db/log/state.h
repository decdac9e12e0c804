// Change records, and the log's part of a database.
#ifndef TLI_LOG_STATE_H
#define TLI_LOG_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

// The offset of a row that a record does not have.
#define TLI_NO_BYTES SIZE_MAX

// The one change record. Its rows are offsets into the bytes of the list that holds it.
typedef struct tli_change {
    struct tli_table_state *table_state;
    tl_id id;
    size_t start; // of all its bytes
    size_t before, after;
    uint8_t kind;   // a tl_event_kind
    uint8_t origin; // a tl_origin

    // The rest is kept only in the log and the history.
    // For an edge that changed its place: 1 in the list of its `from`, 2 in that of its `to`. For a row: 1.
    uint8_t moved;
    bool persistent;  // nothing about it is transient
    bool opens_batch; // it is the first of some events that were removed together
    bool undescribed; // only members that no field describes differ, so it serves only a rollback
    union {
        struct tli_archetype *archetype; // of the entity, before the write
        size_t places;                   // the offset of an edge's tli_places, or a row's tli_row_move
        size_t position;                 // of a removed event
    } was;
} tli_change;

// Records in order, with copies of their rows. The copies share the text and lists of the originals.
typedef struct tli_change_list {
    TLI_VEC(tli_change) items;
    TLI_VEC(unsigned char) bytes;
    bool shares; // some of its rows may have text or lists
} tli_change_list;

// The end of a commit in the log. Its records are those since the end of the one before.
typedef struct tli_commit_mark {
    size_t end;
    tl_id author;
    uint64_t count;
    size_t label; // the offset of its label, or of where that would be
    bool labelled, local;
} tli_commit_mark;

// A reader's place in the log. While it is open, every persistent change is logged, and is kept until the
// reader has passed it. The calls are optional.
typedef struct tli_cursor {
    tli_node node;
    size_t next; // the first record that the reader has not taken
    bool gap;    // something has changed that no record tells of; only the reader clears this

    // If set: the reader cannot recover from a gap, so fields may not change while it is behind.
    bool needs_every_record;
    bool has_backlog; // it still holds records that it has passed, and so counts as behind for that rule

    bool needs_commits; // the log is to mark where commits end

    // The change of this record is about to be made, and the indexes have not followed it yet. For an edge
    // that moves, a second call follows once the record says where to.
    void (*changing)(tl_db *db, const tli_change *change);
    // A record has been appended. A failure fails the write.
    tl_status (*appended)(tl_db *db);
    // The records are to become durable. A failure fails the commit. `flush`: the call is from a flush.
    tl_status (*commit)(tl_db *db, bool flush);
    // A commit has ended, and can no longer be taken back.
    void (*committed)(tl_db *db);
    // The database is being freed. This has to close the cursor.
    void (*close)(tl_db *db);
} tli_cursor;

typedef struct tli_log_state {
    tli_change_list changes;
    size_t applied;        // how many of the records have taken effect; the rest belong to a write under way
    unsigned exact;        // how many transactions and atomic writes need every change, transient or not
    size_t replaced_bytes; // of text and lists, by the records since the log was last thinned
    tli_node *cursors;
    tl_origin origin; // of the records that are made now

    TLI_VEC(tli_commit_mark) commits; // of those that have persistent records
    TLI_VEC(char) labels;
    size_t ended; // how many of the records are in commits that have ended
    tl_id author;
    uint64_t author_count; // of the author's last commit
} tli_log_state;

#endif

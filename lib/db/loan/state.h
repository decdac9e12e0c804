// The part of a database, and of each table, that tracks the rows handed out for writing.
#ifndef TLI_LOAN_STATE_H
#define TLI_LOAN_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

// How many of the rows that were handed out last every settling compares again. The manual states it.
#define TLI_RECENT_LOANS 16
#define TLI_MARK_WORDS 16

// How many rows of each table a checked build watches after their pointers have ended. The manual states it.
#define TLI_GUARDED_ROWS 32

// The loans of up to 64 adjacent rows, with a bit for each.
typedef struct tli_loan_page {
    size_t first; // row
    uint64_t lent;
    uint64_t due; // to be compared at the next settling
} tli_loan_page;

typedef struct tli_guarded_row {
    tl_id id;
    bool ended;    // the pointer to it
    uint64_t hash; // of its bytes at that time
} tli_guarded_row;

// What a checked build watches in a table; see guard.c.
typedef struct tli_guard {
    tli_guarded_row rows[TLI_GUARDED_ROWS]; // oldest first
    size_t count;
    bool table_lent, table_ended; // many rows have been handed out together; those pointers have ended
    uint64_t table_hash, version; // of the table at that time
} tli_guard;

typedef struct tli_loans {
    TLI_VEC(tli_loan_page) pages;
    TLI_VEC(unsigned char) bytes;      // the old rows, a page's worth for each of `pages`
    TLI_VEC(uint32_t) directory;       // by row >> shift: 1 + the place in `pages`, or 0
    TLI_VEC(uint32_t) due;             // the places of the pages that have rows due
    unsigned shift;                    // a page has 1 << shift rows
    uint32_t recent[TLI_RECENT_LOANS]; // a ring of rows
    size_t recent_count;
    size_t leaving; // rows that a destroy is about to remove
    bool settle_after_loop;
    bool ever_lent; // so a pointer that has ended may still exist

    // While nothing watches the table: roughly where it has handed rows out.
    bool marked, all_marked;
    struct tli_table_state *next_marked;
    uint64_t marks[TLI_MARK_WORDS];
    uint64_t *laps;       // for each mark, the laps in which it was set; NULL until the table has needed that
    uint64_t marked_laps; // all of those together

#ifdef TLI_CHECKED
    tli_guard guard;
#endif
} tli_loans;

typedef struct tli_loan_state {
    tli_node *tables;               // those that have loans
    struct tli_table_state *marked; // those that have marks
    TLI_VEC(uint32_t) written;      // the rows that are being settled
} tli_loan_state;

#endif

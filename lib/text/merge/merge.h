// A three-way merge, in rounds. Each builds the whole result afresh, and settles each conflict for the
// winner. Where the result breaks a rule, the round notes just which of the loser's changes must be left out,
// and another follows. Notes only add up, and the winner alone is sound, so the rounds end.
#ifndef TLI_MERGE_H
#define TLI_MERGE_H

#include <taula/text.h>

#include "text/diff/diff.h"

enum { TLI_BASE, TLI_OURS, TLI_THEIRS, TLI_SIDES };

// One part on each side that has a say in it, and in the result.
typedef struct tli_trio {
    tli_part *sides[TLI_SIDES], *result;
} tli_trio;

// One thing that the loser has changed in a description.
typedef struct tli_change {
    const tli_part *part;  // any side's
    const tl_field *field; // any side's; NULL if it is about the part
    const char *topic;     // a property, or one of those below
    const char *detail;    // a name of an enum, or NULL
    const tli_key *index;  // with TLI_AN_INDEX: as the side that has it describes it
} tli_change;

#define TLI_PRESENCE "presence"
#define TLI_THE_TYPE "type"
#define TLI_THE_KEY "key" // of the whole table
#define TLI_THE_SIZE "size"
#define TLI_A_NAME "names"
#define TLI_AN_INDEX "index"

typedef struct tli_merger {
    const tl_merge_desc *desc;
    tli_document sides[TLI_SIDES], result;
    int winner, loser; // with no preference, ours wins while the conflicts are collected
    tli_trio *trios;
    size_t trio_count;
    bool again, revived;

    // The notes.
    tl_table *pins;     // lines and values that the winner decides
    tl_table *withheld; // changes to descriptions that are left out
    tl_table *fates;    // entities that live (1) or die (0) by a conflict

    tl_table *changes; // of tli_change: those that this round's descriptions have
    bool lacks_memory; // to list one
    // A trial describes the result without the changes from `first` up to `end`, and leaves no other trace.
    struct {
        bool running;
        size_t first, end;
    } trial;

    bool has_stand_ins;                   // false if a side uses the name of their table for something else
    const tli_part *stand_ins[TLI_SIDES]; // that table, or NULL
    tl_table *needed;                     // entities that do not survive, but that this round's lines mention

    tl_table *reported; // conflicts
    tli_string subject, cause, shown[TLI_SIDES];
    tli_string value, scratch; // the line that is being built; for comparisons
    tli_arena passing;         // for one line
} tli_merger;

TLI_INLINE int tli_other_side(int side) {
    return TLI_OURS + TLI_THEIRS - side;
}

TLI_INLINE const char *tli_side_name(int side) {
    return side == TLI_OURS ? "ours" : "theirs";
}

// The side to take, from which versions are equal; TLI_BASE for a conflict.
TLI_INLINE int tli_three_way(bool sides_agree, bool ours_kept, bool theirs_kept) {
    if (sides_agree || theirs_kept) return TLI_OURS;
    return ours_kept ? TLI_THEIRS : TLI_BASE;
}

/* ---- merge_notes.c ---- */

// Reports `subject` and `shown`, and empties them. An empty side is absent. Later rounds repeat nothing.
TLI_PRINTF(2, 3) tl_status tli_conflict(tli_merger *merger, const char *format, ...);

// A pin says that the winner decides a `field` of a line, or with NULL whether the line is there. An edge
// with one end nil stands for all those at the other, and a record for its entity's in any table. A pinned
// chunk loses its cells outside the grid.
bool tli_is_pinned(const tli_merger *merger, const tli_part *part, const tli_line *line,
                   const tl_field *field);
tl_status tli_pin(tli_merger *merger, const tli_part *part, const tli_line *line, const tl_field *field);

// Whether the result gets a change that the loser has made to a description.
bool tli_admit(tli_merger *merger, tli_change change);

// Leaves the change out from now on, if this round has admitted it. Then sets `*done`, which may be NULL.
tl_status tli_withhold(tli_merger *merger, tli_change change, bool *done);

// Withholds all that keeps one of the winner's fields from holding the winner's values.
tl_status tli_withhold_field(tli_merger *merger, const tli_part *part, const tl_field *field);

// Whether a side has the entity itself, and whether it has a stand-in for it.
bool tli_is_real(const tli_merger *merger, int side, tl_id id);
bool tli_is_stand_in(const tli_merger *merger, int side, tl_id id);

// Whether the result has the entity itself. Nil survives.
bool tli_survives(const tli_merger *merger, tl_id id);
bool tli_is_revived(const tli_merger *merger, tl_id id);

// These give an entity the fate that the winner gave it. A revival spreads to what its rows refer to.
tl_status tli_revive(tli_merger *merger, tl_id id);
tl_status tli_doom(tli_merger *merger, tl_id id);

// The conflict of something that needs an entity which does not survive. It may, afterwards.
tl_status tli_conflict_over_entity(tli_merger *merger, tl_id id);

/* ---- merge_stand_ins.c ---- */

// Finds each side's stand-ins, and gives one the id of the row that the other side has added under its key.
tl_status tli_prepare_stand_ins(tli_merger *merger);

// Adds their table to the result, once that has all its other lines.
tl_status tli_merge_stand_ins(tli_merger *merger);

/* ---- merge_order.c ---- */

typedef struct tli_ranked {
    uint32_t ranks[TLI_SIDES]; // TLI_ABSENT where a side lacks it
    uint32_t number;           // the caller's
    uint64_t key;
} tli_ranked;

// Sorts the items into the merged order. Returns false if the sides' orders conflict.
bool tli_merge_ranks(const tli_merger *merger, tli_ranked *items, size_t count);

// The order of the result's edges at one end.
tl_status tli_merge_lists(tli_merger *merger, const tli_trio *link, int side);
tl_status tli_merge_layer_order(tli_merger *merger);

/* ---- merge_fields.c, merge_indexes.c and merge_parts.c ---- */

// Those of `subject.field`, or with none of `subject.part`. Leaves out those that decide the stored form, and
// a grid's size. Returns false on a conflict.
bool tli_merge_properties(tli_merger *merger, tli_change subject, const void *const owners[TLI_SIDES],
                          void *result);
tl_status tli_merge_fields(tli_merger *merger, const tli_trio *trio);

// For a result that has its fields.
tl_status tli_merge_indexes(tli_merger *merger, const tli_trio *trio);

// Whether the winner keeps unique what the result's key or index does.
tl_status tli_is_winners_key(tli_merger *merger, const tli_trio *trio, const tli_key *key, bool *is);

// Withholds the changes that gave the result this key or index.
tl_status tli_withhold_key(tli_merger *merger, const tli_trio *trio, const tli_key *key);

// Decides whether the result has the part, and describes it. Takes out the sides that have no say.
tl_status tli_merge_part(tli_merger *merger, tli_trio *trio);

/* ---- merge_values.c. These append to the merger's `value`. ---- */

// With no `like`, it is the defaults that are merged.
tl_status tli_merge_row(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                        const tli_line *like);
tl_status tli_merge_chunk(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                          const tli_line *like);

// Whether a side has changed a line, other than through a change of type or by destroying what it refers to.
tl_status tli_line_edited(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                          int side, bool *edited);

/* ---- merge_lines.c ---- */

tl_status tli_merge_lines(tli_merger *merger, const tli_trio *trio);

// Pins an edge. One that may have replaced another is pinned by its end, which brings the other back.
tl_status tli_pin_edge(tli_merger *merger, const tli_part *link, const tli_line *edge);

/* ---- merge_rules.c and merge_repair.c ---- */

// Reports the rules that an arranged result breaks, and with a preference leaves the notes that mend them.
tl_status tli_merge_check(tli_merger *merger);
tl_status tli_report_breach(tli_merger *merger, const tli_breach *breach);

// These pin the loser's changes that break one of the winner's rules. Taking one back may break the rule
// again, as when keys were shifted by one, so they follow such chains to their ends, and report as they go.
tl_status tli_repair_keys(tli_merger *merger, const tli_trio *trio);
tl_status tli_repair_ends(tli_merger *merger, const tli_trio *trio);
tl_status tli_repair_cycles(tli_merger *merger, const tli_trio *trio, const tli_column_ref *ref);

#endif

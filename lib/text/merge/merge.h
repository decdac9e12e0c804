// A three-way merge of documents.
//
// Each conflict is settled for one side, the *winner*; the other is the *loser*. The merge runs in rounds,
// and each builds the whole result afresh. If the result breaks a rule, such as a unique key, the round
// records which of the loser's changes must be left out, and another round follows. These *decisions* are
// never taken back, and the winner alone breaks no rule, so the rounds end.
//
// A round merges the descriptions (parts.c, fields.c, named_values.c, renames.c), the lines (lines.c,
// values.c, order.c) and the stand-ins (stand_ins.c), and then checks the result (repair.c, field_rules.c).
// merge.c runs the rounds.
#ifndef TLI_MERGE_H
#define TLI_MERGE_H

#include <taula/text.h>

#include "text/diff/diff.h"

enum { TLI_BASE, TLI_OURS, TLI_THEIRS, TLI_SIDES };

// In place of a side: neither can simply be taken.
enum { TLI_NEITHER = -1 };

// One table, link or layer on each side, and in the result. A side is NULL if it lacks the part, or if its
// version is to be ignored.
typedef struct tli_part_versions {
    tli_part *sides[TLI_SIDES];
    tli_part *result;
} tli_part_versions;

// One change that the loser has made to a description.
typedef struct tli_schema_change {
    const tli_part *part;  // any side's
    const tl_field *field; // any side's; NULL if the change is to the part itself
    const char *topic;     // the key of a property, or one of the topics below
    const char *enum_name; // with TLI_TOPIC_ENUM_NAME
    const tli_key *index;  // with TLI_TOPIC_INDEX: the very one in the side that has it
} tli_schema_change;

#define TLI_TOPIC_PRESENCE "presence" // the part or field has been added or dropped
#define TLI_TOPIC_NAME "name"         // with the former names
#define TLI_TOPIC_TYPE "type"
#define TLI_TOPIC_KEY "key"   // the natural key of the whole table
#define TLI_TOPIC_SIZE "size" // of a grid
#define TLI_TOPIC_ENUM_NAME "names"
#define TLI_TOPIC_INDEX "index"

typedef struct tli_merger {
    const tl_merge_desc *desc;
    tli_document sides[TLI_SIDES];
    tli_document sources; // holds the merged row of TL_SOURCES_TABLE, if the sides differ there
    int winner, loser;    // with no preference, ours wins while the conflicts are collected

    bool has_stand_ins;                   // false if a side uses the name of their table for something else
    const tli_part *stand_ins[TLI_SIDES]; // that table, or NULL

    // What lasts from round to round.
    tl_table *pins;     // the set of lines and values that the winner decides
    tl_table *rejected; // the set of schema changes that are left out
    tl_table *verdicts; // for each entity that a conflict has revived or deleted, which of the two
    bool any_revived;
    tl_table *reported; // the set of conflicts

    // This round.
    tli_document result;
    tli_part_versions *parts; // of the result, but for the table of stand-ins
    size_t part_count;
    tl_table *accepted;         // the tli_schema_change of each change that the result has
    bool accepted_incomplete;   // there was no memory to list one
    tl_table *needed_stand_ins; // the set of entities that do not survive, but that the result mentions
    bool needs_another_round;

    // A trial merges the descriptions without the accepted changes from `first` up to `end`, to see whether
    // the core then takes them. It reports and decides nothing.
    struct {
        bool running;
        size_t first, end;
    } trial;

    tli_string subject, cause, shown[TLI_SIDES]; // the next conflict
    tli_string value;                            // the line that is being built
    tli_string scratch;                          // for comparisons
    tli_arena temporary;                         // emptied for each line
} tli_merger;

TLI_INLINE int tli_other_side(int side) {
    TLI_ASSERT(side == TLI_OURS || side == TLI_THEIRS);
    return side == TLI_OURS ? TLI_THEIRS : TLI_OURS;
}

TLI_INLINE const char *tli_side_name(int side) {
    TLI_ASSERT(side == TLI_OURS || side == TLI_THEIRS);
    return side == TLI_OURS ? "ours" : "theirs";
}

// The side whose version to take, or TLI_NEITHER if each has changed the base in its own way.
TLI_INLINE int tli_three_way(bool sides_agree, bool ours_unchanged, bool theirs_unchanged) {
    if (sides_agree || theirs_unchanged) return TLI_OURS;
    return ours_unchanged ? TLI_THEIRS : TLI_NEITHER;
}

// Whether the caller has named a winner. If not, there is just one round, which collects the conflicts.
TLI_INLINE bool tli_settles_conflicts(const tli_merger *merger) {
    return merger->desc->prefer != TL_PREFER_NEITHER;
}

/* ---- decisions.c: conflicts ---- */

// Appends to `cause`, reports the conflict in `subject`, `cause` and `shown`, and empties them. A side with
// nothing in `shown` is reported as absent. A conflict is reported once, however many rounds meet it.
TLI_PRINTF(2, 3) tl_status tli_report_conflict(tli_merger *merger, const char *format, ...);

// Reports that something needs an entity which does not survive. If the winner has the entity, it is revived.
tl_status tli_report_lost_entity(tli_merger *merger, tl_id id);

/* ---- decisions.c: pins ---- */

// A pin says that the winner decides one `field` of a line, or with NULL whether the line is there at all.
// An edge with one end nil stands for all the edges at its other end. A record stands for its entity's record
// in any table. A pinned chunk loses its cells outside the grid.
bool tli_is_pinned(const tli_merger *merger, const tli_part *part, const tli_line *line,
                   const tl_field *field);
tl_status tli_pin(tli_merger *merger, const tli_part *part, const tli_line *line, const tl_field *field);

// Pins an edge. One that may have replaced another is pinned by its end, which brings the other back.
tl_status tli_pin_edge(tli_merger *merger, const tli_part *link, const tli_line *edge);

/* ---- decisions.c: changes to descriptions ---- */

// Whether the result gets this change. If so, it is listed in `accepted`.
bool tli_accept_change(tli_merger *merger, tli_schema_change change);
bool tli_is_accepted(const tli_merger *merger, tli_schema_change change);

// If this round has accepted the change, later ones leave it out.
tl_status tli_reject_change(tli_merger *merger, tli_schema_change change);

// Rejects every change that could keep one of the winner's fields from holding the winner's values.
tl_status tli_reject_field_changes(tli_merger *merger, const tli_part *part, const tl_field *field);

/* ---- decisions.c: entities ---- */

// Whether a side has the entity itself, and whether it has a stand-in for it.
bool tli_side_has_entity(const tli_merger *merger, int side, tl_id id);
bool tli_side_has_stand_in(const tli_merger *merger, int side, tl_id id);

// Whether the base has the entity itself, and the side does not.
bool tli_side_deleted_entity(const tli_merger *merger, int side, tl_id id);

// Whether the result has the entity itself. Nil survives.
bool tli_survives(const tli_merger *merger, tl_id id);
bool tli_is_revived(const tli_merger *merger, tl_id id);

// Makes an entity survive if the winner has it, and likewise all that its rows refer to.
tl_status tli_revive_entity(tli_merger *merger, tl_id id);

// Leaves an entity out of the result unless the winner has it.
tl_status tli_exclude_entity(tli_merger *merger, tl_id id);

/* ---- order.c ---- */

// One item of a list that is being merged.
typedef struct tli_ranked {
    uint32_t ranks[TLI_SIDES]; // its position on each side; TLI_ABSENT where a side lacks it
    uint32_t number;           // the caller's name for it
    uint64_t sort_key;         // for tli_merge_order() alone
} tli_ranked;

// Sorts the items into the merged order. Returns false if the sides' orders conflict.
bool tli_merge_order(const tli_merger *merger, tli_ranked *items, size_t count);

// The same for a list that people arrange, in which each side may have moved other items.
tl_status tli_merge_arrangement(tli_merger *merger, tli_ranked *items, size_t count, bool *clean);

// Sets the ranks of the result's edges at one end.
tl_status tli_merge_edge_order(tli_merger *merger, const tli_part_versions *link, int end);

// Sets the places of the result's layers in their grids.
tl_status tli_merge_layer_order(tli_merger *merger);

/* ---- row_order.c ---- */

// Puts the lines of an ordered table of the result into the merged order.
tl_status tli_merge_row_order(tli_merger *merger, const tli_part_versions *table);

// The same without a report. Stores a row that the sides have put in different places, or nil.
tl_status tli_merge_places(tli_merger *merger, const tli_part_versions *table, tl_id *contested);

/* ---- renames.c ---- */

// What a side calls a part or a field. `name` is NULL if it has no such thing.
typedef struct tli_given_name {
    const char *name, *former_names;
} tli_given_name;

typedef struct tli_merged_name {
    int side; // whose name the result has
    const char *former_names;
    bool clean; // false on a conflict, which the caller reports
} tli_merged_name;

// Merges the names of `owner.field`, or if that is NULL of `owner.part`.
tl_status tli_merge_name(tli_merger *merger, tli_schema_change owner,
                         const tli_given_name versions[TLI_SIDES], tli_merged_name *merged);

// Gives each `target` in the result the name that its table has there.
tl_status tli_follow_renamed_targets(tli_merger *merger);

// Whether `side` has given a field the table as its `target`, which the base had not.
bool tli_side_added_referrer(const tli_merger *merger, int side, const tli_part *table);

/* ---- named_values.c ---- */

// Gives `result`, which has its type and size, the merged names of an enum or flags. `versions` has each
// side's field; that of the base may be NULL. Clears `*clean` on a conflict, which the caller reports.
tl_status tli_merge_named_values(tli_merger *merger, const tli_part *table,
                                 const tl_field *const versions[TLI_SIDES], tl_field *result, bool *clean);

// If a rejected change is the loser's rename of a value, gives that its former name again in the loser's
// document. Otherwise the loser's rows would follow the new name to another value, of the winner's.
void tli_take_back_rename(tli_merger *merger, const tli_schema_change *change);

/* ---- fields.c ---- */

// Merges the properties of `owner.field`, or if that is NULL of `owner.part`, into `result`. `versions` are
// the tl_field or tli_part of each side. Skips the names, the properties that decide the stored form, and a
// grid's size. Returns false on a conflict, which the caller reports.
bool tli_merge_properties(tli_merger *merger, tli_schema_change owner, const void *const versions[TLI_SIDES],
                          void *result);

// For a table that both sides have.
tl_status tli_merge_fields(tli_merger *merger, const tli_part_versions *table);

/* ---- parts.c ---- */

// Decides whether the result has the part, and if so describes it in `part->result`. Sets to NULL the sides
// whose versions are to be ignored.
tl_status tli_merge_part(tli_merger *merger, tli_part_versions *part);

// Whether the winner, too, keeps unique what this key or index of the result does.
tl_status tli_winner_enforces_key(tli_merger *merger, const tli_part_versions *table, const tli_key *key,
                                  bool *enforces);

// Rejects the changes that gave the result this key or index.
tl_status tli_reject_key(tli_merger *merger, const tli_part_versions *table, const tli_key *key);

/* ---- values.c. `lines` has each side's version of one line, or NULL, and `line` is any line with its id. */

// These two append the merged value to `merger->value`. With a NULL `line`, `lines` hold the defaults.
tl_status tli_merge_row(tli_merger *merger, const tli_part_versions *part,
                        const tli_line *const lines[TLI_SIDES], const tli_line *line);
tl_status tli_merge_chunk(tli_merger *merger, const tli_part_versions *layer,
                          const tli_line *const lines[TLI_SIDES], const tli_line *line);

// Whether a side has changed a line, other than through a change of type or by destroying what it refers to.
tl_status tli_line_edited(tli_merger *merger, const tli_part_versions *part,
                          const tli_line *const lines[TLI_SIDES], int side, bool *edited);

/* ---- cleared.c ---- */

// Whether the value `after` of a side differs from the base's `before`, but only in references that are null
// since that side destroyed their targets. Either may be absent.
bool tli_cleared_by_destroy(const tli_merger *merger, int side, tli_datum before, tli_datum after);

/* ---- keyed.c ---- */

// For the versions of one column of a row. Where `form` is a reference and a version is a key, or the
// reverse, puts that version into `form`, in `merger->temporary`. One that has no translation stays as it is.
tl_status tli_translate_keys(tli_merger *merger, const tli_form *form, tli_datum versions[TLI_SIDES]);

/* ---- inside.c ---- */

// For a value that each side has changed in its own way. If it is a list that both only add to, or a JSON
// object, appends the merged value to `merger->value` in the form `form`, and sets `*merged`. Members that
// both have changed get the winner's value, and their paths are passed to `conflict`. An item of a list that
// a destroy has cleared counts as kept, and is appended as the base has it. `holder` is the struct that the
// value is a member of, or NULL.
typedef tl_status tli_member_conflict(void *ctx, const char *path, const tli_slice versions[TLI_SIDES]);
tl_status tli_merge_inside(tli_merger *merger, const tli_form *holder, const tli_form *form,
                           const tli_datum sides[TLI_SIDES], tli_member_conflict *conflict, void *ctx,
                           bool *merged);

/* ---- lines.c ---- */

// Gives a part of the result its defaults and its lines.
tl_status tli_merge_lines(tli_merger *merger, const tli_part_versions *part);

/* ---- stand_ins.c ---- */

// Before the first round: finds each side's stand-ins. One whose key the other side has given to a new row
// gets that row's id.
tl_status tli_prepare_stand_ins(tli_merger *merger);

// Adds their table to the result, once that has all its other lines.
tl_status tli_merge_stand_ins(tli_merger *merger);

/* ---- repair.c ---- */

// Reports the rules that the arranged result breaks. With a preference, also makes the decisions that repair
// them in the next round.
tl_status tli_check_and_repair(tli_merger *merger);

/* ---- field_rules.c ---- */

// The same for the rules of fields, such as ranges, once the result breaks no other.
tl_status tli_check_field_rules(tli_merger *merger);

#endif

// What the tests of files share: an empty folder, a filled sample, and further databases that are freed for
// them.
#ifndef TEST_DESK_H
#define TEST_DESK_H

#include <stdio.h>
#include <stdlib.h>

#include "persist/disk.h"
#include "persist/dump.h"
#include "persist/sample.h"
#include "support/unit.h"

extern heap memory;  // of all the databases
extern sample first; // filled

void desk_open(void);
// Checks and frees the databases, and checks that all memory came back.
void desk_close(void);

#define STORE_TEST(suite, name)                                                                              \
    static void suite##_##name##_body(void);                                                                 \
    Test(suite, name) {                                                                                      \
        desk_open();                                                                                         \
        suite##_##name##_body();                                                                             \
        desk_close();                                                                                        \
    }                                                                                                        \
    static void suite##_##name##_body(void)

/* ---- Results of these last until the test ends. ---- */

sample empty_sample(void);
sample filled_sample(void);
tl_db *bare_db(void);    // with no tables
void discard(tl_db *db); // sooner

tl_buffer saved(tl_db *db);
tl_buffer taken(tl_db *db);
const char *dumped(const tl_db *db);
bytes contents(const char *path);

// A record table that is laid out from its fields.
tl_table *new_table(tl_db *db, const char *name, const tl_field *fields, size_t count);
#define TABLE(db, name, ...)                                                                                 \
    new_table(db, name, (tl_field[]){__VA_ARGS__}, sizeof((tl_field[]){__VA_ARGS__}) / sizeof(tl_field))
#define FIELD(field_name, ...)                                                                               \
    { .name = field_name, .type = __VA_ARGS__ }

// Saves `from` and loads it into `to`, and returns what the load does.
tl_status carry(tl_db *from, tl_db *to);

// A reader of SAVED finds this dump just now; that of `first`.
void disk_holds(const char *expected);
void disk_is_current(void);

// As disk_holds(), for a reader that declares nothing, and so not the sample's tables either.
void tool_finds(const char *expected);

// Adds the row if need be, and sets members from a JSON object.
void put(tl_table *table, tl_id id, const char *members);

/* ---- Each of these texts is good until the same function is next called. ---- */

const char *text_at(const tl_db *db, const char *table, tl_id id, const char *path);
const char *unknown_in(const tl_db *db); // sorted, as "link:likes things things.name"

// Has an observer log each event as "+hp.a", "~hp.a", "-likes.ab" or, for an entity, "+a" and "!a".
void listen_to(tl_db *db, tl_origin expected);
const char *heard(void); // sorted; empties the log

#define READS(actual, expected)                                                                              \
    do {                                                                                                     \
        const char *reading = actual;                                                                        \
        cr_assert(!strcmp(reading, expected), "got \"%s\", not \"%s\"", reading, expected);                  \
    } while (0)

#define HOLDS(db, expected) cr_assert(dump_is(db, expected))
#define EQUAL(db, other) cr_assert(dumps_equal(db, other))

#endif

// Databases written as text in the tests. In a draft, ' stands for " and @a for the id A, with its quotes.
// All that these return lasts until the test ends.
#ifndef TEST_DRAFT_H
#define TEST_DRAFT_H

#include <taula/text.h>

#include "persist/dump.h"
#include "persist/sample.h"
#include "persist/sample_grid.h"
#include "support/unit.h"

void draft_end(void);
#define TEXT_TEST(suite, name) Test(suite, name, .fini = draft_end)
#define READS(actual, expected)                                                                              \
    cr_assert_str_eq(actual, expected, "got:\n%s\nexpected:\n%s", actual, expected)

// A shop with items, an attribute, links and layers, in the canonical form.
extern const char shop[];

// The shop, and a table `mobs` that refers to its items: in a field, in a list of structs, and by a stand-in.
const char *shop_with_mobs(void);

tl_db *new_db(void);
tl_db *kept(tl_db *db);

// A filled sample with its grids.
sample whole_sample(heap *owner);

const char *undrafted(const char *draft);
const char *drafted(const char *text);

// Replaces the first of each text with the one after it.
const char *changed(const char *draft, const char *const *pairs);
#define CHANGED(draft, ...) changed(draft, (const char *const[]){__VA_ARGS__, NULL})

tl_status load_draft(tl_db *db, const char *draft);
tl_db *db_of(const char *draft);
const char *text_of(tl_db *db);
const char *draft_of(tl_db *db);

// A line for each: "subject: before -> after", with "none" for what is absent.
const char *differences(tl_db *before, tl_db *after);

typedef struct outcome {
    tl_status status;
    tl_db *db;
    const char *conflicts; // a line for each: "subject: cause: base | ours | theirs"
} outcome;

outcome merged(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer);

// How many a seeded test tries: 100, or $TAULA_SEEDS.
uint64_t seeds(void);

#endif

// A small database with every kind of table, link and field. The fixtures hold it, so it must not change.
#ifndef TEST_SAMPLE_H
#define TEST_SAMPLE_H

#include <taula/taula.h>

#include "support/heap.h"
#include "support/random.h"

typedef struct Part {
    const char *label;
    float weight;
} Part;

typedef struct Thing {
    const char *name; // the key
    bool flag;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    const char *note, *json;
    char code[4];
    tl_list blob;
    int8_t mood;
    uint16_t traits;
    tl_id other, owner;
    int32_t maybe;
    bool has_maybe;
    int16_t grid[3];
    Part part;
    tl_list tags, parts; // of text, and of Part
} Thing;

typedef struct sample {
    tl_db *db;
    tl_table *things;        // records of Thing
    tl_table *hp, *boss;     // an attribute of 4 opaque bytes, and a tag
    tl_table *clock;         // a resource with the int64_t "tick"
    tl_table *selected;      // a transient tag
    tl_link *likes, *parent; // with 4 bytes of data; acyclic and cascading
    tl_link *hovers;         // transient
} sample;

#define A id_of('a')
#define B id_of('b')
#define C id_of('c')
#define D id_of('d')
#define E id_of('e')

// These end the process if the library refuses. `owner` may be NULL.
sample sample_new(heap *owner);

// A, B and C are things: the lowest values, the highest, and the defaults. D has only hp, and E nothing.
void sample_fill(const sample *s);
extern const Thing sample_lowest, sample_highest;

// Sets the clock to `tick`, and makes a few writes of any kind that follow from it and from the content.
void sample_edit(const sample *s, int64_t tick);

// The same, as a transaction with a label. Returns what the commit does.
tl_status sample_commit(const sample *s, int64_t tick);

int64_t sample_tick(const sample *s);

// The journal and the change set among the fixtures take a filled sample through this many commits.
#define SAMPLE_FIXTURE_TICKS 20

#endif

// Bodies that pass the checksums but break a rule of docs/formats.md, written out byte by byte.
#include "persist/desk.h"
#include "persist/frames.h"

enum { KIND_AT = 12, DATABASE = 1, CHANGE_SET = 2 };
enum { DESCRIBE = 1, MOVE = 7, PATCH = 8, COMMIT = 9 };
enum { ORDERED = 16 }; // with an entry's kind

#define EIGHT_ZEROS 0, 0, 0, 0, 0, 0, 0, 0
#define ID(n) EIGHT_ZEROS, n, 0, 0, 0, 0, 0, 0, 0
#define NAME(letter) 2, letter
#define END 255, 255, 255, 255
#define ENTITY(n) n, 0, 0, 0
#define EDGE(from, to) ENTITY(from), ENTITY(to)

// A list of one field, "f", up to its own list of fields.
#define ONE_FIELD(type, flags) 1, NAME('f'), 0, 0, 0, 0, 0, type, flags, 0, 0, 0, EIGHT_ZEROS, EIGHT_ZEROS, 0
#define THRICE(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define NINE_STRUCTS THRICE(THRICE(ONE_FIELD(TL_STRUCT, 0)))

// Starts of a database. The table's field is a list of bytes that defaults to [7], and an index's path
// follows.
#define INDEXED_TABLE 1, TL_RECORD_TABLE, NAME('t'), ONE_FIELD(TL_U8, 1), 0, 1, 7, 1, 0, 1
#define LINK_AND_ENTITIES(kind) 1, TL_LINK_TABLE, NAME('l'), 0, kind, 0, 0, 0, 3, ID(1), ID(2), ID(3)
#define BIT_LAYER                                                                                            \
    1, TL_GRID_TABLE, NAME('g'), NAME('l'), 64, 64, 1, 0, TL_BOOL, 1, THRICE(EIGHT_ZEROS), EIGHT_ZEROS

typedef struct flaw {
    const char *words;
    unsigned char body[1024]; // the zeros after what is written keep a reader from running out first
} flaw;

static void is_refused(unsigned char kind, const flaw *own, tl_status status) {
    unsigned char frame[HEADER_SIZE + sizeof own->body] = "Taula\r\n";
    frame[VERSION_AT] = 1, frame[KIND_AT] = kind;
    memcpy(frame + HEADER_SIZE, own->body, sizeof own->body);
    frame_mend((bytes){frame, sizeof frame});
    tl_db *const readers[] = {bare_db(), first.db};
    for (size_t i = 0; i < 2; i++) {
        const char *before = dumped(readers[i]);
        const tl_status got = kind == DATABASE ? tl_db_load_memory(readers[i], frame, sizeof frame)
                                               : tl_db_apply(readers[i], frame, sizeof frame, NULL);
        cr_expect(got == status && strstr(tl_last_error(), own->words), "not \"%s\" but %d: %s", own->words,
                  (int)got, tl_last_error());
        HOLDS(readers[i], before);
        READS(unknown_in(readers[i]), "");
    }
    discard(readers[0]);
}

STORE_TEST(malformed, a_database_is_refused_with_the_rule_that_it_breaks) {
    static const flaw flaws[] = {
        {"an entity is nil, or is there twice", {0, 1, ID(0)}},
        {"an entity is nil, or is there twice", {0, 2, ID(1), ID(1)}},
        {"never saved", {1, TL_EVENT_TABLE, NAME('t')}},
        {"never saved", {1, TL_FEED_TABLE, NAME('t')}},
        {"never saved", {1, TL_SYSTEM_TABLE, NAME('t')}},
        {"never saved", {1, 15, NAME('t')}},
        {"only record tables and attributes can be ordered", {1, ORDERED | TL_RESOURCE_TABLE, NAME('t')}},
        {"structs nest too deep", {1, TL_RECORD_TABLE, NAME('t'), NINE_STRUCTS, NINE_STRUCTS}},
        {"an index has no fields", {INDEXED_TABLE, 0}},
        {"an index takes only single values", {INDEXED_TABLE, NAME('f')}},
        {"a field that cannot have one", {INDEXED_TABLE, 5, 'f', '[', '0', ']'}},
        {"an edge is there twice", {LINK_AND_ENTITIES(TL_MANY_TO_MANY), EDGE(0, 1), EDGE(0, 1)}},
        {"several edges where it can have one", {LINK_AND_ENTITIES(TL_MANY_TO_ONE), EDGE(0, 1), EDGE(0, 2)}},
        {"several edges where it can have one", {LINK_AND_ENTITIES(TL_ONE_TO_MANY), EDGE(0, 2), EDGE(1, 2)}},
        {"an edge has one end", {LINK_AND_ENTITIES(TL_MANY_TO_MANY), ENTITY(0), END}},
        {"is not a chunk", {BIT_LAYER, ID(1), 1}},
    };
    for (size_t i = 0; i < sizeof flaws / sizeof *flaws; i++)
        is_refused(DATABASE, &flaws[i], TL_ERR_FORMAT);
}

STORE_TEST(malformed, a_change_set_may_not_move_a_resource) {
    is_refused(CHANGE_SET,
               &(flaw){"a row that has no place", {DESCRIBE, 0, TL_RESOURCE_TABLE, NAME('t'), 0, 0, 0, MOVE}},
               TL_ERR_FORMAT);
}

// A table whose one field is a list of TL_U8, and the start of a patch of one of its rows.
#define PATCH_OF_LIST                                                                                        \
    DESCRIBE, 0, TL_RECORD_TABLE, NAME('t'), ONE_FIELD(TL_U8, 1), 0, 0, 0, PATCH, 0, 0, ID(1)

STORE_TEST(malformed, a_commit_or_a_patch_is_refused_with_the_rule_that_it_breaks) {
    static const flaw flaws[] = {
        {"a commit is longer than the rest", {COMMIT, 0, EIGHT_ZEROS, 0, 0, 8}},
        {"a label has no end", {COMMIT, 0, EIGHT_ZEROS, NAME('l'), 1}},
        {"it patches what has no fields", {DESCRIBE, 0, TL_ATTRIBUTE_TABLE, NAME('t'), 0, 0, 0, PATCH}},
        {"a number is too large", {PATCH_OF_LIST, 5}},
        {"a patch does not suit its field", {PATCH_OF_LIST, 2}},
        {"the fields of a patch are out of order", {PATCH_OF_LIST, 1, 0, 0, 1}},
        {"a number is too large", {PATCH_OF_LIST, 3, 1, 3}},
        {"a splice does not fit its list", {PATCH_OF_LIST, 3, 1, 1, 2, 7, 7}},
    };
    for (size_t i = 0; i < sizeof flaws / sizeof *flaws; i++)
        is_refused(CHANGE_SET, &flaws[i], TL_ERR_FORMAT);
}

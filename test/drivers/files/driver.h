// A writer edits a database's file while an outsider, such as git, replaces, restores and removes that file
// and its journal, between any two of the writer's calls to the system.
//
// Every edit adds a row with a number of its own, so a database's content is a set of those marks.
#ifndef FILES_DRIVER_H
#define FILES_DRIVER_H

#include <taula/taula.h>
#include <taula/text.h>

#include "persist/disk.h"
#include "support/random.h"
#include "support/require.h"

#define MAX_MARKS 64
#define MAX_SHELVED 256

typedef uint64_t marks;

typedef struct version {
    bytes content;
    marks held;
} version;

typedef struct scene {
    uint64_t random;
    const char *path, *journal;
    bool text;
    unsigned next_mark;

    marks placed;         // of the version that the outsider has last put in place: a load must find these
    marks current;        // and these, which were acknowledged or loaded since
    marks owed;           // each must be found with some version of the file
    marks refused;        // which may be dropped even if the outsider brings back a journal that has them
    marks seen;           // by the outsider, during the writer's present step
    bool journal_changed; // likewise

    version files[MAX_SHELVED]; // every version that the outsider has made or taken away
    bytes journals[MAX_SHELVED];
    size_t file_count, journal_count;
} scene;

/* ---- marks.c ---- */

tl_db *new_database(void);
marks marks_in(const tl_db *db);
marks new_mark(scene *own);
void add_marks(tl_db *db, marks added);

// What a load finds; nothing if the file is absent.
marks load_marks(const char *path);

// Those of `wanted` that a load finds with the file as it is, or as it has ever been shelved.
marks recoverable(const scene *own, marks wanted);

/* ---- outsider.c ---- */

void outsider_act(scene *own, bool amid_step);
void outsider_free(scene *own);

// All the files in the folder, as a killed writer would leave them.
typedef struct folder_copy {
    char names[32][64];
    bytes contents[32];
    size_t count;
} folder_copy;

void folder_remember(folder_copy *copy);
void folder_empty(void);
void folder_restore(folder_copy *copy); // and frees the copy

/* ---- calls.c ---- */

// If not NULL, it runs before each call on a file, except those that it makes itself.
extern void (*before_call)(void);
extern bool locks_work;

#endif

// Databases as sets of marks, and which of those the files on disk can give back.
#define _GNU_SOURCE
#include <string.h>

#include "driver.h"

#define PROBE "probe"

static tl_id id_of_mark(unsigned mark) {
    return (tl_id){1, mark};
}

tl_db *new_database(void) {
    static const tl_field fields[] = {{.name = "n", .type = TL_U8}};
    tl_db *db = tl_db_new(NULL);
    REQUIRE(db && tl_db_add_table(db, &(tl_table_desc){.name = "marks", TL_FIELDS(fields)}));
    return db;
}

marks marks_in(const tl_db *db) {
    const tl_table *table = tl_db_find_table(db, "marks");
    marks found = 0;
    for (size_t i = 0; i < tl_table_count(table); i++)
        found |= (marks)1 << tl_table_ids(table)[i].lo;
    return found;
}

marks new_mark(scene *own) {
    REQUIRE(own->next_mark < MAX_MARKS);
    return (marks)1 << own->next_mark++;
}

void add_marks(tl_db *db, marks added) {
    for (unsigned mark = 0; mark < MAX_MARKS; mark++)
        if (added >> mark & 1)
            REQUIRE_OK(tl_table_set(tl_db_find_table(db, "marks"), id_of_mark(mark), NULL));
}

marks load_marks(const char *path) {
    tl_db *db = new_database();
    const tl_status status = tl_db_load_any(db, path);
    if (status != TL_ERR_NOT_FOUND) REQUIRE_OK(status);
    const marks found = marks_in(db);
    tl_db_free(db);
    return found;
}

// Gives PROBE a copy of each journal, or takes those away again.
static void mirror_journals(const scene *own, const folder_copy *copy, bool wanted) {
    for (size_t i = 0; i < copy->count; i++) {
        char name[128];
        if (strncmp(copy->names[i], own->journal, strlen(own->journal)) != 0) continue;
        snprintf(name, sizeof name, PROBE "%s", copy->names[i] + strlen(own->path));
        if (wanted) file_write(name, copy->contents[i].data, copy->contents[i].size);
        if (!wanted) REQUIRE(!remove(name));
    }
}

marks recoverable(const scene *own, marks wanted) {
    marks found = load_marks(own->path);
    for (size_t i = 0; i < own->file_count; i++)
        found |= own->files[i].held;
    if (!(wanted & ~found)) return wanted;
    folder_copy copy;
    folder_remember(&copy);
    mirror_journals(own, &copy, true);
    for (size_t i = own->file_count; i-- && (wanted & ~found);) {
        file_write(PROBE, own->files[i].content.data, own->files[i].content.size);
        found |= load_marks(PROBE);
    }
    remove(PROBE);
    mirror_journals(own, &copy, false);
    for (size_t i = 0; i < copy.count; i++)
        free(copy.contents[i].data);
    return wanted & found;
}

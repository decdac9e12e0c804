// What other programs do to the files. The outsider keeps all that it takes away, as git does.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver.h"

/* ---- The whole folder ---- */

void folder_remember(folder_copy *copy) {
    DIR *listing = opendir(".");
    REQUIRE(listing);
    copy->count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (*entry->d_name == '.') continue;
        REQUIRE(copy->count < sizeof copy->names / sizeof *copy->names);
        REQUIRE(strlen(entry->d_name) < sizeof *copy->names);
        memcpy(copy->names[copy->count], entry->d_name, strlen(entry->d_name) + 1);
        copy->contents[copy->count++] = file_read(entry->d_name);
    }
    closedir(listing);
}

void folder_empty(void) {
    folder_copy copy;
    folder_remember(&copy);
    for (size_t i = 0; i < copy.count; i++) {
        REQUIRE(!remove(copy.names[i]));
        free(copy.contents[i].data);
    }
}

// Without locks in the file system, the next writer would wait ten seconds for the lock of the killed one.
void folder_restore(folder_copy *copy) {
    folder_empty();
    for (size_t i = 0; i < copy->count; i++) {
        if (locks_work || !strstr(copy->names[i], "-lock"))
            file_write(copy->names[i], copy->contents[i].data, copy->contents[i].size);
        free(copy->contents[i].data);
    }
}

/* ---- The file ---- */

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

// Takes the bytes over.
static const version *shelve(scene *own, bytes content) {
    tl_db *db = new_database();
    REQUIRE_OK((own->text ? tl_db_load_text : tl_db_load_memory)(db, content.data, content.size));
    REQUIRE(own->file_count < MAX_SHELVED);
    own->files[own->file_count] = (version){content, marks_in(db)};
    tl_db_free(db);
    return &own->files[own->file_count++];
}

// It has as many rows as `model`, if that has any, and so the same size.
static const version *make_version(scene *own, marks model) {
    tl_db *db = new_database();
    tl_buffer saved;
    add_marks(db, (model & (model - 1)) | new_mark(own));
    REQUIRE_OK((own->text ? tl_db_save_text : tl_db_save_memory)(db, &saved));
    const bytes content = {malloc(saved.size), saved.size};
    REQUIRE(content.data);
    memcpy(content.data, saved.data, saved.size);
    tl_buffer_free(&saved);
    tl_db_free(db);
    return shelve(own, content);
}

static void write_anew(const char *path, bytes content) {
    file_write("incoming", content.data, content.size);
    REQUIRE(!rename("incoming", path));
}

static void write_in_place_at_the_same_time(const char *path, bytes content) {
    struct stat facts;
    REQUIRE(!stat(path, &facts));
    file_write(path, content.data, content.size);
    REQUIRE(!utimensat(AT_FDCWD, path, (struct timespec[]){facts.st_atim, facts.st_mtim}, 0));
}

static void change_file(scene *own) {
    const bool present = exists(own->path);
    const marks held = present ? shelve(own, file_read(own->path))->held : 0;
    const size_t choice = random_below(&own->random, 5);
    if (!choice) {
        remove(own->path);
        own->placed = 0;
        return;
    }
    const bool restores = choice < 3 && own->file_count;
    const version *next =
        restores ? &own->files[random_below(&own->random, own->file_count)] : make_version(own, held);
    if (present && random_below(&own->random, 2)) {
        write_in_place_at_the_same_time(own->path, next->content);
    } else {
        write_anew(own->path, next->content);
    }
    // No writer can tell that a version has been replaced by itself, and that may be one that it is
    // withdrawing.
    own->placed = next->held == held ? own->placed & held : next->held;
}

/* ---- The journal ---- */

// Two journals with different edits to one version make every writer refuse, until a person has chosen.
static bool rivals_a_kept_journal(const scene *own, bytes content) {
    enum { HEAD = 48 };
    folder_copy copy;
    bool rivals = false;
    folder_remember(&copy);
    for (size_t i = 0; i < copy.count; i++) {
        const bytes kept = copy.contents[i];
        if (strlen(copy.names[i]) > strlen(own->journal) && kept.size > HEAD && content.size > HEAD)
            rivals |= memcmp(kept.data, content.data, HEAD) == 0;
        free(kept.data);
    }
    return rivals;
}

// A write in place while the writer is writing too would mix the two, so that is only done between steps.
static void change_journal(scene *own, bool amid_step) {
    const bool present = exists(own->journal);
    REQUIRE(own->journal_count < MAX_SHELVED);
    if (present) own->journals[own->journal_count++] = file_read(own->journal);
    const bool in_place = present && !amid_step && random_below(&own->random, 2);
    if (own->journal_count && random_below(&own->random, 2)) {
        const bytes content = own->journals[random_below(&own->random, own->journal_count)];
        if (rivals_a_kept_journal(own, content)) return;
        (in_place ? write_in_place_at_the_same_time : write_anew)(own->journal, content);
    } else if (in_place) {
        file_write(own->journal, "", 0);
    } else {
        remove(own->journal);
    }
}

void outsider_act(scene *own, bool amid_step) {
    own->seen |= load_marks(own->path);
    if (own->text || random_below(&own->random, 3)) {
        change_file(own);
        own->current = amid_step ? 0 : load_marks(own->path) & ~own->refused;
        return;
    }
    if (exists(own->path)) shelve(own, file_read(own->path));
    // What the outsider destroys is no longer owed, and what it brings back is owed again.
    const marks before = recoverable(own, own->owed);
    change_journal(own, amid_step);
    own->journal_changed = true;
    const marks now = load_marks(own->path);
    own->owed = (own->owed & ~before) | recoverable(own, own->owed);
    own->owed |= now & ~own->seen & ~own->refused;
    own->current = amid_step ? own->current & now : now & ~own->refused;
}

void outsider_free(scene *own) {
    while (own->file_count)
        free(own->files[--own->file_count].content.data);
    while (own->journal_count)
        free(own->journals[--own->journal_count].data);
}

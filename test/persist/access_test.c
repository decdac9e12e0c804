// What a save respects and keeps: permissions, owners and links.
#define _GNU_SOURCE
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "persist/desk.h"

enum { OWNER = 61001, TEAM = 61002, MATE = 61003 };

static struct stat facts_of(const char *path) {
    struct stat facts;
    cr_assert(!lstat(path, &facts));
    return facts;
}

static void access_is(const char *path, uid_t owner, gid_t group, mode_t mode) {
    const struct stat facts = facts_of(path);
    cr_assert(facts.st_uid == owner && facts.st_gid == group && (facts.st_mode & 0777) == mode, "%u:%u %o",
              facts.st_uid, facts.st_gid, facts.st_mode);
}

// Saves as this user, who is in TEAM or in no further group.
static tl_status save_as(uid_t user, bool in_team) {
    cr_assert(!chmod(".", 0777) && !setgroups(in_team, &(gid_t){TEAM}) && !setegid(user) && !seteuid(user));
    const tl_status status = tl_db_save(first.db, SAVED);
    cr_assert(!seteuid(0) && !setegid(0));
    return status;
}

STORE_TEST(access, a_read_only_file_takes_no_save_and_no_commit) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    const char *before = dumped(first.db);
    cr_assert(!chmod(SAVED, 0444));
    FAILS(sample_commit(&first, 2), TL_ERR_IO, "read-only");
    FAILS(sample_commit(&first, 2), TL_ERR_IO, "read-only");
    FAILS(tl_db_checkpoint(first.db), TL_ERR_IO, "read-only");
    OK(tl_db_close_journal(first.db));
    FAILS(tl_db_save(bare_db(), SAVED), TL_ERR_IO, "read-only");
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    disk_holds(before);
    cr_assert_eq(folder_count(), 2);
    cr_assert(!chmod(SAVED, 0644));
    OK(sample_commit(&first, 2));
    disk_is_current();
}

Test(access, a_save_keeps_the_owner_and_the_group_as_far_as_the_user_may) {
    if (geteuid() != 0) cr_skip_test("only root can act as other users");
    desk_open();
    OK(tl_db_save(first.db, SAVED));
    cr_assert(!chown(SAVED, OWNER, TEAM) && !chmod(SAVED, 0664));
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(tl_db_checkpoint(first.db));
    OK(tl_db_close_journal(first.db));
    access_is(SAVED, OWNER, TEAM, 0664);
    access_is(JOURNAL, OWNER, TEAM, 0664);
    FAILS(save_as(MATE, false), TL_ERR_IO, "read-only");
    OK(save_as(MATE, true));
    access_is(SAVED, MATE, TEAM, 0664);
    OK(save_as(MATE, false));
    access_is(SAVED, MATE, MATE, 0644);
    desk_close();
}

#ifdef __linux__
Test(access, a_save_keeps_the_access_list) {
    // Version 2, and then a tag, permissions and an id for the owner, user 7, the group, the mask and others.
    static const uint16_t list[] = {2, 0,      1,      6,  0xffff, 0xffff, 2,      6,  7, 0,      4,
                                    0, 0xffff, 0xffff, 16, 6,      0xffff, 0xffff, 32, 0, 0xffff, 0xffff};
    static const char name[] = "system.posix_acl_access";
    char kept[sizeof list];
    desk_open();
    OK(tl_db_save(first.db, SAVED));
    if (setxattr(SAVED, name, list, sizeof list, 0) != 0) {
        desk_close();
        cr_skip_test("this file system has no access lists");
    }
    OK(tl_db_save(first.db, SAVED));
    cr_assert(getxattr(SAVED, name, kept, sizeof kept) == sizeof list && !memcmp(kept, list, sizeof list));
    desk_close();
}
#endif

STORE_TEST(access, links_to_a_file_that_is_not_there_yet_are_followed) {
    cr_assert(!symlink("second", "link") && !symlink("./" SAVED, "second") &&
              !symlink("absent/file", "astray"));
    FAILS(tl_db_load(first.db, "link"), TL_ERR_NOT_FOUND, "no such file");
    OK(tl_db_save(first.db, "link"));
    disk_is_current();
    FAILS(tl_db_load(first.db, "astray"), TL_ERR_NOT_FOUND, "no such file");
    FAILS(tl_db_save(first.db, "astray"), TL_ERR_IO, "absent/file");
    cr_assert(S_ISLNK(facts_of("link").st_mode) && S_ISLNK(facts_of("astray").st_mode) &&
              folder_count() == 4);
}

STORE_TEST(access, a_link_that_comes_to_lead_to_another_file_is_a_new_version) {
    OK(tl_db_save(bare_db(), "other"));
    const bytes other = contents("other");
    cr_assert(!symlink(SAVED, "link"));
    OK(tl_db_save(first.db, "link"));
    cr_assert(!remove("link") && !symlink("other", "link"));
    FAILS(tl_db_save(first.db, "link"), TL_ERR_CONFLICT, "another program has changed");
    cr_assert(file_holds("other", other));
}

STORE_TEST(access, a_hard_link_keeps_the_former_content_even_if_a_killed_save_has_left_it) {
    OK(tl_db_save(first.db, SAVED));
    const bytes former = contents(SAVED);
    cr_assert(!link(SAVED, "backup") && !link(SAVED, SAVED ".saving"));
    sample_edit(&first, 1);
    OK(tl_db_save(first.db, SAVED));
    disk_is_current();
    cr_assert(file_holds("backup", former) && folder_count() == 2);
}

STORE_TEST(access, a_name_with_no_room_for_a_suffix_can_be_saved) {
    char name[256] = "";
    memset(name, 'n', sizeof name - 1);
    OK(tl_db_save(first.db, name));
    OK(tl_db_load(first.db, name));
    OK(tl_db_save(first.db, name));
    cr_assert_eq(folder_count(), 1);
}

// An asset catalogue: loads a project's assets and the references between them into a database, answers what
// an editor would ask, deletes an asset and undoes that, and then saves and reopens it all.
#include <stdio.h>
#include <stdlib.h>

#include <taula/taula.h>

#include "csv.h"

typedef struct Asset {
    const char *path;
} Asset;

static const tl_field asset_fields[] = {TL_FIELD(Asset, path, TL_TEXT, .key = true)};

typedef struct Score {
    size_t count;
    const char *path;
} Score;

TL_TABLE(asset_table, Asset)
TL_TABLE(score_table, Score)

typedef struct Catalogue {
    tl_db *db;
    asset_table assets;
    tl_table *missing; // a placeholder for each asset that is referred to but absent
    tl_link *uses, *used_by;
    size_t unused; // kept up to date by an observer
} Catalogue;

static void must(bool done) {
    if (!done) fprintf(stderr, "%s\n", tl_last_error()), exit(1);
}

static void count_unused(const tl_event *event, void *unused) {
    *(size_t *)unused += event->kind == TL_ADDED ? 1 : (size_t)-1;
}

static void set_up(Catalogue *own) {
    own->db = tl_db_new(NULL);
    own->assets =
        asset_table_in(own->db, tl_db_add_table, &(tl_table_desc){.name = "assets", TL_FIELDS(asset_fields)});
    own->missing = tl_db_add_table(own->db, &(tl_table_desc){.name = "missing"});
    own->uses = tl_db_add_link(own->db, &(tl_link_desc){.name = "uses", .inverse_name = "used by"});
    own->used_by = tl_link_inverse(own->uses);
    tl_query *unused = tl_query_new(
        own->db, (tl_term[]){{.table = own->assets.raw}, {.link = own->used_by, .access = TL_WITHOUT}}, 2);
    const tl_observer_desc observer = {
        .query = unused, .events = TL_ADDED | TL_REMOVED, .callback = count_unused, .ctx = &own->unused};
    must(own->missing && unused && !tl_observer_add(own->db, &observer, NULL));
}

static const char *load_asset(const char *guid, const char *path, void *catalogue) {
    tl_id id;
    return tl_id_parse(guid, &id) || asset_table_insert(((Catalogue *)catalogue)->assets, id, &(Asset){path})
               ? tl_last_error()
               : NULL;
}

static tl_status find_or_stand_in(Catalogue *own, const char *guid, tl_id *id) {
    const tl_status status = tl_id_parse(guid, id);
    return status || tl_entity_alive(own->db, *id) ? status : tl_table_set(own->missing, *id, NULL);
}

static const char *load_reference(const char *from_guid, const char *to_guid, void *catalogue) {
    Catalogue *own = catalogue;
    tl_id from, to;
    return find_or_stand_in(own, from_guid, &from) || find_or_stand_in(own, to_guid, &to) ||
                   tl_link_add(own->uses, from, to)
               ? tl_last_error()
               : NULL;
}

static size_t count_users(const Catalogue *own, tl_id id) {
    return tl_link_targets(own->used_by, id, NULL, 0);
}

// The real assets that can be reached along a link.
static size_t count_reached(const Catalogue *own, const tl_link *link, tl_id id) {
    tl_table *reached = tl_link_walk(link, id);
    size_t count = 0;
    must(reached);
    for (size_t i = 0; i < tl_table_count(reached); i++)
        count += asset_table_has(own->assets, tl_table_ids(reached)[i]);
    tl_table_free(reached);
    return count;
}

static size_t count_pulled_in(const Catalogue *own, tl_id id) {
    return count_reached(own, own->uses, id);
}

static int highest_first(const Score *a, const Score *b, void *ctx) {
    (void)ctx;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->path, b->path);
}

// Prints the three highest among the assets whose paths end in `suffix`, and returns the first; nil if none.
static tl_id rank(const Catalogue *own, const char *title, const char *suffix,
                  size_t (*score)(const Catalogue *, tl_id)) {
    score_table scores = score_table_new();
    TL_EACH (asset_table, own->assets, it) {
        const char *path = it.row->path, *end = path + strlen(path);
        if (strlen(path) >= strlen(suffix) && strcmp(end - strlen(suffix), suffix) == 0)
            must(!score_table_set(scores, it.id, &(Score){score(own, it.id), path}));
    }
    must(!score_table_sort(scores, highest_first, NULL));
    printf("\n%s\n", title);
    for (size_t i = 0; i < 3 && i < score_table_count(scores); i++)
        printf("%6zu  %s\n", score_table_rows(scores)[i].count, score_table_rows(scores)[i].path);
    const tl_id first = score_table_count(scores) ? score_table_ids(scores)[0] : tl_id_nil();
    score_table_free(scores);
    return first;
}

static void print_totals(const Catalogue *own) {
    size_t broken = 0;
    for (size_t i = 0; i < tl_table_count(own->missing); i++)
        broken += count_users(own, tl_table_ids(own->missing)[i]);
    printf("%zu assets, %zu references (%zu to absent assets), %zu assets unused\n",
           asset_table_count(own->assets), tl_table_count(tl_link_table(own->uses)), broken, own->unused);
}

// Returns the most used asset.
static tl_id report(const Catalogue *own) {
    print_totals(own);
    const tl_id most_used = rank(own, "Most used:", "", count_users);
    rank(own, "Scenes, by the other assets that they pull in:", ".unity", count_pulled_in);
    return most_used;
}

static bool delete_and_undo(Catalogue *own, const char *path) {
    const tl_value key = tl_text(path);
    const tl_id id = tl_index_find(tl_table_find_index(own->assets.raw, "path"), &key);
    if (tl_id_is_nil(id)) {
        fprintf(stderr, "there is no asset '%s'\n", path);
        return false;
    }
    printf("\nDeleting %s would break %zu references and affect %zu assets. Without it:\n", path,
           count_users(own, id), count_reached(own, own->used_by, id));
    must(!tl_db_begin(own->db, "Delete asset") && !asset_table_remove(own->assets, id) &&
         !tl_db_commit(own->db));
    print_totals(own);
    must(!tl_db_undo(own->db));
    printf("After undoing \"%s\":\n", tl_db_step(own->db, 0).label);
    print_totals(own);
    return true;
}

static void save_and_reopen(const Catalogue *own, const char *file) {
    Catalogue reopened = {0};
    set_up(&reopened);
    must(!tl_db_save(own->db, file) && !tl_db_load(reopened.db, file));
    printf("\nSaved to %s, and reopened:\n", file);
    report(&reopened);
    tl_db_free(reopened.db);
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4)
        return fprintf(stderr, "usage: catalogue FILE_TO_SAVE FOLDER [ASSET_TO_DELETE]\n"
                               "FOLDER has assets.csv and dependencies.csv.\n"),
               2;
    Catalogue own = {0};
    set_up(&own);
    bool done = csv_read(argv[2], "assets.csv", "guid", "path", load_asset, &own) &&
                csv_read(argv[2], "dependencies.csv", "from_guid", "to_guid", load_reference, &own);
    const Asset *most_used = done ? asset_table_get(own.assets, report(&own)) : NULL;
    if (done && (argc == 4 || most_used)) done = delete_and_undo(&own, argc == 4 ? argv[3] : most_used->path);
    if (done) save_and_reopen(&own, argv[1]);
    tl_db_free(own.db);
    return done ? 0 : 1;
}

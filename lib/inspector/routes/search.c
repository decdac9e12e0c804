// Finding entities by their names, for a picker.
#include "inspector/routes/routes.h"

#define DEFAULT_LIMIT 20
#define MAX_LIMIT 100

// How many rows are read between two looks at the clock.
#define ROWS_PER_STEP 32

// How an entity matches the text, from the best to the worst.
typedef enum match_quality {
    IS_KEY,      // the text is its key or id
    NAME_STARTS, // its name starts with the text, or the last part of that does if it is a path
    NAME_HAS_TEXT,
    NAME_HAS_WORDS,  // its name has each word of the text
    ABOUT_HAS_WORDS, // each word is in its name, or in the names of what it refers to
    NO_MATCH
} match_quality;

typedef struct name_match {
    uint64_t score; // the lower the better: its quality, and then the length of its name
    tl_id id;
} name_match;

typedef struct name_search {
    const char *wanted; // the text, in lower case
    size_t limit;
    bool all_tables; // it goes through every record table, and not just one table
    tl_id keyed;     // the entity whose key is the text, or nil

    const tli_table_model *model, *end;
    size_t row;

    size_t total; // of matches
    size_t count; // of those in `best`
    name_match best[MAX_LIMIT + 1];
} name_search;

static bool is_among_best(const name_search *search, tl_id id) {
    for (size_t i = 0; i < search->count; i++)
        if (tl_id_equal(search->best[i].id, id)) return true;
    return false;
}

// Keeps `best` sorted. When that is full, its worst match is pushed into the spare place at its end.
static void add_match(name_search *search, name_match match) {
    TLI_ASSERT(search->count <= search->limit && search->limit <= MAX_LIMIT);
    search->total++;
    const bool is_full = search->count == search->limit;
    if (is_full && (!search->count || search->best[search->count - 1].score <= match.score)) return;
    if (is_among_best(search, match.id)) return; // a row that has moved may be seen twice
    size_t at = search->count;
    while (at > 0 && search->best[at - 1].score > match.score) {
        search->best[at] = search->best[at - 1];
        at--;
    }
    search->best[at] = match;
    if (!is_full) search->count++;
}

// Spaces separate the `words`.
static bool has_words(const char *text, const char *words) {
    const size_t size = strlen(text);
    words += strspn(words, " ");
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (!memmem(text, size, words, length)) return false;
        words += length;
        words += strspn(words, " ");
    }
    return true;
}

static match_quality match_name(const char *name, const char *wanted) {
    if (!has_words(name, wanted)) return NO_MATCH;
    const char *found = strstr(name, wanted);
    if (!found) return NAME_HAS_WORDS;
    if (found == name) return NAME_STARTS;
    const char *slash = strrchr(name, '/');
    if (slash && strncmp(slash + 1, wanted, strlen(wanted)) == 0) return NAME_STARTS;
    return NAME_HAS_TEXT;
}

static void append_folded(tli_string *folded, tl_value text) {
    if (text.type) tli_fold(folded, text.as.text.chars, text.as.text.length);
}

// `folded` is scratch text.
static void examine(tli_reply *reply, name_search *search, tl_id id, tli_string *folded) {
    if (tl_id_equal(id, search->keyed)) return;
    folded->count = 0;
    append_folded(folded, tli_entity_name(reply->all, id, &reply->scratch));
    const size_t name_length = folded->count;
    match_quality quality = match_name(tli_string_text(folded), search->wanted);
    // Across all tables, this would bring in everything that refers to a match.
    if (quality == NO_MATCH && !search->all_tables) {
        tli_string_put(folded, " ");
        append_folded(folded, tli_entity_about(reply->all, id, &reply->scratch));
        if (has_words(tli_string_text(folded), search->wanted)) quality = ABOUT_HAS_WORDS;
    }
    if (quality == NO_MATCH) return;
    uint64_t score = (uint64_t)quality << 32;
    if (*search->wanted) score |= (uint32_t)name_length;
    add_match(search, (name_match){score, id});
}

static tl_status choose_tables(const tli_models *all, const tli_arg *args, name_search *search) {
    search->all_tables = !tli_arg_called(args, "table");
    if (search->all_tables) {
        search->model = all->items;
        search->end = all->items + all->count;
        return TL_OK;
    }
    tli_table_model *model;
    TLI_TRY(tli_arg_table(args, all, &model));
    if (!tli_model_has_entities(model))
        return TLI_FAIL(TL_ERR_ARG, "the rows of table '%s' are not entities", model->name);
    search->model = model;
    search->end = model + 1;
    return TL_OK;
}

static tl_status start_search(tli_poller *poller, tli_job *job) {
    name_search *search = tli_job_new_state(job, sizeof *search);
    if (!search) return TL_ERR_NOMEM;
    const char *text = "";
    search->limit = DEFAULT_LIMIT;
    TLI_TRY(tli_arg_text(job->args, "text", false, &text));
    TLI_TRY(tli_arg_size(job->args, "limit", MAX_LIMIT, &search->limit));
    TLI_TRY(choose_tables(&poller->models, job->args, search));

    tli_string *folded = &job->reply.scratch;
    folded->count = 0;
    tli_fold(folded, text, strlen(text));
    search->wanted = tli_arena_text(&job->arena, tli_string_text(folded), folded->count);
    if (!search->wanted) return TL_ERR_NOMEM;

    const tl_table *table = search->all_tables ? NULL : search->model->info.table;
    search->keyed = tli_entity_of_key(poller->db, table, tl_text(text));
    if (!tl_id_is_nil(search->keyed)) add_match(search, (name_match){IS_KEY, search->keyed});
    // That look-up may have run the host's callbacks. If they have changed the catalog, the job starts
    // afresh.
    job->again = tli_models_outdated(&poller->models);
    return TL_OK;
}

// Goes on through the table in hand, until its end or until the job pauses.
static void scan_table(tli_job *job, name_search *search, tli_string *folded) {
    const tl_table *table = search->model->info.table;
    if (search->all_tables && search->model->info.kind != TL_RECORD_TABLE) return;
    const size_t count = tl_table_count(table);
    while (search->row < count) {
        // With no text everything matches equally well, so the first rows will do.
        if (!*search->wanted && search->count == search->limit) {
            search->total += count - search->row;
            return;
        }
        examine(&job->reply, search, tl_table_ids(table)[search->row], folded);
        search->row++;
        if (search->row % ROWS_PER_STEP == 0 && tli_job_pause(job)) return;
    }
}

static void scan_tables(tli_job *job, name_search *search) {
    tli_string folded = {0};
    while (search->model < search->end) {
        scan_table(job, search, &folded);
        if (job->again) break;
        search->model++;
        search->row = 0;
    }
    if (folded.failed) job->reply.out.failed = true;
    tli_string_free(&folded);
}

tl_status tli_route_search(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_search(poller, job));
    name_search *search = job->state;
    if (!job->again) scan_tables(job, search);
    if (job->again) return TL_OK;

    tli_reply *reply = &job->reply;
    reply->about_all = true;
    tli_out_count(&reply->out, "total", search->total);
    tli_out_open(&reply->out, "ids", "[");
    for (size_t i = 0; i < search->count; i++)
        if (tl_entity_alive(poller->db, search->best[i].id))
            tli_reply_entity(reply, NULL, search->best[i].id);
    tli_string_put(&reply->out, "]");
    return TL_OK;
}

// Finding entities by their names, for a picker.
#include "inspector/poll/api.h"

#define MAX_FOUND 100

typedef enum fit { IS_KEY, STARTS, HAS_TEXT, HAS_WORDS, IS_ABOUT, UNFIT } fit;

// The lower the better: how well it fits, and then the length of its name.
typedef struct match {
    uint64_t score;
    tl_id id;
} match;

typedef struct search {
    const char *text, *folded;
    const tli_table_model *at, *end;
    bool records_only;
    size_t row, limit, count, total;
    tl_id keyed;
    match best[MAX_FOUND + 1];
} search;

static void offer(search *own, match found) {
    size_t at = own->count;
    own->total++;
    if (at == own->limit && (!at || own->best[at - 1].score <= found.score)) return;
    for (size_t i = 0; i < own->count; i++) // a row that has moved may be met twice
        if (tl_id_equal(own->best[i].id, found.id)) return;
    for (; at && own->best[at - 1].score > found.score; at--)
        own->best[at] = own->best[at - 1];
    own->best[at] = found;
    own->count += own->count < own->limit;
}

static bool has_words(const char *text, const char *words) {
    const size_t size = strlen(text);
    for (size_t length; *(words += strspn(words, " ")); words += length)
        if (!memmem(text, size, words, length = strcspn(words, " "))) return false;
    return true;
}

// A path is known by its last part.
static fit fit_of(const char *name, const char *wanted) {
    if (!has_words(name, wanted)) return UNFIT;
    const char *found = strstr(name, wanted), *slash = strrchr(name, '/');
    if (!found) return HAS_WORDS;
    return found == name || (slash && strncmp(slash + 1, wanted, strlen(wanted)) == 0) ? STARTS : HAS_TEXT;
}

static void add_folded(tli_string *folded, tl_value text) {
    if (text.type) tli_fold(folded, text.as.text.chars, text.as.text.length);
}

static void consider(tli_reply *reply, search *own, tl_id id, tli_string *folded) {
    folded->count = 0;
    add_folded(folded, tli_entity_name(reply->all, id, &reply->scratch));
    const size_t length = folded->count;
    fit found = fit_of(tli_string_text(folded), own->folded);
    // Among all tables, this would bring everything that refers to a match.
    if (found == UNFIT && !own->records_only) {
        tli_string_put(folded, " ");
        add_folded(folded, tli_entity_about(reply->all, id, &reply->scratch));
        if (has_words(tli_string_text(folded), own->folded)) found = IS_ABOUT;
    }
    if (found == UNFIT || tl_id_equal(id, own->keyed)) return;
    offer(own, (match){(uint64_t)found << 32 | (uint32_t)(*own->text ? length : 0), id});
}

static tl_status start(tl_inspector *inspector, tli_job *job) {
    search *own = tli_job_new_state(job, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    own->text = "", own->limit = 20;
    TLI_TRY(tli_arg_text(job->args, "text", false, &own->text));
    TLI_TRY(tli_arg_size(job->args, "limit", MAX_FOUND, &own->limit));
    tli_table_model *only = NULL;
    if (tli_arg_called(job->args, "table")) TLI_TRY(tli_job_table(inspector, job->args, &only));
    if (only && !tli_model_has_entities(only))
        return TLI_FAIL(TL_ERR_ARG, "the rows of table '%s' are not entities", only->name);
    own->records_only = !only;
    own->at = only ? only : inspector->models.items;
    own->end = own->at + (only ? 1 : inspector->models.count);
    tli_string *folded = &job->reply.scratch;
    folded->count = 0, tli_fold(folded, own->text, strlen(own->text));
    if (!(own->folded = tli_arena_text(&job->arena, tli_string_text(folded), folded->count)))
        return TL_ERR_NOMEM;
    own->keyed = tli_entity_of_key(inspector->db, only ? only->info.table : NULL, tl_text(own->text));
    if (!tl_id_is_nil(own->keyed)) offer(own, (match){IS_KEY, own->keyed});
    job->again = tli_models_outdated(&inspector->models); // a look-up may run the host's callbacks
    return TL_OK;
}

// With no text everything fits equally well, so the first rows will do.
static void scan(tli_job *job, search *own) {
    tli_string folded = {0};
    while (own->at < own->end) {
        const tl_table *table = own->at->info.table;
        const size_t count =
            own->records_only && own->at->info.kind != TL_RECORD_TABLE ? 0 : tl_table_count(table);
        if (own->row < count && !*own->text && own->count == own->limit)
            own->total += count - own->row, own->row = count;
        if (own->row >= count) {
            own->at++, own->row = 0;
            continue;
        }
        consider(&job->reply, own, tl_table_ids(table)[own->row++], &folded);
        if (own->row % 32 == 0 && tli_job_pause(job)) break;
    }
    job->reply.out.failed |= folded.failed;
    tli_string_free(&folded);
}

tl_status tli_route_search(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(start(inspector, job));
    search *own = job->state;
    if (!job->again) scan(job, own);
    if (job->again) return TL_OK;
    job->reply.about_all = true;
    tli_out_count(&job->reply.out, "total", own->total);
    tli_out_open(&job->reply.out, "ids", "[");
    for (size_t i = 0; i < own->count; i++)
        if (tl_entity_alive(inspector->db, own->best[i].id))
            tli_reply_entity(&job->reply, NULL, own->best[i].id);
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

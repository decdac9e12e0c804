// The list of problems: the values that break a rule, found a slice at a time, and then the rows of the
// stored checks. A query cannot be cut into slices, so each check gets a slice of its own, and a time limit.
#include <taula/sql.h>

#include "inspector/routes/routes.h"
#include "sandbox/sandbox.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 10000
#define MAX_CHECK_MS 3600000

// How many rows are read between two looks at the clock.
#define ROWS_PER_STEP 16

typedef struct problem_search {
    tli_job *job;
    size_t limit, total;
    double check_seconds;

    // The table in hand, and the row.
    const tli_table_model *model, *end;
    tli_rules rules; // its `table` is NULL until they are needed
    size_t row;
    tl_id id;

    tli_check *checks;
    bool *unfinished; // for each
    size_t check_count, checks_run;
} problem_search;

/* ---- Writing ---- */

// Counts a problem, and returns whether it is also to be listed.
static bool count_problem(problem_search *search) {
    search->total++;
    return search->total <= search->limit;
}

// `check` is NULL for a rule.
static void write_problem(tli_reply *reply, const char *rule, const char *check,
                          const tli_check_problem *problem) {
    tli_string *out = &reply->out;
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "rule", rule);
    if (check) tli_out_text(out, "check", check);
    tli_out_text(out, "table", problem->table ? tl_table_name(problem->table) : NULL);
    if (tl_id_is_nil(problem->id)) {
        tli_out_text(out, "id", NULL);
    } else {
        tli_reply_entity(reply, "id", problem->id);
    }
    tli_out_text(out, "field", problem->field);
    tli_out_text(out, "message", problem->message);
    tli_string_put(out, "}");
}

/* ---- Rules ---- */

static tl_status add_rule_problem(void *ctx, const tli_problem *problem) {
    problem_search *search = ctx;
    if (!count_problem(search)) return TL_OK;
    tli_string message = {0};
    tli_string_problem(&message, search->rules.db, problem);
    const tli_check_problem found = {search->rules.table, search->id, problem->path,
                                     tli_string_text(&message)};
    write_problem(&search->job->reply, tli_problem_words[problem->kind], NULL, &found);
    const tl_status status = tli_string_status(&message);
    tli_string_free(&message);
    return status;
}

// Goes on through the table in hand, until its end or until the job pauses.
static tl_status scan_table(const tl_db *db, problem_search *search) {
    const tl_table_info *info = &search->model->info;
    if ((info->kind > TL_RESOURCE_TABLE && !info->link) || !tli_is_content(info)) return TL_OK;
    if (search->rules.table != info->table)
        TLI_TRY(tli_rules_of(db, info->table, TLI_FOR_REPORTS, &search->job->arena, &search->rules));
    while (search->rules.count && search->row < tl_table_count(info->table)) {
        search->id = tl_table_ids(info->table)[search->row];
        const void *row = tli_nth_row(info->table, search->row);
        TLI_TRY(tli_row_problems(&search->rules, search->id, row, add_rule_problem, search));
        search->row++;
        if (search->row % ROWS_PER_STEP == 0 && tli_job_pause(search->job)) break;
    }
    return TL_OK;
}

static tl_status scan_tables(const tl_db *db, problem_search *search) {
    while (search->model < search->end) {
        TLI_TRY(scan_table(db, search));
        if (search->job->again) break;
        search->model++;
        search->row = 0;
        if (tli_job_pause(search->job)) break;
    }
    return TL_OK;
}

/* ---- Stored checks ---- */

// A query may run the host's callbacks. If they change the catalog, the job starts afresh, and until then no
// entity can be named.
static tl_status add_check_problem(void *ctx, const tli_check_problem *problem) {
    problem_search *search = ctx;
    tli_reply *reply = &search->job->reply;
    if (count_problem(search) && !tli_models_outdated(reply->all))
        write_problem(reply, "check", search->checks[search->checks_run].name, problem);
    return TL_OK;
}

// A check that cannot run is a problem itself.
static tl_status add_check_failure(problem_search *search) {
    const char *message = tli_arena_join(&search->job->arena, "the check cannot run: ", tl_last_error(), "");
    if (!message) return TL_ERR_NOMEM;
    return add_check_problem(search, &(tli_check_problem){.message = message});
}

static tl_status run_next_check(tli_poller *poller, problem_search *search) {
    tli_route_state *state = poller->routes;
    if (!state->sql) TLI_TRY(tli_sandbox_open(&state->sql));
    TLI_TRY(tl_sql_attach(poller->db, state->sql));
    tli_check_run run = {poller->db, state->sql, search->check_seconds, add_check_problem, .ctx = search};
    tl_status status = tli_run_check(&run, search->checks[search->checks_run].sql);
    if (status == TL_ERR_LIMIT && run.timed_out) {
        search->unfinished[search->checks_run] = true;
        status = TL_OK;
    }
    if (status == TL_ERR_FORMAT || status == TL_ERR_LIMIT) status = add_check_failure(search);
    search->checks_run++;
    return status;
}

/* ---- The route ---- */

static tl_status start_search(tli_poller *poller, tli_job *job) {
    problem_search *search = tli_job_new_state(job, sizeof *search);
    if (!search) return TL_ERR_NOMEM;
    const tli_models *all = &poller->models;
    *search = (problem_search){
        .job = job, .limit = DEFAULT_LIMIT, .model = all->items, .end = all->items + all->count};
    TLI_TRY(tli_arg_size(job->args, "limit", MAX_LIMIT, &search->limit));
    size_t milliseconds = MAX_CHECK_MS;
    TLI_TRY(tli_arg_size(job->args, "check_ms", MAX_CHECK_MS, &milliseconds));
    search->check_seconds = (double)milliseconds / 1000;
    if (search->check_seconds > poller->desc->sql_seconds) search->check_seconds = poller->desc->sql_seconds;

    TLI_TRY(tli_checks_list(poller->db, &job->arena, &search->checks, &search->check_count));
    search->unfinished = tli_arena_array(&job->arena, search->check_count, sizeof *search->unfinished);
    if (!search->unfinished) return TL_ERR_NOMEM;
    tli_out_open(&job->reply.out, "problems", "[");
    return TL_OK;
}

tl_status tli_route_problems(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_search(poller, job));
    problem_search *search = job->state;
    TLI_TRY(scan_tables(poller->db, search));
    if (job->again) return TL_OK;
    if (search->checks_run < search->check_count) {
        job->again = true;
        return run_next_check(poller, search);
    }

    tli_string *out = &job->reply.out;
    tli_string_put(out, "]");
    tli_out_count(out, "total", search->total);
    tli_out_open(out, "unfinished", "[");
    for (size_t i = 0; i < search->check_count; i++)
        if (search->unfinished[i]) tli_out_text(out, NULL, search->checks[i].name);
    tli_string_put(out, "]");
    return TL_OK;
}

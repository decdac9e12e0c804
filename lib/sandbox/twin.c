// Making the twin, and finding out from it what a statement is about.
#include "sandbox/ddl.h"

#include "schema/types.h"

tl_status tli_ddl_fail(sqlite3 *connection) {
    if ((sqlite3_errcode(connection) & 0xff) == SQLITE_NOMEM)
        return TLI_FAIL(TL_ERR_NOMEM, "no memory for a schema edit");
    return TLI_FAIL(TL_ERR_FORMAT, "%s", sqlite3_errmsg(connection));
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- Words. A few clauses leave no trace in any pragma, and are found by their keywords. ---- */

static bool is_in_word(char byte) {
    const bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
    return is_letter || (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' || (byte & 0x80);
}

static const char *past(const char *text, const char *end) {
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : text + strlen(text);
}

#define SPACES " \t\r\n\f"

// Passes over comments too.
static const char *past_blanks(const char *text, const char *blanks) {
    while (true) {
        text += strspn(text, blanks);
        if (starts_with(text, "--")) {
            text = past(text, "\n");
        } else if (starts_with(text, "/*")) {
            text = past(text + 2, "*/");
        } else {
            return text;
        }
    }
}

// Takes a word, something in quotes, or any other character. At the end it is empty.
static tli_chars take_token(const char **text) {
    const char *start = past_blanks(*text, SPACES ";");
    const char *end = start;
    while (is_in_word(*end))
        end++;
    if (end == start && *start) {
        char closer[] = {*start, '\0'};
        if (*start == '[') closer[0] = ']';
        end = strchr("'\"`[", *start) ? past(start + 1, closer) : start + 1;
    }
    *text = end;
    return (tli_chars){start, (size_t)(end - start)};
}

static bool is_word(tli_chars token, const char *word) {
    return token.length == strlen(word) && sqlite3_strnicmp(token.start, word, (int)token.length) == 0;
}

bool tli_ddl_has_words(const tli_ddl *ddl, const char *first, const char *second) {
    const char *rest = ddl->text;
    tli_chars token = take_token(&rest);
    while (token.length > 0) {
        const tli_chars next = take_token(&rest);
        if (is_word(token, first) && (!second || is_word(next, second))) return true;
        token = next;
    }
    return false;
}

typedef TLI_VEC(tli_chars) token_list;

// Those of the first statement, without their quotes.
static tl_status list_tokens(tli_ddl *ddl, const char *sql, token_list *tokens) {
    const tl_allocator allocator = tli_arena_allocator(&ddl->arena);
    do {
        tli_chars token = take_token(&sql);
        if (token.length >= 2 && !is_in_word(*token.start))
            token = (tli_chars){token.start + 1, token.length - 2};
        TLI_TRY(TLI_ROOM(&allocator, *tokens, 1));
        tokens->data[tokens->count++] = token;
        sql = past_blanks(sql, SPACES);
    } while (*sql && *sql != ';');
    return TL_OK;
}

// A name that has a quote in it may be written as several tokens.
static bool may_mention(const token_list *tokens, const char *name) {
    const size_t length = strlen(name);
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->data[i].length == length && is_word(tokens->data[i], name)) return true;
    return strpbrk(name, "'\"`") != NULL;
}

/* ---- Asking the twin ---- */

static tl_status read_rows(tli_ddl *ddl, sqlite3_stmt *statement, tli_ddl_rows *rows) {
    const tl_allocator allocator = tli_arena_allocator(&ddl->arena);
    TLI_VEC(const char *) cells = {0};
    *rows = (tli_ddl_rows){.width = (size_t)sqlite3_column_count(statement)};
    int code = sqlite3_step(statement);
    for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
        TLI_TRY(TLI_ROOM(&allocator, cells, rows->width));
        for (int i = 0; i < (int)rows->width; i++) {
            const bool is_null = sqlite3_column_type(statement, i) == SQLITE_NULL;
            const char *text = (const char *)sqlite3_column_text(statement, i);
            if (text) text = tli_arena_text(&ddl->arena, text, strlen(text));
            if (!text && !is_null) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a schema edit");
            cells.data[cells.count++] = text;
        }
        rows->count++;
    }
    rows->cells = cells.data;
    return code == SQLITE_DONE ? TL_OK : tli_ddl_fail(ddl->twin);
}

tl_status tli_ddl_ask(tli_ddl *ddl, const char *query, const char *parameter, tli_ddl_rows *rows) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(ddl->twin, query, -1, &statement, NULL) != SQLITE_OK)
        return tli_ddl_fail(ddl->twin);
    (void)sqlite3_bind_text(statement, 1, parameter, -1, SQLITE_STATIC);
    const tl_status status = read_rows(ddl, statement, rows);
    (void)sqlite3_finalize(statement);
    return status;
}

const tli_sql_relation *tli_ddl_relation(const tli_ddl *ddl, const char *name) {
    const tli_sql_model *model = &ddl->session->model;
    for (size_t i = 0; i < model->relation_count; i++)
        if (sqlite3_stricmp(model->relations[i].name, name) == 0) return &model->relations[i];
    return NULL;
}

/* ---- The names of indexes ---- */

static bool is_taken(const tli_ddl *ddl, const tli_named_index *indexes, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (sqlite3_stricmp(indexes[i].name, name) == 0) return true;
    return tli_ddl_relation(ddl, name) != NULL;
}

// Appends "TABLE_FIELD_FIELD".
static void put_index_name(tli_string *name, const tli_sql_relation *relation, const tli_sql_index *index) {
    tli_string_put(name, relation->name);
    for (size_t i = 0; i < index->info.field_count; i++) {
        tli_string_put(name, "_");
        const size_t length = tl_index_field(index->index, i, NULL, 0);
        char *room = tli_string_room(name, length);
        if (room) name->count += tl_index_field(index->index, i, room, length + 1);
    }
}

tl_status tli_ddl_name_indexes(tli_ddl *ddl, tli_named_index **indexes, size_t *count) {
    const tli_sql_model *model = &ddl->session->model;
    size_t most = 0;
    for (size_t i = 0; i < model->relation_count; i++)
        most += model->relations[i].index_count;
    *count = 0;
    *indexes = tli_arena_array(&ddl->arena, most, sizeof **indexes);
    if (!*indexes) return TL_ERR_NOMEM;
    for (size_t i = 0; i < model->relation_count; i++) {
        const tli_sql_relation *relation = &model->relations[i];
        for (size_t k = 0; k < relation->index_count; k++) {
            const tli_sql_index *index = &relation->indexes[k];
            if (index->name) (*indexes)[(*count)++] = (tli_named_index){index->name, index->index};
        }
    }
    for (size_t i = 0; i < model->relation_count; i++) {
        const tli_sql_relation *relation = &model->relations[i];
        for (size_t k = 0; k < relation->index_count; k++) {
            if (relation->indexes[k].info.natural || relation->indexes[k].name) continue;
            tli_string name = {.allocator = tli_arena_allocator(&ddl->arena)};
            put_index_name(&name, relation, &relation->indexes[k]);
            const size_t stem = name.count;
            for (size_t n = 2; is_taken(ddl, *indexes, *count, tli_string_text(&name)) && !name.failed; n++) {
                name.count = stem;
                tli_string_format(&name, "_%zu", n);
            }
            TLI_TRY(tli_string_status(&name));
            (*indexes)[(*count)++] = (tli_named_index){name.data, relation->indexes[k].index};
        }
    }
    return TL_OK;
}

/* ---- Making the twin ---- */

// Its tables have only the names of their columns, so that it is Taula that refuses a drop, and says why.
static void put_tables(const tli_sql_model *model, const token_list *tokens, sqlite3_str *sql) {
    for (size_t i = 0; i < model->relation_count; i++) {
        const tli_sql_relation *relation = &model->relations[i];
        if (!may_mention(tokens, relation->name) && strcmp(relation->name, "$catalog") != 0) continue;
        sqlite3_str_appendf(sql, "CREATE TABLE \"%w\"", relation->name);
        for (int k = 0; k < relation->column_count; k++)
            sqlite3_str_appendf(sql, "%c\"%w\"", k == 0 ? '(' : ',', relation->columns[k].name);
        sqlite3_str_appendall(sql, ");");
    }
}

// Only their names matter, so they may all be on one table.
static tl_status put_indexes(tli_ddl *ddl, const token_list *tokens, sqlite3_str *sql) {
    tli_named_index *indexes;
    size_t count;
    TLI_TRY(tli_ddl_name_indexes(ddl, &indexes, &count));
    for (size_t i = 0; i < count; i++)
        if (may_mention(tokens, indexes[i].name))
            sqlite3_str_appendf(sql, "CREATE INDEX \"%w\" ON \"$catalog\"(name);", indexes[i].name);
    return TL_OK;
}

static tl_status make_twin(tli_ddl *ddl, const char *sql, bool with_indexes) {
    token_list tokens = {0};
    TLI_TRY(list_tokens(ddl, sql, &tokens));
    tli_sql_model *model = &ddl->session->model;
    TLI_TRY(ddl->session->refresh_model(model));
    ddl->version = model->version;
    TLI_TRY(tli_sandbox_open(&ddl->twin));
    sqlite3_str *script = sqlite3_str_new(NULL);
    sqlite3_str_appendall(script, "BEGIN;");
    put_tables(model, &tokens, script);
    tl_status status = with_indexes ? put_indexes(ddl, &tokens, script) : TL_OK;
    sqlite3_str_appendall(script, "COMMIT");
    char *text = sqlite3_str_finish(script);
    if (status == TL_OK && !text) status = TLI_FAIL(TL_ERR_NOMEM, "no memory for a schema edit");
    if (status == TL_OK && sqlite3_exec(ddl->twin, text, NULL, NULL, NULL) != SQLITE_OK)
        status = tli_ddl_fail(ddl->twin);
    sqlite3_free(text);
    return status;
}

/* ---- What a statement is about ---- */

static bool keep_name(tli_ddl *ddl, const char **kept, const char *name) {
    *kept = tli_arena_text(&ddl->arena, name, strlen(name));
    return *kept != NULL;
}

// Notes the first action on a schema. Those that follow are SQLite's own, as the index for a key is.
static int note_action(void *ctx, int action, const char *first, const char *second, const char *schema,
                       const char *view) {
    (void)view;
    tli_ddl *ddl = ctx;
    if (action == SQLITE_CREATE_TABLE && strcmp(schema, "temp") == 0) action = SQLITE_CREATE_TEMP_TABLE;
    if (ddl->action == SQLITE_CREATE_TABLE && action == SQLITE_SELECT) ddl->has_query = true;
    if (ddl->action) return SQLITE_OK;
    bool has_names = true;
    switch (action) {
    case SQLITE_CREATE_TABLE:
    case SQLITE_DROP_TABLE: has_names = keep_name(ddl, &ddl->table, first); break;
    case SQLITE_ALTER_TABLE: has_names = keep_name(ddl, &ddl->table, second); break;
    case SQLITE_CREATE_INDEX:
    case SQLITE_DROP_INDEX:
        has_names = keep_name(ddl, &ddl->index, first) && keep_name(ddl, &ddl->table, second);
        break;
    case SQLITE_CREATE_TEMP_TABLE: break;
    default: return SQLITE_OK;
    }
    ddl->action = action;
    return has_names ? SQLITE_OK : SQLITE_DENY;
}

static bool is_for_temp(const tli_ddl *ddl) {
    return ddl->action == SQLITE_CREATE_TEMP_TABLE;
}

static bool connection_can_prepare(const tli_ddl *ddl, const char *sql) {
    sqlite3_stmt *statement;
    const int code = sqlite3_prepare_v2(ddl->session->connection, sql, -1, &statement, NULL);
    (void)sqlite3_finalize(statement);
    return code == SQLITE_OK;
}

static tl_status fail_no_index(tli_ddl *ddl) {
    tli_named_index *indexes;
    size_t count;
    TLI_TRY(tli_ddl_name_indexes(ddl, &indexes, &count));
    tli_string names = {.allocator = tli_arena_allocator(&ddl->arena)};
    for (size_t i = 0; i < count; i++)
        tli_string_format(&names, "%s%s", i > 0 ? ", " : "", indexes[i].name);
    return TLI_FAIL(TL_ERR_FORMAT, "%s; the database has %s", sqlite3_errmsg(ddl->twin),
                    count > 0 ? tli_string_text(&names) : "none");
}

// What the twin does not know may be in the connection's TEMP schema, or in a file that it has attached.
static tl_status judge_failure(tli_ddl *ddl, const char *sql) {
    if (sqlite3_errcode(ddl->twin) == SQLITE_AUTH) return TL_ERR_NOMEM;
    const char *message = sqlite3_errmsg(ddl->twin);
    const bool is_unknown = starts_with(message, "no such table") || starts_with(message, "unknown database");
    if (is_for_temp(ddl) || (is_unknown && !ddl->action)) return TL_OK;
    if (starts_with(message, "no such index"))
        return connection_can_prepare(ddl, sql) ? TL_OK : fail_no_index(ddl);
    ddl->error_offset = sqlite3_error_offset(ddl->twin);
    if (strcmp(message, "incomplete input") == 0) ddl->error_offset = (int)strlen(sql);
    return tli_ddl_fail(ddl->twin);
}

tl_status tli_ddl_prepare(tli_ddl *ddl, tli_sql_session *session, const char *sql) {
    *ddl = (tli_ddl){.session = session, .error_offset = -1};
    const char *words = sql;
    const tli_chars verb = take_token(&words);
    const bool creates = is_word(verb, "CREATE");
    if (!creates && !is_word(verb, "ALTER") && !is_word(verb, "DROP")) return TL_OK;
    const tli_chars noun = take_token(&words);
    const bool of_index = is_word(noun, "INDEX") || is_word(noun, "UNIQUE");
    if (!of_index && !is_word(noun, "TABLE")) return TL_OK;

    TLI_TRY(make_twin(ddl, sql, of_index));
    sqlite3_stmt *statement;
    (void)sqlite3_set_authorizer(ddl->twin, note_action, ddl);
    if (sqlite3_prepare_v2(ddl->twin, sql, -1, &statement, &ddl->rest) != SQLITE_OK)
        return judge_failure(ddl, sql);
    (void)sqlite3_finalize(statement);
    (void)sqlite3_set_authorizer(ddl->twin, NULL, NULL);
    // With no action, it is a CREATE IF NOT EXISTS of what the twin has, or a DROP IF EXISTS of what it
    // lacks.
    ddl->is_edit = ddl->action ? !is_for_temp(ddl) : creates;
    ddl->text = tli_arena_text(&ddl->arena, sql, (size_t)(ddl->rest - sql));
    return ddl->text ? TL_OK : TL_ERR_NOMEM;
}

void tli_ddl_free(tli_ddl *ddl) {
    const int code = sqlite3_close(ddl->twin);
    TLI_ASSERT(code == SQLITE_OK);
    tli_arena_free(&ddl->arena);
}

// Holds the HTTP interface: each line of interface.txt must still be true of the server, which may have more.
// With TAULA_RECORD=1 in the environment, the test adds what is new to that file.
#include <stdio.h>
#include <stdlib.h>

#include "inspector/shop.h"
#include "schema/text.h"

#define LINE 160
#define MAX_LINES 2048

static char lines[MAX_LINES][LINE];
static size_t line_count;

static bool is_noted(const char *line) {
    for (size_t i = 0; i < line_count; i++)
        if (strcmp(lines[i], line) == 0) return true;
    return false;
}

static void note(const char *subject, const char *verb, const char *object) {
    char line[LINE];
    cr_assert(snprintf(line, LINE, "%s %s %s", subject, verb, object) < LINE && line_count < MAX_LINES);
    if (!is_noted(line)) memcpy(lines[line_count++], line, LINE);
}

// The values of these members are words that clients compare with.
static bool holds_a_word(tli_json name) {
    static const char *const names[] = {"kind", "type", "direction", "on_target_destroy", "code", "reason"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (tli_json_is(name, names[i])) return true;
    return false;
}

// `path` has room for LINE bytes. The items of an array are PATH[], and the ids in "names" are *.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the answer
static void note_paths(const char *subject, char *path, tli_json rest) {
    const size_t length = strlen(path);
    const bool object = *rest.at == '{', by_id = strcmp(path, ".names") == 0;
    if (!object && *rest.at != '[') return;
    for (tli_json name, value; tli_json_next(&rest, object ? &name : NULL, &value); path[length] = '\0') {
        if (!object || by_id) {
            (void)snprintf(path + length, LINE - length, "%s", by_id ? ".*" : "[]");
        } else {
            (void)snprintf(path + length, LINE - length, ".%.*s", (int)(name.end - name.at - 2), name.at + 1);
            note(subject, "gives", path);
        }
        if (object && holds_a_word(name) && *value.at == '"') {
            const size_t end = strlen(path);
            (void)snprintf(path + end, LINE - end, " = %.*s", (int)(value.end - value.at), value.at);
            note(subject, "gives", path);
        }
        note_paths(by_id ? "any" : subject, path, value);
    }
}

static void note_json(const char *subject, const char *json) {
    note_paths(subject, (char[LINE]){""}, (tli_json){json, json, json + strlen(json)});
}

// The server lists a route's arguments when it refuses another.
static void note_arguments(const char *subject, const char *name, bool posted) {
    char route[LINE];
    (void)snprintf(route, sizeof route, "%s?unheard=1", name);
    ANSWERS(posted ? post(name, "{'unheard':1}") : get(route), 400, "this takes: ");
    for (const char *at = strstr(answer, "this takes: ") + 12; *at != '"'; at += strspn(at, ", ")) {
        char word[32];
        (void)snprintf(word, sizeof word, "%.*s", (int)strcspn(at, ", \""), at);
        note(subject, "takes", word);
        at += strlen(word);
    }
}

// With no body, it is a GET.
static void ask(const char *route, const char *body) {
    char subject[32];
    (void)snprintf(subject, sizeof subject, "%s %.*s", body ? "POST" : "GET", (int)strcspn(route, "?"),
                   route);
    cr_assert_eq(body ? post(route, body) : get(route), 200, "%s: %s", route, answer);
    note_json(subject, answer);
    note_arguments(subject, strchr(subject, ' ') + 1, body != NULL);
}

static void note_refusal(int status) {
    char subject[16];
    (void)snprintf(subject, sizeof subject, "error %d", status);
    note_json(subject, answer);
}

// What the shop lacks of the things that have members or words of their own.
static void widen_shop(void) {
    static const tl_field rest[] = {{.name = "code", .type = TL_CHARS, .item_size = 4},
                                    {.name = "a", .type = TL_I8},
                                    {.name = "b", .type = TL_I16},
                                    {.name = "c", .type = TL_U16},
                                    {.name = "d", .type = TL_U32},
                                    {.name = "e", .type = TL_ID},
                                    {.name = "of", .type = TL_REF}};
    tl_table *notes =
        tl_db_add_table(shop.db, &(tl_table_desc){.name = "notes", TL_FIELDS(rest), .ordered = true});
    OK(tl_table_set(notes, shop_id(8), NULL));
    OK(tl_table_set_value(notes, shop_id(8), "of", tl_ref(shop_id(BOW))));
    cr_assert(tl_db_add_events(shop.db, &(tl_table_desc){.name = "hits", .size = 4}));
    tl_link *beats = tl_db_add_link(
        shop.db, &(tl_link_desc){"beats", .kind = TL_ONE_TO_ONE, .acyclic = true, .data_size = 1});
    OK(tl_link_add(beats, shop_id(SWORD), shop_id(BOW)));
    cr_assert(tl_db_add_link(shop.db, &(tl_link_desc){"owns", .kind = TL_ONE_TO_MANY}));
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.name = "map", .db = shop.db, .width = 4, .height = 4});
    cr_assert(tl_grid_add_layer(grid, &(tl_layer_desc){.name = "tile", .size = 1, .type = TL_U8}));
}

static void ask_to_read(void) {
    ask("tables", NULL);
    ask("rows?table=items", NULL);
    ask("ids?table=items", NULL);
    ask("lookup", "{'table':'items','ids':['@1']}");
    ask("position?table=items&id=@1", NULL);
    ask("search?text=bow", NULL);
    ask("entity?id=@2", NULL);
    ask("edges?id=@1&link=beats&direction=out", NULL);
    ask("grids?grid=map", NULL);
    ask("cells?grid=map&layer=tile&width=1&height=1", NULL);
    ask("preview", "{'id':'@2'}");
    ask("sql", "{'sql':'INSERT INTO [$checks] VALUES (`all`, `SELECT _id FROM items`)'}");
    ask("problems", NULL);
}

static void ask_to_edit(void) {
    ask("create", "{'table':'people','id':'@6'}");
    ask("set", "{'table':'items','id':'@1','values':{'price':1}}");
    ask("duplicate", "{'id':'@3'}");
    ask("attach", "{'table':'cursed','id':'@1'}");
    ask("detach", "{'table':'cursed','id':'@1'}");
    ask("move", "{'table':'notes','id':'@8','before':null}");
    ask("link", "{'link':'sells','from':'@6','to':'@1'}");
    ask("unlink", "{'link':'sells','from':'@6','to':'@1'}");
    ask("delete", "{'id':'@6'}");
    ask("paint", "{'grid':'map','layer':'tile','cells':[[0,0]],'value':1}");
    ask("batch", "{'ops':[{'op':'create','table':'people'}]}");
    ask("sql", "{'sql':'UPDATE items SET price = 3; SELECT 1'}");
    ask("undo", "{}");
    ask("redo", "{}");
    ask("history", NULL);
}

static void ask_to_design(void) {
    ask("create_table", "{'table':'mobs','fields':[{'name':'hp','type':'u8'}]}");
    ask("rename_table", "{'table':'mobs','name':'foes'}");
    ask("add_field", "{'table':'foes','field':{'name':'at','type':'struct','fields':["
                     "{'name':'x','type':'u8','default':1}]}}");
    ask("alter_field", "{'table':'foes','path':'hp','field':{'name':'life'}}");
    ask("move_field", "{'table':'foes','path':'life','before':null}");
    ask("create_index", "{'table':'foes','fields':['life']}");
    ask("create_link", "{'link':'fears'}");
    ask("rename_link", "{'link':'fears','name':'flees'}");
    ask("create_layer", "{'grid':'map','layer':'fog','type':'bool'}");
    ask("rename_layer", "{'grid':'map','layer':'fog','name':'mist'}");
    ask("tables", NULL);
    ask("drop_index", "{'table':'foes','fields':['life']}");
    ask("drop_field", "{'table':'foes','path':'life'}");
    ask("drop_link", "{'link':'flees'}");
    ask("drop_layer", "{'grid':'map','layer':'mist'}");
    ask("batch", "{'ops':[{'op':'drop_table','table':'foes'}],'preview':true}");
    ask("drop_table", "{'table':'foes'}");
}

static void ask_amiss(void) {
    note_refusal(
        post("batch", "{'ops':[{'op':'set','table':'items','id':'@1','values':{},'expect':{'price':9}}]}"));
    note_refusal(post("set", "{'table':'items','id':'@1','values':{'price':-1}}"));
    note_refusal(post("set", "{'table':'items','id':'@1','values':{'name':'Bow'}}"));
    note_refusal(post("link", "{'link':'beats','from':'@2','to':'@1'}"));
    note_refusal(post("delete", "{'id':'@1'}"));
    note_refusal(post("sql", "{'sql':'SELECT nothing'}"));
    note_refusal(post("sql", "{'sql':'CREATE TEMP TABLE t(x)'}"));
    note_refusal(get("rows?table=nothing"));
    note_refusal(get("undo"));
}

// Up to the first event that has these words.
static void note_events(client *stream, const char *last) {
    for (bool done = false; !done;) {
        char subject[32], *event = client_event(stream);
        cr_assert_not_null(event);
        const char *name = strstr(event, "event: ") + 7;
        (void)snprintf(subject, sizeof subject, "event %.*s", (int)strcspn(name, "\n"), name);
        note_json(subject, strstr(event, "\ndata: ") + 7);
        done = strstr(event, last) != NULL;
        free(event);
    }
}

static void follow_edits(void) {
    note_arguments("GET events", "events", false);
    client stream = client_request(shop.inspector, "events", NULL);
    stream.polled = shop.inspector;
    note_events(&stream, "event: hello");
    ask("batch", "{'ops':[{'op':'create','table':'people'},{'op':'delete','id':'@8'},"
                 "{'op':'set','table':'items','id':'@1','values':{'ammo':'@3'}},"
                 "{'op':'paint','grid':'map','layer':'tile','cells':[[1,1]],'value':2}]}");
    note_events(&stream, "\"box\"");
    cr_assert(tl_db_add_table(shop.db, &(tl_table_desc){.name = "late"}));
    note_events(&stream, "event: reload");
    client_close(&stream);
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static void record(void) {
    FILE *file = fopen(HTTP_INTERFACE, "w");
    cr_assert_not_null(file);
    qsort(lines, line_count, LINE, by_text);
    for (size_t i = 0; i < line_count; i++)
        (void)fprintf(file, "%s\n", lines[i]);
    cr_assert_eq(fclose(file), 0);
}

SHOP_SUITE(interface);

Test(interface, keeps_every_route_argument_and_member) {
    widen_shop();
    ask_to_read();
    ask_to_edit();
    ask_to_design();
    ask_amiss();
    follow_edits();

    FILE *file = fopen(HTTP_INTERFACE, "r");
    cr_assert_not_null(file);
    size_t held = 0, gone = 0;
    for (char line[LINE + 1]; fgets(line, sizeof line, file); held++) {
        line[strcspn(line, "\n")] = '\0';
        if (!is_noted(line)) gone++, (void)fprintf(stderr, "no longer true: %s\n", line);
    }
    (void)fclose(file);
    cr_assert_eq(gone, 0, "%zu lines of " HTTP_INTERFACE " are no longer true", gone);
    if (getenv("TAULA_RECORD")) record();
    cr_assert_gt(held, 0);
}

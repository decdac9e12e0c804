// Who is refused, and the limits on what a client may ask.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "inspector/shop.h"

SHOP_SUITE(access);

// `headers` may have a %s, for the token.
static client send_head(const char *line, const char *headers) {
    char head[1024];
    const char *mark = strstr(headers, "%s");
    snprintf(head, sizeof head, "%s HTTP/1.1\r\n%.*s%s%s\r\n\r\n", line, (int)(mark ? mark - headers : 1000),
             headers, mark ? client_token(shop.inspector) : "", mark ? mark + 2 : "");
    client own = client_connect(shop.inspector);
    client_send(&own, head, strlen(head));
    return own;
}

static int raw(const char *line, const char *headers) {
    client own = send_head(line, headers);
    return shop_finish(&own);
}

#define TOKEN "Authorization: Bearer %s"
#define OURS "Host: localhost\r\n" TOKEN

Test(access, the_address_has_a_fresh_token) {
    char first[128], wanted[128];
    snprintf(first, sizeof first, "%s", client_token(shop.inspector));
    snprintf(wanted, sizeof wanted, "http://127.0.0.1:%u/#token=%.32s", client_port(shop.inspector), first);
    cr_assert_str_eq(tl_inspector_address(shop.inspector), wanted);
    cr_assert_eq(strspn(first, "0123456789abcdef"), 32);
    shop_restart((tl_inspector_desc){0});
    cr_assert_str_neq(client_token(shop.inspector), first);
}

Test(access, a_bad_description_or_a_taken_port_is_refused) {
    cr_assert_null(tl_inspector_new(NULL, NULL));
    FAILED(TL_ERR_ARG, "db is NULL");
    cr_assert_null(tl_inspector_new(shop.db, &(tl_inspector_desc){.address = "localhost"}));
    FAILED(TL_ERR_ARG, "'localhost' is not an IPv4 address");
    cr_assert_null(tl_inspector_new(shop.db, &(tl_inspector_desc){.connections = 2}));
    FAILED(TL_ERR_ARG, "connections is 2");
    cr_assert_null(tl_inspector_new(shop.db, &(tl_inspector_desc){.sql_seconds = -1}));
    FAILED(TL_ERR_ARG, "sql_seconds");
    cr_assert_null(
        tl_inspector_new(shop.db, &(tl_inspector_desc){.port = (uint16_t)client_port(shop.inspector)}));
    FAILED(TL_ERR_IO, "in use");
}

Test(access, every_route_needs_the_token) {
    static const char *const lines[] = {"GET /api/v1/tables", "GET /api/v1/events", "POST /api/v1/sql",
                                        "GET /api/v1/nothing"};
    for (size_t i = 0; i < 4; i++) {
        ANSWERS(raw(lines[i], "Host: localhost"), 401, "'code':'token'");
        ANSWERS(raw(lines[i], "Host: localhost\r\nAuthorization: Bearer 0123456789abcdef0123456789abcdef"),
                401, "token");
    }
    ANSWERS(raw("GET /api/v1/tables", OURS "0"), 401, "token");
    ANSWERS(raw("GET /api/v1/tables", "Host: localhost\r\nAuthorization: Bearer "), 401, "token");
    ANSWERS(raw("GET /api/v1/tables", OURS), 200, "'tables':[");
}

Test(access, foreign_hosts_and_origins_are_refused) {
    ANSWERS(raw("GET /api/v1/tables", "Host: example.invalid\r\n" TOKEN), 403, "'code':'host'");
    ANSWERS(raw("GET /api/v1/tables", "Host: 127.0.0.1.invalid\r\n" TOKEN), 403, "'code':'host'");
    ANSWERS(raw("GET /api/v1/tables", "Host: 192.0.2.1\r\n" TOKEN), 403, "'code':'host'");
    ANSWERS(raw("GET /api/v1/tables", TOKEN), 403, "'code':'host'");
    ANSWERS(raw("GET /", "Host: example.invalid"), 403, "'code':'host'");
    ANSWERS(raw("GET /api/v1/tables", OURS "\r\nOrigin: http://example.invalid"), 403, "'code':'origin'");
    ANSWERS(raw("GET /api/v1/tables", OURS "\r\nOrigin: http://localhost:81"), 403, "'code':'origin'");
    ANSWERS(raw("GET /api/v1/tables", OURS "\r\nOrigin: null"), 403, "'code':'origin'");
    ANSWERS(raw("GET /api/v1/tables", OURS "\r\nOrigin: http://localhost"), 200, "'tables':[");
    ANSWERS(raw("GET /api/v1/tables", "Host: [::1]:81\r\nOrigin: http://[::1]:81\r\n" TOKEN), 200,
            "'tables':[");
    ANSWERS(raw("GET /api/v1/tables", "Host: [::1].invalid\r\n" TOKEN), 403, "'code':'host'");

    client preflight =
        send_head("OPTIONS /api/v1/set", "Host: localhost\r\nOrigin: http://example.invalid\r\n"
                                         "Access-Control-Request-Method: POST");
    cr_assert_eq(client_finish(&preflight), 403);
    LACKS(preflight.text, "Access-Control");
    client_close(&preflight);
}

Test(access, the_page_is_served_from_memory_under_a_strict_policy) {
    client page = send_head("GET /", "Host: localhost");
    cr_assert_eq(client_finish(&page), 200);
    HAS(page.text, "Content-Type: text/html");
    HAS(page.text, "default-src `none`; script-src `self`;");
    HAS(page.text, "frame-ancestors `none`");
    HAS(page.text, "nosniff");
    HAS(page.text, "<title>");
    client_close(&page);
    ANSWERS(raw("GET /build.ninja", "Host: localhost"), 404, "no such file");
    ANSWERS(raw("PUT /index.html", "Host: localhost"), 405, "'code':'method'");
}

Test(access, malformed_requests_are_told_what_is_wrong) {
    ANSWERS(get("nothing"), 404, "no such route");
    ANSWERS(get("set"), 405, "takes POST");
    ANSWERS(post("tables", "{}"), 405, "takes GET");
    ANSWERS(get("rows"), 400, "`table` is missing");
    ANSWERS(get("rows?table=items&limt=3"), 400, "no argument `limt`");
    ANSWERS(get("rows?table=items&limit=1001"), 400, "from 0 to 1000");
    ANSWERS(get("rows?table=items&table=parts"), 400, "given twice");
    ANSWERS(get("rows?table=%zz"), 400, "in the query");
    ANSWERS(post("batch", "{'ops':[}"), 400, "not JSON");
    ANSWERS(post("batch", "{'ops':[]} x"), 400, "the end is expected");
    ANSWERS(post("batch", "[]"), 400, "object is expected");
    ANSWERS(post("batch", "{'ops':[7]}"), 400, "`op` is missing");
    ANSWERS(post("set", "{'table':'a\\u0000'}"), 400, "NUL");
    char deep[200] = "";
    memset(deep, '[', sizeof deep - 1);
    ANSWERS(post("batch", deep), 422, "nests more than 64");
}

Test(access, a_query_is_decoded_and_a_bad_escape_is_refused) {
    OK(tl_table_set_text(shop.items, shop_id(ARROW), "name", "a+b c%&="));
    ANSWERS(get("rows?&t%61ble=items&&filter=name:eq:a%2Bb+c%25%26=&search"), 200, "'total':1,");
    ANSWERS(get("rows?table=items&filter=name:eq:a+b+c%25%26%3d"), 200, "'total':0,");
    static const char *const routes[] = {"search?text=%",    "search?text=%4",   "search?text=%4g",
                                         "search?text=a%00", "search?te%00xt=a", "search?text=%4&limit=1"};
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        ANSWERS(get(routes[i]), 400, "must start a byte from %01 to %ff");
}

Test(access, what_is_not_http_is_refused_in_json_too) {
    ANSWERS(raw("GET /api/v1/search?text=two words", OURS), 400, "percent-encode");
    ANSWERS(raw("GET /api/v1/search?text=caf\xc3\xa9", OURS), 400, "percent-encode");
    ANSWERS(raw("FETCH /api/v1/tables", OURS), 400, "'code':'invalid'");
    ANSWERS(raw("POST /api/v1/sql", OURS "\r\nContent-Length: few"), 411, "Content-Length");
    char line[17000] = "GET /";
    memset(line + 5, 'a', sizeof line - 5);
    client own = client_connect(shop.inspector);
    client_send(&own, line, sizeof line);
    ANSWERS(shop_finish(&own), 400, "16 KiB");
}

Test(access, a_request_for_a_whole_url_is_judged_as_any_other) {
    char line[64];
    snprintf(line, sizeof line, "GET http://127.0.0.1:%u/api/v1/history", client_port(shop.inspector));
    ANSWERS(raw(line, OURS), 200, "'steps':[]");
    ANSWERS(raw(line, "Host: example.invalid\r\n" TOKEN), 403, "'code':'host'");
}

static void on_signal(int number) {
    (void)number;
}

Test(access, the_hosts_signal_handlers_stay) {
    (void)signal(SIGPIPE, on_signal), (void)signal(SIGCHLD, on_signal);
    shop_restart((tl_inspector_desc){0});
#ifndef __linux__
    (void)signal(SIGPIPE, on_signal);
#endif
    tl_inspector_free(shop.inspector), shop.inspector = NULL; // by now every thread has run
    cr_assert(signal(SIGPIPE, SIG_DFL) == on_signal);
    cr_assert(signal(SIGCHLD, SIG_DFL) == on_signal);
}

Test(access, a_body_over_the_limit_is_refused_however_it_comes) {
    const size_t size = ((size_t)4 << 20) + 1;
    char *body = calloc(1, size + 1);
    memset(body, ' ', size);
    body[0] = '{', body[1] = '}';
    client whole = client_request(shop.inspector, "batch", body);
    ANSWERS(shop_finish(&whole), 413, "4 MiB");
    client chunked = send_head("POST /api/v1/batch", OURS "\r\nTransfer-Encoding: chunked");
    client_send(&chunked, "400001\r\n", 8), client_send(&chunked, body, size),
        client_send(&chunked, "\r\n0\r\n\r\n", 7);
    ANSWERS(shop_finish(&chunked), 413, "4 MiB");
    body[size - 1] = '\0';
    whole = client_request(shop.inspector, "batch", body);
    ANSWERS(shop_finish(&whole), 400, "`ops` is missing");
    free(body);
}

static void count_request(void *count) {
    __atomic_add_fetch((int *)count, 1, __ATOMIC_SEQ_CST);
}

static void await_requests(const int *count, int wanted) {
    while (__atomic_load_n(count, __ATOMIC_SEQ_CST) < wanted) {
    }
}

Test(access, connections_and_streams_past_their_limits_are_told_to_wait) {
    static int count;
    shop_restart((tl_inspector_desc){.connections = 3, .wake = count_request, .ctx = &count});
    client stream = client_request(shop.inspector, "events", NULL);
    await_requests(&count, 1);
    ANSWERS(get("events"), 503, "too many event streams");
    client waiting[] = {client_request(shop.inspector, "tables", NULL),
                        client_request(shop.inspector, "tables", NULL)};
    await_requests(&count, 3);
    client refused = client_request(shop.inspector, "tables", NULL);
    cr_assert_eq(client_finish(&refused), 503);
    HAS(refused.text, "too many connections");
    ANSWERS(shop_finish(&waiting[0]), 200, "'tables':[");
    ANSWERS(shop_finish(&waiting[1]), 200, "'tables':[");
    ANSWERS(get("history"), 200, "'steps':[]");
    client_close(&refused), client_close(&stream);
}

Test(access, a_poll_inside_a_transaction_or_loop_does_nothing) {
    static int count;
    shop_restart((tl_inspector_desc){.connections = 3, .wake = count_request, .ctx = &count});
    client edit = client_request(shop.inspector, "set",
                                 shop_expand("{'table':'items','id':'@1','values':{'price':1}}"));
    await_requests(&count, 1);
    OK(tl_db_begin(shop.db, "The host's"));
    cr_assert_gt(tl_inspector_poll(shop.inspector, 1), 0);
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "120");
    OK(tl_db_rollback(shop.db));
    tl_iter loop = tl_query_iter(tl_query_new(shop.db, &(tl_term){.table = shop.items}, 1));
    (void)tl_inspector_poll(shop.inspector, 1);
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "120");
    OK(tl_iter_end(&loop));
    (void)tl_inspector_poll(shop.inspector, 0);
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "1");
    ANSWERS(shop_finish(&edit), 200, "'undo':'Edit'");
}

Test(access, freeing_refuses_the_requests_that_wait) {
    static int count;
    shop_restart((tl_inspector_desc){.connections = 3, .wake = count_request, .ctx = &count});
    client edit = client_request(shop.inspector, "delete", shop_expand("{'id':'@3'}"));
    await_requests(&count, 1);
    tl_inspector_free(shop.inspector), shop.inspector = NULL;
    ANSWERS(shop_finish(&edit), 503, "nothing was changed");
    cr_assert(tl_entity_alive(shop.db, shop_id(ARROW)));
}

Test(access, read_only_refuses_every_way_to_write) {
    shop_restart((tl_inspector_desc){.connections = 3, .read_only = true, .sql_seconds = 60});
    static const char *const routes[] = {"batch",  "undo",   "redo",   "create", "set",    "duplicate",
                                         "delete", "attach", "detach", "link",   "unlink", "paint"};
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        ANSWERS(post(routes[i], "{'id':'@3'}"), 403, "'code':'read_only'");
    ANSWERS(post("sql", "{'sql':'SELECT 1; UPDATE items SET price = 0'}"), 403, "'code':'read_only'");
    ANSWERS(post("sql", "{'sql':'SELECT sum(price) FROM items'}"), 200, "'rows':[[202]]");
    ANSWERS(post("preview", "{'id':'@3'}"), 200, "'allowed':true");
    ANSWERS(get("tables"), 200, "'read_only':true");
    LACKS(answer, "'writable':true");
}

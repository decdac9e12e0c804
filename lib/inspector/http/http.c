// One request, from its headers to its answer.
#include <civetweb.h>
#include <strings.h>

#include "inspector/poll/api.h"

#define MAX_BODY ((size_t)4 << 20)
#define PATIENCE 30.0 // seconds that a request waits for the host
#define HEARTBEAT 1.0 // only a write shows that a follower has gone

static const char json_type[] = "application/json; charset=utf-8";
static const char safety[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: blob:; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors "
    "'none'\r\n"
    "X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\nReferrer-Policy: no-referrer\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\nConnection: close\r\n";

typedef struct exchange {
    tli_http *http;
    struct mg_connection *connection;
    const struct mg_request_info *request;
} exchange;

static const char *header(const exchange *own, const char *name) {
    return mg_get_header(own->connection, name);
}

static bool is_method(const exchange *own, const char *method) {
    return own->request->request_method && strcmp(own->request->request_method, method) == 0;
}

static bool send_bytes(const exchange *own, const void *bytes, size_t size) {
    return !size || mg_write(own->connection, bytes, size) == (int)size;
}

// With a NULL `body`, that lasts until the connection closes.
static int answer(const exchange *own, int status, const char *type, const char *more, const void *body,
                  size_t size) {
    tli_string head = {0};
    tli_string_format(&head, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\n%s%s", status,
                      mg_get_response_code_text(own->connection, status), type, safety, more);
    if (body) tli_string_format(&head, "Content-Length: %zu\r\n", size);
    tli_string_put(&head, "\r\n");
    if (!head.failed && send_bytes(own, head.data, head.count) && !is_method(own, "HEAD"))
        (void)send_bytes(own, body, size);
    tli_string_free(&head);
    return status;
}

// Closing on a body that has not been read would reset the connection, and could lose the answer.
static void drain(const exchange *own) {
    char piece[8192];
    for (size_t left = 8 * MAX_BODY / sizeof piece;
         left && mg_read(own->connection, piece, sizeof piece) > 0;)
        left--;
}

static void send_error(const exchange *own, int status, const char *code, const char *more,
                       const char *message) {
    tli_string out = {0};
    tli_error_open(&out, code, message);
    tli_string_put(&out, "}}");
    const char *text = tli_string_text(&out);
    (void)answer(own, status, json_type, more, text, strlen(text));
    tli_string_free(&out);
}

static int refuse(const exchange *own, int status, const char *code, const char *more, const char *message) {
    send_error(own, status, code, more, message);
    if (own->request->content_length > 0 || header(own, "Transfer-Encoding")) drain(own);
    return status;
}

static int refuse_busy(const exchange *own, const char *message) {
    return refuse(own, 503, "busy", "Retry-After: 1\r\n", message);
}

static int serve_page(const exchange *own, const char *path) {
    const tli_page_file *file = tli_page_files;
    while (file->path && strcmp(file->path, strcmp(path, "/") == 0 ? "/index.html" : path) != 0)
        file++;
    if (!file->path) return refuse(own, 404, "not_found", "", "there is no such file");
    if (!is_method(own, "GET") && !is_method(own, "HEAD"))
        return refuse(own, 405, "method", "Allow: GET, HEAD\r\n", "files can only be read");
    return answer(own, 200, file->type, "", file->data, file->size);
}

// Returns 0, or the status with which it has refused.
static int read_body(const exchange *own, tli_string *body) {
    const char *expect = header(own, "Expect"), *go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    const long long declared = own->request->content_length;
    const bool fits = declared <= (long long)MAX_BODY;
    if (fits && expect && strcasecmp(expect, "100-continue") == 0)
        (void)send_bytes(own, go_on, strlen(go_on));
    int got = fits && (declared > 0 || header(own, "Transfer-Encoding"));
    for (; got > 0 && body->count <= MAX_BODY && tli_string_room(body, 1 << 14);
         body->count += got > 0 ? (size_t)got : 0)
        got = mg_read(own->connection, body->data + body->count, 1 << 14);
    if (!fits || body->count > MAX_BODY)
        return refuse(own, 413, "limit", "", "the body is larger than 4 MiB");
    if (body->failed) return refuse(own, 500, "no_memory", "", "no memory for the body");
    if (got < 0 || (long long)body->count < declared)
        return refuse(own, 400, "invalid", "", "the body is cut short");
    if (!body->count) tli_string_put(body, "{}");
    return 0;
}

// Returns 0 once the job has its answer, or the status with which it has refused.
static int run(const exchange *own, tli_job *job, tli_string *body) {
    const bool posted = is_method(own, "POST");
    const char *query = own->request->query_string ? own->request->query_string : "";
    if (posted && *query) return refuse(own, 400, "invalid", "", "a POST takes its arguments in its body");
    const int refused = posted ? read_body(own, body) : 0;
    if (refused) return refused;
    if ((posted ? tli_args_parse_json(body->data, body->count, &job->arena, &job->args)
                : tli_args_parse_query(query, &job->arena, &job->args)) != TL_OK ||
        (job->route->takes && tli_args_allow(job->args, job->route->takes) != TL_OK)) {
        const tli_refusal refusal = tli_refusal_of(tl_last_status());
        return refuse(own, refusal.status, refusal.code, "", tl_last_error());
    }
    tli_http *http = own->http;
    if (!tli_mailbox_post(&http->mailbox, &job->letter)) return refuse_busy(own, "the inspector is stopping");
    if (http->desc.wake) http->desc.wake(http->desc.ctx);
    if (tli_mailbox_await(&http->mailbox, &job->letter, PATIENCE)) return 0;
    return refuse_busy(
        own, "the host has stopped, or has had no time for this in 30 seconds; nothing was changed");
}

static bool send_event(const exchange *own, const char *kind, uint64_t seq, const char *more) {
    const unsigned long long number = seq;
    return mg_printf(own->connection, "id: %llu\nevent: %s\ndata: {\"seq\":%llu%s}\n\n", number, kind, number,
                     more) > 0;
}

static int follow(const exchange *own, const tli_job *job) {
    tli_event_ring *ring = &own->http->events;
    const tli_arg *after = tli_arg_called(job->args, "after");
    const char *resumed = header(own, "Last-Event-ID"), *missed = ",\"reason\":\"missed\"";
    const tli_arg from_header = {TLI_ARG_STRING, .text = resumed, .length = resumed ? strlen(resumed) : 0};
    int64_t given = (int64_t)job->seq;
    if ((after || resumed) &&
        tli_arg_as_integer(resumed ? &from_header : after, "after", 0, INT64_MAX, &given) != TL_OK)
        return refuse(own, 400, "invalid", "", tl_last_error());
    const bool resumes = tli_event_ring_resumes(ring, (uint64_t)given);
    uint64_t seq = resumes ? (uint64_t)given : job->seq;
    (void)answer(own, 200, "text/event-stream; charset=utf-8", "", NULL, 0);
    for (bool open = send_event(own, resumes ? "hello" : "reload", seq, resumes ? "" : missed); open;) {
        tli_notice *notice;
        switch (tli_event_ring_read(ring, &seq, HEARTBEAT, &notice)) {
        case TLI_NEWS: open = send_bytes(own, notice->text, notice->size); break;
        case TLI_NO_NEWS: open = send_bytes(own, ":\n\n", 3); break;
        case TLI_NEWS_MISSED: open = send_event(own, "reload", seq, missed); break;
        default: open = false;
        }
        tli_notice_release(notice);
    }
    return 200;
}

static int serve_route(const exchange *own, const tli_route *route) {
    tli_job job = {.route = route};
    tli_string body = {0};
    int status = run(own, &job, &body);
    if (!status && route->follows && job.refusal.status == 200) status = follow(own, &job);
    if (!status && job.reply.out.failed)
        status = refuse(own, 500, "no_memory", "", "no memory for the answer");
    if (!status)
        status = answer(own, job.refusal.status, json_type, "", job.reply.out.data, job.reply.out.count);
    tli_job_free(&job);
    tli_string_free(&body);
    return status;
}

static int serve_api(const exchange *own, const char *path) {
    tli_http *http = own->http;
    if (!tli_access_token_is_right(http, header(own, "Authorization")))
        return refuse(own, 401, "token", "WWW-Authenticate: Bearer\r\n",
                      "send the token of the inspector's address as 'Authorization: Bearer TOKEN'");
    const tli_route *route = strncmp(path, "/api/v1/", 8) == 0 ? tli_route_called(path + 8) : NULL;
    if (!route) return refuse(own, 404, "not_found", "", "there is no such route");
    if (!is_method(own, route->posted ? "POST" : "GET"))
        return refuse(own, 405, "method", route->posted ? "Allow: POST\r\n" : "Allow: GET\r\n",
                      route->posted ? "this route takes POST" : "this route takes GET");
    if (route->writes && http->desc.read_only) return refuse(own, 403, "read_only", "", TLI_READ_ONLY);
    if (!route->follows) return serve_route(own, route);
    const int status = ++http->events.followers > http->desc.connections / 2
                           ? refuse_busy(own, "too many event streams are open")
                           : serve_route(own, route);
    http->events.followers--;
    return status;
}

static int serve(const exchange *own) {
    const char *host = header(own, "Host"), *path = own->request->local_uri_raw;
    if (!tli_access_host_is_ours(own->http, host))
        return refuse(own, 403, "host", "",
                      "the Host header must be localhost, or this machine's address in digits");
    if (!tli_access_origin_is_ours(header(own, "Origin"), host))
        return refuse(own, 403, "origin", "", "requests from other origins are refused");
    return path && strncmp(path, "/api/", 5) == 0 ? serve_api(own, path) : serve_page(own, path ? path : "");
}

int tli_http_serve(tli_http *http, struct mg_connection *connection) {
    const exchange own = {http, connection, mg_get_request_info(connection)};
    const int status = ++http->serving > http->desc.connections
                           ? refuse_busy(&own, "too many connections are open")
                           : serve(&own);
    http->serving--;
    return status;
}

// civetweb's own text is the same for most causes.
void tli_http_reject(tli_http *http, struct mg_connection *connection, int status) {
    const exchange own = {http, connection, mg_get_request_info(connection)};
    send_error(&own, status, "invalid", "",
               status == 411   ? "Content-Length is not a number"
               : status == 505 ? "only HTTP/1.0 and HTTP/1.1 are served"
                               : "the request is not HTTP, or has over 16 KiB of headers and query; "
                                 "percent-encode spaces and all that is not ASCII in the query");
}

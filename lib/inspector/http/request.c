// Serving one request, from its headers to its answer. A function that returns an int has answered, and
// returns the HTTP status, unless it returns UNANSWERED.
#include <strings.h>

#include "inspector/http/server.h"

#define UNANSWERED 0

#define MAX_BODY_BYTES ((size_t)4 << 20)
#define MAX_DRAINED_BYTES (8 * MAX_BODY_BYTES)
#define READ_BYTES ((size_t)16 << 10)

// How long a request waits for the host.
#define HOST_WAIT_SECONDS 30.0

// Only a write shows that a follower has gone, so an idle stream gets a comment this often.
#define HEARTBEAT_SECONDS 1.0

static const char json_type[] = "application/json; charset=utf-8";
static const char common_headers[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: blob:; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors "
    "'none'\r\n"
    "X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\nReferrer-Policy: no-referrer\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\nConnection: close\r\n";

typedef struct http_request {
    tli_http *http;
    struct mg_connection *connection;
    const struct mg_request_info *info;
} http_request;

// NULL if the request lacks it.
static const char *header_of(const http_request *request, const char *name) {
    return mg_get_header(request->connection, name);
}

static bool is_method(const http_request *request, const char *method) {
    const char *actual = request->info->request_method;
    return actual && strcmp(actual, method) == 0;
}

static bool has_body(const http_request *request) {
    return request->info->content_length > 0 || header_of(request, "Transfer-Encoding");
}

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* ---- Answering ---- */

// False if the client has gone.
static bool send_bytes(const http_request *request, const void *bytes, size_t size) {
    return !size || mg_write(request->connection, bytes, size) == (int)size;
}

// `headers` are further lines. With a NULL `body`, the caller sends one that lasts until the connection
// closes.
static int answer(const http_request *request, int status, const char *type, const char *headers,
                  const void *body, size_t size) {
    TLI_ASSERT(status >= 200 && (body || !size));
    tli_string head = {0};
    tli_string_format(&head, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\n%s%s", status,
                      mg_get_response_code_text(request->connection, status), type, common_headers, headers);
    if (body) tli_string_format(&head, "Content-Length: %zu\r\n", size);
    tli_string_put(&head, "\r\n");
    const bool sent_head = !head.failed && send_bytes(request, head.data, head.count);
    if (sent_head && !is_method(request, "HEAD")) (void)send_bytes(request, body, size);
    tli_string_free(&head);
    return status;
}

static void send_error(const http_request *request, int status, const char *word, const char *headers,
                       const char *message) {
    tli_string out = {0};
    tli_out_open_error(&out, word, message);
    tli_string_put(&out, "}}");
    const char *text = tli_string_text(&out);
    (void)answer(request, status, json_type, headers, text, strlen(text));
    tli_string_free(&out);
}

// Closing on a body that has not been read would reset the connection, and the client could lose the answer.
static void drain_body(const http_request *request) {
    char piece[8192];
    for (size_t reads = 0; reads < MAX_DRAINED_BYTES / sizeof piece; reads++)
        if (mg_read(request->connection, piece, sizeof piece) <= 0) return;
}

static int refuse_with_headers(const http_request *request, int status, const char *word, const char *headers,
                               const char *message) {
    send_error(request, status, word, headers, message);
    if (has_body(request)) drain_body(request);
    return status;
}

static int refuse(const http_request *request, int status, const char *word, const char *message) {
    return refuse_with_headers(request, status, word, "", message);
}

static int refuse_as_busy(const http_request *request, const char *message) {
    return refuse_with_headers(request, 503, "busy", "Retry-After: 1\r\n", message);
}

static int refuse_with_last_error(const http_request *request) {
    const tli_response_code code = tli_response_code_of(tl_last_status());
    return refuse(request, code.status, code.word, tl_last_error());
}

/* ---- The page ---- */

static int serve_page(const http_request *request, const char *path) {
    if (strcmp(path, "/") == 0) path = "/index.html";
    const tli_page_file *file = tli_page_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    if (!file->path) return refuse(request, 404, "not_found", "there is no such file");
    if (!is_method(request, "GET") && !is_method(request, "HEAD"))
        return refuse_with_headers(request, 405, "method", "Allow: GET, HEAD\r\n", "files can only be read");
    return answer(request, 200, file->type, "", file->data, file->size);
}

/* ---- Arguments ---- */

// Stops once the body is too large, or memory has run out. False if the connection has failed.
static bool receive_body(const http_request *request, tli_string *body) {
    while (body->count <= MAX_BODY_BYTES) {
        char *room = tli_string_room(body, READ_BYTES);
        if (!room) break;
        const int count = mg_read(request->connection, room, READ_BYTES);
        if (count <= 0) return count == 0;
        body->count += (size_t)count;
    }
    return true;
}

// An empty body counts as an empty object.
static int read_body(const http_request *request, tli_string *body) {
    static const char too_large[] = "the body is larger than 4 MiB";
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    const long long declared = request->info->content_length;
    if (declared > (long long)MAX_BODY_BYTES) return refuse(request, 413, "limit", too_large);
    const char *expect = header_of(request, "Expect");
    if (expect && strcasecmp(expect, "100-continue") == 0) (void)send_bytes(request, go_on, strlen(go_on));

    const bool received = !has_body(request) || receive_body(request, body);
    if (body->count > MAX_BODY_BYTES) return refuse(request, 413, "limit", too_large);
    if (body->failed) return refuse(request, 500, "no_memory", "no memory for the body");
    if (!received || (long long)body->count < declared)
        return refuse(request, 400, "invalid", "the body is cut short");
    if (!body->count) tli_string_put(body, "{}");
    return UNANSWERED;
}

// Gives the job its arguments, which may point into `body`.
static int read_args(const http_request *request, tli_job *job, tli_string *body) {
    const char *query = request->info->query_string ? request->info->query_string : "";
    tl_status status;
    if (job->route->posted) {
        if (*query) return refuse(request, 400, "invalid", "a POST takes its arguments in its body");
        const int refusal = read_body(request, body);
        if (refusal != UNANSWERED) return refusal;
        status = tli_args_parse_json(body->data, body->count, &job->arena, &job->args);
    } else {
        status = tli_args_parse_query(query, &job->arena, &job->args);
    }
    if (status == TL_OK && job->route->takes) status = tli_args_allow(job->args, job->route->takes);
    if (status != TL_OK) return refuse_with_last_error(request);
    return UNANSWERED;
}

/* ---- The stream of events ---- */

// `members` are further ones for its data, each after a comma. False if the client has gone.
static bool send_event(const http_request *request, const char *kind, uint64_t seq, const char *members) {
    const unsigned long long number = seq;
    return mg_printf(request->connection, "id: %llu\nevent: %s\ndata: {\"seq\":%llu%s}\n\n", number, kind,
                     number, members) > 0;
}

static bool send_missed(const http_request *request, uint64_t seq) {
    return send_event(request, "reload", seq, ",\"reason\":\"missed\"");
}

// Waits for the event after `*seq`, and sends it or else a heartbeat. False once the stream has ended.
static bool send_next_event(const http_request *request, uint64_t *seq) {
    static const char heartbeat[] = ":\n\n";
    tli_event_text *event;
    switch (tli_event_ring_read(&request->http->channel->events, seq, HEARTBEAT_SECONDS, &event)) {
    case TLI_RING_EVENT: {
        const bool sent = send_bytes(request, event->text, event->size);
        tli_event_text_release(event);
        return sent;
    }
    case TLI_RING_TIMEOUT: return send_bytes(request, heartbeat, strlen(heartbeat));
    case TLI_RING_MISSED: return send_missed(request, *seq);
    default: return false;
    }
}

// Reads the last event that the client has had, if it says. Its header counts before its argument.
static tl_status read_last_event(const http_request *request, const tli_job *job, int64_t *seq) {
    const char *header = header_of(request, "Last-Event-ID");
    if (!header) return tli_arg_integer(job->args, "after", 0, INT64_MAX, seq);
    const tli_arg arg = {.kind = TLI_ARG_STRING, .text = header, .length = strlen(header)};
    return tli_arg_as_integer(&arg, "after", 0, INT64_MAX, seq);
}

static int stream_events(const http_request *request, const tli_job *job) {
    int64_t given = (int64_t)job->seq;
    if (read_last_event(request, job, &given) != TL_OK) return refuse_with_last_error(request);
    const bool resumes = tli_event_ring_can_resume(&request->http->channel->events, (uint64_t)given);
    uint64_t seq = resumes ? (uint64_t)given : job->seq;
    (void)answer(request, 200, "text/event-stream; charset=utf-8", "", NULL, 0);
    bool open;
    if (resumes) {
        open = send_event(request, "hello", seq, "");
    } else {
        open = send_missed(request, seq);
    }
    while (open)
        open = send_next_event(request, &seq);
    return 200;
}

/* ---- The API ---- */

// Hands the job to the host, and sends its answer.
static int run_job(const http_request *request, tli_job *job) {
    const tl_inspector_desc *desc = request->http->desc;
    tli_mailbox *mailbox = &request->http->channel->mailbox;
    if (!tli_mailbox_post(mailbox, &job->message))
        return refuse_as_busy(request, "the inspector is stopping");
    if (desc->wake) desc->wake(desc->ctx);
    if (!tli_mailbox_await(mailbox, &job->message, HOST_WAIT_SECONDS))
        return refuse_as_busy(
            request, "the host has stopped, or has had no time for this in 30 seconds; nothing was changed");

    TLI_ASSERT(job->code.status != 0);
    if (job->route->follows && job->code.status == 200) return stream_events(request, job);
    const tli_string *out = &job->reply.out;
    if (out->failed) return refuse(request, 500, "no_memory", "no memory for the answer");
    return answer(request, job->code.status, json_type, "", out->data, out->count);
}

static int serve_route(const http_request *request, const tli_api_route *route) {
    tli_job job = {.route = route};
    tli_string body = {0};
    int status = read_args(request, &job, &body);
    if (status == UNANSWERED) status = run_job(request, &job);
    tli_job_free(&job);
    tli_string_free(&body);
    return status;
}

// A stream holds its thread for good, so streams may take only half of the connections.
static int serve_follower(const http_request *request, const tli_api_route *route) {
    tli_event_ring *ring = &request->http->channel->events;
    const unsigned others = atomic_fetch_add(&ring->followers, 1);
    int status;
    if (others < request->http->desc->connections / 2) {
        status = serve_route(request, route);
    } else {
        status = refuse_as_busy(request, "too many event streams are open");
    }
    atomic_fetch_sub(&ring->followers, 1);
    return status;
}

static int serve_api(const http_request *request, const char *path) {
    static const char prefix[] = "/api/v1/";
    if (!tli_access_token_is_right(request->http, header_of(request, "Authorization")))
        return refuse_with_headers(
            request, 401, "token", "WWW-Authenticate: Bearer\r\n",
            "send the token of the inspector's address as 'Authorization: Bearer TOKEN'");
    const tli_api_route *route = has_prefix(path, prefix) ? tli_route_called(path + strlen(prefix)) : NULL;
    if (!route) return refuse(request, 404, "not_found", "there is no such route");
    if (route->posted && !is_method(request, "POST"))
        return refuse_with_headers(request, 405, "method", "Allow: POST\r\n", "this route takes POST");
    if (!route->posted && !is_method(request, "GET"))
        return refuse_with_headers(request, 405, "method", "Allow: GET\r\n", "this route takes GET");
    if (route->writes && request->http->desc->read_only)
        return refuse(request, 403, "read_only", TLI_READ_ONLY);
    if (route->follows) return serve_follower(request, route);
    return serve_route(request, route);
}

/* ---- Any request ---- */

static int serve(const http_request *request) {
    const char *host = header_of(request, "Host");
    if (!tli_access_host_is_ours(request->http, host))
        return refuse(request, 403, "host",
                      "the Host header must be localhost, or this machine's address in digits");
    if (!tli_access_origin_is_ours(header_of(request, "Origin"), host))
        return refuse(request, 403, "origin", "requests from other origins are refused");
    const char *path = request->info->local_uri_raw ? request->info->local_uri_raw : "";
    if (has_prefix(path, "/api/")) return serve_api(request, path);
    return serve_page(request, path);
}

int tli_http_serve(tli_http *http, struct mg_connection *connection) {
    TLI_ASSERT(!tli_on_host_thread());
    const http_request request = {http, connection, mg_get_request_info(connection)};
    const unsigned others = atomic_fetch_add(&http->requests_in_hand, 1);
    int status;
    if (others < http->desc->connections) {
        status = serve(&request);
    } else {
        status = refuse_as_busy(&request, "too many connections are open");
    }
    atomic_fetch_sub(&http->requests_in_hand, 1);
    TLI_ASSERT(status != UNANSWERED); // or civetweb would serve the request itself
    return status;
}

// civetweb's own text is the same for most causes.
static const char *reason_for_rejection(int status) {
    if (status == 411) return "Content-Length is not a number";
    if (status == 505) return "only HTTP/1.0 and HTTP/1.1 are served";
    return "the request is not HTTP, or has over 16 KiB of headers and query; "
           "percent-encode spaces and all that is not ASCII in the query";
}

void tli_http_reject(tli_http *http, struct mg_connection *connection, int status) {
    const http_request request = {http, connection, mg_get_request_info(connection)};
    send_error(&request, status, "invalid", "", reason_for_rejection(status));
}

// Who may ask: the checks of a request's host, origin and token.
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/random.h>
#endif

#include "inspector/http/server.h"

// Unlike an id, a token has no fallback: one made from the clock could be guessed.
tl_status tli_access_new_token(char token[TLI_TOKEN_SIZE]) {
    unsigned long long words[2];
    if (getentropy(words, sizeof words) != 0)
        return TLI_FAIL(TL_ERR_IO, "inspector: the system gives no random bytes: %s", strerror(errno));
    (void)snprintf(token, TLI_TOKEN_SIZE, "%016llx%016llx", words[0], words[1]);
    return TL_OK;
}

static bool is_loopback(struct in_addr address) {
    return ntohl(address.s_addr) >> 24 == 127;
}

// Any port will do, since a tunnel may change it.
static bool is_optional_port(const char *text) {
    if (*text == ':') text++;
    return text[strspn(text, "0123456789")] == '\0';
}

// Another site can make any name of its own resolve to this machine, so only "localhost" and addresses in
// digits are accepted.
bool tli_access_host_is_ours(const tli_http *http, const char *host) {
    static const char ipv6_loopback[] = "[::1]"; // the near end of a tunnel may be that
    if (!host) return false;
    if (strncmp(host, ipv6_loopback, strlen(ipv6_loopback)) == 0)
        return is_optional_port(host + strlen(ipv6_loopback));

    char name[INET_ADDRSTRLEN];
    const size_t length = strcspn(host, ":");
    if (length >= sizeof name || !is_optional_port(host + length)) return false;
    memcpy(name, host, length);
    name[length] = '\0';
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) != 1) return strcasecmp(name, "localhost") == 0;
    return is_loopback(address) || !is_loopback(http->bound.sin_addr);
}

bool tli_access_origin_is_ours(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    TLI_ASSERT(host);
    if (!origin) return true;
    return strncmp(origin, scheme, strlen(scheme)) == 0 && strcasecmp(origin + strlen(scheme), host) == 0;
}

// It compares every digit, so that its time does not tell where the first wrong one is.
bool tli_access_token_is_right(const tli_http *http, const char *authorization) {
    static const char scheme[] = "Bearer ";
    const size_t length = TLI_TOKEN_SIZE - 1;
    TLI_ASSERT(strlen(http->token) == length);
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0) return false;
    const char *given = authorization + strlen(scheme);
    if (strlen(given) != length) return false;
    unsigned differences = 0;
    for (size_t i = 0; i < length; i++)
        differences |= (unsigned char)(given[i] ^ http->token[i]);
    return differences == 0;
}

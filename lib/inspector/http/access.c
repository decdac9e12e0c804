// Who may ask.
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/random.h>
#endif

#include "inspector/http/http.h"

// Unlike an id, a token has no fallback: one from the clock could be guessed.
tl_status tli_access_new_token(char token[33]) {
    unsigned long long words[2];
    if (getentropy(words, sizeof words) != 0)
        return TLI_FAIL(TL_ERR_IO, "inspector: the system gives no random bytes: %s", strerror(errno));
    (void)snprintf(token, 33, "%016llx%016llx", words[0], words[1]);
    return TL_OK;
}

static bool is_loopback(struct in_addr address) {
    return ntohl(address.s_addr) >> 24 == 127;
}

// Another site can make any name of its own lead here, but not an address in digits. The port is left free,
// since a tunnel may change it.
bool tli_access_host_is_ours(const tli_http *http, const char *host) {
    char name[16];
    const bool six = host && strncmp(host, "[::1]", 5) == 0; // a tunnel's near end may be that
    const size_t length = six ? 5 : host ? strcspn(host, ":") : sizeof name;
    if (length >= sizeof name) return false;
    const char *port = host + length + (host[length] == ':');
    if (port[strspn(port, "0123456789")]) return false;
    if (six) return true;
    memcpy(name, host, length), name[length] = '\0';
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) != 1) return strcasecmp(name, "localhost") == 0;
    return is_loopback(address) || !is_loopback(http->bound.sin_addr);
}

bool tli_access_origin_is_ours(const char *origin, const char *host) {
    return !origin || (strncmp(origin, "http://", 7) == 0 && strcasecmp(origin + 7, host) == 0);
}

// Takes as long wherever the first wrong digit is.
bool tli_access_token_is_right(const tli_http *http, const char *authorization) {
    if (!authorization || strncasecmp(authorization, "Bearer ", 7) != 0) return false;
    const char *given = authorization + 7;
    if (strlen(given) != sizeof http->token - 1) return false;
    unsigned differences = 0;
    for (size_t i = 0; given[i]; i++)
        differences |= (unsigned char)(given[i] ^ http->token[i]);
    return !differences;
}

// Splitting an element that is in the plainest XML.
#include "import/xlsx/plain.h"

#include "schema/json.h"

#define MOST_DEPTH 8

typedef struct splitter {
    char *at;
    tli_token *next;
    const tli_token *open[MOST_DEPTH];
    size_t depth;
} splitter;

static bool is_letter(char c) {
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static bool is_plain_ascii(char c) {
    return (unsigned char)(c - ' ') < 0x5f && c != '<' && c != '&';
}

static void add_token(splitter *in, tli_token_kind kind, char *end) {
    *in->next++ = (tli_token){in->at, (uint32_t)(end - in->at), kind};
    in->at = end;
}

static bool are_same(const tli_token *a, const char *text, size_t length) {
    size_t same = 0;
    while (same < a->length && a->text[same] == text[same])
        same++;
    return same == a->length && same == length;
}

TLI_INLINE bool take_name(splitter *in, tli_token_kind kind) {
    char *end = in->at;
    if (!is_letter(*end)) return false;
    while (is_letter(*end) || (*end >= '0' && *end <= ':'))
        end++;
    add_token(in, kind, end);
    return true;
}

// `first` is where the tag's attributes start.
static bool take_attribute(splitter *in, const tli_token *first) {
    const tli_token *name = in->next;
    if (name - first == 2 * TLI_MOST_ATTRIBUTES || !take_name(in, TLI_TOKEN_ATTRIBUTE)) return false;
    for (const tli_token *other = first; other < name; other += 2)
        if (other->length == name->length && are_same(other, name->text, name->length)) return false;
    if (in->at[0] != '=' || in->at[1] != '"') return false;
    in->at += 2;
    char *end = in->at;
    while (*end != '"' && is_plain_ascii(*end))
        end++;
    if (*end != '"') return false;
    add_token(in, TLI_TOKEN_VALUE, end);
    in->at++;
    return true;
}

static void close_element(splitter *in) {
    const tli_token *start = in->open[--in->depth];
    *in->next++ = (tli_token){start->text, start->length, TLI_TOKEN_END};
}

// These two start after the tag's `<` or `</`.
static bool take_start_tag(splitter *in) {
    if (in->depth == MOST_DEPTH) return false;
    in->open[in->depth++] = in->next;
    if (!take_name(in, TLI_TOKEN_START)) return false;
    const tli_token *first = in->next;
    while (*in->at == ' ') {
        in->at++;
        if (*in->at != '/' && !take_attribute(in, first)) return false;
    }
    if (*in->at == '/') {
        in->at++;
        close_element(in);
    }
    return *in->at++ == '>';
}

static bool take_end_tag(splitter *in) {
    if (!in->depth) return false;
    const tli_token *start = in->open[in->depth - 1];
    if (!are_same(start, in->at, start->length)) return false;
    in->at += start->length;
    close_element(in);
    return *in->at++ == '>';
}

// The length of the character that text may have there, or 0.
static size_t character_length(const char *at) {
    if (*at == '\n' || *at == '\t') return 1;
    if (!(*at & 0x80)) return 0;
    size_t available = 1;
    while (available < 4 && at[available])
        available++;
    // U+FFFE and U+FFFF are not allowed in XML.
    if (at[0] == '\xef' && at[1] == '\xbf') return 0;
    return tli_utf8_length(at, available);
}

static void take_text(splitter *in) {
    char *end = in->at;
    for (;;) {
        while (is_plain_ascii(*end) && *end != '>')
            end++;
        const size_t length = character_length(end);
        if (!length) break;
        end += length;
    }
    if (end > in->at) add_token(in, TLI_TOKEN_TEXT, end);
}

char *tli_split_plain_element(char *text, tli_tokens *tokens) {
    // One step adds a text, a start, the attributes and an end.
    const tli_token *last_step = tokens->items + TLI_MOST_TOKENS - (2 * TLI_MOST_ATTRIBUTES + 3);
    splitter in = {.at = text, .next = tokens->items};
    do {
        if (in.next > last_step) return NULL;
        if (*in.at != '<') take_text(&in);
        if (*in.at != '<') return NULL;
        const bool is_end = in.at[1] == '/';
        in.at += is_end ? 2 : 1;
        if (!(is_end ? take_end_tag(&in) : take_start_tag(&in))) return NULL;
    } while (in.depth);
    tokens->count = (size_t)(in.next - tokens->items);
    return in.at;
}

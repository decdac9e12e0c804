// The fast path of xml.c. Nearly all of a workbook is rows and strings in the plainest XML, on which expat
// takes several times as long as the rest of an import. Whatever is less plain is left to expat.
#ifndef TLI_PLAIN_H
#define TLI_PLAIN_H

#include "base/compiler.h"

#include <stddef.h>
#include <stdint.h>

// Enough for a row of some hundred cells.
#define TLI_MOST_TOKENS 8192
#define TLI_MOST_ATTRIBUTES 16

typedef enum tli_token_kind {
    TLI_TOKEN_START,
    TLI_TOKEN_ATTRIBUTE, // its name. Its value is the next token.
    TLI_TOKEN_VALUE,
    TLI_TOKEN_TEXT,
    TLI_TOKEN_END // has the text of its start
} tli_token_kind;

typedef struct tli_token {
    char *text;
    uint32_t length;
    tli_token_kind kind;
} tli_token;

typedef struct tli_tokens {
    tli_token items[TLI_MOST_TOKENS];
    size_t count;
} tli_tokens;

// Splits the element at the start of UTF-8 text, with any characters before it, and returns its end. The text
// ends with a NUL. Returns NULL unless the whole element is there, is well-formed, and has no references,
// comments, carriage returns or anything else that a parser must interpret.
char *tli_split_plain_element(char *text, tli_tokens *tokens);

#endif

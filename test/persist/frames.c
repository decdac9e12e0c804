#include "persist/frames.h"

#include <string.h>

#include "base/hash.h"

enum { SIZE_AT = 16, BODY_SUM_AT = 24, HEADER_SUM_AT = 32 };

static uint64_t word_at(const unsigned char *at) {
    uint64_t word = 0;
    for (size_t i = 8; i--;)
        word = word << 8 | at[i];
    return word;
}

static void set_word(unsigned char *at, uint64_t word) {
    for (size_t i = 0; i < 8; i++, word >>= 8)
        at[i] = (unsigned char)word;
}

static void mend(unsigned char *header, size_t body_size, uint64_t seed) {
    set_word(header + SIZE_AT, body_size);
    set_word(header + BODY_SUM_AT, XXH3_64bits(header + HEADER_SIZE, body_size));
    set_word(header + HEADER_SUM_AT, XXH3_64bits_withSeed(header, HEADER_SUM_AT, seed));
}

void frame_mend(bytes frame) {
    if (frame.size >= HEADER_SIZE) mend(frame.data, frame.size - HEADER_SIZE, 0);
}

void journal_mend(bytes journal, bytes snapshot) {
    if (journal.size < JOURNAL_HEAD_SIZE) return;
    memcpy(journal.data + HEADER_SIZE, snapshot.data + BODY_SUM_AT, 8);
    mend(journal.data, 8, 0);
    for (size_t at = JOURNAL_HEAD_SIZE; journal.size - at >= HEADER_SIZE;) {
        const uint64_t said = word_at(journal.data + at + SIZE_AT), rest = journal.size - at - HEADER_SIZE;
        const size_t size = (size_t)(said < rest ? said : rest);
        mend(journal.data + at, size, word_at(snapshot.data + BODY_SUM_AT) + at);
        at += HEADER_SIZE + size;
    }
}

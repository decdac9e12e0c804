// Telling which format a file has, and which version of it.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "tool/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "wire/wire.h"

#define BINARY_START "Taula"

// The version, of one digit, follows this.
#define TEXT_START "{\"taula\": "

bool tli_is_text_name(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".json") == 0;
}

// Text may start with a byte order mark, white space, or a conflict marker.
bool tli_is_text(const char *start, const char *path) {
    if (strncmp(start, BINARY_START, strlen(BINARY_START)) == 0) return false;
    return tli_is_text_name(path) || (*start && strchr("{[< \t\r\n\xef\xfe\xff", *start));
}

bool tli_is_text_file(const char *path) {
    char start[sizeof BINARY_START] = "";
    const int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (handle < 0) return false;
    const bool readable = pread(handle, start, strlen(BINARY_START), 0) >= 0;
    (void)close(handle);
    return readable && tli_is_text(start, path);
}

// Whether the rest of a file is this text. Git may have given the file other line ends.
static bool goes_on_with(FILE *file, const unsigned char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        int found = getc_unlocked(file);
        if (found == '\r' && text[i] == '\n') found = getc_unlocked(file);
        if (found != text[i]) return false;
    }
    return getc_unlocked(file) == EOF;
}

static void keep_text_version(const char *path, unsigned char *text, size_t size) {
    const size_t at = strlen(TEXT_START);
    TLI_ASSERT(size > at && memcmp(text, TEXT_START, at) == 0);
    FILE *file = fopen(path, "rbe");
    if (!file) return;
    unsigned char start[sizeof TEXT_START];
    const bool starts_alike = fread(start, 1, at + 1, file) == at + 1 && memcmp(start, text, at) == 0;
    const bool is_older = starts_alike && start[at] >= '1' && start[at] < text[at];
    if (is_older && goes_on_with(file, text + at + 1, size - at - 1)) text[at] = start[at];
    (void)fclose(file);
}

void tli_keep_format_version(const char *path, unsigned char *data, size_t size) {
    tli_frame frame;
    tli_frame older;
    if (tli_frame_examine(data, size, 0, &frame) != TLI_SOUND) {
        keep_text_version(path, data, size);
    } else if (tli_frame_is_in_older_file(path, &frame, &older)) {
        tli_frame_header(&older, 0, data);
    }
}

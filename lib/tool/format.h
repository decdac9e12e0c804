// Telling the text format from the binary one.
#ifndef TLI_TOOL_FORMAT_H
#define TLI_TOOL_FORMAT_H

#include <stdbool.h>

// Whether it ends in ".json".
bool tli_is_text_name(const char *path);

// By the first bytes of a file, up to a NUL, or by its name if they are of neither format.
bool tli_is_text(const char *start, const char *path);

// The same for a file on disk. False if it cannot be read.
bool tli_is_text_file(const char *path);

#endif

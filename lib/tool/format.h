// Telling which format a file has, and which version of it.
#ifndef TLI_TOOL_FORMAT_H
#define TLI_TOOL_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

// Whether it ends in ".json".
bool tli_is_text_name(const char *path);

// By the first bytes of a file, up to a NUL, or by its name if they are of neither format.
bool tli_is_text(const char *start, const char *path);

// The same for a file on disk. False if it cannot be read.
bool tli_is_text_file(const char *path);

// For a database's bytes, in either format, that are about to replace the file at `path`. If the two differ
// only in the version of the format, the bytes get the file's version, so that git sees no change.
void tli_keep_format_version(const char *path, unsigned char *data, size_t size);

#endif

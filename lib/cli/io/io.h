// The `taula` program's terminal and database files. Data goes to stdout, and messages to stderr.
#ifndef CLI_IO_H
#define CLI_IO_H

#include <stdio.h>
#include <sys/stat.h>

#include <taula/taula.h>

#include "base/arena.h"
#include "base/assertion.h"
#include "tool/buffer.h"

// Exit statuses. CLI_FOUND is for differences, conflicts and faults that a command was asked to look for.
enum { CLI_DONE, CLI_FAILED = 1, CLI_FOUND = 1, CLI_MISUSED = 2 };

/* ---- terminal.c ---- */

// Seconds, on a clock that never goes back.
double cli_now(void);

// The ending of an English noun: "" for one, and otherwise "s".
const char *cli_plural(unsigned long long count);

// Whether a byte of UTF-8 is the first of its character.
static inline bool cli_starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

// Whether the text starts with one of the control characters U+0080 to U+009F, which take two bytes. The
// second is the character's number.
bool cli_starts_with_c1_control(const char *text, size_t size);

// A line on stderr.
TLI_PRINTF(1, 2) void cli_say(const char *format, ...);

// Says the last error, unless `status` is TL_OK, and returns the exit status.
int cli_report(tl_status status);

// Reads to the end, and puts a NUL after that. `name` is for the message.
tl_status cli_read_all(FILE *stream, const char *name, tli_string *bytes);

// To stdout. On a terminal, control characters other than tabs and line ends are shown as escapes.
void cli_write(const void *text, size_t size);
TLI_PRINTF(1, 2) void cli_print(const char *format, ...);

// Draws a bar, if stderr is a terminal and the work has lasted for a while. Any output erases it.
void cli_progress(const char *stage, double fraction);

// Erases the bar, and starts that while anew.
void cli_progress_reset(void);

/* ---- database.c ---- */

typedef struct cli_database {
    tl_db *db;
    const char *path;
    struct stat file; // as it was when it was opened; all zeros if it was absent
} cli_database;

// Loads a file or a pipe of either format; with `create`, an absent one is an empty database. Close it even
// if this fails.
tl_status cli_open(cli_database *database, const char *path, bool create);

// The same, for one of the versions that git passes: an empty file, or /dev/null, is an empty database.
tl_status cli_open_version(cli_database *database, const char *path);

// The same, for a binary file to which each commit is to be written, by tl_db_open_file().
tl_status cli_open_for_commits(cli_database *database, const char *path, size_t journal_above);

// Loads bytes of either format, with a NUL after them. `name` tells the format if they do not.
tl_status cli_load_bytes(tl_db *db, const tli_string *bytes, const char *name);

// Warns of each journal beside the file that belongs to another version of it. Opening does this.
void cli_warn_of_other_journals(const char *path);

// Tells the user that a file has been made where there was none.
void cli_say_started(const char *path);

// TL_ERR_CONFLICT if the file has been changed or removed since it was opened or last saved.
tl_status cli_save(cli_database *database);
void cli_close(cli_database *database);

// Takes the place of cli_close() at a command's end: the process is about to exit, which gives the memory
// back much faster. It may be called only once.
void cli_abandon(cli_database *database);

#endif

// What the commands of the `taula` program share. Data goes to stdout, and messages to stderr.
#ifndef CLI_H
#define CLI_H

#include <stdio.h>
#include <sys/stat.h>

#include <taula/taula.h>

#include "base/arena.h"
#include "tool/buffer.h"

// Exit statuses. CLI_FOUND is for differences, conflicts and faults that a command was asked to look for.
enum { CLI_DONE, CLI_FAILED = 1, CLI_FOUND = 1, CLI_MISUSED = 2 };

typedef struct cli_option {
    const char *name;  // without the dashes
    const char *value; // what the help calls it; NULL for a flag
    const char *help;
} cli_option;

typedef struct cli_call cli_call;

typedef struct cli_command {
    const char *name, *operands, *summary;
    const char *details;       // paragraphs, each on one line
    const char *examples;      // commands, one a line
    const cli_option *options; // ends with a NULL name; may be NULL
    size_t least, most;        // operands
    int (*run)(const cli_call *call);
} cli_command;

// Ends with NULL.
extern const cli_command *const cli_commands[];
extern const cli_command cli_import, cli_sql_command, cli_export, cli_info, cli_refs, cli_check, cli_header;
extern const cli_command cli_convert, cli_diff, cli_merge, cli_git_setup, cli_git_resolve, cli_serve;

/* ---- arguments.c ---- */

struct cli_call {
    const cli_command *command;
    const char **operands;
    size_t operand_count;
    const char **values; // of the options given, with those of one name together and in order; "" for a flag
    const cli_option **names;
    size_t value_count;
};

// Returns an exit status, or -1 to go on. The call's arrays are in `arena`.
int cli_parse(const cli_command *command, char **words, size_t count, tli_arena *arena, cli_call *call);

// Every value of an option.
const char *const *cli_values(const cli_call *call, const char *name, size_t *count);

// The last one, or NULL.
const char *cli_value(const cli_call *call, const char *name);

// The place of an option's value among `choices`, which end with NULL; 0 if it is not given. Otherwise it
// says what the choices are, and returns -1.
int cli_choice(const cli_call *call, const char *name, const char *const *choices);

// Says what is wrong and how the command is used, and returns CLI_MISUSED.
TLI_PRINTF(2, 3) int cli_misused(const cli_command *command, const char *format, ...);

/* ---- help.c ---- */

extern const cli_command cli_help;

// With NULL, of the whole program.
void cli_print_help(FILE *out, const cli_command *command);

/* ---- terminal.c ---- */

// Seconds, on a clock that never goes back.
double cli_now(void);

// A line on stderr.
TLI_PRINTF(1, 2) void cli_say(const char *format, ...);

// Says the last error, unless `status` is TL_OK, and returns the exit status.
int cli_finish(tl_status status);

// Reads to the end, and puts a NUL after that. `name` is for the message.
tl_status cli_read_all(FILE *stream, const char *name, tli_string *bytes);

// To stdout. On a terminal, control characters other than tabs and line ends are shown as escapes.
void cli_write(const void *text, size_t size);
TLI_PRINTF(1, 2) void cli_print(const char *format, ...);

// Draws a bar, if stderr is a terminal and the program has been running for a while. Any output wipes it,
// as does a NULL `stage`.
void cli_progress(const char *stage, double fraction);

/* ---- database.c ---- */

typedef struct cli_database {
    tl_db *db;
    const char *path;
    struct stat seen; // when it was opened; all zeros for a file that was absent
} cli_database;

// Loads a file or a pipe of either format; with `create`, an absent one is an empty database. Close it in any
// case.
tl_status cli_open(cli_database *database, const char *path, bool create);

// The same, for one of the versions that git passes: an empty file, or /dev/null, is an empty database.
tl_status cli_open_version(cli_database *database, const char *path);

// Opens a binary file with tl_db_open_file().
tl_status cli_open_for_commits(cli_database *database, const char *path, size_t journal_above);

// Loads bytes of either format. `name` tells the format if they do not.
tl_status cli_load_bytes(tl_db *db, const tli_string *bytes, const char *name);

// Warns of each journal beside the file that belongs to another version of it. Opening does this.
void cli_mention_kept_journals(const char *path);

// TL_ERR_CONFLICT if the file has been changed or removed since it was opened or last saved.
tl_status cli_save(cli_database *database);
void cli_close(cli_database *database);

// Takes the place of closing at a command's end, and returns cli_finish(status).
int cli_conclude(cli_database *database, tl_status status);

// A whole command that only reads the database that is its first operand.
int cli_read(const cli_call *call,
             tl_status (*work)(const cli_call *call, const tl_db *db, tli_arena *arena));

/* ---- tables.c ---- */

// A link goes by its own name, and a layer by GRID:LAYER.
const char *cli_name_of(const tl_table_info *info);

// The tables, links and layers of these names, or with none all that are saved.
tl_status cli_choose_tables(const tl_db *db, const char *const *names, size_t name_count, tli_arena *arena,
                            tl_table_info **chosen, size_t *count);

#endif

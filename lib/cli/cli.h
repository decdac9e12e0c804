// What the commands of the `taula` program share. Data goes to stdout, and messages to stderr.
#ifndef CLI_H
#define CLI_H

#include <stdio.h>
#include <sys/stat.h>

#include <taula/taula.h>

#include "base/arena.h"
#include "base/assertion.h"
#include "tool/buffer.h"

// Exit statuses. CLI_FOUND is for differences, conflicts and faults that a command was asked to look for.
enum { CLI_DONE, CLI_FAILED = 1, CLI_FOUND = 1, CLI_MISUSED = 2 };

// In place of an exit status: the program is not to end yet.
enum { CLI_CONTINUE = -1 };

typedef struct cli_option {
    const char *name;  // without the dashes
    const char *value; // what the help calls it; NULL for a flag
    const char *help;
} cli_option;

typedef struct cli_call cli_call;

typedef struct cli_command {
    const char *name;
    const char *operands;      // as the usage line shows them
    const char *summary;       // for the list of commands
    const char *details;       // paragraphs, each on one line
    const char *examples;      // commands, one a line
    const cli_option *options; // ends with a NULL name; may be NULL
    size_t min_operands;
    size_t max_operands;
    int (*run)(const cli_call *call); // returns the exit status
} cli_command;

// Ends with NULL.
extern const cli_command *const cli_commands[];
extern const cli_command cli_import, cli_sql_command, cli_export, cli_info, cli_refs, cli_check, cli_header;
extern const cli_command cli_convert, cli_diff, cli_merge, cli_git_setup, cli_git_resolve, cli_serve;

/* ---- arguments.c ---- */

// The values that one option was given, in order. A flag's are "".
typedef struct cli_option_values {
    const char **items;
    size_t count;
} cli_option_values;

// A command with its arguments.
struct cli_call {
    const cli_command *command;
    const char **operands;
    size_t operand_count;
    cli_option_values *values; // for each of the command's options
};

// `argv` starts with the command's name. Returns CLI_CONTINUE if the command is to run, and otherwise an exit
// status, after the help or a message. The call's arrays are in `arena`. It may be called only once.
int cli_parse(const cli_command *command, int argc, char **argv, tli_arena *arena, cli_call *call);

bool cli_asks_for_help(const char *word);

// In these four, `name` must be one of the command's options.
const cli_option_values *cli_values(const cli_call *call, const char *name);
bool cli_given(const cli_call *call, const char *name);

// The last value, or NULL.
const char *cli_value(const cli_call *call, const char *name);

// The index of an option's value in `choices`, which end with NULL; 0 if it is not given. For any other value
// it says what the choices are, and returns -1.
int cli_choice(const cli_call *call, const char *name, const char *const *choices);

// Says what is wrong and how the command is used, and returns CLI_MISUSED.
TLI_PRINTF(2, 3) int cli_misused(const cli_command *command, const char *format, ...);

/* ---- help.c ---- */

extern const cli_command cli_help;

// NULL if there is none.
const cli_command *cli_find_command(const char *name);

// With NULL, of the whole program.
void cli_print_help(FILE *out, const cli_command *command);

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

// TL_ERR_CONFLICT if the file has been changed or removed since it was opened or last saved.
tl_status cli_save(cli_database *database);
void cli_close(cli_database *database);

// Takes the place of cli_close() at a command's end: the process is about to exit, which gives the memory
// back much faster. It may be called only once.
void cli_abandon(cli_database *database);

// Runs a whole command that only reads the database that is its first operand.
typedef tl_status cli_reader(const cli_call *call, const tl_db *db, tli_arena *arena);
int cli_run_reader(const cli_call *call, cli_reader *reader);

/* ---- checks.c: the options of `taula check` that list and change the stored checks ---- */

tl_status cli_list_checks(const tl_db *db, bool json, tli_arena *arena);

// Replaces any check of that name. The query is first run once, for at most `seconds`.
tl_status cli_add_check(cli_database *database, const char *name, const char *sql, double seconds);
tl_status cli_remove_check(cli_database *database, const char *name);

/* ---- tables.c ---- */

// The name that users know: a link's own, and GRID:LAYER for a layer.
const char *cli_name_of(const tl_table_info *info);

// The tables, links and layers of these names, or with no names all that are saved. `*chosen` is in `arena`.
tl_status cli_choose_tables(const tl_db *db, const char *const *names, size_t name_count, tli_arena *arena,
                            tl_table_info **chosen, size_t *count);

#endif

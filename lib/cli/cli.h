// What the commands of the `taula` program share.
#ifndef CLI_H
#define CLI_H

#include <taula/text.h>

#include "cli/io/io.h"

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
extern const cli_command cli_field, cli_link, cli_layer;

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

// Reads the number, from 0 to `most`, that an option is given; 0 if it is not. False, after saying why, for
// any other value.
bool cli_count(const cli_call *call, const char *name, size_t most, size_t *count);

// Says what is wrong and how the command is used, and returns CLI_MISUSED.
TLI_PRINTF(2, 3) int cli_misused(const cli_command *command, const char *format, ...);

/* ---- help.c ---- */

extern const cli_command cli_help;

// NULL if there is none.
const cli_command *cli_find_command(const char *name);

// With NULL, of the whole program.
void cli_print_help(FILE *out, const cli_command *command);

/* ---- reader.c ---- */

// Runs a whole command that only reads the database that is its first operand.
typedef tl_status cli_reader(const cli_call *call, const tl_db *db, tli_arena *arena);
int cli_run_reader(const cli_call *call, cli_reader *reader);

/* ---- checks.c: the options of `taula check` that list and change the stored checks ---- */

tl_status cli_list_checks(const tl_db *db, bool json, tli_arena *arena);

// Replaces any check of that name. The query is first run once, for at most `seconds`.
tl_status cli_add_check(cli_database *database, const char *name, const char *sql, double seconds);
tl_status cli_remove_check(cli_database *database, const char *name);

/* ---- diff.c ---- */

void cli_print_difference(const tl_difference *difference);

/* ---- info.c ---- */

// Prints a field as `taula info` does, and also whether it is nullable, and its other names.
void cli_print_field(const tl_field *field);

/* ---- tables.c ---- */

// The name that users know: a link's own, and GRID:LAYER for a layer.
const char *cli_name_of(const tl_table_info *info);

// The tables, links and layers of these names, or with no names all that are saved. `*chosen` is in `arena`.
tl_status cli_choose_tables(const tl_db *db, const char *const *names, size_t name_count, tli_arena *arena,
                            tl_table_info **chosen, size_t *count);

#endif

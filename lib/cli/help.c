// The help and the manual page, both from the commands' own descriptions.
#include "cli/cli.h"

// In columns.
#define WIDTH 79
#define COMMAND_INDENT 15
#define OPTION_INDENT 24

static const char purpose[] = "import game data, ask it SQL, and keep it in git";
static const char overview[] =
    "A DB whose name ends in .json is saved as text, and any other in the binary format; every command reads "
    "both. Data goes to standard output, and messages to standard error. A command that fails leaves the "
    "database as it was, and so does one that finds that another program has changed it meanwhile.\n"
    "The exit status is 0 on success, 2 for wrong arguments, and 1 for any other failure, or when check or "
    "merge finds something wrong.";
static const char overview_examples[] = "taula import game.taula data/ --ref weapons.ammo=items\n"
                                        "taula sql game.taula 'SELECT name FROM items WHERE price > 100'\n"
                                        "taula convert game.taula game.json";

const cli_command *cli_find_command(const char *name) {
    for (const cli_command *const *command = cli_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0) return *command;
    return NULL;
}

typedef struct option_usage {
    char text[80];
} option_usage;

// Such as "--output PATH".
static option_usage usage_of(const cli_option *option) {
    option_usage usage;
    const int length = snprintf(usage.text, sizeof usage.text, "--%s%s%s", option->name,
                                option->value ? " " : "", option->value ? option->value : "");
    TLI_ASSERT(length < (int)sizeof usage.text);
    return usage;
}

/* ---- The help ---- */

// Prints paragraphs in lines that start at the column `indent`, where the cursor already is.
static void print_wrapped(FILE *out, const char *text, int indent) {
    int column = indent;
    while (*text) {
        const int length = (int)strcspn(text, " \n");
        TLI_ASSERT(indent + length <= WIDTH);
        if (column > indent && column + 1 + length > WIDTH) {
            (void)fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        if (column > indent) {
            (void)fputc(' ', out);
            column++;
        }
        (void)fprintf(out, "%.*s", length, text);
        column += length;
        text += length;

        if (*text == '\n') {
            (void)fprintf(out, "\n\n%*s", indent, "");
            column = indent;
        }
        if (*text) text++;
    }
    (void)fputs("\n", out);
}

// The meaning starts at the column `indent`, on the next line if the term is too long for that.
static void print_item(FILE *out, const char *term, const char *meaning, int indent) {
    int column = fprintf(out, "  %s", term);
    if (column + 2 > indent) {
        (void)fputs("\n", out);
        column = 0;
    }
    (void)fprintf(out, "%*s", indent - column, "");
    print_wrapped(out, meaning, indent);
}

static void print_examples(FILE *out, const char *lines) {
    (void)fputs("\nExamples:\n", out);
    while (*lines) {
        const int length = (int)strcspn(lines, "\n");
        (void)fprintf(out, "  %.*s\n", length, lines);
        lines += length;
        if (*lines) lines++;
    }
}

static void print_command_help(FILE *out, const cli_command *command) {
    (void)fprintf(out, "usage: taula %s %s%s\n\n", command->name, command->operands,
                  command->options ? " [OPTION]..." : "");
    print_wrapped(out, command->details, 0);
    if (command->options) {
        (void)fputs("\nOptions:\n", out);
        for (const cli_option *option = command->options; option->name; option++)
            print_item(out, usage_of(option).text, option->help, OPTION_INDENT);
    }
    print_examples(out, command->examples);
}

static void print_program_help(FILE *out) {
    (void)fprintf(out,
                  "taula: %s\n\n"
                  "usage: taula COMMAND [ARGUMENT]...\n"
                  "       taula COMMAND --help\n"
                  "       taula --version\n\n"
                  "Commands:\n",
                  purpose);
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_item(out, (*command)->name, (*command)->summary, COMMAND_INDENT);
    (void)fputs("\n", out);
    print_wrapped(out, overview, 0);
    print_examples(out, overview_examples);
}

void cli_print_help(FILE *out, const cli_command *command) {
    if (command) {
        print_command_help(out, command);
    } else {
        print_program_help(out);
    }
}

/* ---- The manual page ---- */

// Prints text with roff's escapes, between markup that is `before` and `after` it, and with `line_end` for
// each of its line ends. Every line starts with the empty character "\&", so that none is taken for a
// request.
static void print_roff(const char *before, const char *text, const char *line_end, const char *after) {
    cli_print("%s\\&", before);
    for (; *text; text++) {
        switch (*text) {
        case '\n': cli_print("%s\\&", line_end); break;
        case '-': cli_print("\\-"); break;
        case '\\': cli_print("\\e"); break;
        case '\'': cli_print("\\(aq"); break;
        default: cli_write(text, 1);
        }
    }
    cli_print("%s", after);
}

static void print_manual_section(const cli_command *command) {
    cli_print(".SS taula %s ", command->name);
    print_roff("", command->operands, "", "\n");
    print_roff("", command->details, "\n.PP\n", "\n");
    for (const cli_option *option = command->options; option && option->name; option++) {
        print_roff(".TP\n\\fB", usage_of(option).text, "", "\\fR\n");
        print_roff("", option->help, "\n", "\n");
    }
    print_roff(".PP\n.RS\n.EX\n", command->examples, "\n", "\n.EE\n.RE\n");
}

static void print_manual(void) {
    cli_print(".TH TAULA 1 \"\" \"Taula %s\" \"User Commands\"\n", CLI_VERSION);
    cli_print(".SH NAME\ntaula \\- %s\n", purpose);
    cli_print(".SH SYNOPSIS\n.B taula\n.I COMMAND\n.RI [ ARGUMENT ]...\n");
    print_roff(".SH DESCRIPTION\n", overview, "\n.PP\n", "\n.SH COMMANDS\n");
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_manual_section(*command);
}

/* ---- The command ---- */

static int run(const cli_call *call) {
    if (cli_given(call, "man")) {
        print_manual();
        return CLI_DONE;
    }
    const cli_command *command = NULL;
    if (call->operand_count > 0) {
        command = cli_find_command(call->operands[0]);
        if (!command) return cli_misused(call->command, "there is no command '%s'", call->operands[0]);
    }
    cli_print_help(stdout, command);
    return CLI_DONE;
}

const cli_command cli_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "Explain a command",
    .details = "Lists the commands, or explains one.",
    .examples = "taula help import",
    .options = (const cli_option[]){{"man", NULL, "Write the manual page's source instead."}, {0}},
    .max_operands = 1,
    .run = run,
};

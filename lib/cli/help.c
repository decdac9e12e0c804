// The help and the manual page, both from the commands' own descriptions.
#include "cli/cli.h"

#define WIDTH 79

static const char purpose[] = "import game data, ask it SQL, and keep it in git";
static const char general[] =
    "A DB whose name ends in .json is saved as text, and any other in the binary format; every command reads "
    "both. Data goes to standard output, and messages to standard error. A command that fails leaves the "
    "database as it was, and so does one that finds that another program has changed it meanwhile.\n"
    "The exit status is 0 on success, 2 for wrong arguments, and 1 for any other failure, or when check or "
    "merge finds something wrong.";
static const char tour[] = "taula import game.taula data/ --ref weapons.ammo=items\n"
                           "taula sql game.taula 'SELECT name FROM items WHERE price > 100'\n"
                           "taula convert game.taula game.json";

// Goes on from the column `indent`.
static void wrap(FILE *out, const char *text, int indent) {
    for (int column = indent; *text; text += *text != 0) {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH) column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n') column = fprintf(out, "\n\n%*s", indent, "") - 2;
    }
    (void)fputs("\n", out);
}

static void print_item(FILE *out, const char *term, const char *meaning, int indent) {
    const int column = fprintf(out, "  %s", term);
    (void)fprintf(out, "%s%*s", column + 2 > indent ? "\n" : "",
                  column + 2 > indent ? indent : indent - column, "");
    wrap(out, meaning, indent);
}

static const char *spell(const cli_option *option, char text[static 80]) {
    (void)snprintf(text, 80, "--%s%s%s", option->name, option->value ? " " : "",
                   option->value ? option->value : "");
    return text;
}

void cli_print_help(FILE *out, const cli_command *command) {
    if (command) {
        (void)fprintf(out, "usage: taula %s %s%s\n\n", command->name, command->operands,
                      command->options ? " [OPTION]..." : "");
        wrap(out, command->details, 0);
        (void)fputs(command->options ? "\nOptions:\n" : "", out);
        for (const cli_option *option = command->options; option && option->name; option++)
            print_item(out, spell(option, (char[80]){0}), option->help, 24);
    } else {
        (void)fprintf(out,
                      "taula: %s\n\nusage: taula COMMAND [ARGUMENT]...\n       taula COMMAND --help\n       "
                      "taula --version\n\nCommands:\n",
                      purpose);
        for (const cli_command *const *each = cli_commands; *each; each++)
            print_item(out, (*each)->name, (*each)->summary, 15);
        (void)fputs("\n", out);
        wrap(out, general, 0);
    }
    (void)fputs("\nExamples:\n", out);
    for (const char *line = command ? command->examples : tour; *line; line += *line == '\n') {
        const int length = (int)strcspn(line, "\n");
        (void)fprintf(out, "  %.*s\n", length, line);
        line += length;
    }
}

static void roff(const char *before, const char *text, const char *line_end, const char *after) {
    cli_print("%s\\&", before);
    for (; *text; text++) {
        const char *escape = *text == '-' ? "\\-" : *text == '\\' ? "\\e" : *text == '\'' ? "\\(aq" : NULL;
        if (*text == '\n') cli_print("%s\\&", line_end);
        if (*text != '\n') cli_write(escape ? escape : text, escape ? strlen(escape) : 1);
    }
    cli_print("%s", after);
}

static void print_manual(void) {
    cli_print(".TH TAULA 1 \"\" \"Taula %s\" \"User Commands\"\n.SH NAME\ntaula \\- %s\n", CLI_VERSION,
              purpose);
    cli_print(".SH SYNOPSIS\n.B taula\n.I COMMAND\n.RI [ ARGUMENT ]...\n");
    roff(".SH DESCRIPTION\n", general, "\n.PP\n", "\n.SH COMMANDS\n");
    for (const cli_command *const *each = cli_commands; *each; each++) {
        cli_print(".SS taula %s ", (*each)->name);
        roff("", (*each)->operands, "", "\n");
        roff("", (*each)->details, "\n.PP\n", "\n");
        for (const cli_option *option = (*each)->options; option && option->name; option++) {
            roff(".TP\n\\fB", spell(option, (char[80]){0}), "", "\\fR\n");
            roff("", option->help, "\n", "\n");
        }
        roff(".PP\n.RS\n.EX\n", (*each)->examples, "\n", "\n.EE\n.RE\n");
    }
}

static int run(const cli_call *call) {
    if (cli_value(call, "man")) return print_manual(), CLI_DONE;
    const cli_command *const *command = cli_commands;
    while (*command && (!call->operand_count || strcmp((*command)->name, call->operands[0]) != 0))
        command++;
    if (call->operand_count && !*command)
        return cli_misused(call->command, "there is no command '%s'", call->operands[0]);
    return cli_print_help(stdout, *command), CLI_DONE;
}

const cli_command cli_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "Explain a command",
    .details = "Lists the commands, or explains one.",
    .examples = "taula help import",
    .options = (const cli_option[]){{"man", NULL, "Write the manual page's source instead."}, {0}},
    .most = 1,
    .run = run,
};

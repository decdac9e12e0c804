// Sorting a command's arguments into operands and options.
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "cli/cli.h"

// getopt_long() reports an option as this plus its index, which no short option's character can be.
#define FIRST_OPTION_CODE 256

int cli_misused(const cli_command *command, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cli_say("%s", text);
    (void)fprintf(stderr, "usage: taula %s %s\nSee 'taula %s --help'.\n", command->name, command->operands,
                  command->name);
    return CLI_MISUSED;
}

/* ---- Parsing ---- */

bool cli_asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

// SQL that starts with a comment starts with dashes too. It is told from an option by a line end, or by a
// space before any '='.
static bool looks_like_option(const char *word) {
    if (word[0] != '-' || word[1] == '\0' || strchr(word, '\n')) return false;
    return word[strcspn(word, " =")] != ' ';
}

static size_t count_options(const cli_command *command) {
    size_t count = 0;
    while (command->options && command->options[count].name)
        count++;
    return count;
}

// The command's options as getopt_long() takes them, or NULL if there is no memory.
static const struct option *make_long_options(const cli_command *command, tli_arena *arena) {
    const size_t count = count_options(command);
    struct option *long_options = tli_arena_array(arena, count + 1, sizeof *long_options);
    if (!long_options) return NULL;
    for (size_t i = 0; i < count; i++) {
        const cli_option *option = &command->options[i];
        long_options[i] = (struct option){.name = option->name,
                                          .has_arg = option->value ? required_argument : no_argument,
                                          .val = FIRST_OPTION_CODE + (int)i};
    }
    return long_options;
}

// Gives the operands, and each option, room for all the arguments.
static bool make_call(const cli_command *command, size_t argument_count, tli_arena *arena, cli_call *call) {
    const size_t option_count = count_options(command);
    *call = (cli_call){.command = command};
    call->operands = tli_arena_array(arena, argument_count, sizeof *call->operands);
    call->values = tli_arena_array(arena, option_count, sizeof *call->values);
    if (!call->operands || !call->values) return false;
    for (size_t i = 0; i < option_count; i++) {
        call->values[i].items = tli_arena_array(arena, argument_count, sizeof *call->values[i].items);
        if (!call->values[i].items) return false;
    }
    return true;
}

// Reads the option at `optind`, and its value. Returns CLI_CONTINUE or an exit status.
static int read_option(cli_call *call, int argc, char **argv, const struct option *long_options) {
    const cli_command *command = call->command;
    const char *word = argv[optind];
    const size_t length = strcspn(word, "=");

    // With "+" it never reorders the arguments, whatever POSIXLY_CORRECT says, and with ":" it prints
    // nothing.
    optopt = 0;
    const int result = getopt_long(argc, argv, "+:", long_options, NULL);
    TLI_ASSERT(result != -1);
    const bool failed = result == '?' || result == ':';
    const int index = (failed ? optopt : result) - FIRST_OPTION_CODE;

    // It accepts abbreviations. They are refused, since a new option could change what one means in a script.
    if (index < 0 || length != strlen("--") + strlen(long_options[index].name))
        return cli_misused(command, "%s has no option %.*s", command->name, (int)length, word);
    const cli_option *option = &command->options[index];
    if (failed && option->value)
        return cli_misused(command, "--%s needs a value: %s", option->name, option->value);
    if (failed) return cli_misused(command, "--%s takes no value", option->name);
    // A forgotten value must not swallow the next option.
    const bool value_is_next_word = option->value && word[length] == '\0';
    if (value_is_next_word && strncmp(optarg, "--", 2) == 0 && looks_like_option(optarg))
        return cli_misused(command, "--%s needs a value: %s (for one that starts with dashes, write --%s=%s)",
                           option->name, option->value, option->name, optarg);

    cli_option_values *values = &call->values[index];
    TLI_ASSERT(values->count < (size_t)argc);
    values->items[values->count++] = option->value ? optarg : "";
    return CLI_CONTINUE;
}

int cli_parse(const cli_command *command, int argc, char **argv, tli_arena *arena, cli_call *call) {
    TLI_ASSERT(optind == 1);
    TLI_ASSERT(command->min_operands <= command->max_operands);
    const struct option *long_options = make_long_options(command, arena);
    if (!long_options || !make_call(command, (size_t)argc, arena, call)) return cli_report(TL_ERR_NOMEM);

    bool options_ended = false;
    while (optind < argc) {
        const char *word = argv[optind];
        if (options_ended || !looks_like_option(word)) {
            call->operands[call->operand_count++] = word;
            optind++;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
            optind++;
        } else if (cli_asks_for_help(word)) {
            cli_print_help(stdout, command);
            return CLI_DONE;
        } else {
            const int status = read_option(call, argc, argv, long_options);
            if (status != CLI_CONTINUE) return status;
        }
    }

    if (call->operand_count < command->min_operands)
        return cli_misused(command, "%s needs more arguments", command->name);
    if (call->operand_count > command->max_operands)
        return cli_misused(command, "'%s' is one argument too many", call->operands[command->max_operands]);
    return CLI_CONTINUE;
}

/* ---- Reading the options ---- */

const cli_option_values *cli_values(const cli_call *call, const char *name) {
    const cli_option *options = call->command->options;
    size_t index = 0;
    while (options[index].name && strcmp(options[index].name, name) != 0)
        index++;
    TLI_ASSERT(options[index].name);
    return &call->values[index];
}

bool cli_given(const cli_call *call, const char *name) {
    return cli_values(call, name)->count > 0;
}

const char *cli_value(const cli_call *call, const char *name) {
    const cli_option_values *values = cli_values(call, name);
    return values->count > 0 ? values->items[values->count - 1] : NULL;
}

bool cli_count(const cli_call *call, const char *name, size_t most, size_t *count) {
    const char *value = cli_value(call, name);
    *count = 0;
    if (!value) return true;
    const unsigned long long number = strtoull(value, NULL, 10);
    if (!*value || value[strspn(value, "0123456789")] || number > most) {
        cli_misused(call->command, "--%s takes a number from 0 to %zu, not '%s'", name, most, value);
        return false;
    }
    *count = (size_t)number;
    return true;
}

int cli_choice(const cli_call *call, const char *name, const char *const *choices) {
    TLI_ASSERT(choices[0] && choices[1]);
    const char *value = cli_value(call, name);
    if (!value) return 0;
    for (int i = 0; choices[i]; i++)
        if (strcmp(value, choices[i]) == 0) return i;

    tli_string list = {0};
    tli_string_put(&list, choices[0]);
    for (size_t i = 1; choices[i]; i++) {
        tli_string_put(&list, choices[i + 1] ? ", " : " or ");
        tli_string_put(&list, choices[i]);
    }
    cli_misused(call->command, "--%s takes %s, not '%s'", name, tli_string_text(&list), value);
    tli_string_free(&list);
    return -1;
}

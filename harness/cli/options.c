#include "cli/options.h"

#include "base/text.h"
#include "report/report.h"
#include "suite/case.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_COUNT = 4096,
    HELP_COLUMN = 24
};

void parsed_clear(Parsed *parsed)
{
    g_strfreev(parsed->operands);
    g_strfreev(parsed->repeated);
}

static _Noreturn void show_help(const CliCommand *command, const Option *options)
{
    printf("usage: archrig %s %s\n\n%s.\n\n", command->name, command->operands, command->summary);
    for (const Option *option = options; option->read; option++) {
        g_autofree char *letter =
            option->letter ? g_strdup_printf("-%c, ", option->letter) : g_strdup("    ");
        g_autofree char *form = g_strconcat(letter, "--", option->name, " ", option->value, NULL);

        printf("  %-*s %s\n", HELP_COLUMN, form, option->help);
    }
    printf("%s%s", options->read ? "\n" : "", command->details);
    exit(EXIT_SUCCESS);
}

static bool fail_unknown(const CliCommand *command, const Option *options, const char *argument,
                         GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_autofree char *given = g_strndup(argument, strcspn(argument, "="));

    if (strcmp(given, "--connect") == 0 || strcmp(given, "--farm") == 0)
        return fail(error, ERROR_USAGE,
                    "'archrig %s' works only on this machine and its local guests; %s is for "
                    "'run', 'doctor' and 'images prune'",
                    command->name, given);
    g_ptr_array_add(names, g_strdup("--help"));
    for (; options->read; options++)
        g_ptr_array_add(names, g_strconcat("--", options->name, NULL));
    g_autofree char *suggestion = text_suggest(given, (const char *const *)names->pdata);

    if (*suggestion)
        return fail(error, ERROR_USAGE, "unknown option '%s'%s", given, suggestion);
    return fail(error, ERROR_USAGE, "unknown option '%s'; 'archrig %s --help' lists them", given,
                command->name);
}

/* Sets `attached` to the value in "--name=value" or "-nvalue". Abbreviations are not accepted,
 * since a new option could make them ambiguous. */
static const Option *find_option(const Option *options, const char *argument, const char **attached)
{
    const bool is_long = argument[1] == '-';
    const size_t length = strcspn(argument + 2, "=");

    for (; options->read; options++) {
        if (is_long ? strlen(options->name) == length &&
                          strncmp(argument + 2, options->name, length) == 0
                    : options->letter == argument[1]) {
            const char *rest = is_long ? argument + 2 + length : argument + 2;

            *attached = *rest ? rest + (*rest == '=') : NULL;
            return options;
        }
    }
    return NULL;
}

/* Reads the option at `*next`, and moves past its value. */
static bool read_option(const CliCommand *command, const Option *options, char ***next,
                        GStrvBuilder *repeated, GError **error)
{
    const char *argument = **next, *value = NULL;
    const Option *option = find_option(options, argument, &value);

    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        show_help(command, options);
    if (!option)
        return fail_unknown(command, options, argument, error);
    if (option->value && !value && !(value = *++*next))
        return fail(error, ERROR_USAGE, "%s needs a value: %s", argument, option->value);
    if (!option->value && value)
        return fail(error, ERROR_USAGE, "--%s takes no value", option->name);
    if (!option->read(value, option->field, error)) {
        g_prefix_error(error, "--%s: ", option->name);
        return false;
    }
    g_autofree char *spelling =
        g_strconcat("--", option->name, value && *value == '-' ? "=" : NULL, value, NULL);

    if (option->bears_on_results)
        g_strv_builder_add_many(repeated, spelling, value && *value != '-' ? value : NULL, NULL);
    return true;
}

bool options_parse(const CliCommand *command, const Option *options, char **arguments,
                   bool stop_at_operand, Parsed *parsed, GError **error)
{
    g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
    g_autoptr(GStrvBuilder) repeated = g_strv_builder_new();
    bool takes_options = true;

    for (char **next = arguments + 1; *next; next++) {
        if (!takes_options || (*next)[0] != '-' || !(*next)[1]) {
            g_strv_builder_add(operands, *next);
            takes_options &= !stop_at_operand;
        } else if (strcmp(*next, "--") == 0) {
            takes_options = false;
        } else if (!read_option(command, options, &next, repeated, error)) {
            return false;
        }
    }
    *parsed = (Parsed){g_strv_builder_end(operands), g_strv_builder_end(repeated)};
    return true;
}

bool option_flag(const char *value, void *field, GError **error)
{
    (void)value, (void)error;
    *(bool *)field = true;
    return true;
}

bool option_text(const char *value, void *field, GError **error)
{
    *(const char **)field = value;
    return *value || fail(error, ERROR_USAGE, "the value is empty");
}

bool option_list(const char *value, void *field, GError **error)
{
    GStrv *list = field;
    const guint length = *list ? g_strv_length(*list) : 0;

    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(value);
    (*list)[length + 1] = NULL;
    return *value || fail(error, ERROR_USAGE, "the value is empty");
}

bool option_words(const char *value, void *field, GError **error)
{
    g_auto(GStrv) words = NULL;

    if (value[strspn(value, " ")] && !g_shell_parse_argv(value, NULL, &words, NULL))
        return fail(error, ERROR_USAGE, "'%s' has an open quote", value);
    for (GStrv word = words; word && *word; word++)
        option_list(*word, field, NULL);
    return true;
}

bool option_count(const char *value, void *field, GError **error)
{
    return text_parse_count(value, 1, MAX_COUNT, field, error);
}

bool option_seconds(const char *value, void *field, GError **error)
{
    return text_parse_seconds(value, field, error);
}

bool option_megabytes(const char *value, void *field, GError **error)
{
    return text_parse_megabytes(value, field, error);
}

bool option_protocol(const char *value, void *field, GError **error)
{
    unsigned protocol = PROTOCOL_AUTO;
    const bool is_valid = text_parse_choice(value, protocol_names, &protocol, error);

    *(int *)field = (int)protocol;
    return is_valid;
}

bool option_format(const char *value, void *field, GError **error)
{
    return text_parse_choice(value, report_format_names, field, error);
}

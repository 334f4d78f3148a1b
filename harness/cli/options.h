/* A command's options as a table, from which both the parsing and the help are made. */
#pragma once

#include "base/error.h"

typedef bool (*OptionReader)(const char *value, void *field, GError **error);

/* A table of these ends with a NULL `read`. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a table reads best */
typedef struct {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* its name in the help; NULL for a flag */
    const char *help;
    OptionReader read;
    void *field;
    bool bears_on_results; /* so a command that reruns a case must repeat it */
} Option;

typedef struct {
    const char *name, *operands, *summary;
    const char *details;                           /* more help, with examples */
    int (*main)(char **arguments, GError **error); /* the arguments start with its name */
    int trouble_status;                            /* if it has one status for every error */
} CliCommand;

typedef struct {
    GStrv operands;
    GStrv repeated; /* the options that bear on results, as given */
} Parsed;

void parsed_clear(Parsed *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parsed, parsed_clear)

/* With `stop_at_operand`, all from the first operand on is left as it is. --help prints
 * and exits. */
bool options_parse(const CliCommand *command, const Option *options, char **arguments,
                   bool stop_at_operand, Parsed *parsed, GError **error);

/* Readers, and the types of their fields. */
bool option_flag(const char *value, void *field, GError **error);    /* bool */
bool option_text(const char *value, void *field, GError **error);    /* const char * */
bool option_list(const char *value, void *field, GError **error);    /* GStrv; appends */
bool option_words(const char *value, void *field, GError **error);   /* GStrv; as a shell splits */
bool option_count(const char *value, void *field, GError **error);   /* unsigned */
bool option_seconds(const char *value, void *field, GError **error); /* double */
bool option_megabytes(const char *value, void *field, GError **error); /* unsigned */
bool option_protocol(const char *value, void *field, GError **error);  /* int */
bool option_format(const char *value, void *field, GError **error);    /* unsigned */

/* Options have one spelling everywhere. */
#define OPTION_TARGETS(list, help) {"target", 't', "TARGETS", help, option_list, list, false}

#define OPTION_FORMAT(format)                                                             \
    {"format",      0,      "FORMAT", "text, tap, json, junit, html, markdown or github", \
     option_format, format, false}

/* clang-format off */
#define OPTIONS_MACHINE(overrides) \
    {"cpu", 0, "MODEL", "QEMU's processor model, in place of the target's", option_text, \
     &(overrides)->cpu, true}, \
    {"cpus", 0, "N", "processors in the guest", option_count, &(overrides)->cpus, true}, \
    {"memory", 0, "SIZE", "memory of the guest, such as 1G", option_megabytes, \
     &(overrides)->memory, true}, \
    {"aslr", 0, NULL, "randomise addresses, which is slower", option_flag, \
     &(overrides)->aslr, true}, \
    {"kernel", 0, "PATH", "a kernel image of your own, or a source tree to build", option_text, \
     &(overrides)->kernel, true}
/* clang-format on */

#define OPTION_CONNECT(list, help) {"connect", 0, "URI", help, option_list, list, false}

#define OPTION_FARM(path) \
    {"farm", 0, "FILE", "the same for the hosts that this file lists", option_text, path, false}

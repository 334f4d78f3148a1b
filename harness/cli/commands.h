/* The commands, one to a file. Each parses its options and calls down. */
#pragma once

#include "cli/options.h"
#include "target/target.h"

extern const CliCommand command_run, command_report, command_exec, command_shell, command_profile,
    command_hunt, command_replay, command_bundle, command_targets, command_images, command_guests,
    command_toolchain, command_doctor;

/* For a command that works on one target. `words` are the values of --target. */
const Target *commands_one_target(const char *const *words, GError **error);

/* Finds the first operand among the actions; without one, it is the first action. */
bool commands_action(const Parsed *parsed, const char *const *actions, unsigned *action,
                     GError **error);

/* Fails if there are more operands than `most`. */
bool commands_limit_operands(const Parsed *parsed, unsigned most, GError **error);

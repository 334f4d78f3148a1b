#include "cli/commands.h"

#include "base/text.h"
#include "target/registry.h"

const Target *commands_one_target(const char *const *words, GError **error)
{
    g_autoptr(GPtrArray) targets = words ? registry_select(words, error) : NULL;

    if (targets && targets->len == 1)
        return targets->pdata[0];
    if (targets || !words)
        fail(error, ERROR_USAGE, "choose one target with -t, such as '-t ppc32'");
    return NULL;
}

bool commands_action(const Parsed *parsed, const char *const *actions, unsigned *action,
                     GError **error)
{
    *action = 0;
    return !parsed->operands[0] || text_parse_choice(parsed->operands[0], actions, action, error);
}

bool commands_limit_operands(const Parsed *parsed, unsigned most, GError **error)
{
    return g_strv_length(parsed->operands) <= most ||
           fail(error, ERROR_USAGE, "unexpected argument '%s'", parsed->operands[most]);
}

/* One result in words, which all formats share. Each `char *` result is the caller's to free. */
#pragma once

#include "report/report.h"

/* What the gate makes of it. */
typedef enum {
    STANDING_PASSED,
    STANDING_SKIPPED,
    STANDING_EXCUSED, /* an expected or known failure, or flakiness that is allowed */
    STANDING_FAILED,
    STANDING_ERROR,
} Standing;

Standing account_standing(const Json *result);

/* NULL-terminated. */
extern const char *const account_verdicts[];

/* One of those, whatever the result holds; "flaky" for a flaky one. */
const char *account_verdict(const Json *result);

/* "regressed", "known", "fixed", "new", "expected" or "unexpected" (of a pass); or NULL. */
const char *account_remark(const Json *result);

/* "hang", "hang, regressed" */
char *account_label(const Json *result);

/* The attempt that shows what went wrong: the result itself, unless it is a flaky pass. */
const Json *account_witness(const Json *result);

/* What happened, then what the gate makes of that: sentences, none of them for a plain pass. */
GPtrArray *account_sentences(const Json *result);

/* Those as one text. */
char *account_summary(const Json *result);

/* Equal for the same failure of a case on different targets. */
char *account_likeness(const Json *result);

/* The sentences and, `in_full`, the evidence, as indented and printable lines. */
void account_write(const Report *report, const Json *result, bool in_full, GString *out);

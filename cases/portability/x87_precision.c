/* A loop runs until a stored quotient equals a fresh one. The x87 keeps the fresh one in 80 bits,
 * so they are equal only if it is rounded by a store as well. */
#include <archrig/tap.h>
#include <float.h>

static volatile double stored;

static double rounded(double value)
{
#ifdef TWIN_UNROUNDED
    return value;
#else
    const volatile double in_memory = value;

    return in_memory;
#endif
}

__attribute__((noipa)) static double settle_quotient(double top, double bottom)
{
    while (stored != rounded(top / bottom))
        stored = top / bottom;
    return stored;
}

int main(void)
{
    tap_plan(1);
    tap_note("FLT_EVAL_METHOD is %d", (int)FLT_EVAL_METHOD);
    const double third = settle_quotient(1, 3);

    tap_ok(third > 0.333 && third < 0.334, "the quotient settles at %.17g", third);
    return tap_done();
}

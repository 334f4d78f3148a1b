/* A cmocka program that passes. It has two groups, so it prints two plans. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void test_passes(void **state)
{
    assert_null(*state);
}

static void test_skips(void **state)
{
    (void)state;
    skip();
}

int main(void)
{
    const struct CMUnitTest first[] = {cmocka_unit_test(test_passes), cmocka_unit_test(test_skips)};
    const struct CMUnitTest second[] = {cmocka_unit_test(test_passes)};

    cmocka_set_message_output(CM_OUTPUT_TAP);
    int failures = cmocka_run_group_tests(first, NULL, NULL);
    failures += cmocka_run_group_tests(second, NULL, NULL);
    return failures;
}

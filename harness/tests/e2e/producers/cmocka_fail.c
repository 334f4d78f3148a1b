/* A cmocka program whose first group fails. It exits with the status of its second, which passes,
 * so only the TAP shows the failure. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void test_passes(void **state)
{
    assert_null(*state);
}

static void test_fails(void **state)
{
    assert_non_null(*state);
}

int main(void)
{
    const struct CMUnitTest first[] = {cmocka_unit_test(test_fails)};
    const struct CMUnitTest second[] = {cmocka_unit_test(test_passes)};

    cmocka_set_message_output(CM_OUTPUT_TAP);
    (void)cmocka_run_group_tests(first, NULL, NULL);
    return cmocka_run_group_tests(second, NULL, NULL);
}

/* A GLib test program whose second test fails without aborting. */
#include <glib.h>

static void test_passes(void)
{
}

static void test_fails(void)
{
    g_test_message("wanted 4, got 5");
    g_test_fail();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sample/passes", test_passes);
    g_test_add_func("/sample/fails", test_fails);
    return g_test_run();
}

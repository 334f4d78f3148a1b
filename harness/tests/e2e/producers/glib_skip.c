/* A GLib test program that skips its only test. */
#include <glib.h>

static void test_skips(void)
{
    g_test_skip("no such device");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sample/skips", test_skips);
    return g_test_run();
}

/* A GLib test program that passes, with one skipped and one incomplete test. */
#include <glib.h>

static void test_passes(void)
{
    g_test_message("a comment");
    g_assert_cmpuint(GUINT16_SWAP_LE_BE(0x0102), ==, 0x0201);
}

static void test_skips(void)
{
    g_test_skip("no such device");
}

static void test_is_incomplete(void)
{
    g_test_incomplete("not written");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sample/passes", test_passes);
    g_test_add_func("/sample/skips", test_skips);
    g_test_add_func("/sample/incomplete", test_is_incomplete);
    return g_test_run();
}

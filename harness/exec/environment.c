#include "exec/environment.h"

#include "suite/prepare.h"

#include <string.h>

static bool describes_host(const char *variable)
{
    static const char *const starts[] = {"PATH=",
                                         "HOME=",
                                         "USER=",
                                         "LOGNAME=",
                                         "SHELL=",
                                         "MAIL=",
                                         "OLDPWD=",
                                         "_=",
                                         "HOSTNAME=",
                                         "HOSTTYPE=",
                                         "MACHTYPE=",
                                         "LD_PRELOAD=",
                                         "LD_AUDIT=",
                                         "LOCPATH=",
                                         "GCONV_PATH=",
                                         "DISPLAY=",
                                         "WAYLAND_DISPLAY=",
                                         "XAUTHORITY=",
                                         "DBUS_",
                                         "SSH_",
                                         "XDG_RUNTIME_DIR=",
                                         "XDG_SESSION_",
                                         "ARCHRIG_TARGET=",
                                         "PWD="};

    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(variable, starts[i]))
            return true;
    return false;
}

/* Test drivers put the build directory on the PATH, to find a program's siblings. */
static char *visible_path(const View *view)
{
    const char *hosts = g_getenv("PATH");
    g_auto(GStrv) entries = g_strsplit(hosts ? hosts : "", ":", 0);
    GString *path = g_string_new(NULL);

    for (GStrv entry = entries; *entry; entry++)
        if (strcmp(*entry, ".") == 0 || view_shows(view, *entry))
            g_string_append_printf(path, "%s:", *entry);
    return g_string_free(g_string_append(path, "/usr/bin:/bin"), FALSE);
}

static GStrv keep_if_visible(GStrv environment, const View *view, const char *name)
{
    const char *value = g_getenv(name);

    if (value && view_shows(view, value))
        return g_environ_setenv(environment, name, value, TRUE);
    return strcmp(name, "HOME") == 0 ? environment : g_environ_unsetenv(environment, name);
}

GStrv exec_environment(const View *view, const Target *target, const char *const *changes)
{
    static const char *const directories[] = {"HOME", "TMPDIR", "TMP", "TEMP"};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) guests = prepare_environment(target, false);
    g_autofree char *path = visible_path(view);

    for (char **variable = environ; *variable; variable++)
        if (!describes_host(*variable))
            g_strv_builder_add(builder, *variable);
    for (GStrv variable = guests; *variable; variable++)
        g_strv_builder_add(builder, *variable);
    GStrv environment = g_environ_setenv(g_strv_builder_end(builder), "PATH", path, TRUE);

    environment = g_environ_setenv(environment, "PWD", view->directory, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
        environment = keep_if_visible(environment, view, directories[i]);
    for (; changes && *changes; changes++) {
        g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);

        environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                               : g_environ_unsetenv(environment, parts[0]);
    }
    return environment;
}

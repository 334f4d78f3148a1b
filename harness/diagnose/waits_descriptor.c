/* Waits on pipes, sockets and other descriptors, and who has the other end. */
#include "diagnose/waits.h"

#include <string.h>

static GMatchInfo *find_line(const char *text, const char *pattern)
{
    g_autoptr(GRegex) expression = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return expression && g_regex_match(expression, text, 0, &match) ? g_steal_pointer(&match)
                                                                    : NULL;
}

/* The agent lists descriptors as lines of "NUMBER ACCESS LINK". */
char *wait_descriptor_link(const SceneProcess *process, uint32_t number)
{
    g_autofree char *pattern = g_strdup_printf("^%u . (.*)$", number);
    g_autoptr(GMatchInfo) match =
        find_line(capture_text(process->captured->facts, "descriptors"), pattern);

    return match ? g_match_info_fetch(match, 1) : NULL;
}

/* The process itself comes last: that it holds the other end too is the less usual story. */
static SceneProcess *find_holder(SceneProcess *waiter, const char *link, const char *access)
{
    const GPtrArray *processes = waiter->scene->processes;
    g_autofree char *escaped = g_regex_escape_string(link, -1);
    g_autofree char *pattern = g_strdup_printf("^\\d+ [%s] %s$", access, escaped);
    SceneProcess *holder = NULL;

    for (guint i = 0; i < processes->len && (!holder || holder == waiter); i++) {
        SceneProcess *process = processes->pdata[i];
        g_autoptr(GMatchInfo) match =
            find_line(capture_text(process->captured->facts, "descriptors"), pattern);

        if (match)
            holder = process;
    }
    return holder;
}

static SceneProcess *find_socket_holder(SceneProcess *waiter, const GMatchInfo *match, int group)
{
    g_autofree char *inode = match ? g_match_info_fetch(match, group) : NULL;
    g_autofree char *link = inode ? g_strdup_printf("socket:[%s]", inode) : NULL;

    return link ? find_holder(waiter, link, "rwb") : NULL;
}

void wait_describe_with_peer(SceneThread *thread, const char *what, SceneProcess *peer)
{
    SceneThread *other = peer && peer != thread->process ? scene_main_thread(peer) : NULL;

    thread->wait.on = other;
    if (other)
        wait_describe(thread, WAIT_OTHER, "%s, whose other end is held by %s", what, other->label);
    else
        wait_describe(thread, WAIT_OTHER, "%s%s", what,
                      peer ? ", whose other end only its own process holds" : "");
}

/* /proc gives "0100007F:1F90"; all of a guest's addresses are local, so the port says enough. */
static unsigned port_of(const char *address)
{
    return (unsigned)g_ascii_strtoull(strchr(address, ':') + 1, NULL, 16);
}

#define SOCKET_ROW "^ *\\d+: (%s) (%s) (\\w\\w)(?: +\\S+){5} +(%s) "
#define ANY_ADDRESS "\\w+:\\w+"

static char *describe_internet_socket(SceneProcess *process, const char *table, const char *inode,
                                      SceneProcess **peer)
{
    g_autofree char *fact = g_strconcat("net/", table, NULL);
    const char *rows = capture_text(process->scene->capture->facts, fact);
    g_autofree char *pattern = g_strdup_printf(SOCKET_ROW, ANY_ADDRESS, ANY_ADDRESS, inode);
    g_autoptr(GMatchInfo) own = find_line(rows, pattern);

    if (!own)
        return NULL;
    g_auto(GStrv) fields = g_match_info_fetch_all(own);
    g_autofree char *reversed = g_strdup_printf(SOCKET_ROW, fields[2], fields[1], "\\d+");
    g_autoptr(GMatchInfo) other = find_line(rows, reversed);
    const char *protocol = table[0] == 't' ? "TCP" : "UDP";

    *peer = find_socket_holder(process, other, 4);
    if (port_of(fields[2]) == 0)
        return g_strdup_printf("a %s socket on port %u", protocol, port_of(fields[1]));
    return g_strdup_printf("a %s socket from port %u to port %u", protocol, port_of(fields[1]),
                           port_of(fields[2]));
}

static char *describe_socket(SceneProcess *process, const char *link, SceneProcess **peer)
{
    static const char *const tables[] = {"tcp", "tcp6", "udp", "udp6"};
    const char *digits = link + strlen("socket:[");
    g_autofree char *inode = g_strndup(digits, strspn(digits, G_CSET_DIGITS));

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        char *description = describe_internet_socket(process, tables[i], inode, peer);

        if (description)
            return description;
    }
    g_autofree char *pattern = g_strdup_printf("^(?:\\S+ +){6}%s(?: (.+))?$", inode);
    g_autofree char *pair_pattern = g_strdup_printf("^%s (\\d+)$", inode);
    GHashTable *facts = process->scene->capture->facts;
    g_autoptr(GMatchInfo) row = find_line(capture_text(facts, "net/unix"), pattern);
    g_autoptr(GMatchInfo) pair = find_line(capture_text(facts, "unix-peers"), pair_pattern);
    g_autofree char *path = row ? g_match_info_fetch(row, 1) : NULL;

    *peer = find_socket_holder(process, pair, 1);
    return path && *path ? g_strdup_printf("the Unix socket %s", path)
                         : g_strdup(row ? "a Unix socket" : "a socket");
}

char *wait_name_descriptor(SceneProcess *process, uint32_t number, bool is_writing,
                           SceneProcess **peer)
{
    g_autofree char *link = wait_descriptor_link(process, number);
    g_autofree char *what = NULL;

    if (!link)
        return g_strdup_printf("descriptor %u", number);
    g_autoptr(GMatchInfo) kind = find_line(link, "^anon_inode:\\[?(\\w+)\\]?$");

    if (kind) {
        what = g_match_info_expand_references(kind, "the \\1", NULL);
    } else if (g_str_has_prefix(link, "socket:[")) {
        what = describe_socket(process, link, peer);
    } else if (g_str_has_prefix(link, "pipe:")) {
        *peer = find_holder(process, link, is_writing ? "rb" : "wb");
        what = g_strdup(is_writing ? "a full pipe" : "an empty pipe");
    }
    return g_strdup_printf("%s (descriptor %u)", what ? what : link, number);
}

void wait_on_descriptor(SceneThread *thread, const SystemCall *call)
{
    const bool is_writing =
        g_str_has_prefix(call->name, "write") || g_str_has_prefix(call->name, "send");
    const char *verb = is_writing                                ? "write to"
                       : g_str_has_prefix(call->name, "accept")  ? "accept a connection on"
                       : g_str_has_prefix(call->name, "connect") ? "connect"
                                                                 : "read from";
    SceneProcess *peer = NULL;
    g_autofree char *object =
        wait_name_descriptor(thread->process, (uint32_t)call->arguments[0], is_writing, &peer);
    g_autofree char *what = g_strdup_printf("to %s %s", verb, object);

    thread->wait.is_timed = g_str_has_prefix(object, "the timerfd ");
    wait_describe_with_peer(thread, what, peer);
}

/* In /proc/locks a waiter's row has its holder's number, and an arrow. */
void wait_on_file_lock(SceneThread *thread, const SystemCall *call)
{
    const Scene *scene = thread->process->scene;
    const char *rows = capture_text(scene->capture->facts, "locks");
    g_autofree char *file = wait_descriptor_link(thread->process, (uint32_t)call->arguments[0]);
    g_autofree char *pattern = g_strdup_printf(
        "^(\\d+): \\w+ +\\w+ +\\w+ +(\\d+) .*\\n(?:\\1: .*\\n)*?\\1: +-> (?:\\w+ +){3}%u ",
        thread->process->pid);
    g_autoptr(GMatchInfo) match = find_line(rows, pattern);
    g_autofree char *holder = match ? g_match_info_fetch(match, 2) : NULL;
    SceneThread *on =
        holder ? scene_thread(scene, (uint32_t)g_ascii_strtoull(holder, NULL, 10)) : NULL;

    thread->wait.on = on;
    thread->wait.lock = g_strdup(file ? file : "a file");
    wait_describe(thread, on ? WAIT_LOCK : WAIT_OTHER, "for a lock on %s%s%s", thread->wait.lock,
                  on ? ", held by " : "", on ? on->label : "");
}

#include "agent/peers.h"

#include "agent/facts.h"
#include "agent/system.h"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The peer is the first attribute, where there is one and nothing else was asked for. */
typedef struct {
    struct nlmsghdr header;
    struct unix_diag_msg socket;
    struct nlattr attribute;
    uint32_t peer;
} Row;

/* Returns whether more rows will follow. */
static bool send_rows(const uint8_t *rows, size_t length)
{
    for (size_t at = 0; at < length;) {
        Row row = {0};

        memcpy(&row, rows + at, length - at < sizeof row ? length - at : sizeof row);
        if (row.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
            return false;
        if (row.header.nlmsg_len >= sizeof row && row.attribute.nla_type == UNIX_DIAG_PEER)
            facts_send_text((Task){0}, "unix-peers",
                            path_of("%u %u\n", row.socket.udiag_ino, row.peer));
        at += NLMSG_ALIGN(row.header.nlmsg_len);
    }
    return true;
}

void peers_send(void)
{
    static uint8_t rows[8192];
    const struct {
        struct nlmsghdr header;
        struct unix_diag_req wanted;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        {.sdiag_family = AF_UNIX, .udiag_states = UINT32_MAX, .udiag_show = UDIAG_SHOW_PEER},
    };
    const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

    if (kernel < 0)
        return;
    for (bool has_more = send(kernel, &request, sizeof request, 0) > 0; has_more;) {
        const ssize_t length = recv(kernel, rows, sizeof rows, MSG_DONTWAIT);

        has_more = length > 0 && send_rows(rows, (size_t)length);
    }
    close(kernel);
}

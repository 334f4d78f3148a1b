/* Which Unix socket is connected to which, since /proc does not say. */
#pragma once

/* Sends the guest's fact "unix-peers": lines of two inodes. A kernel without UNIX_DIAG has none. */
void peers_send(void);

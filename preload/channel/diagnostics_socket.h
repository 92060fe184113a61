// The socket through which the kernel tells the addresses of sockets. A seccomp filter may judge
// the arguments, so its trial and the real call have the same.
#ifndef CHANNEL_DIAGNOSTICS_SOCKET_H
#define CHANNEL_DIAGNOSTICS_SOCKET_H

#include <linux/netlink.h>
#include <sys/socket.h>

#include "channel/sys.h"

static inline long open_diagnostics_socket(void) {
    return SYS(socket, AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

#endif

// The worker's way to sock_diag(7). Many sandboxes kill for a socket, so under a seccomp filter one
// is opened only if the filter was read, or a child has survived the call.
#ifndef WORKER_SOCKET_DIAGNOSTICS_H
#define WORKER_SOCKET_DIAGNOSTICS_H

#include "channel/channel.h"

// A descriptor, or -1.
int socket_diagnostics_open(const struct host_facts *host);

#endif

// Lets the recorder ask the kernel about a process's sockets. Otherwise it reads /proc/net, which
// is slow on a busy server and does not show a Unix socket's peer.
#ifndef OUTSIDE_PROCESS_NETWORK_H
#define OUTSIDE_PROCESS_NETWORK_H

#include "outside/process/folder.h"

// A sock_diag(7) socket that does not block. -1 if the process is in another network namespace, or
// the system refuses.
int network_open_diagnostics(const struct folder *folder);

#endif

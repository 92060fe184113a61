#include "outside/process/network.h"

#include <errno.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "outside/process/trial.h"

static int open_diagnostics(void) {
    return socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

static int try_diagnostics(void) { return open_diagnostics() < 0 ? errno : 0; }

static bool shares_network(const struct folder *folder) {
    char path[2 * sizeof folder->live_path];
    snprintf(path, sizeof path, "%s/ns/net", folder->live_path);
    struct stat its, own;
    if (stat("/proc/self/ns/net", &own) != 0)
        return errno == ENOENT; // the kernel has only one
    return stat(path, &its) == 0 && its.st_dev == own.st_dev && its.st_ino == own.st_ino;
}

int network_open_diagnostics(const struct folder *folder) {
    static _Atomic int filter_error = UNTRIED;
    return shares_network(folder) && trial_once(&filter_error, try_diagnostics) == 0
               ? open_diagnostics()
               : -1;
}

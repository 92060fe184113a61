#include "worker/socket_diagnostics.h"

#include "channel/diagnostics_socket.h"
#include "worker/own_filters.h"

int socket_diagnostics_open(const struct host_facts *host) {
    if (is_under_filter() &&
        ((atomic_load(&host->avoided_calls) & AVOID_SOCKETS) || !are_all_filters_known(host)))
        return -1;
    long descriptor = open_diagnostics_socket();
    return descriptor < 0 ? -1 : (int)descriptor;
}

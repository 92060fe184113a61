// Thread-local storage for the worker's libraries.
//
// The loader's __tls_get_addr calls the host's allocator, which may have no lock. This file defines
// that symbol for our namespace. The worker is the only thread there, so one block for each library
// is enough.
#ifndef WORKER_PRIVATE_TLS_H
#define WORKER_PRIVATE_TLS_H

// On a host thread, once, before the worker starts: notes each library's initial values.
void private_tls_survey(void);

#endif

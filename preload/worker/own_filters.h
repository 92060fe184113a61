// The seccomp filters that the calling thread is under.
#ifndef WORKER_OWN_FILTERS_H
#define WORKER_OWN_FILTERS_H

#include "channel/channel.h"

bool is_under_filter(void);

// Whether there are some, and each was read or tried out.
bool are_all_filters_known(const struct host_facts *host);

// Tells the signal handlers by which calls they may copy memory.
void own_filters_review(const struct channel *channel);

#endif

// A worker library from another build. VERSION and CHANNEL_BYTES say how it differs.
#include "channel/channel.h"
#include "libprof/version.h"

#ifndef VERSION
#define VERSION LIBPROF_VERSION
#endif
#ifndef CHANNEL_BYTES
#define CHANNEL_BYTES sizeof(struct channel)
#endif

// A library that went on to call it would crash.
const struct worker_calls libprof_worker_calls = {.version = VERSION,
                                                  .channel_bytes = CHANNEL_BYTES};

#include "sampler/signal/state.h"

struct channel channel;
__thread struct sampled_thread this_thread __attribute__((tls_model("initial-exec")));

// prof-top's command line.
#ifndef TOP_OPTIONS_H
#define TOP_OPTIONS_H

#include "top/view.h"

// The texts are the program's arguments, and not interned.
struct options {
    const char *pids, *log;        // one of them is NULL
    const char *hz, *mode, *clock; // for prof-run, or NULL
    uint64_t window_ns, delay_ns;
    enum sort_order order;
    bool is_once;
};

// Wrong usage, --help and --version end the program.
void options_init(struct options *options, int argument_count, char **arguments);

#endif

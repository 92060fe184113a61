#include "top/options.h"

#include <getopt.h>
#include <libprof/version.h>
#include <stdio.h>
#include <string.h>

#include "base/arguments.h"
#include "common/units.h"
#include "top/keys.h"

enum { HZ = 256, MODE, CLOCK };

static _Noreturn void print_help(void) {
    puts("Usage: prof-top [OPTIONS] PID[,PID...]\n"
         "       prof-top [OPTIONS] LOG\n"
         "Shows a live table of the hottest functions and threads of the last seconds.\n"
         "\n"
         "Options:\n"
         "  -w, --window TIME            how many seconds the table covers (5s)\n"
         "  -d, --delay TIME             the time between refreshes (1s)\n"
         "  -s, --sort self|total|name   the order of the rows (self)\n"
         "  -1, --once                   print one plain table, as without a terminal\n"
         "      --mode cpu|wall          with a PID, which time to record (cpu)\n"
         "      --hz RATE                with a PID, samples a second for each thread\n"
         "      --clock auto|perf|timer  with a PID, how to sample; timer means ptrace\n"
         "  -h, --help                   print this help\n"
         "  -V, --version                print the version\n"
         "\n"
         "Keys:");
    for (const struct key_help *help = EXPLAINED_KEYS; help->keys; help++)
        printf("  %-11s %s\n", help->keys, help->effect);
    puts("\n"
         "Examples:\n"
         "  prof-top 1234\n"
         "  prof-top --mode wall --window 30s 1234\n"
         "  prof-top server.prof\n"
         "  prof-top 'server.%t.prof'");
    exit(0);
}

static uint64_t parse_time(const char *option, const char *value) {
    uint64_t ns;
    if (!text_parse_duration(value, &ns) || ns < 10 * MILLISECOND_NS || ns > 3600 * SECOND_NS)
        fail_usage("%s takes a time from 10ms to 60m, not '%s'", option, value);
    return ns;
}

static enum sort_order parse_order(const char *value) {
    static const char *const names[SORT_ORDER_COUNT] = {"self", "total", "name"};
    for (enum sort_order order = 0; order < SORT_ORDER_COUNT; order++)
        if (strcasecmp(value, names[order]) == 0)
            return order;
    fail_usage("--sort takes self, total or name, not '%s'", value);
}

static void take_option(struct options *options, int code, const char *word) {
    switch (code) {
    case 'w':
        options->window_ns = parse_time("--window", optarg);
        break;
    case 'd':
        options->delay_ns = parse_time("--delay", optarg);
        break;
    case 's':
        options->order = parse_order(optarg);
        break;
    case '1':
        options->is_once = true;
        break;
    case MODE:
        if (strcasecmp(optarg, "cpu") != 0 && strcasecmp(optarg, "wall") != 0)
            fail_usage("--mode takes cpu or wall, not '%s'", optarg);
        options->mode = optarg;
        break;
    case HZ:
        options->hz = optarg;
        break;
    case CLOCK:
        options->clock = optarg;
        break;
    case 'h':
        print_help();
    case 'V':
        puts("prof-top " LIBPROF_VERSION);
        exit(0);
    default:
        fail_on_option(code, word);
    }
}

void options_init(struct options *options, int argument_count, char **arguments) {
    static const struct option flags[] = {
        {"window", required_argument, NULL, 'w'},  {"delay", required_argument, NULL, 'd'},
        {"sort", required_argument, NULL, 's'},    {"once", no_argument, NULL, '1'},
        {"mode", required_argument, NULL, MODE},   {"hz", required_argument, NULL, HZ},
        {"clock", required_argument, NULL, CLOCK}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},       {0}};
    *options = (struct options){.window_ns = 5 * SECOND_NS, .delay_ns = SECOND_NS};
    for (int code; (code = next_option(argument_count, arguments, ":w:d:s:1hV", flags)) >= 0;)
        take_option(options, code, arguments[optind - 1]);
    if (optind < argument_count - 1)
        fail_usage("name one process, several as in 12,34, or one log; for the logs of --rotate, "
                   "write 'app.%%t.prof'");
    if (optind == argument_count || !arguments[optind][0])
        fail_usage("name one process by its pid, or one log");
    const char *target = arguments[optind];
    *(target[strspn(target, "0123456789,")] ? &options->log : &options->pids) = target;
    if (options->log && (options->hz || options->mode || options->clock))
        fail_usage("--hz, --mode and --clock need a pid; a log has settings of its own");
}

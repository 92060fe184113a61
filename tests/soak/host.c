// Usage: soak-host ACTIVITY...
//
// Each line on stdin is a number of seconds, for which all the activities run. Then the host comes
// to rest, with one thread and a fresh recording, and answers with a line.
#include "activities.h"

#include <malloc.h>
#include <stdatomic.h>

static struct lane {
    const char *name;
    activity *turn;
    unsigned seed;
    int is_chosen;
    pthread_t thread;
    atomic_ulong turn_count;
} lanes[] = {
    {.name = "threads", .turn = start_threads},     {.name = "forks", .turn = fork_child},
    {.name = "libraries", .turn = load_library},    {.name = "markers", .turn = mark_events},
    {.name = "restarts", .turn = restart_profiler}, {.name = "pauses", .turn = pause_profiler},
};

#define FOR_EACH_LANE(lane) \
    for (struct lane * (lane) = lanes; (lane) < lanes + sizeof lanes / sizeof *lanes; (lane)++)

static atomic_bool is_round_over;

// However slow the machine is, the first round lasts until each lane has done this much.
enum { LEAST_TURNS = 10 };

// The atomics order nothing, so that they hide no race.
static void *run_lane(void *argument) {
    struct lane *lane = argument;
    do {
        lane->turn(&lane->seed);
        atomic_fetch_add_explicit(&lane->turn_count, 1, memory_order_relaxed);
    } while (!atomic_load_explicit(&is_round_over, memory_order_relaxed));
    return NULL;
}

static void run_round(double seconds) {
    atomic_store(&is_round_over, 0);
    FOR_EACH_LANE(lane) {
        if (lane->is_chosen)
            lane->thread = start_thread(run_lane, lane);
    }
    usleep((useconds_t)(seconds * 1e6));
    FOR_EACH_LANE(lane) {
        while (lane->is_chosen && lane->turn_count < LEAST_TURNS)
            usleep(10000);
    }
    atomic_store(&is_round_over, 1);
    FOR_EACH_LANE(lane) {
        if (lane->is_chosen) {
            result_of(lane->thread);
            printf("%s=%lu ", lane->name, lane->turn_count);
        }
    }
    restart_profiler_plainly();
    CHECK(puts("") >= 0 && fflush(stdout) == 0);
}

int main(int count, char **arguments) {
    // The host's own memory must stay flat.
    mallopt(M_ARENA_MAX, 1);
    if (count == 2 && strcmp(arguments[1], "--leave") == 0)
        return 0;
    FOR_EACH_LANE(lane) {
        lane->seed = (unsigned)(lane - lanes);
        for (int i = 1; i < count; i++)
            lane->is_chosen |= strcmp(arguments[i], lane->name) == 0;
    }
    for (char line[32]; fgets(line, sizeof line, stdin);)
        run_round(strtod(line, NULL));
    return 0;
}

// prof-top: a live table of a log's last seconds. monitor.h makes a snapshot of them, and then:
//
//     snapshot, view -> tables -> page -> terminal -> keys -> view
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"
#include "common/units.h"
#include "top/keys.h"
#include "top/monitor.h"
#include "top/terminal.h"

// Its presence keeps libprof.so inactive here, for people who export LD_PRELOAD.
__attribute__((visibility("default"))) const char libprof_stay_inactive = 1;

enum { PLAIN_COLUMNS = 100, PLAIN_ROWS = 40, PLAIN_POLL_MS = 50 };

// Larger blocks go back to the system when they are freed. Left to itself, glibc would raise this
// to 32 MiB, and the tables of replaced readers would leave ever more holes in the heap.
enum { LEAST_MAPPED_BYTES = 256 << 10 };

// The log is read this often even if the table is refreshed less often, or paused.
#define READ_INTERVAL_NS (250 * MILLISECOND_NS)

static bool has_full_window(const struct monitor *monitor) {
    struct time_span span = monitor_span(monitor);
    return span.end_at_ns - span.start_at_ns >= monitor->options->window_ns;
}

// A log is shown as it is. A process is first recorded for the length of the window.
static void read_for_one_table(struct monitor *monitor) {
    const struct options *options = monitor->options;
    for (;;) {
        monitor_read(monitor);
        enum log_phase phase = monitor->tail.phase;
        if (phase == PHASE_CATCHING_UP)
            continue;
        if (options->log && !monitor->tail.is_open)
            fail("cannot read %s: %s", options->log, strerror(ENOENT));
        if (options->log && phase == PHASE_AWAITED)
            fail("nothing has been recorded in %s yet", options->log);
        if (options->log || phase == PHASE_ENDED || has_full_window(monitor))
            return;
        poll(NULL, 0, PLAIN_POLL_MS);
    }
}

static void print_one_table(struct monitor *monitor, struct view *view) {
    read_for_one_table(monitor);
    monitor_refresh(monitor);
    struct tables tables;
    tables_init(&tables, &monitor->snapshot, view);
    struct page page = {.columns = PLAIN_COLUMNS, .rows = PLAIN_ROWS};
    page_fill(&page, &monitor->status, &monitor->snapshot, &tables, view);
    ARRAY_FOR_EACH(line, &page.lines)
        puts(line->text);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the table: %s", strerror(errno));
    page_deinit(&page);
    tables_deinit(&tables);
}

static void draw(const struct monitor *monitor, struct view *view, struct tables *tables) {
    tables_deinit(tables);
    tables_init(tables, &monitor->snapshot, view);
    struct page page = terminal_page();
    page_fill(&page, &monitor->status, &monitor->snapshot, tables, view);
    terminal_show(&page);
    page_deinit(&page);
}

struct schedule {
    uint64_t read_ns, refresh_ns; // when each is next due
    uint64_t shown_epoch, shown_serial;
};

static bool needs_refresh(const struct monitor *monitor, const struct schedule *schedule) {
    enum log_phase phase = monitor->tail.phase;
    // A live log that has a backlog keeps its last table for a while.
    if (phase == PHASE_CATCHING_UP)
        return monitor->status.phase != PHASE_LIVE ||
               monotonic_ns() >= schedule->refresh_ns + SECOND_NS;
    if (phase != monitor->status.phase || monitor->journal.epoch != schedule->shown_epoch)
        return true;
    if (phase != PHASE_LIVE)
        return monitor->journal.next_serial != schedule->shown_serial;
    return monotonic_ns() >= schedule->refresh_ns ||
           (monitor->snapshot.sample_count == 0 && !has_full_window(monitor));
}

// Returns whether there is a new snapshot.
static bool follow(struct monitor *monitor, struct schedule *schedule, bool is_paused) {
    if (monotonic_ns() < schedule->read_ns)
        return false;
    monitor_read(monitor);
    bool is_behind = monitor->tail.phase == PHASE_CATCHING_UP;
    bool has_table = monitor->status.phase == PHASE_LIVE || monitor->status.phase == PHASE_ENDED;
    bool is_refreshed = !(is_paused && has_table) && needs_refresh(monitor, schedule);
    if (is_refreshed) {
        monitor_refresh(monitor);
        schedule->refresh_ns = monotonic_ns() + monitor->options->delay_ns;
        schedule->shown_epoch = monitor->journal.epoch;
        schedule->shown_serial = monitor->journal.next_serial;
    }
    uint64_t now_ns = monotonic_ns();
    schedule->read_ns = is_behind ? now_ns : now_ns + READ_INTERVAL_NS;
    if (schedule->refresh_ns > now_ns)
        schedule->read_ns = lesser(schedule->read_ns, schedule->refresh_ns);
    return is_refreshed;
}

static void show_live_table(struct monitor *monitor, struct view *view) {
    struct schedule schedule = {0};
    struct tables tables = {0};
    follow(monitor, &schedule, false); // so that an error comes before the screen is cleared
    terminal_enter();
    for (bool has_changed = true;;) {
        if (follow(monitor, &schedule, view->is_paused) || has_changed)
            draw(monitor, view, &tables);
        int key = terminal_read_key(excess(schedule.read_ns, monotonic_ns()));
        has_changed = key != TERMINAL_NO_KEY;
        if (key == TERMINAL_GONE ||
            (has_changed && !keys_apply(view, &tables, key, terminal_page().rows / 2)))
            break;
    }
    terminal_leave();
    tables_deinit(&tables);
}

int main(int argument_count, char **arguments) {
    static struct monitor monitor;
    static struct view view;
    static struct options options;
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
    utf8_start();
    message_program = "prof-top";
    message_share_screen(terminal_leave);
    options_init(&options, argument_count, arguments);
    unsetenv("DEBUGINFOD_URLS"); // a live table cannot wait for downloads
    view.order = options.order;
    monitor_init(&monitor, &options);
    if (options.is_once || !terminal_is_usable())
        print_one_table(&monitor, &view);
    else
        show_live_table(&monitor, &view);
    monitor_deinit(&monitor);
    return 0;
}

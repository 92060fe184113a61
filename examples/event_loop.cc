// An event loop with labels, markers, a cause, and heartbeats that expose its one stall.
//
//   prof-run -- build/examples/event-loop
//   prof-dump --format=markers
#include <chrono>
#include <cstdio>
#include <libprof.h>
#include <stdexcept>
#include <thread>

static uint32_t checksum = 1;

[[gnu::noinline]] static void compute(unsigned rounds) {
    while (rounds--)
        checksum = (checksum ^ checksum >> 15) * 2654435761U;
}

class Page {
  public:
    // Cheap in itself, but to blame for the next layout.
    [[gnu::noinline]] void invalidate() {
        if (!is_dirty)
            invalidation = prof_cause_capture();
        is_dirty = true;
    }

    [[gnu::noinline]] void lay_out() {
        if (!is_dirty)
            return;
        prof_time start = prof_now();
        compute(1000000);
        prof_marker_with_cause("layout", nullptr, 0, start, invalidation);
        is_dirty = false;
    }

  private:
    bool is_dirty = false;
    prof_cause invalidation = 0;
};

[[gnu::noinline]] static void on_key(Page &) { compute(500000); }

[[gnu::noinline]] static void on_resize(Page &page) {
    page.invalidate();
    compute(500000);
}

// The stall: this belongs on another thread.
[[gnu::noinline]] static void on_save(Page &) {
    PROF_INTERVAL("save", "notes.txt");
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    uint32_t saved = checksum;
    while (std::chrono::steady_clock::now() < end)
        compute(100000);
    checksum = saved;
}

[[gnu::noinline]] static void on_paste(Page &) {
    PROF_LABEL("clipboard"); // the exception pops it
    throw std::runtime_error("the clipboard is empty");
}

struct Event {
    const char *name;
    void (*handler)(Page &);
};

[[gnu::noinline]] static void dispatch(const Event &event, Page &page) {
    PROF_LABELF("event %s", event.name);
    try {
        event.handler(page);
    } catch (const std::exception &error) {
        prof_marker("error", error.what(), PROF_WITH_STACK);
    }
}

int main() {
    const Event key{"key", on_key}, resize{"resize", on_resize}, save{"save", on_save},
        paste{"paste", on_paste};
    Page page;
    for (const Event &event : {key, resize, key, paste, save, key, resize, key}) {
        prof_heartbeat_idle(); // waiting for an event is no stall
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        prof_heartbeat();
        dispatch(event, page);
        page.lay_out();
    }
    prof_heartbeat_idle();
    std::printf("checksum %08x\n", checksum);
}

// The recorder turns a target's events into chunks of the log.
//
// It has no globals, starts no thread and never waits. Whoever drives it says which threads there
// are, passes their events in rounds, and asks for a flush from time to time:
//
//     recorder_open_stream
//     recorder_begin_round, recorder_add_event..., recorder_end_round, recorder_flush
//     recorder_end_stream, recorder_close_stream
//
// While no stream is open it logs nothing, but keeps track of threads and modules.
#ifndef RECORDER_RECORDER_H
#define RECORDER_RECORDER_H

#include "common/children.h"
#include "common/events/event.h"
#include "recorder/stream/stream.h"

struct recorder;
struct recorded_thread;
struct modules;
struct unwind_frame;

// The target and the settings must outlast it. The settings may change between streams. NULL when
// memory is short.
struct recorder *recorder_create(const struct target *target, struct sink sink,
                                 const struct settings *settings);
void recorder_destroy(struct recorder *recorder);

// The target is now a forked child of the former one. What was learnt of its modules is kept.
void recorder_follow_fork(struct recorder *recorder);

// Drops all threads without a word in the log.
void recorder_forget_threads(struct recorder *recorder);

// The caller has a new table of descriptors, so those that the recorder holds mean nothing.
void recorder_forget_descriptors(struct recorder *recorder);

// The caller is about to change its user, so the recorder opens what it could not open afterwards.
void recorder_expect_fewer_rights(struct recorder *recorder);

// For telling it of loads and unloads; see recorder/modules/modules.h.
struct modules *recorder_modules(struct recorder *recorder);

// From when a stream counts CPU time.
enum stream_origin {
    STREAM_FROM_PROGRAM_START,
    STREAM_FROM_LAST_STREAM, // which has just ended
    STREAM_FROM_NOW,
};

struct stream_opening {
    struct stream_identity identity;
    enum stream_origin origin;
    pid_t parent_pid;
    bool shares_log;       // with the process's children
    bool repeats_settings; // of an earlier stream in that log
};

void recorder_open_stream(struct recorder *recorder, const struct stream_opening *opening);
bool recorder_has_stream(const struct recorder *recorder);

// Whether the stream holds more than the names of its process and its threads.
bool recorder_has_content(const struct recorder *recorder);

// Logs the final accounts and the end, and flushes. `notice` says why recording ends here, or is
// NULL. Records may follow, as they do after a failed exec.
void recorder_end_stream(struct recorder *recorder, enum log_end reason, const char *notice);

// Flushes with final accounts, and then makes the chunk that would end the stream here, for someone
// else to write if the recorder cannot go on. Returns its size, or 0.
size_t recorder_prepare_end(struct recorder *recorder, const char *notice, uint8_t *chunk,
                            size_t capacity);

void recorder_close_stream(struct recorder *recorder);

// The process's CPU clock, as far as the log accounts for it.
uint64_t recorder_logged_cpu_ns(const struct recorder *recorder);

// `facts` must stay valid until the thread is removed. NULL when memory is short.
struct recorded_thread *recorder_add_thread(struct recorder *recorder, struct thread_facts *facts);

// For a thread that has ended, after its last event.
void recorder_remove_thread(struct recorder *recorder, struct recorded_thread *thread);

// A round is one pass over all waiting events. `is_drained` says that it left none out.
void recorder_begin_round(struct recorder *recorder);
void recorder_end_round(struct recorder *recorder, bool is_drained);

// Each thread's events must come in order. `thread` may be NULL only for EVENT_LOST_MARKERS
// and for the heap's events, which must come in one order for all threads.
void recorder_add_event(struct recorder *recorder, struct recorded_thread *thread,
                        const struct event *event);

// The same for a sample with the names of the kernel's functions that it met, leaf first.
void recorder_add_kernel_sample(struct recorder *recorder, struct recorded_thread *thread,
                                const struct sample_event *sample, const char *const *names,
                                size_t count);

// An event for this block will come soon.
void recorder_expect_block(const struct recorder *recorder, uint64_t key);

// No block that is live now will be reported, whether or not its free comes.
void recorder_forget_heap(struct recorder *recorder);

// The frames of the capture that was unwound last, leaf first, until the next event.
size_t recorder_last_walk(const struct recorder *recorder, const struct unwind_frame **frames);

void recorder_add_child_end(struct recorder *recorder, const struct child_end *end);
void recorder_add_property(struct recorder *recorder, const char *key, const char *value);
void recorder_add_notice(struct recorder *recorder, enum log_notice code, const char *text);

// When wall or lock mode needs the next round, on the target's clock; else UINT64_MAX.
uint64_t recorder_round_due_ns(const struct recorder *recorder);

// When a look at the threads that only the timer samples is due, or UINT64_MAX; see pacing.h. It
// needs no round, and is worth most when it is punctual.
uint64_t recorder_glance_due_ns(const struct recorder *recorder);
void recorder_glance_if_due(struct recorder *recorder);

bool recorder_needs_flush(const struct recorder *recorder);

// By so much since the last flush that a kill for lack of memory should not find it unwritten.
bool recorder_has_heap_grown(const struct recorder *recorder);

// Brings the CPU times up to date and gives the sink a chunk, if there is anything new.
void recorder_flush(struct recorder *recorder);

#endif

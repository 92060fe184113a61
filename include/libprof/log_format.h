// What the writer and the readers of a log share. docs/internals/log-format.md specifies it.
//
// A log is a series of chunks. A chunk is a fixed header and a payload; a payload is a series of
// records; a record is a kind, a length and fields. Numbers here are kept for good: add, never
// renumber.
#ifndef LIBPROF_LOG_FORMAT_H
#define LIBPROF_LOG_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LOG_MAGIC "\x89PROF\r\n\x1a"

enum {
    LOG_FORMAT_VERSION = 1,
    LOG_MAGIC_BYTES = 8,
    LOG_HEADER_BYTES = 52,
    LOG_MAX_VARINT_BYTES = 10,

    // Writers stay within these limits, and readers refuse what passes them.
    LOG_MAX_PAYLOAD_BYTES = 16 << 20,
    LOG_MAX_STRING_BYTES = 64 << 10,
    LOG_MAX_STACK_DEPTH = 1 << 20,
    LOG_MAX_INLINE_DEPTH = 256,
};

// Where each little-endian field of a chunk header starts.
enum log_header_offset {
    LOG_AT_VERSION = 8,        // 2 bytes
    LOG_AT_CODEC = 10,         // 2
    LOG_AT_SEQUENCE = 12,      // 4
    LOG_AT_RUN_ID = 16,        // 8
    LOG_AT_STREAM_ID = 24,     // 8
    LOG_AT_STORED_BYTES = 32,  // 4
    LOG_AT_PAYLOAD_BYTES = 36, // 4
    LOG_AT_FLAGS = 40,         // 4
    LOG_AT_STORED_CRC = 44,    // 4
    LOG_AT_HEADER_CRC = 48,    // 4
};

// Set later, in the first chunk of a log, by a process that could not append to it.
enum { LOG_FLAG_WRITE_FAILED = 1 };

enum log_codec { LOG_CODEC_NONE = 0, LOG_CODEC_ZSTD = 1 };

enum log_record {
    LOG_RECORD_RUN = 1,
    LOG_RECORD_PROCESS = 2,
    LOG_RECORD_PROPERTY = 3,
    LOG_RECORD_RECORDING = 4,
    LOG_RECORD_THREAD = 5,
    LOG_RECORD_THREAD_TIME = 6,
    LOG_RECORD_PROCESS_TIME = 7,
    LOG_RECORD_MODULE = 8,
    LOG_RECORD_SYMBOL = 9,
    LOG_RECORD_CODE_FRAME = 10,
    LOG_RECORD_LABEL_FRAME = 11,
    LOG_RECORD_STACK = 12,
    LOG_RECORD_SAMPLE = 13,
    LOG_RECORD_LOST = 14,
    LOG_RECORD_NOTICE = 15,
    LOG_RECORD_END = 16,
    LOG_RECORD_MARKER = 17,
    LOG_RECORD_CAUSE = 18,
    LOG_RECORD_STALL = 19,
    LOG_RECORD_LOST_MARKERS = 20,
    LOG_RECORD_METRIC = 21,
    LOG_RECORD_EVENT = 22,
    LOG_RECORD_LOST_EVENTS = 23,
    LOG_RECORD_KERNEL_WORK = 24,
    LOG_RECORD_CONDITIONS = 25,
    LOG_RECORD_CHILDREN_TIME = 26,
    LOG_RECORD_CHILD_END = 27,
    LOG_RECORD_HEAP = 28,
    LOG_RECORD_HEAP_SITE = 29,
    LOG_RECORD_HEAP_MOMENT = 30,
    LOG_RECORD_HEAP_CHANGE = 31,
    LOG_RECORD_HEAP_LOSS = 32,
    LOG_RECORD_RESIDENT = 33,
    LOG_RECORD_LOCKS = 34,
    LOG_RECORD_WAIT = 35,
    LOG_RECORD_HOLD = 36,
    LOG_RECORD_OPEN_WAIT = 37,
    LOG_RECORD_LOST_WAITS = 38,
    LOG_RECORD_LINES = 39,

    // Appended by tools.
    LOG_RECORD_NAMED_MODULE = 64,
    LOG_RECORD_NAMED_ADDRESS = 65,
    LOG_RECORD_NAMED_COPY = 66,
};

// Which time a stream's SAMPLE records measure.
enum log_mode { LOG_MODE_CPU = 0, LOG_MODE_WALL = 1, LOG_MODE_NO_TIME = 2 };

enum log_unit { LOG_UNIT_COUNT = 0, LOG_UNIT_NANOSECONDS = 1, LOG_UNIT_BYTES = 2 };

enum log_event_flag { LOG_EVENT_EXACT = 1 }; // its values are measured, not estimated by sampling

// Where a site gets its memory.
enum log_heap_source { LOG_HEAP_ALLOCATOR = 0, LOG_HEAP_MAPPING = 1, LOG_HEAP_POOL = 2 };

// A pool hands this site's memory out again, and its blocks count in the site's place.
enum log_site_flag { LOG_SITE_FEEDS_POOL = 1 };

// A block that is freed within this time is short-lived.
enum { LOG_SHORT_LIFE_NS = 1000 * 1000 };

// The heap's peak is where this is highest. The error keeps a lucky sample from passing for one.
static inline double log_heap_height(double bytes, double error) { return bytes - 2 * error; }

// What a thread waits for.
enum log_wait_kind {
    // Contention: another thread holds it.
    LOG_WAIT_MUTEX = 0,
    LOG_WAIT_RWLOCK = 1,
    LOG_WAIT_SPIN_LOCK = 2,
    LOG_WAIT_LIBC_LOCK = 3,

    // Either, depending on what the program has built from it.
    LOG_WAIT_FUTEX = 4,

    // Work: another thread has yet to do something.
    LOG_WAIT_CONDITION = 5,
    LOG_WAIT_SEMAPHORE = 6,
    LOG_WAIT_BARRIER = 7,
    LOG_WAIT_JOIN = 8,
};

static inline bool log_wait_is_for_work(enum log_wait_kind kind) {
    return kind >= LOG_WAIT_CONDITION;
}

enum log_wait_flag {
    LOG_WAIT_EXACT = 1,        // it stands for itself alone
    LOG_WAIT_HAS_DEADLINE = 2, // so it would end by itself
    LOG_WAIT_GAVE_UP = 4,      // a deadline, a signal or a cancellation ended it
    LOG_WAIT_SIGHTED = 8,      // it was seen in passing, and its length is not known
    LOG_WAIT_LIKE_A_LOCK = 16, // the futex had the value that marks a contended lock, by custom
};

enum log_module_flag {
    LOG_MODULE_MAIN = 1,      // the program's executable
    LOG_MODULE_NO_FILE = 2,   // the vDSO, a memfd, a deleted file: names come from SYMBOL records
    LOG_MODULE_GENERATED = 4, // code made at run time; its addresses are absolute
    LOG_MODULE_PROFILER = 8,  // libprof.so
};

// How a frame was found, from most to least certain.
enum log_trust {
    LOG_TRUST_REGISTERS = 0,
    LOG_TRUST_CFI = 1,
    LOG_TRUST_JUST_ENTERED = 2,
    LOG_TRUST_FRAME_POINTER = 3,
    LOG_TRUST_SCAN = 4,
};

enum log_state {
    LOG_STATE_USER = 0,
    LOG_STATE_KERNEL = 1,
    LOG_STATE_WAITING = 2,
    LOG_STATE_RUNNABLE = 3,
};

enum log_clock {
    LOG_CLOCK_TIMER = 0,
    LOG_CLOCK_PERF = 1,
    LOG_CLOCK_WALL = 2,
    LOG_CLOCK_PTRACE = 3,
};

// Under which conditions a thread spent its CPU time. They overlap.
enum log_condition {
    // These have no samples.
    LOG_CONDITION_BLOCKED = 0,         // ticks came, and SIGPROF was blocked
    LOG_CONDITION_NO_CLOCK = 1,        // the thread had no clock
    LOG_CONDITION_KERNEL_UNTIMED = 2,  // in a kernel whose timers would interrupt system calls
    LOG_CONDITION_AFTER_LAST_TICK = 3, // which the weights of first ticks make up for, on average

    // These have fewer than were asked for.
    LOG_CONDITION_DEEP_STACK = 4,  // its samples were skipped, and others weigh more
    LOG_CONDITION_HELD_UP = 5,     // added to the perf tick that ended a stall
    LOG_CONDITION_HANDOVER = 6,    // added to a perf event's first tick
    LOG_CONDITION_BEFORE_PERF = 7, // the timer was alone, since the thread was young
    LOG_CONDITION_PERF_OFF = 8,    // or the process had no perf events
    LOG_CONDITION_PERF_DENIED = 9, // or there was none left for this thread
    LOG_CONDITION_TICKED = 10,     // what the ticks that it met in those three stand for

    LOG_CONDITION_QUEUED = 11,  // not CPU time: it waited this long for a CPU
    LOG_CONDITION_WATCHED = 12, // for work that repeats in step with the tick
    LOG_CONDITION_IN_STEP = 13, // the part of that in which such work was found

    LOG_CONDITION_UNSEEN = 14, // the thread started unseen, so only a perf event can sample it

    // For a process that is recorded from outside. These have no samples.
    LOG_CONDITION_KERNEL_HIDDEN = 15, // in the kernel, where the user's perf events may not sample
    LOG_CONDITION_NOT_STOPPED = 16,   // a stop by ptrace was refused, or could have done harm
    LOG_CONDITION_NOT_YET_FOUND = 17, // before the recorder found the program
    LOG_CONDITION_COUNT,
};

// Why a walk stopped. Every value but the first means that the stack is not whole.
enum log_walk_end {
    LOG_WALK_WHOLE = 0,
    LOG_WALK_STACK_LIMIT = 1,  // the stack is larger than the copy
    LOG_WALK_NO_MODULE = 2,    // an address in no module, and no fallback led on
    LOG_WALK_NO_CFI = 3,       // a module has no rule for the address, and no fallback led on
    LOG_WALK_BAD_CFI = 4,      // the rule is damaged, or needs a register that is not known
    LOG_WALK_BAD_STACK = 5,    // the rule leads outside the stack, or makes no progress
    LOG_WALK_TOO_DEEP = 6,     // more than LOG_MAX_STACK_DEPTH frames
    LOG_WALK_NO_REGISTERS = 7, // the kernel would not show a blocked thread's registers
    LOG_WALK_NO_ROOM = 8,      // a marker's stack found no room to be copied
    LOG_WALK_STACK_MOVED = 9,  // the stack beyond a perf event's copy was not read in time
};

enum log_label_flag {
    LOG_LABEL_OF_RUNTIME = 1,
    LOG_LABEL_OF_PYTHON = 2, // the code frame above it is CPython's, where there is one
    LOG_LABEL_OF_JAVASCRIPT = 8,
    LOG_LABEL_SUBJECT = 16,
    LOG_LABEL_OF_JAVA = 32,
    LOG_LABEL_OF_KERNEL = 128, // a function of the kernel; these stand at the leaf end
};

enum log_marker_flag { LOG_MARKER_INTERVAL = 1, LOG_MARKER_WITH_STACK = 2 };

enum log_notice {
    LOG_NOTICE_OTHER = 0,
    LOG_NOTICE_PERF_REFUSED = 1,    // the timer alone serves
    LOG_NOTICE_RECORDING_ENDED = 2, // the program ran on unrecorded
    LOG_NOTICE_THREADS_UNSAMPLED = 3,
    LOG_NOTICE_RUNTIME_UNREADABLE = 4, // stacks lack the frames of a language runtime
};

enum log_end {
    LOG_END_EXIT = 0,
    LOG_END_EXEC = 1,
    LOG_END_STOPPED = 2,
    LOG_END_ROTATED = 3,
    LOG_END_PAUSED = 4
};

// The child's time belongs in this log, even if it has no stream there.
enum log_child_flag { LOG_CHILD_COUNTED = 1 };

// Where a module's embedded names came from.
enum log_names { LOG_NAMES_EXPORTED = 0, LOG_NAMES_SYMBOLS = 1, LOG_NAMES_LINES = 2 };

static inline void log_put_fixed(uint8_t *out, uint64_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        out[i] = (uint8_t)(value >> (8 * i));
}

static inline uint64_t log_get_fixed(const uint8_t *in, size_t bytes) {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value |= (uint64_t)in[i] << (8 * i);
    return value;
}

// Writes at most LOG_MAX_VARINT_BYTES and returns the byte after the last one.
static inline uint8_t *log_put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

// Reads one varint and advances `*in`. False when it is cut by `end` or is too long.
static inline bool log_get_varint(const uint8_t **in, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && *in < end; shift += 7) {
        uint8_t byte = *(*in)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline uint64_t log_zigzag(int64_t value) {
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static inline int64_t log_unzigzag(uint64_t value) {
    return (int64_t)(value & 1 ? ~(value >> 1) : value >> 1);
}

#endif

// The address space of one program in another process: its mappings and its memory.
//
// Samples are unwound a moment after they were taken, when the program may be gone. So the last
// known mappings are kept, and what was mapped from a file is then read from that file. The same
// serves where the kernel allows perf events and no reading of memory, as under Yama.
#ifndef OUTSIDE_PROCESS_SPACE_H
#define OUTSIDE_PROCESS_SPACE_H

#include <sys/uio.h>

#include "common/events/capture.h"
#include "outside/process/root.h"

struct space {
    const struct folder *folder;
    struct root root;
    int memory; // which stays with this program across an exec; or -1
    uintptr_t program_headers, vdso;
    uint64_t fingerprint; // of the auxiliary vector
    bool is_fork;         // so its memory may be its parent's

    struct mapping_list {
        struct proc_mapping *items;
        size_t count, capacity;
    } mappings;
    uint64_t listed_ns, trusted_until_ns; // monotonic

    int open_file; // the last one that stood in for memory, or -1
    uint64_t open_inode;
};

// False when the process is gone, is in the midst of an exec, or may not be looked at.
bool space_init(struct space *space, const struct folder *folder);
void space_deinit(struct space *space);

// False after an exit or an exec.
bool space_is_current(const struct space *space);

// Quicker, but true for as long as some other process keeps the earlier program's memory.
bool space_seems_current(const struct space *space);

// A memory_reader's function.
size_t space_read(void *space, void *to, uintptr_t from, size_t bytes);

// A snapshot_source's function.
bool space_gather(void *space, void *to, size_t bytes, const struct iovec *pieces, size_t count);

// The list is read anew only as often as a small share of our time allows, or after the second.
bool space_is_stale(const struct space *space);
void space_expect_mappings(struct space *space);
void space_refresh(struct space *space);

// NULL when none is known there.
const struct proc_mapping *space_mapping_at(const struct space *space, uintptr_t address);

// The bounds of a thread's own stack, if that is where the pointer lies. `handle` is its pthread_t
// or 0.
struct stack_range space_find_stack(struct space *space, uintptr_t stack_pointer, uintptr_t handle);

#endif

// Finds the CPU time of children that were never recorded, while the log is still being written.
//
// Parents report the time of all children that they have waited for. Each recorded process that
// ends explains a part of that, and the rest belongs to the others. In doubt, less is counted.
#ifndef TOP_CHILDREN_H
#define TOP_CHILDREN_H

#include <stdbool.h>
#include <stdint.h>

// One for each stream.
struct lineage {
    uint32_t pid;
    uint64_t key;
    uint64_t total_ns;   // since the process's birth, with that of its children
    uint64_t counted_ns; // what it has reported of its children in this stream
    uint64_t pending_ns; // the part of that which is not settled yet
};

enum { KEPT_ENDINGS = 4096 };

// Zeroed, it is ready for use.
struct children {
    uint64_t explained_ns; // that no parent has reported yet
    // By pid, so that a process which has several streams explains its time once.
    struct ending {
        uint32_t pid;
        bool has_exited;
        uint64_t key, explained_ns;
    } endings[KEPT_ENDINGS];
};

// For a stream that ends with an exec or with its process.
void children_note_end(struct children *children, const struct lineage *lineage, bool has_exited);

// For a parent's word on one child.
void children_note_reaping(struct children *children, uint32_t pid, uint64_t cpu_ns);

// Returns the part of the pending time that nothing explains. It is best called a while after that
// was reported, since a recorder outside a child may notice its end after the parent does.
uint64_t children_settle(struct children *children, struct lineage *parent);

#endif

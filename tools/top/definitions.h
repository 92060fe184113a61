// What a stream's later chunks may still need of its old ones: the process, living threads,
// modules, names, and the frames and stacks that the recorder still remembers or has
// lately used. In wall mode it also has each thread's last wait, as a SAMPLE whose time counts from
// 0.
#ifndef TOP_DEFINITIONS_H
#define TOP_DEFINITIONS_H

#include "base/map.h"
#include "top/records.h"

// Starts zeroed.
struct definitions {
    byte_array records;
    uint32_t swept_bytes; // what the last sweep left
    uint64_t stack_end;   // one past the highest stack id
    struct map marks;     // of the old stacks that samples have had since the last sweep
};

// Takes what it needs from the stream's next chunk. Whenever it has doubled, it drops what nothing
// can refer to any more.
void definitions_add(struct definitions *self, const byte_array *payload);
void definitions_deinit(struct definitions *self);

#endif

// Puts what runtimes say of their generated code into the log. Each stream makes this anew.
#ifndef RECORDER_JIT_GENERATED_CODE_H
#define RECORDER_JIT_GENERATED_CODE_H

#include "recorder/jit/jit.h"
#include "recorder/stream/stream.h"

struct generated_code {
    struct stream *stream;
    struct jit jit;
    unsigned layer_count; // the ids beyond it are not touched
    uint32_t layer_ids[JIT_MAX_LAYERS];
};

void generated_code_init(struct generated_code *generated, struct stream *stream);
void generated_code_deinit(struct generated_code *generated);

// The log's module for a frame at an address in no image. Its name is logged when it is known.
uint32_t generated_code_use(struct generated_code *generated, uintptr_t address);

// Reads the runtimes' files to their ends.
void generated_code_finish(struct generated_code *generated);

void generated_code_forget_descriptors(struct generated_code *generated);

#endif

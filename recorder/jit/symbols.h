// What is known of generated code, by address. Ranges never overlap: a later one cuts what it
// covers out of the earlier ones.
//
// Runtimes reuse addresses, and a frame that has been logged must keep its name. So names go into
// layers, each a module in the log. Code that replaces logged code is one layer higher. The last
// layer has no names, since any number of functions may share an address there.
#ifndef RECORDER_JIT_SYMBOLS_H
#define RECORDER_JIT_SYMBOLS_H

#include "unwind/walk.h"

enum { JIT_MAX_LAYERS = 4096 };

// A function as a runtime describes it.
struct jit_function {
    uintptr_t start, size;
    const char *name;
    size_t name_bytes;
    const uint8_t *eh_frame; // made to stand after the code, at the next multiple of 8 bytes
    size_t eh_frame_bytes;
};

typedef void jit_log_name(void *context, unsigned layer, uintptr_t start, uintptr_t size,
                          const char *name, size_t name_bytes);

// Zeroed, with the first two fields set, it is ready for use.
struct jit_symbols {
    jit_log_name *log_name;
    void *context;
    void *ranges;
    size_t bytes;
    size_t unnamed_count; // addresses that have been logged and still wait for a name
    size_t dropped_count; // functions that found no room
};

void jit_symbols_deinit(struct jit_symbols *symbols);

// Modules that were handed out earlier may be gone afterwards.
void jit_symbols_add(struct jit_symbols *symbols, const struct jit_function *function);

// The function that starts at `from` is now at `to` as well.
void jit_symbols_move(struct jit_symbols *symbols, uintptr_t from, uintptr_t to, uintptr_t size);

bool jit_symbols_has_name(const struct jit_symbols *symbols, uintptr_t address);

// The function at `address` as a module, if it came with unwind tables; or else NULL.
const struct unwind_module *jit_symbols_module(struct jit_symbols *symbols, uintptr_t address);

// A frame at `address` is being logged. Logs its name, now or when it is learnt, and returns the
// layer that the frame belongs to.
unsigned jit_symbols_use(struct jit_symbols *symbols, uintptr_t address);

#endif

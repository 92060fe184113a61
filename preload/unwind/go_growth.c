#include "unwind/go_growth.h"

#include "unwind/base/frame_state.h"
#include "unwind/go/go_rules.h"
#include "unwind/rules/lookup.h"
#include "unwind/tables.h"

enum { MOST_FRAME_WORDS = 128 };

// How a gobuf begins in every version. morestack leaves the rest at 0.
enum { STACK_POINTER, PROGRAM_COUNTER, GOROUTINE, REST, GOBUF_WORDS = REST + 3 };

static bool is_return_address(const struct unwind_module *module, uintptr_t word) {
    if (word - module->start >= module->end - module->start ||
        !lookup_is_code(module->tables, word - module->bias))
        return false;
    const struct rule *rule = lookup_rule(module->tables, word - module->bias, true);
    return !rule->is_doubtful && rule->kind != RULE_MISSING;
}

static bool is_repeated(const uintptr_t *words, size_t count, size_t index) {
    for (size_t i = 0; i < count; i++)
        if (i != index && words[i] == words[index])
            return true;
    return false;
}

static bool is_pointer_to_data(const struct unwind_module *module, uintptr_t word) {
    return word > UINT16_MAX && word % WORD_BYTES == 0 &&
           word - module->start >= module->end - module->start;
}

// The copy's place differs between versions, so it is known by its form. newstack has its g twice.
bool go_growth_find_caller(const struct unwind_start *start, const struct unwind_frame *frames,
                           size_t count, struct unwind_frame *caller) {
    const struct unwind_module *module = frames[count - 1].module;
    const struct go_tables *tables = unwind_tables_go(module->tables);
    // Until newstack has made a call, its frame may still hold the copy of an earlier time.
    if (!tables || count < 3 ||
        !go_is_in_function(tables, frames[count - 2].address - 1 - module->bias,
                           "runtime.newstack"))
        return false;
    const struct frame_state copy = {.start = start};
    uintptr_t words[MOST_FRAME_WORDS], at = frames[count - 2].stack_pointer;
    size_t size = 0, found = 0;
    for (; size < MOST_FRAME_WORDS && at < frames[count - 1].stack_pointer - ARCH_RECORD_END &&
           state_read(&copy, at, &words[size]);
         at += WORD_BYTES)
        size++;
    for (size_t i = 0; i + GOBUF_WORDS <= size; i++) {
        const uintptr_t *gobuf = words + i;
        if ((gobuf[REST] | gobuf[REST + 1] | gobuf[REST + 2]) != 0 ||
            !is_pointer_to_data(module, gobuf[STACK_POINTER]) ||
            !is_pointer_to_data(module, gobuf[GOROUTINE]) ||
            !is_repeated(words, size, i + GOROUTINE) ||
            !is_return_address(module, gobuf[PROGRAM_COUNTER]))
            continue;
        *caller = (struct unwind_frame){gobuf[PROGRAM_COUNTER], gobuf[STACK_POINTER], module,
                                        LOG_TRUST_FRAME_POINTER, true};
        found++;
    }
    return found == 1;
}

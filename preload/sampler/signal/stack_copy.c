#include "sampler/signal/stack_copy.h"

#include <errno.h>
#include <sys/uio.h>

#include "channel/runtime_board.h"
#include "common/events/goroutine_copy.h"
#include "common/memcheck.h"

// A signal frame's ucontext lies at most this far below the top of the stack that it was pushed
// on. Above it is the floating-point state, which reaches 11 KiB with AMX.
enum { SIGNAL_FRAME_REACH_BYTES = 32 * 1024 };

enum { MOST_GUARD_PAGES = 64 };

static uintptr_t page_of(uintptr_t address) { return address & ~(sampling.page_bytes - 1); }

// The kernel reads the new mask before it looks at `how`, so a bad `how` changes nothing.
bool stack_copy_is_readable(uintptr_t address) {
    return address != 0 && SYS(rt_sigprocmask, -1, address, NULL, sizeof(signal_set)) != -EFAULT;
}

size_t stack_copy_safely(void *to, uintptr_t from, size_t bytes) {
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    long copied = sampling_may_read_self(&sampling)
                      ? SYS(process_vm_readv, sys_thread_id(), &local, 1, &remote, 1, 0)
                      : -ENOSYS;
    if (copied >= 0 || copied == -EFAULT)
        return copied < 0 ? 0 : (size_t)copied;

    // Sandboxes and emulators may lack that call.
    uintptr_t end = from;
    while (end - from < bytes && stack_copy_is_readable(page_of(end)))
        end = page_of(end) + sampling.page_bytes;
    size_t readable = end - from < bytes ? end - from : bytes;
    arch_copy(to, (const void *)from, readable);
    return readable;
}

// The host may have put a guard page or a protection key anywhere in its own stack, by calls that
// no hook sees. So each page is tried before each copy, which costs less than a copy by the kernel.
static bool is_all_readable(uintptr_t start, size_t bytes) {
    if (!is_on_own_stack(start) || memcheck_forbids_probes() ||
        atomic_load(&this_thread.slot->stack_sharing) != STACK_PRIVATE)
        return false;
    // A read across a boundary tries two pages.
    uintptr_t page = page_of(start), last = page_of(start + bytes - 1);
    for (; page < last; page += 2 * sampling.page_bytes)
        if (!stack_copy_is_readable(page + sampling.page_bytes - sizeof(signal_set) / 2))
            return false;
    return page > last || stack_copy_is_readable(last);
}

static size_t read_stack(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    if (is_all_readable(from, bytes)) {
        arch_copy(to, (const void *)from, bytes);
        return bytes;
    }
    size_t copied = stack_copy_safely(to, from, bytes);
    // Beyond a guard in its own stack, the thread's outer frames go on.
    for (int skipped = 0;
         is_on_own_stack(from) && copied > 0 && copied < bytes && skipped < MOST_GUARD_PAGES;
         skipped++) {
        for (uintptr_t guard = page_of(from + copied);
             copied < bytes && page_of(from + copied) == guard; copied++)
            ((volatile uint8_t *)to)[copied] = 0;
        copied += stack_copy_safely((uint8_t *)to + copied, from + copied, bytes - copied);
    }
    return copied;
}

// A label's witness lies in the live part of the thread's own stack.
static size_t read_witness(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    *(uintptr_t *)to = read_own_stack(from);
    return bytes;
}

struct label_extent stack_copy_standing_labels(const struct label_stack *stack,
                                               uintptr_t position) {
    return labels_standing(stack, is_on_own_stack(position) ? position : 0,
                           (struct memory_reader){read_witness, NULL});
}

// The context that the outermost handler on an alternate stack interrupted. The kernel put it near
// the top, and it holds the description of that very stack.
static const ucontext_t *outermost_context(const stack_t *alternate, uintptr_t stack_pointer) {
    uintptr_t top = ((uintptr_t)alternate->ss_sp + alternate->ss_size) & ~(sizeof(long) - 1);
    uintptr_t at = top - offsetof(ucontext_t, uc_sigmask);
    for (; at >= stack_pointer && top - at < SIGNAL_FRAME_REACH_BYTES; at -= sizeof(long)) {
        const ucontext_t *context = (const ucontext_t *)at;
        if (context->uc_stack.ss_sp == alternate->ss_sp &&
            context->uc_stack.ss_size == alternate->ss_size)
            return context;
    }
    return NULL;
}

static void add_stacks(struct copy_plan *plan, uintptr_t stack_pointer, const stack_t *alternate) {
    if (stack_pointer - (uintptr_t)alternate->ss_sp < alternate->ss_size) {
        copy_plan_add_range(plan, stack_pointer, (uintptr_t)alternate->ss_sp + alternate->ss_size);
        const ucontext_t *context = outermost_context(alternate, stack_pointer);
        if (!context)
            return;
        stack_pointer = arch_stack_pointer_of(context);
    } else if (stack_range_holds(this_thread.visit.stack, stack_pointer)) {
        copy_plan_add_range(plan, stack_pointer, this_thread.visit.stack.top);
        stack_pointer = this_thread.visit.interrupted_stack_pointer;
    }
    const struct thread_facts *thread = &this_thread.slot->facts;
    size_t guessed_bytes = atomic_load(&thread->guessed_stack_bytes);
    if (!atomic_load(&sampling.has_goroutine_layout) || plan->segment_count > 0 ||
        !copy_plan_add_go_stacks(plan, &sampling.goroutine_layout, thread->runtime.handle,
                                 stack_pointer, guessed_bytes))
        copy_plan_add_stack(plan, stack_pointer, guessed_bytes);
}

void stack_copy_plan(uintptr_t stack_pointer, const stack_t *alternate, struct copy_plan *plan) {
    const struct settings *settings = &recording.settings;
    copy_plan_init(plan, (struct memory_reader){read_stack, NULL}, this_thread.stack,
                   (size_t)settings->stack_limit_bytes);
    const struct runtime_board *board = atomic_load(&sampling.runtime);
    if ((settings->stacks & STACKS_NATIVE) || (board && runtime_needs_stack(&board->runtime)))
        add_stacks(plan, stack_pointer, alternate);
    copy_plan_add_labels(plan, settings->stacks & STACKS_LABELS ? this_thread.labels : NULL,
                         stack_pointer);
}

void stack_copy_use_mirror(struct copy_plan *plan) {
    const struct capture_segment *segment = plan->segments;
    struct mirror *mirror = atomic_load(&this_thread.slot->facts.mirror);
    if (mirror && plan->segment_count == 1 && segment->bytes <= MIRROR_BYTES &&
        is_all_readable(segment->address, segment->bytes))
        copy_plan_use_mirror(plan, mirror);
}

void stack_copy_take(const struct copy_plan *plan, struct capture *capture) {
    capture->module_generation = generations_stamp(&sampling.generations);
    capture->heartbeat_ns =
        atomic_load_explicit(&this_thread.slot->facts.heartbeat_ns, memory_order_relaxed);
    copy_plan_take(plan, capture);
}

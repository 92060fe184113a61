#include "sampler/alternate_stack.h"

#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "sampler/actions.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/relays.h"

enum {
    // Go, and handlers whose frames stay, run on ours too. Only its top pages are ever touched.
    ROOMY_STACK_BYTES = 256 * 1024,
    SCARCE_STACK_BYTES = 64 * 1024,
    ODD_BYTES = 7 * 64,

    // A smaller one of the host's cannot be trusted to hold its handler and a tick on top of it.
    NESTING_STACK_BYTES = 32 * 1024,

    // What our handler needs below the kernel's frame, when built without optimisation.
    HANDLER_BYTES = 2048,

    // For kernels that do not say how large their frame is; AVX-512 takes 3.4 KiB.
    DEFAULT_SIGNAL_FRAME_BYTES = 3584,

    SPARE_STACKS = 16,
};

static size_t tick_bytes;
static _Atomic(void *) spares[SPARE_STACKS];

void alternate_stack_configure(bool is_address_space_scarce) {
    size_t frame_bytes = getauxval(AT_MINSIGSTKSZ);
    if (frame_bytes == 0)
        frame_bytes = MAX((size_t)sysconf(_SC_MINSIGSTKSZ), DEFAULT_SIGNAL_FRAME_BYTES);
    tick_bytes = frame_bytes + HANDLER_BYTES;
    host_stacks.our_bytes =
        (size_t)(is_address_space_scarce ? SCARCE_STACK_BYTES : ROOMY_STACK_BYTES) - ODD_BYTES;
}

static void *obtain_stack(void) {
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        void *spare = atomic_load(&spares[i]) ? atomic_exchange(&spares[i], NULL) : NULL;
        if (spare)
            return spare;
    }
    uint8_t *guard = sys_map(sampling.page_bytes + host_stacks.our_bytes);
    if (!guard)
        return NULL;
    if (SYS(madvise, guard, sampling.page_bytes, ADVISE_GUARD_INSTALL) != 0)
        SYS(mprotect, guard, sampling.page_bytes, PROT_NONE);
    return guard + sampling.page_bytes;
}

static void give_stack_back(void *stack) {
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        void *none = NULL;
        if (atomic_compare_exchange_strong(&spares[i], &none, stack))
            return;
    }
    SYS(munmap, (uint8_t *)stack - sampling.page_bytes,
        sampling.page_bytes + host_stacks.our_bytes);
}

static stack_t kernel_stack(void) {
    stack_t stack = {.ss_flags = SS_DISABLE};
    SYS(sigaltstack, NULL, &stack);
    return stack;
}

// The kernel has what the host set. Puts ours in its place, unless handlers could not get back.
static bool take_place(void) {
    stack_t hosts = this_thread.shown_alternate_stack = kernel_stack();
    this_thread.shown_alternate_stack.ss_flags &= ~SS_ONSTACK;
    this_thread.visit = (struct stack_visit){0};
    bool is_usable = !(hosts.ss_flags & SS_DISABLE) && hosts.ss_size >= tick_bytes;
    bool stays =
        is_usable && (atomic_load(&host_stacks.frames_stay) || hosts.ss_flags & SS_ONSTACK);
    if (hosts.ss_size > 0 && hosts.ss_size < NESTING_STACK_BYTES)
        actions_note_small_alternate_stack();
    if (stays)
        return true;
    stack_t ours = {.ss_sp = this_thread.alternate_stack, .ss_size = host_stacks.our_bytes};
    return SYS(sigaltstack, &ours, NULL) == 0;
}

bool alternate_stack_install(void) {
    this_thread.alternate_stack = obtain_stack();
    if (this_thread.alternate_stack && !take_place())
        alternate_stack_remove();
    return this_thread.alternate_stack != NULL;
}

void alternate_stack_remove(void) {
    void *ours = this_thread.alternate_stack;
    if (kernel_stack().ss_sp == ours &&
        SYS(sigaltstack, &this_thread.shown_alternate_stack, NULL) != 0)
        return; // the thread is running on it
    this_thread.alternate_stack = NULL;
    give_stack_back(ours);
}

// A handler may pass on the stack that its context names. After EINVAL that is known to be
// readable.
static int tell_kernel(const stack_t *stack) {
    int saved_errno = errno, result = NEXT(sigaltstack)(stack, NULL);
    if (result == 0 || errno != EINVAL || !(stack->ss_flags & NOT_TO_BE_RESTORED))
        return result;
    stack_t plain = *stack;
    plain.ss_flags &= ~NOT_TO_BE_RESTORED;
    errno = saved_errno;
    return NEXT(sigaltstack)(&plain, NULL);
}

static int set_stack(const stack_t *stack) {
    if (!presence_is_sampled_thread())
        return tell_kernel(stack);
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS);
    int result = tell_kernel(stack);
    if (result == 0)
        take_place();
    sys_change_mask(SIG_SETMASK, mask);
    return result;
}

bool alternate_stack_hides_visit(void) {
    return this_thread.alternate_stack && host_stack_holds((uintptr_t)__builtin_frame_address(0));
}

int alternate_stack_change(const stack_t *stack, stack_t *previous) {
    if (!this_thread.alternate_stack)
        return NEXT(sigaltstack)(stack, previous);
    stack_t shown = kernel_stack();
    bool would_be_refused = false;
    if (shown.ss_sp == this_thread.alternate_stack) {
        bool is_on_ours = shown.ss_flags & SS_ONSTACK;
        shown = this_thread.shown_alternate_stack;
        if (shown.ss_flags & SS_DISABLE)
            would_be_refused = is_on_ours;
        else if (is_on_ours || alternate_stack_hides_visit())
            shown.ss_flags |= SS_ONSTACK;
    }
    if (stack && (shown.ss_flags & SS_ONSTACK)) {
        errno = EPERM;
        return -1;
    }
    // A handler that runs on ours only because the host had none may set one. The kernel would
    // refuse that, and would undo it anyway when the handler returns.
    int result = stack && !would_be_refused ? set_stack(stack) : 0;
    if (result == 0 && previous)
        *previous = shown;
    return result;
}

void alternate_stack_step_back(void) {
    if (presence_is_foreign())
        return;
    if (!atomic_exchange(&host_stacks.frames_stay, true) && presence_is_installed())
        actions_refresh();
    stack_t hosts = this_thread.shown_alternate_stack;
    stack_t present = kernel_stack();
    if (hosts.ss_size >= tick_bytes && present.ss_sp == this_thread.alternate_stack)
        SYS(sigaltstack, &hosts, NULL);
}

void alternate_stack_check_relays(void) {
    if (!presence_is_installed() || presence_is_foreign() || !relays_find_exceptions())
        return;
    actions_refresh();
    alternate_stack_step_back();
}

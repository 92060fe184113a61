#include "sampler/signal/say.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "channel/identity.h"
#include "sampler/signal/state.h"

static uint64_t stderr_identity;
static atomic_flag is_printing = ATOMIC_FLAG_INIT; // makes its holder the ring's one consumer

void say_init(void) {
    stderr_identity = file_identity(STDERR_FILENO);
    say_forget_messages();
}

void say_forget_messages(void) {
    ring_init(&channel.messages, channel.message_bytes, sizeof channel.message_bytes);
    atomic_flag_clear(&is_printing);
}

long write_quietly(int descriptor, const void *bytes, size_t length) {
    static const struct timespec at_once = {0, 0};
    signal_set mask =
        sys_change_mask(SIG_BLOCK, SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGTTOU));
    signal_set pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    long written = SYS(write, descriptor, bytes, length);
    if (written == -EPIPE || written == -EFBIG) {
        signal_set raised = SIGNAL_BIT(written == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending;
        SYS(rt_sigtimedwait, &raised, NULL, &at_once, sizeof raised);
    }
    sys_change_mask(SIG_SETMASK, mask);
    return written;
}

void say_bytes(const char *text, size_t length) {
    if (stderr_identity != 0 && file_identity(STDERR_FILENO) == stderr_identity)
        write_quietly(STDERR_FILENO, text, length);
}

static bool stderr_has_room(void) {
    struct timespec at_once = {0, 0};
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    return SYS(ppoll, &output, 1, &at_once, NULL, sizeof(signal_set)) != 0;
}

void say_worker_messages(enum say_patience patience) {
    if (ring_used_bytes(&channel.messages) == 0 || atomic_flag_test_and_set(&is_printing))
        return;
    for (const char *line; (line = ring_peek(&channel.messages)) != NULL;) {
        if (patience == SAY_IF_READY && !stderr_has_room())
            break;
        size_t length = 0;
        while (line[length++] != '\n')
            continue;
        say_bytes(line, length);
        ring_pop(&channel.messages);
    }
    atomic_flag_clear(&is_printing);
}

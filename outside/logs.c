#include "outside/logs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "channel/identity.h"
#include "common/settings/values.h"
#include "outside/sampling/delivery.h"
#include "tools/base/message.h"
#include "worker/log/claim.h"
#include "worker/log/path.h"

enum { PATH_BYTES = PATH_MAX + 16 };

static void write_chunk(void *context, const uint8_t *chunk, size_t bytes) {
    struct member *member = context;
    while (bytes > 0 && !member->has_log_failed) {
        ssize_t written = write(member->log, chunk, bytes);
        member->has_log_failed = written <= 0;
        if (member->has_log_failed) {
            say("cannot write the log: %s", strerror(errno));
            return;
        }
        chunk += written;
        bytes -= (size_t)written;
    }
}

static void trace(void *context, const char *text) {
    say("process %d: %s", (int)((struct member *)context)->folder.pid, text);
}

struct sink logs_sink(struct member *member) {
    return (struct sink){member, write_chunk, trace};
}

void logs_choose_window(struct session *session, uint64_t now_ns) {
    const struct run *run = &session->order->run;
    uint64_t start_ns = MAX(session->started_ns, run->start_monotonic_ns),
             length_ns = session->settings.rotate_ns;
    session->window_end_ns = UINT64_MAX;
    if (length_ns > 0 && pattern_has(session->settings.out, "t")) {
        uint64_t window_ns = now_ns - (now_ns - run->start_monotonic_ns) % length_ns;
        start_ns = MAX(start_ns, window_ns);
        session->window_end_ns = window_ns + length_ns;
    }
    session->window_unix_ns = run->start_unix_ns + (start_ns - run->start_monotonic_ns);
}

// Returns -1 when it cannot be opened, with the reason in `problem`.
static int open_log(struct session *session, const struct remote *remote, char path[PATH_BYTES],
                    const char **problem) {
    const char *pattern = session->settings.out;
    struct placeholders values = {remote->process.pid, remote->program.name,
                                  session->window_unix_ns, 0};
    *problem = "the path is too long";
    if (!log_path_expand(pattern, &values, path))
        return -1;
    struct claimant claimant = {.run = session->order->run,
                                .pid = getpid(),
                                .may_begin = true,
                                .may_replace = !pattern_has(pattern, "t"),
                                .is_first = session->first_log < 0};
    struct claim claim;
    enum claim_result result = claim_log(path, &claimant, &claim);
    if (result == CLAIM_LIVE) {
        // The library takes the command's id. Any number of runs may attach to one process.
        const struct outside_order *order = session->order;
        pid_t recorder = order->is_deputy ? getppid() : getpid();
        snprintf(path + strlen(path), PATH_BYTES - strlen(path), ".%d",
                 (int)(order->is_beside_preload ? order->pids[0] : recorder));
        result = claim_log(path, &claimant, &claim);
    }
    if (result != CLAIM_OPENED) {
        *problem = claim_describe_refusal(result, claim.error);
        return -1;
    }
    if (claim.shelved_path[0])
        say("an older log was moved to %s", claim.shelved_path);
    fcntl(claim.descriptor, F_SETFL, O_APPEND); // a write may wait
    if (session->first_log < 0)
        session->first_log = dup(claim.descriptor);
    return claim.descriptor;
}

static void note_kept_log(const struct remote *remote, const char *problem) {
    char text[256];
    snprintf(text, sizeof text,
             "the next window's log could not be opened (%s), so this one has that window too",
             problem);
    recorder_add_notice(remote->recorder, LOG_NOTICE_OTHER, text);
}

bool logs_open_stream(struct session *session, struct member *member, enum stream_origin origin) {
    struct remote *remote = member->remote;
    char path[PATH_BYTES];
    const char *problem;
    int log = open_log(session, remote, path, &problem);
    if (log < 0 && member->log < 0) {
        if (!session->has_failed)
            say("cannot write %s: %s", path, problem);
        session->has_failed = true;
        return false;
    }
    if (log >= 0 && member->log >= 0)
        close(member->log);
    if (log >= 0)
        member->log = log;
    const struct run *run = &session->order->run;
    struct stream_opening opening = {
        {*run, random_id(),
         session->started_ns > run->start_monotonic_ns ? session->started_ns : 0},
        origin,
        remote->process.parent_pid,
        .shares_log = !pattern_has(session->settings.out, "pe"),
    };
    recorder_open_stream(remote->recorder, &opening);
    recorder_add_property(remote->recorder, "recorded_from", "outside");
    char found_at[32];
    snprintf(found_at, sizeof found_at, "%" PRIu64, remote->opened_ns - run->start_monotonic_ns);
    recorder_add_property(remote->recorder, "found_at", found_at);
    if (log < 0)
        note_kept_log(remote, problem);
    session->has_recorded = true;
    return true;
}

void logs_close_stream(struct member *member, enum log_end reason) {
    struct thread *thread;
    LIST_FOREACH(thread, &member->remote->threads.all, link)
        delivery_settle(member->remote, thread);
    recorder_end_stream(member->remote->recorder, reason, NULL);
    recorder_close_stream(member->remote->recorder);
    if (member->log < 0 || reason == LOG_END_ROTATED)
        return;
    close(member->log);
    member->log = -1;
}

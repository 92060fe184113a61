#include "outside/loans.h"

#include <errno.h>
#include <libprof/version.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "common/settings/table.h"
#include "outside/deputy_words.h"
#include "outside/process/now.h"
#include "tools/base/message.h"

// While we wait for the deputy, our own rings fill up.
enum { PATIENCE_MS = 1000 };

// The deputy gets only the settings, or it would look like a process of the command's.
static int spawn(struct deputy *deputy, const struct outside_order *order, int socket) {
    size_t count = 0, kept = 0;
    while (order->environment[count])
        count++;
    char *settings[count + 1];
    for (size_t i = 0; i < count; i++)
        if (strncmp(order->environment[i], SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0)
            settings[kept++] = order->environment[i];
    settings[kept] = NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    char *arguments[] = {DEPUTY_NAME, LIBPROF_VERSION, NULL};
    int error = posix_spawn(&deputy->pid, order->deputy_path, &actions, NULL, arguments, settings);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void start(struct deputy *deputy, const struct outside_order *order) {
    int ends[2];
    deputy->was_tried = true;
    int error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!error) {
        struct briefing briefing = {order->run, order->is_beside_preload, (uint64_t)order->pids[0]};
        send(ends[0], &briefing, sizeof briefing, 0);
        error = spawn(deputy, order, ends[1]);
        close(ends[1]);
        if (error)
            close(ends[0]);
    }
    if (error)
        say("cannot start %s: %s", order->deputy_path, strerror(error));
    else
        deputy->socket = ends[0];
}

// It has said why, unless a signal has ended it.
void loans_end(struct session *session) {
    struct deputy *deputy = &session->deputy;
    if (deputy->socket < 0)
        return;
    close(deputy->socket);
    deputy->socket = -1;
    int status = 0;
    kill(deputy->pid, SIGCONT);
    waitpid(deputy->pid, &status, 0);
    if (WIFSIGNALED(status))
        say("%s was ended by a signal (%s)", session->order->deputy_path,
            strsignal(WTERMSIG(status)));
    session->has_recorded |= status == 0;
    FOR_EACH_MEMBER(member, session) {
        session->has_explained |= member->is_lent;
        member->is_refused |= member->is_lent;
    }
}

void loans_take_word(struct session *session) {
    struct deputy_word word;
    if (recv(session->deputy.socket, &word, sizeof word, 0) != sizeof word) {
        loans_end(session);
        return;
    }
    session->deputy.unanswered -= word.kind == WORD_DONE;
    struct member *member = family_find(&session->family, (pid_t)word.pid);
    if (word.kind == WORD_DONE || !member || !member->is_lent ||
        member->start_ticks != word.start_ticks)
        return;
    member->is_lent = false;
    member->handover = word_handover(&word);
    member->is_refused = word.kind == WORD_REFUSAL;
    session->has_explained |= member->is_refused;
    session->family.due_ns = 0;
}

// A deputy that is late is not waited for again until it has caught up.
static bool ask(struct session *session, const struct deputy_word *word) {
    struct deputy *deputy = &session->deputy;
    if (deputy->socket < 0 || !word_send(deputy->socket, word))
        return false;
    deputy->unanswered++;
    while (deputy->socket >= 0 && deputy->unanswered == 1 &&
           poll(&(struct pollfd){deputy->socket, POLLIN, 0}, 1, PATIENCE_MS) > 0)
        loans_take_word(session);
    return true;
}

bool loans_make(struct session *session, struct member *member) {
    if (member->was_lent || !session->order->deputy_path)
        return false;
    if (!session->deputy.was_tried)
        start(&session->deputy, session->order);
    struct deputy_word word = word_about(WORD_LEND, member);
    word.has_missed_child |= session->has_explained || session->is_behind_library;
    word.started_ns = session->started_ns;
    member->is_lent = member->was_lent = true;
    member->lent_cpu_ns = read_process_clock_ns(member->folder.pid);
    if (ask(session, &word))
        return true;
    return member->is_lent = false;
}

void loans_recall(struct session *session, enum log_end reason) {
    ask(session, &(struct deputy_word){.kind = WORD_RECALL, .reason = reason});
    FOR_EACH_MEMBER(member, session)
        member->is_lent = member->was_lent = false;
}

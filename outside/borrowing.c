#include "outside/borrowing.h"

#include "outside/logs.h"
#include "outside/process/now.h"
#include "outside/search.h"

void borrowing_begin(struct session *session, const struct deputy_word *word) {
    if (!session->is_on) {
        session->is_on = true;
        session->started_ns = word->started_ns;
        logs_choose_window(session, monotonic_ns());
    }
    struct member *member = family_add(&session->family, (pid_t)word->pid);
    if (!member)
        return;
    if (member->start_ticks != word->start_ticks) { // the id has gone to a stranger
        family_remove(member);
        return;
    }
    member->handover = word_handover(word);
    member->is_named =
        word->is_named && !session->order->is_beside_preload; // a command is found too
    member->has_missed_child = word->has_missed_child;
    search_follow(session, member);
}

// One that cannot be given back yet is tried again in the next round.
void borrowing_give_back(struct session *session) {
    FOR_EACH_MEMBER(member, session) {
        struct deputy_word word =
            word_about(member->is_refused ? WORD_REFUSAL : WORD_RETURN, member);
        if (!member->remote && (member->is_refused || member->kind == PROGRAM_FOREIGN) &&
            word_send(session->order->control, &word)) {
            rings_remove_process(&session->rings, member->folder.pid);
            family_remove(member);
        }
    }
}

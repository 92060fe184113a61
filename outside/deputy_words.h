// What the recorder and its deputy say to each other, a packet at a time.
//
// A recorder can unwind only programs of its own architecture. So it starts a build of itself for
// the other word size, and lends that the processes which run such programs. Every field has 64
// bits, so that both see the same layout.
#ifndef OUTSIDE_DEPUTY_WORDS_H
#define OUTSIDE_DEPUTY_WORDS_H

#include <sys/socket.h>

#include "outside/family.h"

// The first packet. The settings come in the environment.
struct briefing {
    struct run run;
    uint64_t is_beside_preload, first_pid;
};

enum word_kind {
    // The deputy answers each of these with WORD_DONE.
    WORD_LEND,
    WORD_RECALL, // all processes
    WORD_DONE,

    // A process is the recorder's again.
    WORD_RETURN, // since its program is not of the deputy's kind
    WORD_REFUSAL,
};

struct deputy_word {
    uint64_t kind;
    uint64_t pid, start_ticks, is_named, has_missed_child;
    uint64_t key, cpu_ns, children_ns, counts_from_now; // see struct handover
    uint64_t started_ns;                                // of the recording that a loan is for
    uint64_t reason;                                    // for a recall: an enum log_end
};

static inline struct deputy_word word_about(enum word_kind kind, const struct member *member) {
    const struct handover *handover = &member->handover;
    return (struct deputy_word){.kind = kind,
                                .pid = (uint64_t)member->folder.pid,
                                .start_ticks = member->start_ticks,
                                .is_named = member->is_named,
                                .has_missed_child = member->has_missed_child,
                                .key = handover->key,
                                .cpu_ns = handover->cpu_ns,
                                .children_ns = handover->children_ns,
                                .counts_from_now = handover->counts_from_now};
}

static inline struct handover word_handover(const struct deputy_word *word) {
    return (struct handover){word->key, word->cpu_ns, word->children_ns, word->counts_from_now};
}

// Neither side waits for room, so neither can hang the other.
static inline bool word_send(int socket, const struct deputy_word *word) {
    return send(socket, word, sizeof *word, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof *word;
}

#endif

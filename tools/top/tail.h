// Follows the log at a path, as `tail -F` does, and gives each new chunk to a journal. The log may
// not exist yet, may be replaced, and may go on in the next log of its series. No byte is read
// twice, but for a file's first few.
#ifndef TOP_TAIL_H
#define TOP_TAIL_H

#include <sys/stat.h>

#include "common/log/chunk.h"
#include "top/journal.h"
#include "top/series.h"

enum log_phase { PHASE_AWAITED, PHASE_CATCHING_UP, PHASE_LIVE, PHASE_ENDED };

// It must stay in place.
struct tail {
    struct series series;
    bool is_private; // nobody else will read the log, so what has been read is freed on the disk
    bool is_open, has_earlier;
    bool has_seen_writer; // so the run's later logs are wanted too
    uint64_t search_due_ns;
    // Processes do not all move to the next log at the same moment, so the earlier one stays open.
    struct chunk_reader chunks, earlier_chunks;
    struct stat file;
    struct run_chunk run;
    uint64_t freed_bytes;
    enum log_phase phase;
    uint64_t silent_ns; // since the file was last written
};

void tail_init(struct tail *tail, const char *name, bool is_private);

// Reads what is new, for about `most_ns` at most, and updates the phase. Ends the program if the
// file is no log.
void tail_read(struct tail *tail, struct journal *journal, uint64_t most_ns);
void tail_deinit(struct tail *tail);

// Whether the log has ended in the middle of a chunk.
static inline bool tail_is_cut_short(const struct tail *tail) {
    return tail->phase == PHASE_ENDED && tail->chunks.start < tail->chunks.end;
}

uint64_t monotonic_ns(void);

#endif

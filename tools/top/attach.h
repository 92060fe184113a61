// Records running processes with `prof-run --pid`, into a private log.
//
// A keeper process stands between the two, in a session of its own. When prof-top ends in any way,
// even by SIGKILL, the keeper sees their socket close, ends prof-run and removes the log. It also
// ends prof-run when the log takes too much of the disk: while prof-top is suspended, or where the
// file system cannot free the part that has been read.
#ifndef TOP_ATTACH_H
#define TOP_ATTACH_H

#include <limits.h>
#include <sys/types.h>

#include "top/options.h"

enum recorder_state {
    RECORDER_RUNS,
    RECORDER_DONE,
    RECORDER_FAILED,
    RECORDER_OUTGREW, // and should be started anew
};

struct attachment {
    char folder[PATH_MAX], log[PATH_MAX + 16];
    pid_t keeper; // 0 when there is none
    int socket;
    int messages; // a file with all that prof-run has printed
    enum recorder_state state;
};

void attachment_start(struct attachment *attachment, const struct options *options,
                      const char *pids);

// Updates the state.
void attachment_check(struct attachment *attachment);

enum { REMARK_BYTES = 8192 };

// What prof-run has printed, such as why one of the processes is left out, with a line for each.
void attachment_read_remarks(const struct attachment *attachment, char remarks[REMARK_BYTES]);

// Says what prof-run has printed, and ends the program.
_Noreturn void attachment_fail(struct attachment *attachment);

// Returns once the recording has ended and the log is gone.
void attachment_stop(struct attachment *attachment);

#endif

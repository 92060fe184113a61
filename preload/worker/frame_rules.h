// Fills the table that prof_backtrace reads; see channel/frame_rules.h.
#ifndef WORKER_FRAME_RULES_H
#define WORKER_FRAME_RULES_H

// Adds the rules that host threads have wished for, if any.
void frame_rules_grant_wishes(void);

#endif

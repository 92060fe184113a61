// The deputy's side of deputy_words.h. It looks for no processes, and has only those that it is
// lent.
#ifndef OUTSIDE_BORROWING_H
#define OUTSIDE_BORROWING_H

#include "outside/deputy_words.h"
#include "outside/state.h"

// For a WORD_LEND.
void borrowing_begin(struct session *session, const struct deputy_word *word);

// Gives back the processes that the deputy cannot record.
void borrowing_give_back(struct session *session);

#endif

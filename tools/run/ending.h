// Tells the logs how the command ended, which only its parent can know: see CHILD_END in the
// format.
#ifndef RUN_ENDING_H
#define RUN_ENDING_H

#include "common/children.h"
#include "run/launch.h"

// A log that cannot take it is left as it is, and is read without. Only a run's single log answers
// for all of the command's time.
void ending_append(const char *path, const struct launch *launch, const struct child_end *end,
                   bool is_only_log);

#endif

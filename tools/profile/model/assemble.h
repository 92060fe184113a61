// Turns a named recording into the profile's functions, frames and stacks, and points the entries,
// markers and stalls at them. This is where each gets the frames that are not code.
#ifndef PROFILE_MODEL_ASSEMBLE_H
#define PROFILE_MODEL_ASSEMBLE_H

#include "profile/model/converter.h"

void assemble_profile(const struct recording *recording, struct assembly_options options,
                      struct profile *profile);

#endif

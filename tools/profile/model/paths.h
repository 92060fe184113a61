// A profile holds a path as clean text, in which a byte that is unfit to show has become "\xNN".
#ifndef PROFILE_MODEL_PATHS_H
#define PROFILE_MODEL_PATHS_H

// Returns interned text with those bytes put back, to be opened and never shown. A file's name may
// also hold the very characters "\xNN", so try the clean path too.
const char *path_before_cleaning(const char *path);

#endif

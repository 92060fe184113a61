// A program built with gcc's AddressSanitizer refuses to start under any preload, unless its
// default options say otherwise. One that defines these itself keeps its own.
#include "sampler/next.h"

EXPORT const char *__asan_default_options(void);

EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

// Here libgcc asks libc for each frame's EHABI table, and not the loader; see hooks/jumps.c.
#include "api/labels.h"
#include "sampler/next.h"

EXPORT void *__gnu_Unwind_Find_exidx(void *address, int *entry_count);

void *__gnu_Unwind_Find_exidx(void *address, int *entry_count) {
    labels_before_jump();
    return NEXT(__gnu_Unwind_Find_exidx)(address, entry_count);
}

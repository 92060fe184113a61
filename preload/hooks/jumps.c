// Hooks on the ways to leave a function without returning, which abandon its labels.
#include "api/labels.h"
#include "sampler/next.h"

// Not marked as never returning, so that each ends in a jump and leaves no frame of ours.
typedef void jumper(void *place, int value);

#define JUMP_HOOK(name)                                      \
    EXPORT jumper hook_##name __asm__(#name);                \
    void hook_##name(void *place, int value) {               \
        labels_before_jump();                                \
        ((jumper *)next_address(NEXT_##name))(place, value); \
    }

JUMP_HOOK(longjmp)
JUMP_HOOK(_longjmp)
JUMP_HOOK(siglongjmp)
JUMP_HOOK(__longjmp_chk)

// libgcc asks this for each frame that an exception passes, however it was linked or loaded.
typedef int object_finder(void *address, void *result);
EXPORT object_finder hook_find_object __asm__("_dl_find_object");

int hook_find_object(void *address, void *result) {
    labels_before_jump();
    object_finder *next = (object_finder *)next_address(NEXT__dl_find_object);
    return next ? next(address, result) : -1;
}

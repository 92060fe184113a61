// glibc takes RUNPATH, $ORIGIN and the namespace from dlopen's return address. So the hook must
// leave that address in place and jump, which C cannot promise.

#include "assembly.inc"

begin_function dlopen
    save_four r0, r1, r4, lr
    bl before_dlopen
    mov ip, r0
    restore_four r0, r1, r4, lr
    bx ip
end_function dlopen

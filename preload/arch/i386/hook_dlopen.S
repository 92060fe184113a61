// glibc takes RUNPATH, $ORIGIN and the namespace from dlopen's return address. So the hook must
// leave that address in place and jump, which C cannot promise.

#include <cet.h>

    .hidden before_dlopen

    .text
    .globl dlopen
    .type dlopen, @function
dlopen:
    .cfi_startproc
    _CET_ENDBR
    sub $12, %esp
    .cfi_adjust_cfa_offset 12
    mov 16(%esp), %eax
    mov %eax, (%esp)
    mov 20(%esp), %eax
    mov %eax, 4(%esp)
    call before_dlopen
    add $12, %esp
    .cfi_adjust_cfa_offset -12
    jmp *%eax
    .cfi_endproc
    .size dlopen, . - dlopen

    .section .note.GNU-stack, "", @progbits

// glibc takes RUNPATH, $ORIGIN and the namespace from dlopen's return address. So the hook must
// leave that address in place and jump, which C cannot promise.

#include <cet.h>

    .text
    .globl dlopen
    .type dlopen, @function
dlopen:
    .cfi_startproc
    _CET_ENDBR
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call before_dlopen
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size dlopen, . - dlopen

    .section .note.GNU-stack, "", @progbits

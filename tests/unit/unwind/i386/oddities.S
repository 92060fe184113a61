// What only 32-bit x86 code does, mostly without tables. Each can be called as `void f(void)`.

#define BEGIN(name) .globl name; .type name, @function; .p2align 4, 0xcc; name:

    .text
BEGIN(bare_thunk)
    mov (%esp), %ebx
    ret

// As gcc's position-independent code and _init do. inc and dec are prefixes in 64-bit mode.
BEGIN(bare_with_thunk)
    push %ebx
    call bare_thunk
    inc %eax
    pop %ebx
    dec %eax
    ret

// As clang's does.
BEGIN(bare_with_call_of_next)
    call 1f
1:  pop %eax
    ret

// As glibc's memmove does, after describing one pop on each of several paths.
BEGIN(describes_too_many_pops)
    .cfi_startproc
    call 1f
1:  .cfi_adjust_cfa_offset 4
    pop %eax
    .cfi_adjust_cfa_offset -8
    add $2f - 1b, %eax
    jmp *%eax
    .cfi_adjust_cfa_offset 4
2:  ret
    .cfi_endproc

// As its memset does. The tables find a true return address, but that of the caller.
BEGIN(describes_too_few_pops)
    .cfi_startproc
    .cfi_adjust_cfa_offset 4
    nop
    ret
    .cfi_endproc

BEGIN(above_too_few_pops)
    .cfi_startproc
    call describes_too_few_pops
    ret
    .cfi_endproc

// The trampolines of a runtime that uses neither libc's nor the vDSO's.
BEGIN(bare_signal_return)
    pop %eax
    mov $119, %eax
    int $0x80

BEGIN(bare_informed_signal_return)
    mov $173, %eax
    int $0x80

    .section .note.GNU-stack, "", @progbits

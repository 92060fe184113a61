// Functions with the unwind tables, or lack of them, that real code has. Each can be called as
// `void f(void)`, and most call `plain_leaf`.

#define BEGIN(name) .globl name; .type name, @function; .p2align 4, 0xcc; name:
#define FUNCTION(name) BEGIN(name) .cfi_startproc
#define END .cfi_endproc
#define PUSH(reg) push reg; .cfi_adjust_cfa_offset 8; .cfi_rel_offset reg, 0
#define POP(reg) pop reg; .cfi_adjust_cfa_offset -8; .cfi_restore reg
#define RESERVE(bytes) sub $bytes, %rsp; .cfi_adjust_cfa_offset bytes
#define RELEASE(bytes) add $bytes, %rsp; .cfi_adjust_cfa_offset -bytes

    .text
FUNCTION(plain_leaf)
    nop
    ret
END

// Saves and overwrites both registers on which callers base their frames.
FUNCTION(clobbering_callee)
    PUSH(%rbp)
    PUSH(%rbx)
    RESERVE(8)
    xor %ebp, %ebp
    xor %ebx, %ebx
    call plain_leaf
    RELEASE(8)
    POP(%rbx)
    POP(%rbp)
    ret
END

// As the loader's lazy binding does.
FUNCTION(frame_based_on_rbx)
    PUSH(%rbx)
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    and $-64, %rsp
    call plain_leaf
    call clobbering_callee
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    POP(%rbx)
    ret
END

FUNCTION(code_after_an_epilogue)
    PUSH(%rbx)
    jmp 2f
1:  .cfi_remember_state
    POP(%rbx)
    ret
    .cfi_restore_state
2:  call plain_leaf
    jmp 1b
END

FUNCTION(large_frame)
    RESERVE(200008)
    call plain_leaf
    RELEASE(200008)
    ret
END

// As vfork does.
FUNCTION(return_address_in_a_register)
    pop %rdi
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rdi
    nop
    push %rdi
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rip, -8
    ret
END

// As OpenSSL does: the old stack pointer is in rax, then in the frame, then in rsi.
FUNCTION(stack_pointer_kept_in_the_frame)
    mov %rsp, %rax
    .cfi_def_cfa_register %rax
    push %rbx
    .cfi_offset %rbx, -16
    sub $200, %rsp
    and $-64, %rsp
    mov %rax, 24(%rsp)
    .cfi_escape 0x0f, 5, 0x77, 24, 0x06, 0x23, 8 // CFA = *(rsp + 24) + 8
    xor %eax, %eax
    call plain_leaf
    mov 24(%rsp), %rsi
    .cfi_def_cfa %rsi, 8
    mov -8(%rsi), %rbx
    .cfi_restore %rbx
    mov %rsi, %rsp
    .cfi_def_cfa_register %rsp
    ret
END

// As OpenSSL's SHA-512 does.
FUNCTION(stack_pointer_kept_in_the_red_zone)
    mov %rsp, -8(%rsp)
    .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8 // CFA = *(rsp - 8) + 8
    nop
    ret
END

// As gcc does. The rule for rbp is never taken back.
FUNCTION(realigned_stack)
    lea 8(%rsp), %r10
    .cfi_def_cfa %r10, 0
    and $-64, %rsp
    push -8(%r10)
    push %rbp
    mov %rsp, %rbp
    .cfi_escape 0x10, 6, 2, 0x76, 0 // rbp is saved at rbp
    push %r10
    .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06 // CFA = *(rbp - 8)
    sub $40, %rsp
    call clobbering_callee
    mov -8(%rbp), %r10
    .cfi_def_cfa %r10, 0
    leave
    lea -8(%r10), %rsp
    .cfi_def_cfa %rsp, 8
    ret
END

#define FRAMED_CALLER(name, callee) \
    FUNCTION(name); PUSH(%rbp); mov %rsp, %rbp; .cfi_def_cfa_register %rbp; sub $32, %rsp; \
    call callee; leave; .cfi_def_cfa %rsp, 8; .cfi_restore %rbp; ret; END
FRAMED_CALLER(framed_above_realigned_stack, realigned_stack)

// The return address of the last call is the first byte of a function with a different rule.
FUNCTION(ends_in_a_call)
    RESERVE(24)
    call plain_leaf
END
    .cfi_startproc
    .cfi_def_cfa_offset 32
    RELEASE(24)
    ret
END

// A personality routine and a language-specific area lengthen both headers.
FUNCTION(with_exception_data)
    .cfi_personality 0x1b, plain_leaf
    .cfi_lsda 0x1b, plain_leaf
    RESERVE(8)
    call plain_leaf
    RELEASE(8)
    ret
END

FUNCTION(saves_vector_registers)
    RESERVE(24)
    movups %xmm6, (%rsp)
    .cfi_offset %xmm6, -32
    call plain_leaf
    RELEASE(24)
    ret
END

FUNCTION(forgets_to_describe_a_push)
    push $1
    call plain_leaf
    pop %rax
    ret
END

// From here on there are no tables.
BEGIN(bare_leaf)
    mov $3, %ecx
1:  dec %ecx
    jnz 1b
    ret
FRAMED_CALLER(framed_above_bare_leaf, bare_leaf)

BEGIN(bare_with_frame_pointer)
    endbr64
    push %rbp
    mov %rsp, %rbp
    and $-64, %rsp
    call plain_leaf
    call plain_leaf
    leave
    ret
FRAMED_CALLER(framed_above_bare_with_frame_pointer, bare_with_frame_pointer)

// As Python's -X perf makes them.
BEGIN(bare_trampoline)
    lea plain_leaf(%rip), %rcx
    sub $8, %rsp
    call *%rcx
    add $8, %rsp
    ret
FRAMED_CALLER(framed_above_bare_trampoline, bare_trampoline)

// The frame holds the stale return address of its first call, and rbp is a counter.
BEGIN(bare_over_stale_return_address)
    push %rbp
    call clobbering_callee
    sub $48, %rsp
    mov $2, %ebp
1:  call plain_leaf
    dec %ebp
    jnz 1b
    add $48, %rsp
    pop %rbp
    ret
FRAMED_CALLER(framed_above_stale_return_address, bare_over_stale_return_address)

// An indirect jump hides the way out, so only a scan can find the caller.
BEGIN(bare_with_computed_jump)
    push $0
    lea 1f(%rip), %rdx
    call plain_leaf
    jmp *%rdx
1:  pop %rax
    ret
FRAMED_CALLER(framed_above_computed_jump, bare_with_computed_jump)

// As lld and mold make them: a stub that jumps through a table to the binding code.
BEGIN(bare_stub)
    jmp *first_slot(%rip)
lazy_binding:
    push $7
    jmp 1f
    int3
1:  push first_slot(%rip)
    jmp *second_slot(%rip)
FUNCTION(bind_and_return)
    .cfi_adjust_cfa_offset 16
    RELEASE(16)
    ret
END
FRAMED_CALLER(framed_above_bare_stub, bare_stub)

// A signal's trampoline, as runtimes without libc have it.
BEGIN(bare_signal_return)
    mov $15, %eax
    syscall

// `void run_on_stack(void (*function)(void), void *top, uintptr_t return_address)`. The function
// must not return.
BEGIN(run_on_stack)
    mov %rsi, %rsp
    mov %rdi, %rbx
    mov %rdx, %rbp
    push %rbp
    jmp *%rbx
    .globl boost_style_exit
boost_style_exit:
    xor %edi, %edi
    call plain_leaf
    hlt

FUNCTION(go_style_exit)
    nop
    call plain_leaf
    nop
END

    .data
first_slot: .quad lazy_binding
second_slot: .quad bind_and_return

    .section .note.GNU-stack, "", @progbits

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "channel/own_calls.h"
#include "process/seccomp_filter.h"
#include "suites.h"

#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

// No filter is installed here, so libseccomp need not ask what the kernel, or an emulator, can do.
__attribute__((constructor)) static void assume_every_action(void) { seccomp_api_set(5); }

static struct sock_filter code[BPF_MAXINSNS];

static bool spares(struct sock_filter *steps, int count) {
    return seccomp_filter_spares_us(&(struct sock_fprog){(unsigned short)count, steps});
}

// Judges the program that libseccomp makes of these rules.
static bool rules_spare(scmp_filter_ctx rules) {
    int file = memfd_create("filter", 0);
    ck_assert_int_eq(seccomp_export_bpf(rules, file), 0);
    ssize_t bytes = pread(file, code, sizeof code, 0);
    ck_assert_int_gt(bytes, 0);
    close(file);
    seccomp_release(rules);
    return spares(code, (int)(bytes / sizeof *code));
}

static bool one_rule_spares(uint32_t action, int call) {
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    ck_assert_int_eq(seccomp_rule_add(rules, action, call, 0), 0);
    return rules_spare(rules);
}

START_TEST(calls_that_we_never_make_may_be_fatal) {
    ck_assert(one_rule_spares(SCMP_ACT_KILL_PROCESS, SCMP_SYS(socket)));
    ck_assert(one_rule_spares(SCMP_ACT_KILL_PROCESS, SCMP_SYS(perf_event_open)));
}
END_TEST

START_TEST(a_fatal_call_that_we_can_do_without_is_avoided) {
    static const struct {
        int call;
        unsigned avoided;
    } cases[] = {{SYS_ioctl, AVOID_PERF},
                 {SYS_unshare, AVOID_UNSHARE},
                 {SYS_set_users, AVOID_IDS},
                 {SYS_socket, AVOID_SOCKETS},
                 {SYS_process_vm_readv, AVOID_READS},
                 {SYS_kill, 0}};
    struct sock_filter steps[] = {LOAD(nr),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, cases[_i].call, 0, 1),
                                  RETURN(SECCOMP_RET_KILL_PROCESS), RETURN(SECCOMP_RET_ALLOW)};
    ck_assert(spares(steps, COUNT_OF(steps)));
    ck_assert_uint_eq(seccomp_filter_calls_to_avoid(&(struct sock_fprog){COUNT_OF(steps), steps}),
                      cases[_i].avoided);
}
END_TEST

START_TEST(an_optional_call_may_be_refused_but_a_needed_one_may_not) {
    ck_assert(one_rule_spares(SCMP_ACT_ERRNO(EPERM), SCMP_SYS(statx)));
    ck_assert(!one_rule_spares(SCMP_ACT_ERRNO(EPERM), SCMP_SYS(timer_create)));
    ck_assert(one_rule_spares(SCMP_ACT_LOG, SCMP_SYS(timer_create)));
}
END_TEST

START_TEST(an_optional_call_may_not_be_killed_trapped_traced_or_faked) {
    static const uint32_t actions[] = {SCMP_ACT_KILL_PROCESS, SCMP_ACT_KILL_THREAD, SCMP_ACT_TRAP,
                                       SCMP_ACT_TRACE(1), SCMP_ACT_ERRNO(0)};
    for (int i = 0; i < COUNT_OF(actions); i++)
        ck_assert_msg(!one_rule_spares(actions[i], SCMP_SYS(statx)), "%x", actions[i]);
}
END_TEST

START_TEST(a_rule_on_arguments_is_taken_both_ways) {
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    uint32_t action = _i ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_KILL_PROCESS;
    ck_assert_int_eq(seccomp_rule_add(rules, action, SCMP_SYS(mprotect), 1,
                                      SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC)),
                     0);
    ck_assert_int_eq(rules_spare(rules), _i);
}
END_TEST

START_TEST(a_long_allow_list_is_followed_as_a_chain_and_as_a_tree) {
    enum { CALLS = 450, CHAIN = 1, TREE = 2 };
    bool has_futex = _i & 1;
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_KILL_PROCESS);
    ck_assert_int_eq(seccomp_attr_set(rules, SCMP_FLTATR_CTL_OPTIMIZE, _i & 2 ? TREE : CHAIN), 0);
    for (int call = 0; call < CALLS; call++)
        if (call != SCMP_SYS(socket) && (has_futex || call != SCMP_SYS(futex)))
            REQUIRE(seccomp_rule_add_exact(rules, SCMP_ACT_ALLOW, call, 0) == 0);
    ck_assert_int_eq(rules_spare(rules), has_futex);
}
END_TEST

START_TEST(a_filter_that_cannot_be_followed_is_not_trusted) {
    struct sock_filter allows[] = {LOAD(nr), RETURN(SECCOMP_RET_ALLOW)};
    struct sock_filter computed[] = {LOAD(args[0]), BPF_STMT(BPF_RET | BPF_A, SECCOMP_RET_ALLOW)};
    struct sock_filter leaves[] = {BPF_STMT(BPF_JMP | BPF_JA, 9), RETURN(SECCOMP_RET_ALLOW)};
    struct sock_filter loops[] = {BPF_STMT(BPF_JMP | BPF_JA, -1U), RETURN(SECCOMP_RET_ALLOW)};
    ck_assert(spares(allows, 2));
    ck_assert(!spares(allows, 1) && !spares(allows, 0));
    ck_assert(!spares(computed, 2) && !spares(leaves, 2) && !spares(loops, 2));
}
END_TEST

START_TEST(a_filter_with_too_many_paths_is_given_up_on) {
    int branches = _i ? 1000 : 40;
    code[0] = (struct sock_filter)LOAD(args[0]);
    for (int i = 1; i <= branches; i++)
        code[i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, i, 0, 0);
    code[branches + 1] = (struct sock_filter)RETURN(SECCOMP_RET_ALLOW);
    ck_assert(!spares(code, branches + 2));
}
END_TEST

void add_seccomp_filter_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_fatal_call_that_we_can_do_without_is_avoided, 0, 6);
    tcase_add_test(tests, calls_that_we_never_make_may_be_fatal);
    tcase_add_test(tests, an_optional_call_may_be_refused_but_a_needed_one_may_not);
    tcase_add_test(tests, an_optional_call_may_not_be_killed_trapped_traced_or_faked);
    tcase_add_loop_test(tests, a_rule_on_arguments_is_taken_both_ways, 0, 2);
    tcase_add_loop_test(tests, a_long_allow_list_is_followed_as_a_chain_and_as_a_tree, 0, 4);
    tcase_add_test(tests, a_filter_that_cannot_be_followed_is_not_trusted);
    tcase_add_loop_test(tests, a_filter_with_too_many_paths_is_given_up_on, 0, 2);
}

// Every system call that either library can make, on error paths too. A seccomp filter that the
// host installs or inherits is judged by this list, so a missing call could get the host killed.
//
// The build keeps the list whole. SYS() compiles only for a call that is named here, and
// scripts/check-system-calls fails for each function from another library that no row names in its
// string. A new call must be one that systemd's @system-service allows, or else be avoidable.
#ifndef CHANNEL_OWN_CALLS_H
#define CHANNEL_OWN_CALLS_H

#include "machine.h"

// clang-format off

// Recording cannot do without these.
#define NEEDED_CALLS(X) \
    X(clock_gettime,     "clock_gettime") \
    X(clone,             "clone") \
    X(close,             "close fclose closedir") \
    X(exit,              "") \
    X(fcntl,             "fcntl elf_*") \
    X(futex,             "pthread_once pthread_mutex_* pthread_cond_*") \
    X(getpid,            "abort") \
    X(gettid,            "abort") \
    X(map,               "mmap real_mmap malloc calloc realloc reallocarray") \
    X(mprotect,          "malloc") \
    X(munmap,            "munmap free") \
    X(openat,            "open fopen opendir") \
    X(pread64,           "pread elf_* gelf_*") \
    X(read,              "read getc getline getdelim") \
    X(rt_sigaction,      "abort") \
    X(rt_sigprocmask,    "abort *context") \
    X(rt_sigreturn,      "") \
    X(rt_sigtimedwait,   "") \
    X(sigaltstack,       "") \
    X(timer_create,      "") \
    X(timer_delete,      "") \
    X(timer_settime,     "") \
    X(wide_fcntl,        "") \
    X(write,             "write")

// These may be refused with an error.
#define OPTIONAL_CALLS(X) \
    X(clock_getres,      "") \
    X(clock_nanosleep,   "") \
    X(close_range,       "") \
    X(faccessat,         "access") \
    X(fstat,             "fstat stat lstat fopen opendir") \
    X(getcwd,            "getcwd realpath") \
    X(getdents64,        "getcwd readdir") \
    X(geteuid,           "geteuid") \
    X(getppid,           "getppid") \
    X(getrandom,         "malloc") \
    X(getuid,            "getuid") \
    X(lseek,             "fclose") \
    X(madvise,           "free") \
    X(mkdirat,           "mkdir") \
    X(mremap,            "realloc") \
    X(ppoll,             "poll") \
    X(prctl,             "prctl") \
    X(prlimit64,         "getrlimit pthread_attr_*") \
    X(pwrite64,          "pwrite") \
    X(readlinkat,        "readlink realpath") \
    X(renameat,          "rename") \
    X(restart_syscall,   "") \
    X(rseq,              "") \
    X(rt_sigpending,     "") \
    X(rt_sigqueueinfo,   "") \
    X(rt_tgsigqueueinfo, "") \
    X(sched_yield,       "") \
    X(set_robust_list,   "") \
    X(statx,             "stat lstat") \
    X(sysinfo,           "qsort sysconf") \
    X(tgkill,            "abort raise") \
    X(uname,             "uname")

// Each of these groups is left alone once a filter could kill for any of its calls.
#define PERF_CALLS(X) \
    X(perf_event_open,   "") \
    X(dup3,              "dup3") \
    X(ioctl,             "ioctl") \
    X(sched_getaffinity, "sched_getaffinity")
#define UNSHARE_CALLS(X) \
    X(unshare,           "unshare")
#define TREE_CALLS(X) \
    X(getrusage,         "") \
    X(renameat2,         "") \
    X(old_ipc,           "shmat shmctl shmdt shmget") \
    X(shmat,             "shmat") \
    X(shmctl,            "shmctl") \
    X(shmdt,             "shmdt") \
    X(shmget,            "shmget")
#define LOCK_CALLS(X) \
    X(mlock2,            "") \
    X(munlock,           "") \
    X(munlockall,        "")
#define SOCKET_CALLS(X) \
    X(socket,            "")
#define ID_CALLS(X) \
    X(capget,            "") \
    X(capset,            "") \
    X(get_users,         "") \
    X(get_groups,        "") \
    X(get_group_list,    "") \
    X(set_users,         "") \
    X(set_groups,        "") \
    X(set_group_list,    "") \
    X(set_file_user,     "") \
    X(set_file_group,    "")
#define READ_CALLS(X) \
    X(process_vm_readv,  "")
#define WRITE_CALLS(X) \
    X(process_vm_writev, "")
#define PIPE_CALLS(X) \
    X(pipe2,             "pipe2")

#define AVOIDABLE_GROUPS(X) \
    X(AVOID_PERF,    1,   PERF_CALLS) \
    X(AVOID_UNSHARE, 2,   UNSHARE_CALLS) \
    X(AVOID_IDS,     4,   ID_CALLS) \
    X(AVOID_TREE,    8,   TREE_CALLS) \
    X(AVOID_LOCKS,   16,  LOCK_CALLS) \
    X(AVOID_SOCKETS, 32,  SOCKET_CALLS) \
    X(AVOID_READS,   64,  READ_CALLS) \
    X(AVOID_WRITES,  128, WRITE_CALLS) \
    X(AVOID_PIPES,   256, PIPE_CALLS)

// These come before the host's code runs, except that a worker's libc makes the last as it starts.
// So has the loader in the same process, under the same filters.
#define START_CALLS(X) \
    X(clone3,            "") \
    X(wait4,             "") \
    X(file_system_status, "fstatfs") \
    X(set_tid_address,   "")

// These functions make none, or are called only before the host's own code runs.
#define OTHER_FUNCTIONS \
    "mem* str* stp* bcmp snprintf sprintf vsnprintf ungetc sig*set sigismember tsearch tfind bsearch" \
    "tdelete tdestroy program_invocation_name getauxval environ gnu_get_libc_version pthread_self" \
    " __libc_single_threaded" \
    "fesetenv pthread_key_* pthread_setspecific on_exit at_quick_exit dl* dwarf_* ZSTD_*" \
    "exp expm1 exp2 sqrt fm?? mallinfo2 inflate* crc32* libprof_stay_inactive" \
    "inet_ntop ntohs"

// clang-format on

// 32-bit systems have a second form of these, with wider numbers.
#define SYS_map ARCH_MAP_CALL
#define SYS_get_users ARCH_ID_CALL(getresuid)
#define SYS_get_groups ARCH_ID_CALL(getresgid)
#define SYS_get_group_list ARCH_ID_CALL(getgroups)
#define SYS_set_users ARCH_ID_CALL(setresuid)
#define SYS_set_groups ARCH_ID_CALL(setresgid)
#define SYS_set_group_list ARCH_ID_CALL(setgroups)
#define SYS_set_file_user ARCH_ID_CALL(setfsuid)
#define SYS_set_file_group ARCH_ID_CALL(setfsgid)

#ifdef SYS_fcntl64
#define SYS_wide_fcntl SYS_fcntl64
#else
#define SYS_wide_fcntl SYS_fcntl
#endif

#ifdef SYS_fstatfs64
#define SYS_file_system_status SYS_fstatfs64
#else
#define SYS_file_system_status SYS_fstatfs
#endif

// On i386, libc reaches shared memory through one call for all of System V.
#ifdef SYS_ipc
#define SYS_old_ipc SYS_ipc
#else
#define SYS_old_ipc SYS_shmget
#endif

#define GROUP_NAME(name, bit, CALLS) name = (bit),
#define GROUP_BIT(name, bit, CALLS) | (bit)
enum avoidable_calls { AVOIDABLE_GROUPS(GROUP_NAME) AVOID_ALL = 0 AVOIDABLE_GROUPS(GROUP_BIT) };

#define OWN_CALL_NAME(name, functions) OWN_CALL_##name = SYS_##name,
#define OWN_CALL_NAMES(name, bit, CALLS) CALLS(OWN_CALL_NAME)
enum {
    NEEDED_CALLS(OWN_CALL_NAME) OPTIONAL_CALLS(OWN_CALL_NAME) AVOIDABLE_GROUPS(OWN_CALL_NAMES)
        START_CALLS(OWN_CALL_NAME)
};

#endif

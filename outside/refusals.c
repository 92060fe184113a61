#include "outside/refusals.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/message.h"

static long read_setting(const char *name) {
    char text[32];
    return proc_read(text, sizeof text, "/proc/sys/kernel/%s", name) ? strtol(text, NULL, 10) : 0;
}

static bool has_capability(int capability) {
    return proc_status_value(PROC_SELF.process, "CapEff", 16) >> capability & 1;
}

static bool is_filtered(void) { return proc_status_value(PROC_SELF.process, "Seccomp", 10) != 0; }

// The kernel asks the same of a reader of this link as of perf events and ptrace, but Yama and
// seccomp have no say.
bool refusals_allow_looking(const struct folder *folder) {
    char path[2 * sizeof folder->live_path], byte;
    snprintf(path, sizeof path, "%s/exe", folder->live_path);
    return readlink(path, &byte, 1) >= 0 || (errno != EACCES && errno != EPERM);
}

// Seen from within, a namespace's map has its parent's ids, and any other map has its own.
static bool is_beyond_user_namespace(const struct folder *folder) {
    char ours[512] = "", theirs[512] = "", *at = ours;
    proc_read(ours, sizeof ours, "%s/uid_map", PROC_SELF.process);
    proc_read(theirs, sizeof theirs, "%s/uid_map", folder->path);
    unsigned long long id_count = 0;
    for (int i = 0; i < 3; i++)
        id_count = strtoull(at, &at, 10);
    return id_count != UINT32_MAX && strcmp(ours, theirs) != 0;
}

static bool has_more_rights(const struct folder *folder) {
    struct stat memory;
    return (fstatat(folder->descriptor, "mem", &memory, 0) == 0 && memory.st_uid != getuid()) ||
           (proc_status_value(folder->path, "CapPrm", 16) &
            ~proc_status_value(PROC_SELF.process, "CapPrm", 16));
}

// These rules hold for both ways.
static bool explain_ownership(const struct folder *folder) {
    if (refusals_allow_looking(folder))
        return false;
    if (is_beyond_user_namespace(folder)) {
        say("it is outside the user namespace that this command runs in; run it on the host");
        return true;
    }
    if (has_capability(CAP_SYS_PTRACE))
        return false;
    char remedy[128] =
        "root needs CAP_SYS_PTRACE for that, as from: docker run --cap-add SYS_PTRACE";
    if (getuid() != 0)
        snprintf(remedy, sizeof remedy, "use: sudo prof-run --pid %d", (int)folder->pid);
    unsigned long long user = proc_status_value(folder->path, "Uid", 10),
                       group = proc_status_value(folder->path, "Gid", 10);
    if (user != getuid())
        say("it belongs to another user (%llu); %s", user, remedy);
    else if (group != getgid())
        say("it runs under another group (%llu); %s", group, remedy);
    else if (has_more_rights(folder))
        say("it has or had more rights than you, or has made itself undumpable; %s", remedy);
    else
        return false;
    return true;
}

static void explain_perf(int error) {
    long level = read_setting("perf_event_paranoid");
    bool is_denied = error == EACCES || error == EPERM;
    if (error == EACCES && level > 2)
        say("perf events are refused by kernel.perf_event_paranoid=%ld; allow them with: sudo "
            "sysctl kernel.perf_event_paranoid=2",
            level);
    else if ((is_denied || error == ENOSYS) && is_filtered())
        say("perf events are refused by a seccomp filter; allow them with: docker run --cap-add "
            "PERFMON, or SystemCallFilter=@debug in a service");
    else if (error == ENOMEM)
        say("perf events need more locked memory; allow it with: ulimit -l 8192");
    else if (error == EMFILE)
        say("perf events need a descriptor for each thread and CPU; raise: ulimit -n");
    else
        say("perf events are refused (%s)%s", strerror(error),
            is_denied ? ", perhaps by SELinux or AppArmor" : "");
}

static void explain_ptrace(const struct folder *folder, int error) {
    long scope = read_setting("yama/ptrace_scope");
    uint64_t tracer = proc_status_value(folder->path, "TracerPid", 10);
    if (error == ENOTSUP)
        say("ptrace is used only for x86-64 programs, since elsewhere it can make a wait fail with "
            "EINTR");
    else if (error == EBUSY)
        say("ptrace is refused because process %llu is tracing it; end that debugger first",
            (unsigned long long)tracer);
    else if (error != EACCES && is_filtered())
        say("ptrace is refused by a seccomp filter; allow it with: docker run --cap-add "
            "SYS_PTRACE, or SystemCallFilter=@debug in a service");
    else if (scope >= 3)
        say("ptrace is switched off until the next boot by Yama (kernel.yama.ptrace_scope=3)");
    else if (scope > 0 && !has_capability(CAP_SYS_PTRACE))
        say("ptrace is refused by Yama (kernel.yama.ptrace_scope=%ld); allow it with: sudo sysctl "
            "kernel.yama.ptrace_scope=0",
            scope);
    else
        say("ptrace is refused (%s), perhaps by SELinux or AppArmor", strerror(error));
}

void refusals_explain(const struct folder *folder, int perf_error, int ptrace_error) {
    if (explain_ownership(folder))
        return;
    if (perf_error)
        explain_perf(perf_error);
    if (ptrace_error)
        explain_ptrace(folder, ptrace_error);
}

// Hooks on libc's calls that change credentials, namespaces, mounts or the root folder.
#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/settings/launch.h"
#include "process/rights.h"
#include "sampler/next.h"
#include "sampler/presence.h"

// libc has these but does not declare them.
int capset(void *header, const void *sets);
int pivot_root(const char *new_root, const char *old_root);

#define ANY UINT32_MAX

// Whether a call that sets these real, effective and saved ids leaves the worker nothing to do.
#define WORKER_HAS(kind, ...) rights_are_unchanged_by(kind, (const uint32_t[]){__VA_ARGS__})

// setreuid and setregid may also copy the effective id to the saved one.
#define WORKER_HAS_PAIR(kind, real, effective) \
    ((effective) != ANY && WORKER_HAS(kind, real, effective, effective))

// A call that was to change nothing is judged again afterwards: another thread may have changed the
// ids in between, and this call has then changed them back.
//
// NOLINTBEGIN(bugprone-macro-parentheses): both lists come in their own
#define DEFINE_ID_HOOK(name, parameters, arguments, kind, is_idle)            \
    EXPORT int name parameters {                                              \
        bool is_watched = !(is_idle) && rights_before_id_change();            \
        int result = NEXT(name) arguments;                                    \
        is_watched = is_watched || (!(is_idle) && rights_before_id_change()); \
        rights_after_id_change(is_watched, kind);                             \
        return result;                                                        \
    }

#define DEFINE_HOOK(name, parameters, arguments) \
    EXPORT int name parameters {                 \
        bool is_aside = rights_step_aside();     \
        int result = NEXT(name) arguments;       \
        rights_come_back(is_aside);              \
        return result;                           \
    }

// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ID_HOOK(setuid, (uid_t id), (id), IDS_USER, WORKER_HAS(IDS_USER, id, id, id))
DEFINE_ID_HOOK(setgid, (gid_t id), (id), IDS_GROUP, WORKER_HAS(IDS_GROUP, id, id, id))
DEFINE_ID_HOOK(seteuid, (uid_t id), (id), IDS_USER, WORKER_HAS(IDS_USER, ANY, id, ANY))
DEFINE_ID_HOOK(setegid, (gid_t id), (id), IDS_GROUP, WORKER_HAS(IDS_GROUP, ANY, id, ANY))
DEFINE_ID_HOOK(setreuid, (uid_t real, uid_t effective), (real, effective), IDS_USER,
               WORKER_HAS_PAIR(IDS_USER, real, effective))
DEFINE_ID_HOOK(setregid, (gid_t real, gid_t effective), (real, effective), IDS_GROUP,
               WORKER_HAS_PAIR(IDS_GROUP, real, effective))
DEFINE_ID_HOOK(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
               IDS_USER, WORKER_HAS(IDS_USER, real, effective, saved))
DEFINE_ID_HOOK(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
               IDS_GROUP, WORKER_HAS(IDS_GROUP, real, effective, saved))
DEFINE_ID_HOOK(setfsuid, (uid_t id), (id), IDS_FILE_USER, WORKER_HAS(IDS_USER, ANY, id, ANY))
DEFINE_ID_HOOK(setfsgid, (gid_t id), (id), IDS_FILE_GROUP, WORKER_HAS(IDS_GROUP, ANY, id, ANY))
DEFINE_ID_HOOK(setgroups, (size_t count, const gid_t *groups), (count, groups), IDS_GROUP_LIST,
               false)
DEFINE_ID_HOOK(initgroups, (const char *user, gid_t group), (user, group), IDS_GROUP_LIST, false)

DEFINE_HOOK(capset, (void *header, const void *sets), (header, sets))
DEFINE_HOOK(mount,
            (const char *source, const char *target, const char *type, unsigned long flags,
             const void *options),
            (source, target, type, flags, options))
DEFINE_HOOK(chroot, (const char *root), (root))
DEFINE_HOOK(pivot_root, (const char *new_root, const char *old_root), (new_root, old_root))
DEFINE_HOOK(unshare, (int flags), (flags))
DEFINE_HOOK(setns, (int descriptor, int kind), (descriptor, kind))

// prof-run keeps the files of a program that it records from outside until it has noticed its end.
static int unmount(const char *target, int flags) {
    enum { MOST_TRIES = 30, PAUSE_NS = 10 * 1000 * 1000 };
    int saved_errno = errno, result;
    bool is_aside = rights_step_aside();
    for (int tries = 1;
         (result = NEXT(umount2)(target, flags)) != 0 && errno == EBUSY && tries < MOST_TRIES &&
         presence_is_active() && environment_find(environ, LAUNCH_VARIABLE);
         tries++) {
        sys_sleep(PAUSE_NS);
        errno = saved_errno;
    }
    rights_come_back(is_aside);
    return result;
}

EXPORT int umount(const char *target) { return unmount(target, 0); }
EXPORT int umount2(const char *target, int flags) { return unmount(target, flags); }

// Hooks on loading and unloading code. They hold no reference of their own, so dlclose unloads at
// once: the worker copies what it needs first, and hears afterwards that the module is gone.
#include <dlfcn.h>
#include <iconv.h>
#include <string.h>

#include "hooks/handles.h"
#include "hooks/namespaces.h"
#include "process/worker_link.h"
#include "sampler/exports.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/redirects.h"

// Called by the dlopen and dlmopen hooks, which are in assembly. Each returns where to jump.
void *before_dlopen(const char *path, int flags);
void *before_dlmopen(Lmid_t namespace, const char *path, int flags);

// A dlopen in another thread may still be under way, and take the place of what is unloaded next.
static _Atomic bool has_opened_since_unload;

// A new generation keeps later samples from the modules of before, even if the worker is away.
static void end_generation(bool should_ask, loader_check *check) {
    if (!should_ask || !worker_link_tell(REQUEST_RETIRE_MODULES, (uintptr_t)check, NULL))
        atomic_fetch_add(&sampling.generations.present, 1);
}

static void expect_runtime(void) {
    if (presence_is_active() && lifecycle_recording(&sampling.lifecycle) == RECORDING_RUNNING &&
        !atomic_exchange(&sampling.expects_runtime, true))
        sampling_wake_worker(&sampling, WORKER_NAPPING);
}

void *before_dlopen(const char *path, int flags) {
    atomic_store(&has_opened_since_unload, true);
    if (atomic_load(&sampling.known_modules.has_quiet_unloads))
        end_generation(true, handles_loader_check());
    // Programs that unpack a library often delete it at once, and its symbols with it.
    if (path && strchr(path, '/') && !(flags & RTLD_NOLOAD))
        worker_link_tell(REQUEST_EXPECT_MODULE, 0, path);
    if (path && !(flags & RTLD_NOLOAD))
        expect_runtime();
    void *next = next_address(NEXT_dlopen); // which looks all functions up, while libc is as it was
    static atomic_flag has_deep_hooks = ATOMIC_FLAG_INIT;
    if ((flags & RTLD_DEEPBIND) && presence_is_active() &&
        !atomic_flag_test_and_set(&has_deep_hooks))
        redirects_put_hooks_into_libc();
    return next;
}

static void *open_nothing(void) { return NULL; }

void *before_dlmopen(Lmid_t namespace, const char *path, int flags) {
    if (presence_phase() > PHASE_STARTING && presence_is_active()) {
        before_dlopen(path, namespace == LM_ID_BASE ? flags : flags & ~RTLD_DEEPBIND);
        namespaces_watch();
    }
    // musl has none, and an older glibc has it in a library that may come late.
    bool exists = next_exists(NEXT_dlmopen) || exports_find_next("dlmopen");
    return exists ? next_address(NEXT_dlmopen) : (void *)open_nothing;
}

static void before_unloading(void) { atomic_fetch_add(&frame_rules.unloads_begun, 1); }
static void after_unloading(void) { atomic_fetch_add(&frame_rules.unloads_ended, 1); }

// False when the worker is not to hear of this unload.
static bool prepare_to_close(void *handle, struct prepared_handle *prepared) {
    if (lifecycle_recording(&sampling.lifecycle) != RECORDING_RUNNING)
        return false;
    if ((*prepared = handles_find_prepared(handle)).row)
        return true;
    if (!worker_link_tell(REQUEST_PIN_MODULES, (uintptr_t)handle, NULL))
        return false;
    *prepared = handles_find_prepared(handle);
    return true;
}

// This stores its flag and then reads dlopen's, which does the reverse.
static bool note_quiet_unload(const struct prepared_handle *prepared) {
    if (!prepared->row || handles_may_have_lost_captures())
        return false;
    if (atomic_load(&prepared->row->node) == prepared->node)
        atomic_store(&prepared->row->went_quietly, true);
    atomic_store(&sampling.known_modules.has_quiet_unloads, true);
    return !atomic_exchange(&has_opened_since_unload, false);
}

EXPORT int dlclose(void *handle) {
    struct prepared_handle prepared = {0};
    bool is_heard = prepare_to_close(handle, &prepared);
    before_unloading();
    int result = NEXT(dlclose)(handle);
    if (!handles_is_loaded(&prepared) && !note_quiet_unload(&prepared))
        end_generation(is_heard, is_heard ? handles_loader_check() : NULL);
    after_unloading();
    return result;
}

// This is where libc unloads its character-set modules. It is called too often to ask each time.
EXPORT int iconv_close(iconv_t converter) {
    if (atomic_load(&sampling.generations.has_unscanned_captures))
        worker_link_tell(REQUEST_PIN_MODULES, 0, NULL);
    before_unloading();
    int result = NEXT(iconv_close)(converter);
    end_generation(atomic_load(&sampling.generations.has_unscanned_captures), NULL);
    after_unloading();
    return result;
}

#include "run/launch.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/settings/launch.h"
#include "common/settings/table.h"
#include "outside/process/now.h"
#include "run/installation.h"

// A NULL or empty value removes the variable.
static void put(word_array *environment, const char *name, const char *value) {
    const char *prefix = raw_format("%s=", name);
    ARRAY_KEEP(entry, environment, !text_starts_with(*entry, prefix));
    if (value && value[0])
        ARRAY_PUSH(environment, raw_format("%s%s", prefix, value));
}

static const char *appended(const char *list, const char *item) {
    return list && list[0] ? raw_format("%s:%s", list, item) : item;
}

// Two copies of the library in one process would fight over it.
static const char *other_preloads(void) {
    const char *others = "";
    for (const char *at = getenv("LD_PRELOAD"); at && *at; at += strspn(at, PRELOAD_SEPARATORS)) {
        const char *item = text_raw(at, strcspn(at, PRELOAD_SEPARATORS));
        if (item[0] && strcmp(text_base_name(item), LIBRARY_NAME) != 0)
            others = appended(others, item);
        at += strlen(item);
    }
    return others;
}

// Ours comes last, since a sanitizer's runtime insists on being first.
static void add_preload(word_array *environment, const char *library) {
    char file[PATH_MAX];
    const char *item = installation_library_by_platform();
    if (!item)
        item = realpath(library, file) ? raw_format("%s", file) : library;
    if (strpbrk(item, PRELOAD_SEPARATORS)) {
        // LD_PRELOAD has no way of quoting, but the search path may hold spaces.
        const char *folder = text_raw(library, (size_t)(text_base_name(library) - library - 1));
        if (strpbrk(folder, ":;"))
            fail("the loader cannot be given %s; move it to a path without : or ;", library);
        put(environment, "LD_LIBRARY_PATH", appended(getenv("LD_LIBRARY_PATH"), folder));
        item = LIBRARY_NAME;
    }
    put(environment, "LD_PRELOAD", appended(other_preloads(), item));
}

// So that it means the same to a child that a static program starts in another folder.
static const char *anchored(const char *pattern) {
    char folder[PATH_MAX];
    if (pattern[0] == '/' || !getcwd(folder, sizeof folder))
        return pattern;
    const char *quoted = "";
    for (const char *at = folder; *at; at++)
        quoted = raw_format("%s%c%s", quoted, *at, *at == '%' ? "%" : "");
    return raw_format("%s%s%s", quoted, folder[1] ? "/" : "", pattern);
}

void launch_init(struct launch *launch, const char *library, const char *log_pattern, int toggle) {
    *launch = (struct launch){.start_monotonic_ns = monotonic_ns()};
    uint64_t unix_ns = launch->start_unix_ns = read_clock_ns(CLOCK_REALTIME);
    if (getrandom(&launch->run_id, sizeof launch->run_id, GRND_NONBLOCK) < 0 || !launch->run_id)
        launch->run_id = unix_ns ^ (uint64_t)getpid() << 40;
    toggle_init(&launch->toggle, toggle, launch->run_id);

    word_array *environment = &launch->environment;
    for (char **entry = environ; *entry; entry++)
        ARRAY_PUSH(environment, *entry);
    const char *outer_run = getenv(RUN_VARIABLE);
    if (outer_run && outer_run[0] != SEALED_LETTER)
        put(environment, RUN_VARIABLE, NULL);
    const char *board = launch->toggle.board ? raw_format("%x:", launch->toggle.board_id) : "";
    put(environment, LAUNCH_VARIABLE,
        raw_format("%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%s", launch->run_id, unix_ns,
                   launch->start_monotonic_ns, board));
    put(environment, SETTING_PREFIX "OUT", anchored(log_pattern));
    if (library)
        add_preload(environment, library);
    else
        put(environment, "LD_PRELOAD", other_preloads());
    ARRAY_PUSH(environment, NULL);
}

void launch_deinit(struct launch *launch) {
    toggle_deinit(&launch->toggle);
    free(launch->environment.items);
}

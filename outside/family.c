#include "outside/family.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "outside/process/now.h"

struct member *family_find(const struct family *family, pid_t pid) {
    struct member *member = LIST_FIRST(&family->members);
    while (member && member->folder.pid != pid)
        member = LIST_NEXT(member, link);
    return member;
}

struct member *family_add(struct family *family, pid_t pid) {
    struct member *member = pid == getpid() || pid == getppid() ? NULL : calloc(1, sizeof *member);
    if (!member || !folder_open(&member->folder, pid)) {
        free(member);
        return NULL;
    }
    family->changed_ns = monotonic_ns();
    member->handover.key =
        hash_number(hash_number(0, read_clock_ns(CLOCK_REALTIME)), (uint64_t)pid) | 1;
    member->log = -1;
    struct proc_status status;
    member->start_ticks = proc_status_in(member->folder.path, &status) ? status.start_ticks : 0;
    LIST_INSERT_HEAD(&family->members, member, link);
    return member;
}

void family_remove(struct member *member) {
    LIST_REMOVE(member, link);
    folder_close(&member->folder);
    free(member);
}

struct search {
    struct family *family;
    struct member *parent;
    bool has_found;
};

// The id may have gone to a stranger since it was listed.
static void add_child(struct search *search, pid_t pid) {
    struct proc_status status;
    if (family_find(search->family, pid))
        return;
    struct member *child = family_add(search->family, pid);
    if (child && folder_is_alive(&child->folder, &status) &&
        status.parent == search->parent->folder.pid) {
        search->has_found = true;
        return;
    }
    search->parent->has_missed_child = true;
    if (child)
        family_remove(child);
}

static void add_children_of_thread(void *context, int tid) {
    struct search *search = context;
    char path[96], *word = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "%s/task/%d/children", search->parent->folder.path, tid);
    FILE *list = fopen(path, "re");
    while (list && getdelim(&word, &capacity, ' ', list) > 0)
        add_child(search, (pid_t)strtol(word, NULL, 10));
    free(word);
    if (list)
        fclose(list);
}

static void add_if_child(void *context, int pid) {
    struct search *search = context;
    struct proc_status status;
    if (pid > 0 && proc_status_of(pid, &status) &&
        (search->parent = family_find(search->family, status.parent)))
        add_child(search, pid);
}

bool family_may_have_grown(const struct family *family) {
    return folder_last_pid() != family->last_pid;
}

// New members go to the front, so each pass looks only at those that the last one has found. The
// search is skipped only after two that saw the same last id, since a child is listed after it has
// one.
void family_search(struct family *family) {
    uint64_t last_pid = folder_last_pid();
    family->quiet_searches =
        last_pid && last_pid == family->last_pid ? family->quiet_searches + 1 : 0;
    family->last_pid = last_pid;
    if (family_is_calm(family) || family->is_closed)
        return;
    struct search search = {family, NULL, true};
    if (access("/proc/thread-self/children", F_OK) != 0) { // a kernel may lack these lists
        folder_list(&(struct folder){.path = "/proc"}, ".", add_if_child, &search);
        return;
    }
    for (struct member *done = NULL, *first; search.has_found; done = first) {
        search.has_found = false;
        first = LIST_FIRST(&family->members);
        for (search.parent = first; search.parent != done;
             search.parent = LIST_NEXT(search.parent, link))
            folder_list(&search.parent->folder, "task", add_children_of_thread, &search);
    }
}

static bool is_older(const struct member *one, const struct member *other) {
    return one->start_ticks != other->start_ticks ? one->start_ticks < other->start_ticks
                                                  : one->folder.pid < other->folder.pid;
}

void family_sort(struct family *family) {
    struct member *member = LIST_FIRST(&family->members), *next;
    LIST_INIT(&family->members);
    for (; member; member = next) {
        next = LIST_NEXT(member, link);
        struct member *older = NULL;
        for (struct member *at = LIST_FIRST(&family->members); at && is_older(at, member);
             at = LIST_NEXT(at, link))
            older = at;
        if (older)
            LIST_INSERT_AFTER(older, member, link);
        else
            LIST_INSERT_HEAD(&family->members, member, link);
    }
}

// As the command is until it calls exec.
static bool is_own_program(const struct stat *file) {
    struct stat own;
    return stat("/proc/self/exe", &own) == 0 && own.st_dev == file->st_dev &&
           own.st_ino == file->st_ino;
}

struct program_start {
    struct stat file;
    ElfW(auxv_t) vector[MOST_AUXILIARY_ENTRIES]; // differs even when the same file is started again
    size_t bytes;
};

static uint64_t read_start(const struct folder *folder, struct program_start *start) {
    char path[2 * sizeof folder->live_path];
    snprintf(path, sizeof path, "%s/exe", folder->live_path);
    start->bytes = folder_read(folder, "auxv", start->vector, sizeof start->vector);
    return stat(path, &start->file) == 0
               ? hash_bytes(hash_number(start->file.st_dev, start->file.st_ino), start->vector,
                            start->bytes)
               : 0;
}

uint64_t family_identity_of(const struct folder *folder) {
    struct program_start start;
    return read_start(folder, &start);
}

bool family_judge(struct member *member) {
    bool is_fork = member->program_identity == 0 && folder_is_plain_fork(&member->folder);
    struct program_start start;
    uint64_t identity = read_start(&member->folder, &start);
    bool has_changed = identity != member->program_identity;
    member->program_identity = identity;
    if (has_changed && identity && !is_fork)
        member->started_identity = identity;
    // The kernel takes the perf events off a process that gains privileges.
    for (size_t i = 0; has_changed && i < start.bytes / sizeof *start.vector; i++)
        member->has_lost_events |=
            start.vector[i].a_type == AT_SECURE && start.vector[i].a_un.a_val;
    if (has_changed || member->kind == PROGRAM_UNKNOWN)
        member->kind = identity && is_own_program(&start.file) ? PROGRAM_UNKNOWN
                                                               : program_kind_of(&member->folder);
    return has_changed;
}

// Another process's root folder. The process chooses its paths and what lies at them, and we may
// have more rights than it has. So no path leads out of its root, and only regular files are
// opened.
#ifndef OUTSIDE_PROCESS_ROOT_H
#define OUTSIDE_PROCESS_ROOT_H

#include <sys/stat.h>

#include "outside/process/folder.h"

struct root {
    int descriptor;
    char prefix[PATH_MAX]; // with which /proc shows us its paths, if it has called chroot
};

void root_init(struct root *root, const struct folder *folder);
void root_deinit(struct root *root);

// The process's own spelling of a path that /proc shows us.
const char *root_inner_path(const struct root *root, const char *path);

// Like lstat, and like open for reading.
int root_examine(const struct root *root, const char *path, struct stat *file);
int root_open(const struct root *root, const char *path);

// Opens a mapping's own file, even if it was deleted where we have the right to. Or returns -1.
int root_open_mapped(const struct root *root, const struct folder *folder,
                     const struct proc_mapping *mapping);

// Whether the path leads to this open file under our own root too, and through no link.
bool root_is_shared(const char *path, int descriptor);

#endif

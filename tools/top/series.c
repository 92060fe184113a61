#include "top/series.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log_file.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/text.h"

enum { MOST_IN_A_SECOND = 10000 };

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Reads a time as %t gives it. Returns its end, or NULL. A later time has a higher rank.
static const char *read_time(const char *at, uint64_t *rank) {
    *rank = 0;
    for (const char *shape = "00000000T000000"; *shape; shape++, at++) {
        if (*shape == 'T' ? *at != 'T' : !is_digit(*at))
            return NULL;
        *rank = *shape == 'T' ? *rank : 10 * *rank + (uint64_t)(*at - '0');
    }
    *rank *= MOST_IN_A_SECOND;
    return at;
}

// The second recording within one second has -2 after its time. Returns the end of that, or NULL.
static const char *read_number(const char *at, uint64_t *rank) {
    if (at[0] != '-' || !is_digit(at[1]))
        return NULL;
    char *end;
    *rank += lesser(strtoull(at + 1, &end, 10), MOST_IN_A_SECOND - 1);
    return end;
}

static bool read_rank(const struct series *self, const char *name, uint64_t *rank) {
    const char *rest =
        text_starts_with(name, self->before) ? read_time(name + strlen(self->before), rank) : NULL;
    if (rest && strcmp(rest, self->after) != 0)
        rest = read_number(rest, rank);
    return rest && strcmp(rest, self->after) == 0;
}

static void take_pattern(struct series *self, const char *name) {
    char *to = self->before;
    for (; *name; name++) {
        if (name[0] != '%' || !name[1] || !strchr("%tpeh", name[1])) {
            *to++ = *name;
        } else if (*++name == '%') {
            *to++ = '%';
        } else if (*name == 't' && !self->has_time) {
            self->has_time = self->is_pattern = true;
            to = self->after;
        } else {
            fail("cannot follow %s: it may stand for several logs at once; put a value in place "
                 "of %%%c",
                 self->path, *name);
        }
    }
}

// Whether a log's name has the "-2" of a later recording after its time. A pattern such as %t-%p
// gives a number there too, but no log without it.
static bool is_numbered(const struct series *self, const char *rest, const char *after_number) {
    char first[PATH_MAX];
    int length = (int)(strlen(self->path) - strlen(rest));
    return snprintf(first, sizeof first, "%.*s%s", length, self->path, after_number) > 0 &&
           access(first, F_OK) == 0;
}

static void take_log(struct series *self, const char *name) {
    for (const char *at = name, *rest; *at && !self->has_time; at++) {
        if (!(rest = read_time(at, &self->rank)))
            continue;
        self->has_time = true;
        memcpy(self->before, name, (size_t)(at - name));
        uint64_t rank = self->rank;
        const char *after_number = read_number(rest, &rank);
        if (after_number && is_numbered(self, rest, after_number)) {
            self->rank = rank;
            rest = after_number;
        }
        memcpy(self->after, rest, strlen(rest) + 1);
    }
}

void series_init(struct series *self, const char *name) {
    *self = (struct series){0};
    if (snprintf(self->path, sizeof self->path, "%s", name) >= (int)sizeof self->path)
        fail("cannot read %s: %s", name, strerror(ENAMETOOLONG));
    const char *base = text_base_name(name);
    memcpy(self->folder, name, (size_t)(base - name));
    if (strchr(base, '%') && access(name, F_OK) != 0)
        take_pattern(self, base);
    else
        take_log(self, base);
}

enum series_step series_advance(struct series *self, uint64_t run_id, bool takes_any_run) {
    DIR *folder = opendir(self->folder[0] ? self->folder : ".");
    if (!folder)
        return SERIES_STAYS;
    enum series_step step = SERIES_STAYS;
    uint64_t old_rank = self->rank, rank, its_run_id;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[PATH_MAX];
        if (!read_rank(self, entry->d_name, &rank) || rank <= old_rank ||
            snprintf(path, sizeof path, "%s%s", self->folder, entry->d_name) >= (int)sizeof path ||
            !log_file_read_run(path, &its_run_id) || (its_run_id != run_id && !takes_any_run))
            continue;
        step = step == SERIES_STAYS && its_run_id == run_id ? SERIES_GOES_ON : SERIES_JUMPS;
        if (rank > self->rank) {
            self->rank = rank;
            memcpy(self->path, path, strlen(path) + 1);
        }
    }
    closedir(folder);
    return step;
}

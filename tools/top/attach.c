#include "top/attach.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum {
    MOST_DISK_BYTES = 64 << 20,
    BLOCK_BYTES = 512,
    CHECK_INTERVAL_MS = 100,
    END_STEP_MS = 10,
    MOST_END_MS = 3000,
};

static const char *find_recorder(void) {
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return "prof-run";
    const char *path = raw_format("%.*sprof-run", (int)(text_base_name(own) - own), own);
    return access(path, X_OK) == 0 ? path : "prof-run";
}

static _Noreturn void become_recorder(const struct attachment *self, const struct options *options,
                                      const char *pids, pid_t keeper) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != keeper)
        _exit(STATUS_FAILED);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    const char *log = ""; // in which % has a meaning
    for (const char *at = self->log; *at; at++)
        log = raw_format("%s%c%s", log, *at, *at == '%' ? "%" : "");
    const char *words[16] = {find_recorder(), "--pid", pids, "--quiet", "--no-embed", "-o", log};
    size_t count = 0;
    while (words[count])
        count++;
    words[count++] = raw_format("--mode=%s", options->mode ? options->mode : "cpu");
    if (options->hz)
        words[count++] = raw_format("--hz=%s", options->hz);
    if (options->clock)
        words[count++] = raw_format("--clock=%s", options->clock);
    // The table needs one log that starts now and goes on, whatever the user has exported.
    static const char *const unwanted[] = {"PROFILE_ROTATE", "PROFILE_START", "PROFILE_DURATION",
                                           "PROFILE_HELP", "PROFILE_VERBOSE"};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        unsetenv(unwanted[i]);
    execvp(words[0], (char *const *)words);
    dprintf(STDERR_FILENO, "cannot start prof-run: %s\n", strerror(errno));
    _exit(STATUS_FAILED);
}

static void end_recorder(pid_t recorder) {
    kill(recorder, SIGTERM);
    for (int waited_ms = 0; waited_ms < MOST_END_MS; waited_ms += END_STEP_MS) {
        if (waitpid(recorder, NULL, WNOHANG) != 0)
            return;
        poll(NULL, 0, END_STEP_MS);
    }
    kill(recorder, SIGKILL);
    waitpid(recorder, NULL, 0);
}

static void remove_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

// Returns when the recorder has ended.
static enum recorder_state watch_recorder(const struct attachment *self, pid_t recorder) {
    for (int status; recorder > 0;) {
        if (waitpid(recorder, &status, WNOHANG) == recorder)
            return status == 0 ? RECORDER_DONE : RECORDER_FAILED;
        struct stat log;
        bool has_outgrown =
            stat(self->log, &log) == 0 && log.st_blocks > MOST_DISK_BYTES / BLOCK_BYTES;
        if (has_outgrown || poll(&(struct pollfd){.fd = self->socket, .events = POLLIN}, 1,
                                 CHECK_INTERVAL_MS) > 0) {
            end_recorder(recorder);
            return has_outgrown ? RECORDER_OUTGREW : RECORDER_DONE;
        }
    }
    return RECORDER_FAILED;
}

static _Noreturn void keep(const struct attachment *self, const struct options *options,
                           const char *pids) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    prctl(PR_SET_NAME, "prof-keeper"); // so that `killall prof-top` leaves it to clean up
    dup2(self->messages, STDOUT_FILENO);
    dup2(self->messages, STDERR_FILENO);
    // Last, since `messages` has this number if prof-top was started without input.
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    pid_t keeper = getpid(), recorder = fork();
    if (recorder == 0)
        become_recorder(self, options, pids, keeper);
    uint8_t state = (uint8_t)watch_recorder(self, recorder);
    send(self->socket, &state, 1, MSG_NOSIGNAL);
    while (recv(self->socket, &state, 1, 0) > 0)
        continue;
    remove_folder(self->folder);
    _exit(0);
}

void attachment_start(struct attachment *self, const struct options *options, const char *pids) {
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    int sockets[2];
    *self = (struct attachment){.messages = memfd_create("prof-run", MFD_CLOEXEC)};
    if (self->messages < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        fail("cannot start prof-run: %s", strerror(errno));
    snprintf(self->folder, sizeof self->folder, "%s/prof-top.XXXXXX", parent);
    if (!mkdtemp(self->folder))
        fail("cannot make a folder for the log in %s: %s; set TMPDIR", parent, strerror(errno));
    snprintf(self->log, sizeof self->log, "%s/live.prof", self->folder);
    self->keeper = fork();
    if (self->keeper < 0) {
        int error = errno;
        rmdir(self->folder);
        fail("cannot start prof-run: %s", strerror(error));
    }
    self->socket = sockets[self->keeper == 0];
    close(sockets[self->keeper != 0]);
    if (self->keeper == 0)
        keep(self, options, pids);
}

void attachment_check(struct attachment *self) {
    uint8_t state;
    if (self->state != RECORDER_RUNS)
        return;
    ssize_t got = recv(self->socket, &state, 1, MSG_DONTWAIT);
    if (got >= 0)
        self->state = got == 1 ? (enum recorder_state)state : RECORDER_FAILED;
}

// None is longer than what it replaces.
static const struct {
    const char *theirs, *ours;
} REWORDINGS[] = {{"prof-run: ", ""},
                  {":\n", ": "},
                  {"Try 'prof-run --help'.\n", ""},
                  {"sudo prof-run --pid", "sudo prof-top"}};

void attachment_read_remarks(const struct attachment *self, char remarks[REMARK_BYTES]) {
    ssize_t got = pread(self->messages, remarks, REMARK_BYTES - 1, 0);
    remarks[got > 0 ? got : 0] = '\0';
    for (size_t i = 0; i < COUNT_OF(REWORDINGS); i++) {
        const char *theirs = REWORDINGS[i].theirs, *ours = REWORDINGS[i].ours;
        for (char *at = remarks; (at = strstr(at, theirs));) {
            const char *rest = at + strlen(theirs);
            at = mempcpy(at, ours, strlen(ours));
            memmove(at, rest, strlen(rest) + 1);
        }
    }
}

void attachment_fail(struct attachment *self) {
    char text[REMARK_BYTES], *rest = text;
    attachment_read_remarks(self, text);
    attachment_stop(self);
    if (!text[0])
        fail("prof-run has ended without a recording, or was killed");
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (line[0])
            say("%s", line);
    quick_exit(STATUS_FAILED);
}

void attachment_stop(struct attachment *self) {
    if (!self->keeper)
        return;
    close(self->socket);
    close(self->messages);
    while (waitpid(self->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    remove_folder(self->folder); // in case the keeper was killed
    self->keeper = 0;
}

// outside_endings CASE: its threads work for a moment, and then one that is not the first ends
// them.
//   exec: by starting this program anew.
//   exit: by exit. That thread is the last to go, since its files are slow to close.
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

enum { EXEC_THREADS = 12, WORK_US = 40000, SLOW_FILES = 30 };

static void *spin(void *unused) {
    for (;;)
        getppid();
    return unused;
}

static void *replace(void *unused) {
    while (clock() < WORK_US) {
    }
    execl("/proc/self/exe", "endings", NULL);
    return unused;
}

static bool is_first_thread_traced(void) {
    char text[512] = "";
    int file = open("/proc/self/status", O_RDONLY);
    bool is_traced = read(file, text, sizeof text - 1) > 0 && !strstr(text, "TracerPid:\t0");
    close(file);
    return is_traced;
}

static void *leave(void *unused) {
    unshare(CLONE_FILES);
    for (int i = 0; i < SLOW_FILES; i++)
        inotify_add_watch(inotify_init(), "/proc/self", IN_DELETE);
    usleep(WORK_US);
    while (clock() < 4 * WORK_US && !is_first_thread_traced()) {
    }
    exit(0);
    return unused;
}

int main(int count, char **words) {
    pthread_t thread;
    if (count < 2)
        return 0;
    if (strcmp(words[1], "exec") == 0) {
        for (int i = 0; i < EXEC_THREADS; i++)
            pthread_create(&thread, NULL, i ? spin : replace, NULL);
    } else {
        pthread_create(&thread, NULL, leave, NULL);
    }
    spin(NULL);
}

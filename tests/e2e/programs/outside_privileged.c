// outside_privileged COPY WAY: after "ready" and a line of input, its children work for a moment
// and then start COPY, a copy of this program that grants some right. It prints how many of them
// had no such right, or other arguments or variables. WAY is "plain", "thread" for an exec in a
// second thread, "descriptor" for fexecve, "script" if COPY is a script that the copy interprets,
// or "huge" for more variables than the usual limit on stacks allows.
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Many variables draw out the part of an exec in which a stop takes the rights away.
enum { CHILDREN = 8, VARIABLES = 20000 };

static const char *way;

static bool is(const char *other) { return strcmp(way, other) == 0; }

static bool has_right(void) {
    struct __user_cap_data_struct sets[2] = {{0}};
    syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, sets);
    return geteuid() != getuid() || getegid() != getgid() || sets[0].permitted != 0;
}

static int check(char **words) {
    size_t count = 0;
    while (environ[count])
        count++;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    bool has_names = strncmp(name, basename(words[1]), sizeof name - 1) == 0 &&
                     strcmp((char *)getauxval(AT_EXECFN), words[1]) == 0;
    return strcmp(words[0], is("script") ? words[1] : "first") != 0 || count != VARIABLES ||
           !(is("descriptor") || has_names) || !(is("huge") || has_right());
}

static void *start(void *path) {
    static char *variables[VARIABLES + 1], variable[128] = "A=";
    if (is("huge")) {
        struct rlimit limit;
        getrlimit(RLIMIT_STACK, &limit);
        limit.rlim_cur = 64 << 20;
        setrlimit(RLIMIT_STACK, &limit);
        memset(variable + 2, '1', sizeof variable - 3);
    }
    for (size_t i = 0; i < VARIABLES; i++)
        variables[i] = variable;
    struct rusage used = {0};
    while (used.ru_nvcsw < 3 && used.ru_utime.tv_usec + used.ru_stime.tv_usec < 200000)
        getrusage(RUSAGE_THREAD, &used); // until it is being stopped
    char *words[] = {"first", path, "check", (char *)way, NULL};
    if (is("descriptor"))
        fexecve(open(path, O_RDONLY | O_CLOEXEC), words, variables);
    else
        execve(path, words, variables);
    _exit(1);
}

int main(int count, char **words) {
    way = words[count - 1];
    int added = is("script") ? 2 : 0; // the interpreter and its option
    if (count > 3)
        return count != 4 + added || check(words + added);
    if (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    int failures = 0;
    for (int i = 0, status; i < CHILDREN; i++) {
        if (fork() == 0) {
            if (is("thread") && pthread_create(&(pthread_t){0}, NULL, start, words[1]) == 0)
                pause();
            start(words[1]);
        }
        failures += wait(&status) < 0 || status != 0;
    }
    printf("%d\n", failures);
    return 0;
}

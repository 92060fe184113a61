// outside_privileged COPY: after "ready" and a line of input, its children work for a moment and
// then start COPY, a copy of this program that grants some right. It prints how many of them had no
// such right, or other arguments or variables.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Many variables draw out the part of an exec in which a stop takes the rights away.
enum { CHILDREN = 8, VARIABLES = 20000 };

static int check(char **words) {
    size_t count = 0;
    while (environ[count])
        count++;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return strcmp(words[0], "first") != 0 || strcmp(name, basename(words[1])) != 0 ||
           strcmp((char *)getauxval(AT_EXECFN), words[1]) != 0 || count != VARIABLES ||
           (geteuid() == getuid() && getegid() == getgid() && chroot("/") != 0);
}

static void start(char *path) {
    static char *variables[VARIABLES + 1];
    for (size_t i = 0; i < VARIABLES; i++)
        variables[i] = "A=1";
    struct rusage used = {0};
    while (used.ru_nvcsw < 3 && used.ru_utime.tv_usec + used.ru_stime.tv_usec < 200000)
        getrusage(RUSAGE_THREAD, &used); // until it is being stopped
    execve(path, (char *[]){"first", path, "check", NULL}, variables);
}

int main(int count, char **words) {
    if (count == 3)
        return check(words);
    if (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    int failures = 0;
    for (int i = 0, status; i < CHILDREN; i++) {
        if (fork() == 0) {
            start(words[1]);
            _exit(1);
        }
        failures += wait(&status) < 0 || status != 0;
    }
    printf("%d\n", failures);
    return 0;
}

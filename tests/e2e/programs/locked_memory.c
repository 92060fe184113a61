// locked_memory early|late: locks all of its memory as an ordinary user, before or after it has
// given the profiler more names of generated code than the limit has room for.
// locked_memory LIBRARY SCRIPT: loads that Python only after it has asked for locked memory.
#include "support/burn.h"
#include "support/privileges.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { KIB = 1024, LIMIT_KIB = 8 * KIB, NAMES = 40000, NAME_BYTES = 200, SLACK_KIB = 256 };

static const unsigned char count_down[] = {
    0x48, 0xff, 0xcf, // 1: dec %rdi
    0x75, 0xfb,       // jne  1b
    0xc3,             // ret
};

static long status_kib(const char *label) {
    char status[STATUS_BYTES] = "";
    int file = open("/proc/self/status", O_RDONLY);
    CHECK(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    const char *line = strstr(status, label);
    CHECK(line);
    return strtol(line + strlen(label), NULL, 10);
}

static void run_named_code(void (*code)(long)) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    long start_kib = status_kib("VmSize:");
    FILE *map = fopen(path, "w");
    CHECK(map);
    for (int i = 0; i < NAMES; i++)
        fprintf(map, "%x 8 %0*d\n", 8 * (i + 1), NAME_BYTES, i);
    fprintf(map, "%lx 8 count_down\n", (unsigned long)code);
    CHECK(fclose(map) == 0);
    for (int i = 0; i < 5000 && status_kib("VmSize:") < start_kib + LIMIT_KIB; i++)
        code(1000000);
    CHECK(unlink(path) == 0);
    CHECK(status_kib("VmSize:") >= start_kib + LIMIT_KIB);
}

// The interpreter would not fit into the limit.
static int run_python(const char *library, const char *script) {
    CHECK(mlockall(MCL_FUTURE) == 0 && munlockall() == 0);
    void *python = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    CHECK(python);
    ((void (*)(void))dlsym(python, "Py_Initialize"))();
    return ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(script);
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    rlim_t limit = (rlim_t)LIMIT_KIB * KIB;
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) == 0);
    if (argc > 2)
        return run_python(argv[1], argv[2]);
    if (geteuid() == 0)
        become_lone_user();
    void *code = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    CHECK(mprotect(code, 1, PROT_READ | PROT_EXEC) == 0);
    if (strcmp(argv[1], "late") == 0)
        run_named_code(code);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    long locked_kib = status_kib("VmLck:");
    if (strcmp(argv[1], "early") == 0)
        run_named_code(code);
    CHECK(status_kib("VmLck:") < locked_kib + SLACK_KIB);
    return 0;
}

// usage: reloading PLUGIN
// Loads a plugin with Python in it, runs it and unloads it, each time at another address. Built
// with IS_PLUGIN, it is that plugin.
#ifdef IS_PLUGIN
#include <Python.h>

void *run_script(void);

// Gives the profiler time to find the interpreter and the rules for this stack.
static void decode_paths(void) {
    for (int i = 0; i < 25; i++) {
        PyMem_RawFree(Py_DecodeLocale("some/path", NULL));
        usleep(4000);
    }
}

// Returns the thread's state, which is a static variable of the library from 3.11 on.
void *run_script(void) {
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.site_import = 0;
    decode_paths();
    Py_InitializeFromConfig(&config);
    PyRun_SimpleString("def repeated():\n"
                       "    for size in range(1000, 3000): b'x' * size\n"
                       "repeated()\n");
    return PyThreadState_Get();
}
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>

int main(int count, char **arguments) {
    for (int round = 0; round < 2 && count > 1; round++) {
        void *plugin = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
        if (!plugin)
            return 1;
        uintptr_t state = (uintptr_t)((void *(*)(void))dlsym(plugin, "run_script"))();
        dlclose(plugin);
        // Like the gap in a library that has been loaded there since. The place may be taken.
        (void)mmap((void *)(state & ~(uintptr_t)0xfff), 4096, PROT_NONE,
                   MAP_PRIVATE | MAP_FIXED_NOREPLACE, open(arguments[0], O_RDONLY), 0);
    }
    return 0;
}
#endif

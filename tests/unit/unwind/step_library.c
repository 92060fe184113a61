// step-library LIBRARY [METHODS [interrupted]]
// Steps through the library's function `run`, and prints the report as JSON. METHODS is a sum of
// enum unwind_method. With a third argument, a signal arrives before every instruction. With
// only one, it just runs the function, as the tracee under an emulator.
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "libprof/log_format.h"
#include "stepper.h"

static void ignore(int number) { (void)number; }

int main(int count, char **arguments) {
    if (count < 2)
        errx(2, "usage: step-library LIBRARY [METHODS [interrupted]]");
    void *library = dlopen(arguments[1], RTLD_LAZY);
    void (*run)(void) = library ? (void (*)(void))dlsym(library, "run") : NULL;
    if (!run)
        errx(1, "%s", dlerror());
    signal(SIGALRM, ignore);
    if (count == 2) {
        run();
        return 0;
    }
    struct step_options options = {(unsigned)atoi(arguments[2]), count > 3 ? SIGALRM : 0};
    struct step_report report = step_through(run, options);
    printf("{\"total\": %zu, \"exact\": %zu, \"cut_short\": %zu, \"wrong_guess\": %zu, "
           "\"wrong_certain\": %zu, \"by_tables\": %zu, \"by_scan\": %zu}\n",
           report.total, report.exact, report.cut_short, report.wrong_guess, report.wrong_certain,
           report.by_trust[LOG_TRUST_CFI], report.by_trust[LOG_TRUST_SCAN]);
    return 0;
}

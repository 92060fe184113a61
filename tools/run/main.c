// prof-run: options -> launch -> command -> logs -> results.
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run/command.h"
#include "run/installation.h"
#include "run/launch.h"
#include "run/logs.h"
#include "run/obstacles.h"
#include "run/results.h"

// Its presence keeps libprof.so inactive here, for people who export LD_PRELOAD.
__attribute__((visibility("default"))) const char libprof_stay_inactive = 1;

// Fails now, and not after an hour's run, where no log can be made. Returns false for a pipe or a
// device, which cannot be read back.
static bool check_destination(const char *pattern) {
    struct stat file;
    if (stat(pattern, &file) == 0) {
        if (S_ISDIR(file.st_mode))
            fail("cannot write %s: it is a folder; name a file in it", pattern);
        return S_ISREG(file.st_mode);
    }
    const char *folder = text_raw(pattern, (size_t)(text_base_name(pattern) - pattern));
    if (!strchr(folder, '%') && access(folder[0] ? folder : ".", W_OK | X_OK) != 0)
        fail("cannot write %s: %s; choose another place with -o", pattern, strerror(errno));
    return true;
}

static void say_nothing_was_recorded(const struct options *options, bool is_explained) {
    bool has_earlier_file = access(options->log_pattern, F_OK) == 0;
    const char *earlier =
        has_earlier_file ? text_format(", and %s is not from this run", options->log_pattern) : "";
    if (options->starts_later && !is_explained)
        say("%s ended before a recording was started%s", options->command[0], earlier);
    else
        say("%s left no log%s%s", options->command[0], earlier,
            is_explained ? "" : "; --verbose shows what the profiler does");
}

int main(int argument_count, char **arguments) {
    message_program = "prof-run";
    struct options options;
    options_init(&options, argument_count, arguments);
    bool wants_result = options.wants_report || options.export_ending;
    bool is_readable = check_destination(options.log_pattern);
    if (wants_result && !is_readable)
        fail_usage("%s is not a regular file, so no result can be made of it", options.log_pattern);
    const char *library = installation_library();
    const char *dump = wants_result || !options.skips_embedding ? installation_dump() : "prof-dump";
    struct obstacle obstacle = obstacle_for(options.command[0]);
    if (obstacle.explanation)
        say("%s", obstacle.explanation);

    struct launch launch;
    launch_init(&launch, obstacle.forbids_preload ? NULL : library, options.log_pattern);
    int status = command_run(options.command, (char *const *)launch.environment.items);

    word_array logs = {0};
    logs_find(options.log_pattern, launch.run_id, &logs);
    if (logs.count == 0 && is_readable)
        say_nothing_was_recorded(&options, obstacle.explanation);
    bool is_done = logs.count > 0 ? results_make(&options, dump, &logs) : !wants_result;
    free(logs.items);
    launch_deinit(&launch);
    if (status == 0 && !is_done)
        return STATUS_FAILED;
    command_pass_on_status(status);
}

// prof-run: options -> launch -> command -> logs -> results.
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log_file.h"
#include "base/utf8.h"
#include "run/attach.h"
#include "run/command.h"
#include "run/ending.h"
#include "run/installation.h"
#include "run/launch.h"
#include "run/logs.h"
#include "run/obstacles.h"
#include "run/repeats.h"
#include "run/results.h"

// Its presence keeps libprof.so inactive here, for people who export LD_PRELOAD.
__attribute__((visibility("default"))) const char libprof_stay_inactive = 1;

static void check_earlier_file(const char *path, const struct stat *file) {
    if (access(path, R_OK | W_OK) != 0)
        fail("cannot write %s: %s; choose another place with -o", path, strerror(errno));
    if (file->st_size > 0 && !looks_like_log(path))
        fail("cannot write %s: it is not a libprof log; choose another name with -o", path);
}

// Fails now, and not after an hour's run, where no log can be made. Returns false for a pipe or a
// device, which cannot be read back.
static bool check_destination(const struct options *options) {
    const char *pattern = options->log_pattern;
    struct stat file;
    if (stat(pattern, &file) == 0) {
        if (S_ISDIR(file.st_mode))
            fail("cannot write %s: it is a folder; name a file in it", pattern);
        if (S_ISREG(file.st_mode) && !options->repeats && !strchr(pattern, '%'))
            check_earlier_file(pattern, &file);
        return S_ISREG(file.st_mode);
    }
    const char *folder = text_raw(pattern, (size_t)(text_base_name(pattern) - pattern));
    if (!strchr(folder, '%') && access(folder[0] ? folder : ".", W_OK | X_OK) != 0)
        fail("cannot write %s: %s; choose another place with -o", pattern, strerror(errno));
    return true;
}

static void say_nothing_was_recorded(const struct options *options, const char *pattern,
                                     bool is_explained) {
    bool has_earlier_file = access(pattern, F_OK) == 0;
    const char *earlier =
        has_earlier_file ? text_format(", and %s is not from this run", pattern) : "";
    if (options->starts_later && !is_explained)
        say("%s ended before a recording to %s was started%s", options->command[0], pattern,
            earlier);
    else
        say("%s left no log%s%s", options->command[0], earlier,
            is_explained ? "" : "; --verbose shows what the profiler does");
}

struct job {
    const struct options *options;
    const char *library; // NULL when the command must not get the preload
    bool is_explained;   // the user has been told why the command cannot be profiled
    bool is_readable, is_interrupted, needs_outside;
    word_array logs;
};

static struct outside_order order_for(const struct options *options, const struct launch *launch) {
    return (struct outside_order){
        .run = {launch->run_id, launch->start_unix_ns, launch->start_monotonic_ns},
        .environment = (char *const *)launch->environment.items,
        .pids = options->pids.items,
        .pid_count = options->pids.count,
        .is_beside_preload = options->pids.count == 0,
        .board = launch->toggle.board,
        .is_quiet = options->is_quiet,
        .deputy_path = installation_deputy(),
    };
}

static int attach(const struct options *options, const char *dump, bool is_readable) {
    struct launch launch;
    launch_init(&launch, NULL, options->log_pattern, 0);
    bool is_done = attach_run(order_for(options, &launch), options->toggle);
    word_array logs = {0};
    logs_find(options->log_pattern, launch.run_id, &logs);
    if (logs.count > 0) {
        is_done &= results_make(options, dump, &logs);
    } else if (is_done && is_readable) {
        say("nothing was recorded before the end");
        is_done = false;
    }
    free(logs.items);
    launch_deinit(&launch);
    return is_done ? 0 : STATUS_FAILED;
}

// Returns the command's wait status.
static int run_once(struct job *job, uint32_t number) {
    const char *pattern = repeat_log_pattern(job->options, number);
    struct launch launch;
    launch_init(&launch, job->library, pattern, job->options->toggle);
    if (job->options->repeats)
        repeat_rewind_input();
    struct outside_order order = order_for(job->options, &launch);
    order.awaits_exec = job->needs_outside;
    struct child_end end =
        command_run(job->options->command, order, &launch.toggle, &job->is_interrupted);
    uint32_t earlier_count = job->logs.count;
    logs_find(pattern, launch.run_id, &job->logs);
    for (uint32_t i = earlier_count; i < job->logs.count; i++)
        ending_append(job->logs.items[i], &launch, &end, job->logs.count == earlier_count + 1);
    if (job->logs.count == earlier_count && job->is_readable)
        say_nothing_was_recorded(job->options, pattern, job->is_explained);
    launch_deinit(&launch);
    return end.status;
}

int main(int argument_count, char **arguments) {
    utf8_start();
    message_program = "prof-run";
    struct options options;
    options_init(&options, argument_count, arguments);
    bool wants_result = options.wants_report || options.export_ending;
    bool is_readable = check_destination(&options);
    if (options.repeats && !is_readable)
        fail_usage("--repeat makes a log for each run, so -o must name a regular file");
    if (wants_result && !is_readable)
        fail_usage("%s is not a regular file, so no result can be made of it", options.log_pattern);
    const char *library = options.pids.count > 0 ? NULL : installation_library();
    const char *dump = wants_result || !options.skips_embedding ? installation_dump() : "prof-dump";
    if (options.pids.count > 0)
        return attach(&options, dump, is_readable);
    struct obstacle obstacle = obstacle_for(options.command[0]);
    if (obstacle.explanation)
        say("%s", obstacle.explanation);

    struct job job = {&options, obstacle.forbids_preload ? NULL : library,
                      obstacle.explanation != NULL, .is_readable = is_readable,
                      .needs_outside = obstacle.needs_outside};
    uint32_t runs = 0;
    int status;
    do
        status = run_once(&job, ++runs);
    while (runs < options.repeats && status == 0 && !job.is_interrupted);
    bool is_cut_short = runs < options.repeats;
    if (is_cut_short)
        say("run %u of %u %s, so the rest were not made", runs, options.repeats,
            job.is_interrupted ? "was interrupted" : "failed");
    repeat_retire_logs_after(&options, runs);
    bool is_done = (job.logs.count > 0 ? results_make(&options, dump, &job.logs) : !wants_result) &&
                   !is_cut_short;
    free(job.logs.items);
    if (status == 0 && !is_done)
        return STATUS_FAILED;
    command_pass_on_status(status);
}

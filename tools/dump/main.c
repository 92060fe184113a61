// prof-dump: logs -> recording -> names -> profile -> filters -> one format.
//
// Imports run one way: commands -> views, exports -> analysis -> profile -> base -> common.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/advice.h"
#include "analysis/verdict.h"
#include "base/endings.h"
#include "base/limits.h"
#include "base/output.h"
#include "base/text.h"
#include "base/utf8.h"
#include "dump/inputs.h"
#include "dump/load.h"
#include "dump/sides.h"
#include "profile/read/reader.h"
#include "profile/symbols/embed.h"
#include "profile/symbols/names.h"

// Its presence keeps libprof.so inactive here, for people who export LD_PRELOAD.
__attribute__((visibility("default"))) const char libprof_stay_inactive = 1;

static void print_warnings(const struct profile *profile) {
    ARRAY_FOR_EACH(warning, &profile->warnings)
        say("warning: %s", *warning);
}

static void embed_in_log(const struct options *options, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        fail("cannot add names to %s: it is not a regular file", path);
    struct profile profile = {0};
    struct recording recording = {0};
    struct reader reader;
    reader_init(&reader, (struct read_options){.to_ns = UINT64_MAX}, &profile, &recording);
    reader_add_log(&reader, path);
    reader_finish(&reader);
    recording_mark_all_used(&recording);
    names_resolve(&recording, &profile, &options->paths, true);
    uint32_t added = embed_names(path, reader.last_run_id, &recording, &profile);
    if (!options->format) {
        ARRAY_FOR_EACH(module, &profile.modules)
            if (module->names == NAMES_FILE_MISSING && !(module->flags & LOG_MODULE_NO_FILE))
                profile_warn(&profile, text_format("%s is not here, so its names were not added",
                                                   module->path));
        print_warnings(&profile);
        if (isatty(STDERR_FILENO))
            say("added the names of %s to %s", text_counted(added, "address", "addresses"), path);
    }
    reader_deinit(&reader);
    recording_deinit(&recording);
    profile_deinit(&profile);
}

// Returns the exit status.
static int write_output(const struct options *options) {
    const char *path = options->output_path;
    bool gzip = (options->format->flags & FORMAT_IS_GZIPPED) || (path && ending_is_gzip(path));
    FILE *out = output_open(path, gzip); // first, so that a bad path costs no waiting

    struct profile profile = {0}, base = {0};
    struct quality quality, base_quality = {0};
    struct diff diff = {0};
    const struct filter *filter = &options->filter;
    struct result result = {
        .profile = &profile,
        .quality = &quality,
        .gate = options->gate,
        .filters = options->filter_text,
        .has_chosen_threads = filter_chooses_threads(filter),
        .has_chosen_metric = options->metric != NULL,
        .source_paths = options->source_paths,
        .omits_source = options->omits_source,
        .most_rows = options->most_rows,
        .is_terminal = !path && isatty(STDOUT_FILENO),
    };
    load_profiles(options, &profile, options->base_logs.count > 0 ? &base : NULL);
    inputs_protect_sources(path, &options->source_paths, &profile);
    inputs_protect_sources(path, &options->source_paths, &base);
    quality_init(&quality, &profile);
    advice_add_notes(&profile, &quality);
    if (options->base_logs.count > 0) {
        sides_check_profiles(options, &base, &profile);
        diff_init(&diff, &base, &profile, options->normalize);
        quality_init(&base_quality, &base);
        advice_add_notes(&base, &base_quality);
        result.base = &base;
        result.diff = &diff;
        result.base_quality = &base_quality;
    }
    progress_clear();
    if (!result.is_terminal || !isatty(STDERR_FILENO) ||
        !(options->format->flags & FORMAT_SHOWS_NOTES)) {
        print_warnings(&base);
        print_warnings(&profile);
    }
    bool has_failed =
        options->gate.is_set && diff_grew_by_more_than(&diff, options->gate.most_growth);
    int status = has_failed ? STATUS_GATE_FAILED : 0;
    output_set_closed_pipe_status(status);
    options->format->write(&result, out);
    output_finish(out);
    if (options->gate.is_set)
        say("%s", verdict_of_gate(&diff, options->gate.most_growth));

    diff_deinit(&diff);
    quality_deinit(&base_quality);
    quality_deinit(&quality);
    profile_deinit(&base);
    profile_deinit(&profile);
    return status;
}

// If stderr is closed, the next file to be opened gets its number, and with it every message. What
// takes the place of a closed descriptor here can still be neither read nor written.
static void hold_standard_descriptors(void) {
    int descriptor;
    do
        descriptor = open("/", O_PATH | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

int main(int argument_count, char **arguments) {
    hold_standard_descriptors();
    utf8_start();
    struct options options;
    options_init(&options, argument_count, arguments);
    sides_check_logs(&options);
    limits_start(options.allowance);
    if (options.embed_symbols) {
        ARRAY_FOR_EACH(path, &options.base_logs)
            embed_in_log(&options, *path);
        ARRAY_FOR_EACH(path, &options.logs)
            embed_in_log(&options, *path);
    }
    int status = options.format ? write_output(&options) : 0;
    options_deinit(&options);
    return status;
}

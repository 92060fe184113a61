#include "dump/options.h"

#include <errno.h>
#include <getopt.h>
#include <libprof/version.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/endings.h"
#include "base/output.h"
#include "base/text.h"
#include "common/settings/values.h"
#include "dump/inputs.h"

typedef void option_handler(struct options *options, const char *value);

static const char *list_formats(unsigned required_flags) {
    const char *list = "";
    for (size_t i = 0; i < format_count; i++)
        if ((formats[i].flags & required_flags) == required_flags)
            list = text_join(list, formats[i].name);
    return list;
}

static void set_format(struct options *options, const char *value) {
    options->format = format_named(value);
    if (!options->format)
        fail_usage("there is no format '%s'; choose from %s", value, list_formats(0));
}

static void set_output(struct options *options, const char *value) {
    if (!value[0])
        fail_usage("-o takes the name of a file");
    options->output_path = strcmp(value, "-") == 0 ? NULL : value;
}

static uint32_t parse_rank(const char *value) {
    uint32_t rank;
    if (!text_parse_rank(value, &rank))
        fail_usage("--rank takes a whole number from 0, not '%s'", value);
    return rank;
}

static uint64_t parse_time(const char *option, const char *value) {
    uint64_t ns;
    if (!text_parse_duration(value, &ns))
        fail_usage("%s takes a time such as 1.5s or 200ms, not '%s'", option, value);
    return ns;
}

static void set_mode(struct options *options, const char *value) {
    bool is_wall = strcasecmp(value, "wall") == 0;
    if (!is_wall && strcasecmp(value, "cpu") != 0)
        fail_usage("--mode takes cpu or wall, not '%s'%s", value,
                   strcasestr(value, "heap")   ? "; --metric picks a view of the heap"
                   : strcasestr(value, "lock") ? "; --format=locks shows the locks"
                                               : "");
    options->filter.left_out_modes = ~(1U << (is_wall ? LOG_MODE_WALL : LOG_MODE_CPU));
}

static void set_allowance(struct options *options, const char *value) {
    if (value_reads_two_ways(text_trimmed(value, strlen(value)), (struct word[]){{"", 1}, {0}}))
        fail_usage("--allow takes " VALUE_ONE_WAY ", not '%s'", value);
    char *end;
    options->allowance = strtod(value, &end);
    if (*end || !(options->allowance >= 1e-6))
        fail_usage("--allow takes a factor above 0, such as 10, not '%s'", value);
}

static void set_gate(struct options *options, const char *value) {
    char *end;
    double percent = strtod(value, &end);
    const char *rest = end + strspn(end, " ");
    bool has_sign = *rest == '%';
    rest += has_sign;
    if (end == value || rest[strspn(rest, " \r\n")] || !(percent >= 0) || !isfinite(percent))
        fail_usage("--fail-above takes a percentage such as 5%%, not '%s'", value);
    if (!has_sign && percent > 0 && percent < 1)
        fail_usage("--fail-above %s is unclear: write %g%% or %g%%", value, percent, 100 * percent);
    options->gate = (struct gate){.is_set = true, .most_growth = percent / 100};
}

static _Noreturn void fail_on_sides(const char *problem) {
    fail_usage("%s; write: prof-dump BEFORE... --vs AFTER...", problem);
}

static void add_base(struct options *options, const char *value) {
    if (options->has_vs)
        fail_on_sides("--diff and --vs both name the base");
    ARRAY_PUSH(&options->base_logs, value);
}

// The logs so far become the base.
static void change_sides(struct options *options, const char *value) {
    (void)value;
    if (options->base_logs.count > 0)
        fail_on_sides(options->has_vs ? "--vs can be given only once"
                                      : "--diff and --vs both name the base");
    if (options->logs.count == 0)
        fail_on_sides("there is no log before --vs");
    options->base_logs = options->logs;
    options->logs = (text_array){0};
    options->has_vs = true;
}

static void add_log(struct options *options, const char *path) {
    if (format_named(path) && access(path, F_OK) != 0)
        fail_usage("there is no log %s; for that format, write --format=%s", path, path);
    ARRAY_PUSH(&options->logs, path);
}

static const char *require_folder(const char *option, const char *value) {
    struct stat status;
    if (stat(value, &status) != 0)
        fail_usage("%s %s: %s", option, value, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        fail_usage("%s takes a folder, and %s is a file", option, value);
    return value;
}

static const char *without_last_slashes(const char *path, size_t length) {
    while (length > 0 && path[length - 1] == '/')
        length--;
    return text_raw(path, length);
}

static void add_moved_tree(struct options *options, const char *value) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        fail_usage("--source-map takes OLD=NEW: where the sources were built and where they are "
                   "now, not '%s'",
                   value);
    const char *folder = require_folder("--source-map", equals + 1);
    ARRAY_PUSH(&options->source_paths.moved_trees,
               {without_last_slashes(value, (size_t)(equals - value)),
                without_last_slashes(folder, strlen(folder))});
}

// Defines a handler that is a single statement about `options` and `value`.
#define HANDLER(name, statement)                                   \
    static void name(struct options *options, const char *value) { \
        (void)value;                                               \
        statement;                                                 \
    }

HANDLER(set_limit, options->most_rows = parse_positive("--limit", value))
HANDLER(add_pid, ARRAY_PUSH(&options->filter.pids, parse_positive("--pid", value)))
HANDLER(add_rank, ARRAY_PUSH(&options->filter.ranks, parse_rank(value)))
HANDLER(add_process, ARRAY_PUSH(&options->filter.process_globs, value))
HANDLER(add_thread, ARRAY_PUSH(&options->filter.thread_globs, value))
HANDLER(set_from, options->filter.from_ns = parse_time("--from", value))
HANDLER(set_to, options->filter.to_ns = parse_time("--to", value))
HANDLER(add_focus, ARRAY_PUSH(&options->filter.focus, value))
HANDLER(add_ignore, ARRAY_PUSH(&options->filter.ignore, value))
HANDLER(set_metric, options->metric = value)
HANDLER(set_by_thread, options->assembly.by_thread = true)
HANDLER(set_no_source, options->omits_source = true)
HANDLER(set_interpreter, options->assembly.shows_interpreter = true)
HANDLER(set_no_inline, options->assembly.no_inline = true)
HANDLER(set_normalize, options->normalize = true)
HANDLER(add_debug_folder,
        ARRAY_PUSH(&options->paths.debug_folders, require_folder("--debug-dir", value)))
HANDLER(set_sysroot, options->paths.sysroot = require_folder("--sysroot", value))
HANDLER(set_embed_symbols, options->embed_symbols = true)

static option_handler print_help, print_version;

static const struct option_row {
    char letter;
    bool is_filter;
    const char *name, *value_name;
    option_handler *handle;
    const char *description;
} option_rows[] = {
    {'f', false, "format", "NAME", set_format, "what to write; see below"},
    {'o', false, "output", "FILE", set_output, "write to FILE, whose ending picks the format"},
    {'n', false, "limit", "ROWS", set_limit, "show this many rows of each list"},
    {0, true, "pid", "PID", add_pid, "only this process"},
    {0, true, "rank", "RANK", add_rank, "only this rank of a parallel job"},
    {0, true, "process", "NAME", add_process, "only this program (a name or a glob)"},
    {0, true, "thread", "NAME", add_thread, "only this thread (a name or a glob)"},
    {0, true, "from", "TIME", set_from, "only from this long after the run's start (1.5s)"},
    {0, true, "to", "TIME", set_to, "only up to this long after the run's start"},
    {0, true, "focus", "NAME", add_focus, "only samples with this function (a name or a regex)"},
    {0, true, "ignore", "NAME", add_ignore, "drop samples with this function (a name or a regex)"},
    {0, false, "metric", "NAME", set_metric, "what to weigh stacks by; see below"},
    {0, false, "mode", "MODE", set_mode, "only what was recorded in this mode: cpu or wall"},
    {0, false, "by-thread", NULL, set_by_thread, "make process and thread the root frames"},
    {0, false, "no-inline", NULL, set_no_inline, "count inlined code as the function it is in"},
    {0, false, "show-interpreter", NULL, set_interpreter,
     "keep the frames of CPython and V8 themselves"},
    {0, false, "vs", NULL, change_sides, "compare the logs before it with the logs after it"},
    {0, false, "diff", "BASE", add_base, "compare with the one log BASE"},
    {0, false, "normalize", NULL, set_normalize, "compare shares of the total, not amounts"},
    {0, false, "fail-above", "PCT", set_gate,
     "exit with 3 if the total grew by more, beyond noise"},
    {0, false, "debug-dir", "DIR", add_debug_folder, "also look here for binaries and debug files"},
    {0, false, "sysroot", "DIR", set_sysroot, "where the profiled machine's files are"},
    {0, false, "source-map", "OLD=NEW", add_moved_tree,
     "read the sources of the folder OLD from NEW"},
    {0, false, "no-source", NULL, set_no_source, "leave source text out of the HTML page"},
    {0, false, "embed-symbols", NULL, set_embed_symbols, "add the names to the logs themselves"},
    {0, false, "allow", "FACTOR", set_allowance, "multiply the limits on memory, time and output"},
    {'h', false, "help", NULL, print_help, "print this text"},
    {'V', false, "version", NULL, print_version, "print the version"},
};

static _Noreturn void finish_printing(struct options *options, FILE *out) {
    output_finish(out);
    options_deinit(options);
    exit(0);
}

static void print_help(struct options *options, const char *value) {
    (void)value;
    FILE *out = output_open(NULL, false);
    fputs("Usage: prof-dump [OPTIONS] [LOG...]\n"
          "       prof-dump [OPTIONS] BEFORE... --vs AFTER...\n"
          "Shows where a program spent its time. Several logs are merged; none means prof.out.\n"
          "\nOptions:\n",
          out);
    for (const struct option_row *row = option_rows; row < option_rows + COUNT_OF(option_rows);
         row++)
        fprintf(out, "  %-4s%-22s%s\n", row->letter ? text_format("-%c,", row->letter) : "",
                text_format("--%s %s", row->name, row->value_name ? row->value_name : ""),
                row->description);
    fputs("\nFormats:\n", out);
    for (size_t i = 0; i < format_count; i++)
        fprintf(out, "  %-12s%s%s\n", formats[i].name, formats[i].description,
                formats[i].ending ? text_format(" (%s)", formats[i].ending) : "");
    fputs("\nMetrics:\n"
          "  time         CPU time or wall-clock time, as it was recorded\n"
          "  blocked      time waited for locks, by the stack that waited\n"
          "  blocking     the same time, by the stack that held the lock\n"
          "  peak         heap in use at its highest\n"
          "  inuse        heap in use at the end\n"
          "  growth       how much more a stack held at the end than at the start\n"
          "  leaked       heap that was never freed\n"
          "  allocated    bytes allocated, freed or not\n"
          "  allocations  the calls that allocated them\n"
          "\nExamples:\n"
          "  prof-dump app.prof\n"
          "  prof-dump --format=callers --focus malloc app.prof\n"
          "  prof-dump before.prof --vs after.prof\n"
          "  prof-dump --fail-above 5% before.*.prof --vs after.*.prof\n",
          out);
    finish_printing(options, out);
}

static void print_version(struct options *options, const char *value) {
    (void)value;
    FILE *out = output_open(NULL, false);
    fputs("prof-dump (libprof) " LIBPROF_VERSION "\n", out);
    finish_printing(options, out);
}

// getopt_long returns an option's letter, or this plus its row when it has none.
enum { FIRST_ROW_CODE = 256, CODE_OF_LOG = 1 };

static int code_of(size_t row) {
    return option_rows[row].letter ? option_rows[row].letter : FIRST_ROW_CODE + (int)row;
}

static const struct option_row *row_of(int code) {
    for (size_t i = 0; i < COUNT_OF(option_rows); i++)
        if (code_of(i) == code)
            return &option_rows[i];
    return NULL;
}

static _Noreturn void fail_on_word(int code, const char *word) {
    if (!optopt && format_named(word + 2))
        fail_usage("there is no option %s; write --format=%s", word, word + 2);
    fail_on_option(code, word);
}

static void parse(struct options *options, int argument_count, char **arguments) {
    struct option long_options[COUNT_OF(option_rows) + 1] = {0};
    const char *letters = "-:"; // logs come in their place among the options
    for (size_t i = 0; i < COUNT_OF(option_rows); i++) {
        const struct option_row *row = &option_rows[i];
        long_options[i] = (struct option){
            row->name, row->value_name ? required_argument : no_argument, NULL, code_of(i)};
        if (row->letter)
            letters = text_format("%s%c%s", letters, row->letter, row->value_name ? ":" : "");
    }
    for (int code; (code = next_option(argument_count, arguments, letters, long_options)) != -1;) {
        if (code == CODE_OF_LOG) {
            add_log(options, optarg);
            continue;
        }
        const struct option_row *row = row_of(code);
        if (!row)
            fail_on_word(code, arguments[optind - 1]);
        row->handle(options, optarg);
        if (row->is_filter)
            options->filter_text =
                text_format("%s%s--%s %s", options->filter_text, options->filter_text[0] ? " " : "",
                            row->name, optarg);
    }
    for (int i = optind; i < argument_count; i++)
        add_log(options, arguments[i]);
}

static void choose_format(struct options *options) {
    const char *path = options->output_path;
    if (!options->format && path) {
        options->format = format_for_path(path);
        if (!options->format)
            refuse_foreign_ending(path, "");
        if (!options->format && strchr(text_base_name(path), '.'))
            say("the ending of %s names no format, so it gets a %s; see --format", path,
                formats[0].name);
    }
    bool only_embeds = options->embed_symbols && !path && options->base_logs.count == 0 &&
                       !options->filter_text[0];
    if (!options->format && !only_embeds)
        options->format = &formats[0];
}

static void choose_lock_metric(struct options *options) {
    const char *blocked = metric_of_locks(LOCK_BLOCKED).name;
    if (!options->metric)
        options->metric = blocked;
    if (strcasecmp(options->metric, blocked) != 0 &&
        strcasecmp(options->metric, metric_of_locks(LOCK_BLOCKING).name) != 0)
        fail_usage("--format=%s takes the metric blocked or blocking, not '%s'",
                   options->format->name, options->metric);
}

void options_init(struct options *options, int argument_count, char **arguments) {
    *options = (struct options){.filter.to_ns = UINT64_MAX,
                                .filter_text = text_from(""),
                                .paths.sysroot = "",
                                .allowance = 1};
    parse(options, argument_count, arguments);
    options->source_paths.sysroot = options->paths.sysroot;
    if (options->logs.count == 0 && options->has_vs)
        fail_on_sides("there is no log after --vs");
    if (options->logs.count == 0)
        ARRAY_PUSH(&options->logs, "prof.out");
    inputs_protect_files(options->output_path, &options->logs, &options->base_logs);
    bool is_format_named = options->format != NULL;
    choose_format(options);
    if (options->format && (options->format->flags & FORMAT_NEEDS_LOCKS))
        choose_lock_metric(options);
    if (options->filter.from_ns >= options->filter.to_ns)
        fail_usage("--to must be later than --from");
    if ((options->normalize || options->gate.is_set) && options->base_logs.count == 0)
        fail_usage("%s needs a comparison: BEFORE... --vs AFTER..., or --diff BASE",
                   options->normalize ? "--normalize" : "--fail-above");
    if (options->normalize && options->gate.is_set)
        fail_usage("--fail-above checks the total, which --normalize makes equal; leave one out");
    if (options->base_logs.count > 0 && !(options->format->flags & FORMAT_TAKES_DIFF))
        fail_usage("a comparison works with these formats only: %s%s",
                   list_formats(FORMAT_TAKES_DIFF),
                   is_format_named ? ""
                                   : text_format("; the ending of %s means %s, so add --format",
                                                 options->output_path, options->format->name));
    if (options->format && (options->format->flags & FORMAT_IS_GZIPPED) && !options->output_path &&
        isatty(STDOUT_FILENO))
        fail_usage("%s is a binary format: name a file with -o", options->format->name);
}

void options_deinit(struct options *options) {
    free(options->logs.items);
    free(options->base_logs.items);
    free(options->paths.debug_folders.items);
    free(options->source_paths.moved_trees.items);
    free(options->filter.pids.items);
    free(options->filter.ranks.items);
    free(options->filter.process_globs.items);
    free(options->filter.thread_globs.items);
    free(options->filter.focus.items);
    free(options->filter.ignore.items);
}

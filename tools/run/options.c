#include "run/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <libprof/version.h>
#include <stdio.h>
#include <string.h>

#include "base/arguments.h"
#include "base/endings.h"
#include "common/settings/table.h"
#include "run/paths.h"

// What getopt_long returns: a letter, one of these, or FIRST_SETTING plus a setting's row.
enum { NO_EMBED = 256, REPEAT, PID, FIRST_SETTING };

static const struct own_flag {
    const char *name;
    int code;
    const char *meaning, *value_name;
} own_flags[] = {
    {"pid", PID, "record these running processes and their children, until Ctrl-C", "PIDS"},
    {"report", 'r', "afterwards, print the report on stderr", NULL},
    {"repeat", REPEAT, "run the command N times, with the logs NAME.1.prof, NAME.2.prof...", "N"},
    {"no-embed", NO_EMBED, "do not add the functions' names to the log", NULL},
    {"quiet", 'q', "do not show progress, or say where the log is", NULL},
    {"help", 'h', "print this text", NULL},
    {"version", 'V', "print the version", NULL},
};

static struct settings scratch; // for trying values out

// "stack-limit" for PROFILE_STACK_LIMIT.
static const char *flag_of(const struct setting *setting) {
    const char *flag = "";
    for (const char *at = setting->variable + strlen(SETTING_PREFIX); *at; at++)
        flag = raw_format("%s%c", flag, *at == '_' ? '-' : tolower(*at));
    return flag;
}

static const struct setting *setting_named(const char *flag) {
    for (size_t i = 0; i < setting_count; i++)
        if (strcmp(flag_of(&setting_table[i]), flag) == 0)
            return &setting_table[i];
    return NULL;
}

// PROFILE_HELP has no flag, since --help says the same.
static bool has_flag(const struct setting *setting) { return setting != setting_named("help"); }

// The shell completion reads its choices from this.
static const char *value_shape(const struct setting *setting) {
    if (setting->kind == KIND_SWITCH)
        return "";
    if (setting->kind != KIND_WORD && setting->kind != KIND_WORD_SET)
        return setting->kind == KIND_PATTERN ? " PATH" : " VALUE";
    const char *shape = "";
    for (const struct word *word = setting->words; word->name; word++)
        shape = raw_format("%s%s%s", shape, shape[0] ? "|" : " ", word->name);
    return shape;
}

static void print_help(void) {
    puts("Usage: prof-run [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
         "       prof-run [OPTIONS] --pid PID[,PID...]\n"
         "Runs a command under the profiler, with all the processes that it starts,\n"
         "or records processes that are running already.\n"
         "If the name after -o ends like a format of prof-dump, such as .html or .svg, it makes\n"
         "that file and keeps the log beside it as NAME" LOG_ENDING ".\n"
         "\nOptions:");
    for (const struct own_flag *flag = own_flags; flag < own_flags + COUNT_OF(own_flags); flag++)
        printf("  %-4s--%-10s%s\n", flag->code < NO_EMBED ? text_format("-%c,", flag->code) : "",
               flag->value_name ? text_format("%s %s", flag->name, flag->value_name) : flag->name,
               flag->meaning);
    puts("\nSettings:");
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        if (!has_flag(row))
            continue;
        printf("  %-4s--%s%s\n          %s\n", row == setting_named("out") ? "-o," : "",
               flag_of(row), value_shape(row), row->meaning);
        if (row->kind != KIND_SWITCH)
            printf("          takes %s\n", row->accepts);
        printf("          default: %s, or else %s\n", row->variable, setting_default(row));
    }
    puts("\nExamples:\n"
         "  prof-run --report -- ./app\n"
         "  prof-run -o app.html -- ./app\n"
         "  prof-run --mode wall -o app.prof -- ./app\n"
         "  prof-run --pid 4321 --duration 10s --report\n"
         "  prof-run --repeat 5 -o before.prof -- ./app");
}

static _Noreturn void finish_printing(void) {
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
    exit(0);
}

static void set_variable(const struct setting *setting, const char *value) {
    struct text text = text_trimmed(value, strlen(value));
    if (text.length == 0 || !setting_apply(setting, text, &scratch))
        fail_usage("--%s takes %s, not '%s'", flag_of(setting), setting_wants(setting, text),
                   value);
    if (setenv(setting->variable, value, true) != 0)
        fail("cannot set %s: %s", setting->variable, strerror(errno));
}

// NULL when the variable is unset or empty.
static const char *value_in_force(const struct setting *setting) {
    const char *value = getenv(setting->variable);
    struct text text = text_trimmed(value ? value : "", value ? strlen(value) : 0);
    return text.length ? text_raw(text.start, text.length) : NULL;
}

// For a quantity whose default is 0.
static bool is_set(const char *name, const uint64_t *field_in_scratch) {
    const struct setting *setting = setting_named(name);
    const char *value = value_in_force(setting);
    return value && setting_apply(setting, (struct text){value, strlen(value)}, &scratch) &&
           *field_in_scratch > 0;
}

// Takes what ps, pidof and pgrep print, too.
static void add_pids(struct options *options, const char *list) {
    static const char SPACE[] = " \t\r\n";
    const char *at = list + strspn(list, SPACE);
    do {
        char *end;
        long pid = isdigit((unsigned char)*at) ? strtol(at, &end, 10) : 0;
        if (pid <= 0 || pid > INT32_MAX || (*end && *end != ',' && !strchr(SPACE, *end)))
            fail_usage("--pid takes process ids with commas between them, not '%s'", list);
        ARRAY_PUSH(&options->pids, (pid_t)pid);
        at = end + strspn(end, SPACE);
        at += *at == ',';
        at += strspn(at, SPACE);
    } while (*at);
}

static bool is_pid_list(const char *word) {
    return isdigit((unsigned char)word[0]) && !word[strspn(word, "0123456789,")];
}

static void check_attaching(const struct options *options) {
    if (options->command[0])
        fail_usage("give either --pid or a command, and not both");
    if (options->repeats)
        fail_usage("--repeat needs a command, so it does not go with --pid");
    if (is_set("mode", &scratch.modes) && (scratch.modes & (MODE_HEAP | MODE_LOCKS)))
        fail_usage("--pid works in the modes cpu and wall; for heap or locks, start the program "
                   "under prof-run");
    if (options->starts_later && scratch.start_ns == START_MANUAL && !options->toggle)
        fail_usage("with --pid, --start manual needs --toggle");
}

static void handle(struct options *options, int code, const char *word) {
    options->wants_report |= code == 'r';
    options->is_quiet |= code == 'q';
    options->skips_embedding |= code == NO_EMBED;
    if (code == PID)
        add_pids(options, optarg);
    if (code == REPEAT)
        options->repeats = parse_positive("--repeat", optarg);
    if (code == 'o')
        set_variable(setting_named("out"), optarg);
    if (code >= FIRST_SETTING)
        set_variable(&setting_table[code - FIRST_SETTING], optarg ? optarg : "1");
    if (code == 'h')
        print_help();
    if (code == 'V')
        puts("prof-run (libprof) " LIBPROF_VERSION);
    if (code == 'h' || code == 'V')
        finish_printing();
    if (code == '?' || code == ':')
        fail_on_option(code, word);
}

static void parse(struct options *options, int argument_count, char **arguments) {
    struct option flags[MOST_SETTINGS + COUNT_OF(own_flags) + 2] = {
        {"output", required_argument, NULL, 'o'}}; // as prof-dump spells it
    struct option *next = flags + 1;
    for (size_t i = 0; i < COUNT_OF(own_flags); i++)
        *next++ = (struct option){own_flags[i].name,
                                  own_flags[i].value_name ? required_argument : no_argument, NULL,
                                  own_flags[i].code};
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *row = &setting_table[i];
        int need = row->kind == KIND_SWITCH ? optional_argument : required_argument;
        if (has_flag(row))
            *next++ = (struct option){flag_of(row), need, NULL, FIRST_SETTING + (int)i};
    }
    for (int code; (code = next_option(argument_count, arguments, "+:o:rqhV", flags)) != -1;) {
        handle(options, code, arguments[optind - 1]);
        while (code == PID && optind < argument_count && is_pid_list(arguments[optind]))
            add_pids(options, arguments[optind++]); // as from --pid $(pidof nginx)
    }
    if (optind >= argument_count && options->pids.count == 0)
        fail_usage("name a command to profile: prof-run -- ./app");
    options->command = arguments + optind;
}

void options_init(struct options *options, int argument_count, char **arguments) {
    *options = (struct options){0};
    parse(options, argument_count, arguments);
    const struct setting *out = setting_named("out");
    const char *pattern = value_in_force(out);
    pattern = pattern ? pattern : out->fallback;
    set_variable(out, pattern); // which checks an inherited one
    if (strcmp(pattern, "-") == 0)
        fail_usage("-o takes the name of a file; for standard output, write /dev/stdout");
    const char *ending = ending_of(pattern).start;
    if (!ending)
        refuse_foreign_ending(pattern, LOG_ENDING " for a log, ");
    options->export_ending = ending;
    options->log_pattern =
        ending ? raw_format("%.*s" LOG_ENDING, (int)(ending - pattern), pattern) : pattern;
    options->starts_later = is_set("start", &scratch.start_ns);
    options->toggle = is_set("toggle", &scratch.toggle) ? (int)scratch.toggle : 0;
    if (options->pids.count > 0)
        check_attaching(options);
    if (is_set("rotate", &scratch.rotate_ns) && !pattern_has(pattern, "t"))
        fail_usage("--rotate needs %%t in the log's path: -o 'app.%%t" LOG_ENDING "'");
}

#include "common/settings/table.h"

#include <string.h>

#include "common/settings/signals.h"

#define PREFIX SETTING_PREFIX
#define KIB UINT64_C(1024)
#define SECOND UINT64_C(1000000000)
#define DAY (86400 * SECOND)

static const struct word rates[] = {{"", 1}, {"Hz", 1}, {"k", 1000}, {"kHz", 1000}, {0}};
static const struct word sizes[] = {
    {"", 1},
    {"B", 1},
    {"bytes", 1},
    {"k", KIB},
    {"kB", KIB},
    {"KiB", KIB},
    {"M", KIB << 10},
    {"MB", KIB << 10},
    {"MiB", KIB << 10},
    {"G", KIB << 20},
    {"GB", KIB << 20},
    {"GiB", KIB << 20},
    {0},
};
static const struct word durations[] = {
    {"", SECOND},
    {"us", SECOND / 1000000},
    {"ms", SECOND / 1000},
    {"s", SECOND},
    {"sec", SECOND},
    {"m", 60 * SECOND},
    {"min", 60 * SECOND},
    {"h", 3600 * SECOND},
    {"d", DAY},
    {0},
};
static const struct word never[] = {{"never", 0}, {"off", 0}, {"0", 0}, {0}};
static const struct word endless[] = {{"forever", 0}, {"none", 0}, {"off", 0}, {"0", 0}, {0}};
static const struct word starts[] = {{"now", 0}, {"manual", START_MANUAL}, {0}};
static const struct word stacks[] = {
    {"native", STACKS_NATIVE}, {"labels", STACKS_LABELS}, {"combined", STACKS_COMBINED}, {0}};
static const struct word switches[] = {{"1", 1},     {"yes", 1}, {"on", 1}, {"true", 1},
                                       {"y", 1},     {"0", 0},   {"no", 0}, {"off", 0},
                                       {"false", 0}, {"n", 0},   {0}};
static const struct word modes[] = {
    {"cpu", MODE_CPU}, {"wall", MODE_WALL}, {"heap", MODE_HEAP}, {"locks", MODE_LOCKS}, {0}};
static const struct word automatic[] = {{"auto", HEAP_INTERVAL_AUTO}, {0}};
static const struct word clocks[] = {
    {"auto", CLOCK_CHOICE_AUTO}, {"timer", CLOCK_CHOICE_TIMER}, {"perf", CLOCK_CHOICE_PERF}, {0}};
static const struct word methods[] = {
    {"cfi", METHOD_CFI},
    {"fp", METHOD_FRAME_POINTER},
    {"scan", METHOD_SCAN},
    {"all", METHOD_CFI | METHOD_FRAME_POINTER | METHOD_SCAN},
    {0},
};

#define FIELD(name) offsetof(struct settings, name)

const struct setting setting_table[] = {
    {PREFIX "OUT", FIELD(out), KIND_PATTERN, .fallback = "prof.out",
     .accepts = "a path, in which % comes only as %p, %e, %h, %t or %%",
     .meaning = "the log; %p is the pid, %e the program, %h the host and %t the start"},
    {PREFIX "HZ", FIELD(hz), KIND_QUANTITY, rates, 1, 20000, .fallback = "1000",
     .accepts = "a rate from 1 to 20000", .meaning = "samples per second, for each thread"},
    {PREFIX "MODE", FIELD(modes), KIND_WORD_SET, modes, .rivals = MODE_CPU | MODE_WALL,
     .fallback = "cpu",
     .accepts = "cpu, wall, heap, locks, or a list with only one of cpu and wall, as in cpu,heap",
     .meaning = "cpu counts the time that threads run, wall also their waits, heap their memory, "
                "locks who waits for whom"},
    {PREFIX "HEAP_INTERVAL", FIELD(heap_interval_bytes), KIND_QUANTITY, sizes, 1,
     MOST_HEAP_INTERVAL, .other_words = automatic, .fallback = "auto",
     .accepts = "auto, or a size from 1 to 64M",
     .meaning = "the mean bytes between heap samples; 1 records every allocation"},
    {PREFIX "CLOCK", FIELD(clock), KIND_WORD, clocks, .fallback = "auto",
     .accepts = "auto, timer or perf",
     .meaning = "timer uses no perf events; perf tries them even under a seccomp filter"},
    {PREFIX "STACKS", FIELD(stacks), KIND_WORD, stacks, .fallback = "combined",
     .accepts = "native, labels or combined",
     .meaning = "native functions; labels and Python or JavaScript; or all, with Java"},
    {PREFIX "STACK_LIMIT", FIELD(stack_limit_bytes), KIND_QUANTITY, sizes, KIB, KIB << 20,
     .fallback = "8M", .accepts = "a size from 1k to 1G",
     .meaning = "the most stack bytes copied for one sample"},
    {PREFIX "UNWIND", FIELD(unwind_methods), KIND_WORD_SET, methods, .fallback = "cfi,fp,scan",
     .accepts = "a comma-separated list of cfi, fp and scan",
     .meaning = "how stacks are walked: unwind tables, frame pointers, a checked scan"},
    {PREFIX "DEBUG_DIRS", FIELD(debug_dirs), KIND_TEXT, .fallback = "",
     .accepts = "colon-separated folders",
     .meaning = "where separate debug files are looked for, before the system's"},
    {PREFIX "THREADS", FIELD(threads), KIND_TEXT, .fallback = "",
     .accepts = "comma-separated globs",
     .meaning = "record only threads with such names, as in worker*,io", .when_empty = "all"},
    {PREFIX "START", FIELD(start_ns), KIND_QUANTITY, durations, 0, 365 * DAY, .other_words = starts,
     .fallback = "now", .accepts = "now, manual, or a delay such as 5s",
     .meaning = "when to start; manual waits for prof_start or the toggle"},
    {PREFIX "DURATION", FIELD(duration_ns), KIND_QUANTITY, durations, SECOND / 1000, 365 * DAY,
     .other_words = endless, .fallback = "forever",
     .accepts = "forever, or a time of at least 1ms, such as 500ms, 30s or 2m",
     .meaning = "stop this long after each start or resume"},
    {PREFIX "TOGGLE", FIELD(toggle), KIND_SIGNAL, .fallback = "none",
     .accepts = "none, or a signal that is free for it, such as USR2, 12 or RTMIN+3",
     .meaning = "a signal that starts, pauses and resumes a process and its descendants"},
    {PREFIX "ROTATE", FIELD(rotate_ns), KIND_QUANTITY, durations, SECOND, 365 * DAY,
     .other_words = never, .fallback = "never",
     .accepts = "never, or a time of at least 1s, such as 60s or 1h",
     .meaning = "begin a new self-contained log this often; the path needs %t"},
    {PREFIX "HELP", FIELD(help), KIND_SWITCH, switches, .fallback = "0", .accepts = "1 or 0",
     .meaning = "print this table"},
    {PREFIX "VERBOSE", FIELD(verbose), KIND_SWITCH, switches, .fallback = "0", .accepts = "1 or 0",
     .meaning = "print what the profiler does"},
};

const size_t setting_count = sizeof setting_table / sizeof *setting_table;
_Static_assert(sizeof setting_table / sizeof *setting_table <= MOST_SETTINGS, "raise the limit");

static bool has_known_placeholders(struct text text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.start[i] == '%' && (++i == text.length || !strchr("peht%", text.start[i])))
            return false;
    return true;
}

bool setting_apply(const struct setting *setting, struct text text, struct settings *settings) {
    void *field = (char *)settings + setting->offset;
    uint64_t *number = field;
    switch (setting->kind) {
    case KIND_PATTERN:
        return has_known_placeholders(text) && text_store(field, text);
    case KIND_TEXT:
        return text_store(field, text);
    case KIND_SWITCH:
    case KIND_WORD:
        return value_of_word(text, setting->words, number);
    case KIND_WORD_SET:
        return value_of_word_set(text, setting->words, number) &&
               (!setting->rivals || (*number & setting->rivals) != setting->rivals);
    case KIND_SIGNAL:
        return value_of_signal(text, number);
    case KIND_QUANTITY:
        if (setting->other_words && value_of_word(text, setting->other_words, number))
            return true;
        return value_of_quantity(text, setting->words, number) && *number >= setting->least &&
               *number <= setting->most;
    }
    return false;
}

const char *setting_wants(const struct setting *setting, struct text refused) {
    bool is_unclear =
        setting->kind == KIND_QUANTITY && value_reads_two_ways(refused, setting->words);
    return is_unclear ? VALUE_ONE_WAY : setting->accepts;
}

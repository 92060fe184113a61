#include "settings.h"

#include <string.h>

#include "channel/hash.h"
#include "environment.h"
#include "libprof/log_format.h"
#include "setting_values.h"

#define PREFIX "PROFILE_"
#define KIB UINT64_C(1024)

enum kind { KIND_PATTERN, KIND_TEXT, KIND_WORD, KIND_WORD_SET, KIND_QUANTITY };

struct setting {
    const char *variable;
    size_t offset; // of a uint64_t, or of PATH_MAX characters for a pattern or text
    enum kind kind;
    const struct word *words;
    uint64_t least, most;
    const char *fallback, *accepts, *meaning;
};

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
static const struct word switches[] = {{"1", 1},     {"yes", 1}, {"on", 1}, {"true", 1},
                                       {"y", 1},     {"0", 0},   {"no", 0}, {"off", 0},
                                       {"false", 0}, {"n", 0},   {0}};
static const struct word modes[] = {{"cpu", LOG_MODE_CPU}, {"wall", LOG_MODE_WALL}, {0}};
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

static const struct setting table[] = {
    {PREFIX "OUT", FIELD(out), KIND_PATTERN, .fallback = "prof.out",
     .accepts = "a path, in which % comes only as %p, %e, %h, %t or %%",
     .meaning = "the log; %p is the pid, %e the program, %h the host and %t the start"},
    {PREFIX "HZ", FIELD(hz), KIND_QUANTITY, rates, 1, 20000, .fallback = "1000",
     .accepts = "a rate from 1 to 20000", .meaning = "samples per second, for each thread"},
    {PREFIX "MODE", FIELD(mode), KIND_WORD, modes, .fallback = "cpu", .accepts = "cpu or wall",
     .meaning = "cpu counts the time that threads run; wall also the time that they wait"},
    {PREFIX "CLOCK", FIELD(clock), KIND_WORD, clocks, .fallback = "auto",
     .accepts = "auto, timer or perf",
     .meaning = "timer uses no perf events; perf tries them even under a seccomp filter"},
    {PREFIX "STACK_LIMIT", FIELD(stack_limit_bytes), KIND_QUANTITY, sizes, KIB, KIB << 20,
     .fallback = "8M", .accepts = "a size from 1k to 1G",
     .meaning = "the most stack bytes copied for one sample"},
    {PREFIX "UNWIND", FIELD(unwind_methods), KIND_WORD_SET, methods, .fallback = "cfi,fp,scan",
     .accepts = "a comma-separated list of cfi, fp and scan",
     .meaning = "how stacks are walked: unwind tables, frame pointers, a checked scan"},
    {PREFIX "DEBUG_DIRS", FIELD(debug_dirs), KIND_TEXT, .fallback = "",
     .accepts = "colon-separated folders",
     .meaning = "where separate debug files are looked for, before the system's"},
    {PREFIX "HELP", FIELD(help), KIND_WORD, switches, .fallback = "0", .accepts = "1 or 0",
     .meaning = "print this table"},
    {PREFIX "VERBOSE", FIELD(verbose), KIND_WORD, switches, .fallback = "0", .accepts = "1 or 0",
     .meaning = "print what the profiler does"},
};

#define SETTING_COUNT (sizeof table / sizeof *table)

static bool has_known_placeholders(struct text text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.start[i] == '%' && (++i == text.length || !strchr("peht%", text.start[i])))
            return false;
    return true;
}

static bool store_text(char *field, struct text text) {
    if (text.length >= PATH_MAX)
        return false;
    memcpy(field, text.start, text.length);
    field[text.length] = '\0';
    return true;
}

static bool apply(const struct setting *setting, struct text text, struct settings *settings) {
    void *field = (char *)settings + setting->offset;
    uint64_t *number = field;
    switch (setting->kind) {
    case KIND_PATTERN:
        return has_known_placeholders(text) && store_text(field, text);
    case KIND_TEXT:
        return store_text(field, text);
    case KIND_WORD:
        return value_of_word(text, setting->words, number);
    case KIND_WORD_SET:
        return value_of_word_set(text, setting->words, number);
    case KIND_QUANTITY:
        return value_of_quantity(text, setting->words, number) && *number >= setting->least &&
               *number <= setting->most;
    }
    return false;
}

static struct text given_text(const struct setting *setting, char *const *environment) {
    const char *value = environment_find(environment, setting->variable);
    return value ? text_trimmed(value, strlen(value)) : (struct text){"", 0};
}

static char *list_setting(char *at, const char *end, const char *name, struct text value) {
    if (strlen(name) + value.length + 3 > (size_t)(end - at))
        return at;
    for (; *name; name++)
        *at++ = (char)(*name == '_' ? '_' : *name - 'A' + 'a');
    *at++ = '\0';
    at = mempcpy(at, value.start, value.length);
    *at++ = '\0';
    return at;
}

static void print_help(const struct text *in_force, settings_printer *print) {
    print("settings, with the values in force:");
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        print("  %s=%.*s", table[i].variable, (int)in_force[i].length, in_force[i].start);
        print("      %s", table[i].meaning);
        print("      takes %s; default: %s", table[i].accepts,
              *table[i].fallback ? table[i].fallback : "none");
    }
}

void settings_read(struct settings *settings, char *const *environment, settings_printer *print) {
    enum { MOST_QUOTED_BYTES = 200 };
    struct text in_force[SETTING_COUNT];
    char *listed = settings->listing, *listing_end = listed + sizeof settings->listing;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const struct setting *setting = &table[i];
        struct text text = given_text(setting, environment);
        if (text.length == 0 || !apply(setting, text, settings)) {
            if (text.length > 0 && print)
                print("%s is \"%.*s\", but takes %s; using %s", setting->variable,
                      (int)(text.length < MOST_QUOTED_BYTES ? text.length : MOST_QUOTED_BYTES),
                      text.start, setting->accepts,
                      *setting->fallback ? setting->fallback : "none");
            text = (struct text){setting->fallback, strlen(setting->fallback)};
            apply(setting, text, settings);
        }
        in_force[i] = text;
        listed = list_setting(listed, listing_end, setting->variable + strlen(PREFIX), text);
    }
    settings->listing_bytes = (size_t)(listed - settings->listing);
    const char *hold = environment_find(environment, "LIBPROF_TEST_HOLD");
    store_text(settings->test_hold_path,
               hold ? (struct text){hold, strlen(hold)} : (struct text){"", 0});
    if (settings->help && print)
        print_help(in_force, print);
}

uint64_t settings_fingerprint(char *const *environment) {
    uint64_t hash = 0;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        struct text text = given_text(&table[i], environment);
        hash = hash_bytes(hash, text.start, text.length);
    }
    return hash;
}

#include "settings.h"

#include <string.h>

#include "channel/hash.h"
#include "environment.h"
#include "settings/table.h"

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
    for (size_t i = 0; i < setting_count; i++) {
        print("  %s=%.*s", setting_table[i].variable, (int)in_force[i].length, in_force[i].start);
        print("      %s", setting_table[i].meaning);
        print("      takes %s; default: %s", setting_table[i].accepts,
              *setting_table[i].fallback ? setting_table[i].fallback : "none");
    }
}

void settings_read(struct settings *settings, char *const *environment, settings_printer *print) {
    enum { MOST_QUOTED_BYTES = 200 };
    struct text in_force[MOST_SETTINGS];
    char *listed = settings->listing, *listing_end = listed + sizeof settings->listing;
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        struct text text = given_text(setting, environment);
        if (text.length == 0 || !setting_apply(setting, text, settings)) {
            if (text.length > 0 && print)
                print("%s is \"%.*s\", but takes %s; using %s", setting->variable,
                      (int)(text.length < MOST_QUOTED_BYTES ? text.length : MOST_QUOTED_BYTES),
                      text.start, setting->accepts,
                      *setting->fallback ? setting->fallback : "none");
            text = (struct text){setting->fallback, strlen(setting->fallback)};
            setting_apply(setting, text, settings);
        }
        in_force[i] = text;
        listed =
            list_setting(listed, listing_end, setting->variable + strlen(SETTING_PREFIX), text);
    }
    settings->listing_bytes = (size_t)(listed - settings->listing);
    const char *hold = environment_find(environment, "LIBPROF_TEST_HOLD");
    text_store(settings->test_hold_path,
               hold ? (struct text){hold, strlen(hold)} : (struct text){"", 0});
    if (settings->help && print)
        print_help(in_force, print);
}

uint64_t settings_fingerprint(char *const *environment) {
    uint64_t hash = 0;
    for (size_t i = 0; i < setting_count; i++) {
        struct text text = given_text(&setting_table[i], environment);
        hash = hash_bytes(hash, text.start, text.length);
    }
    return hash;
}

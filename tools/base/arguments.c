#include "base/arguments.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

// Whether `text` names a flag up to any "=", whole or by three letters or more.
static bool names_flag(const char *text, const struct option *flags) {
    size_t length = strcspn(text, "=");
    for (const struct option *flag = flags; flag->name; flag++)
        if (strncmp(flag->name, text, length) == 0 && (length >= 3 || !flag->name[length]))
            return true;
    return false;
}

// As getopt_long reads them, -output=a.html would write the file "utput=a.html", -o=a.html the file
// "=a.html", and -o --no-source the file "--no-source".
int next_option(int count, char **arguments, const char *letters, const struct option *flags) {
    int at = optind;
    while (at < count && (arguments[at][0] != '-' || !arguments[at][1]))
        at++;
    const char *word = at < count ? arguments[at] : "--", *next_word = arguments[at + (at < count)];
    enum { NO_OPTION = 1 };
    int code = getopt_long(count, arguments, letters, flags, NULL);
    if (code == -1 || code == NO_OPTION)
        return code;
    bool has_one_dash = word[1] != '-';
    if (has_one_dash && strcmp(word, "-help") != 0 && names_flag(word + 1, flags))
        fail_usage("%s needs two dashes: write -%s", word, word);
    if (optarg && optarg == next_word && text_starts_with(optarg, "--") &&
        names_flag(optarg + 2, flags))
        fail_usage("%s needs a value before %s", word, optarg);
    if (has_one_dash && optarg == word + 2 && *optarg == '=')
        optarg++;
    return code;
}

uint32_t parse_positive(const char *option, const char *value) {
    char *end;
    long long number = strtoll(value, &end, 10);
    if (end == value || end[strspn(end, " \t\r\n")] || number <= 0 || number > UINT32_MAX)
        fail_usage("%s takes a whole number above 0, not '%s'", option, value);
    return (uint32_t)number;
}

_Noreturn void fail_on_option(int code, const char *word) {
    if (code == ':')
        fail_usage("%s needs a value", word);
    if (!text_starts_with(word, "--") && optopt)
        fail_usage("there is no option -%c", optopt);
    if (optopt)
        fail_usage("%.*s takes no value", (int)strcspn(word, "="), word);
    fail_usage("there is no option %s, or it is short for more than one", word);
}

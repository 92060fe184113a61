// What the commands share in reading their options. Wrong usage ends the program.
#ifndef BASE_ARGUMENTS_H
#define BASE_ARGUMENTS_H

#include <getopt.h>
#include <stdint.h>

// Like getopt_long, but takes -o=FILE as it is meant. It refuses a long option with one dash, and
// one that stands where a value belongs.
int next_option(int count, char **arguments, const char *letters, const struct option *flags);

uint32_t parse_positive(const char *option, const char *value);

// Explains a ':' or a '?' from getopt_long. `word` is the argument that it stopped at.
_Noreturn void fail_on_option(int code, const char *word);

#endif

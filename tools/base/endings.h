// Which format a file's name asks for. prof-run links this without the formats themselves.
#ifndef BASE_ENDINGS_H
#define BASE_ENDINGS_H

#include <stdbool.h>
#include <stddef.h>

struct ending {
    const char *start; // within the path; NULL when the ending names no format
    size_t row;        // of format_rows.h
};

// Of several endings that fit, the longest wins. Each may have a further .gz.
struct ending ending_of(const char *path);

// Whether the path ends in .gz, in any letter case.
bool ending_is_gzip(const char *path);

// Ends the program if the path promises a kind of file that is not written here, such as .png.
// `other_choice` starts the message's list of endings.
void refuse_foreign_ending(const char *path, const char *other_choice);

#endif

#include "profile/model/paths.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { ESCAPE_BYTES = sizeof "\\xNN" - 1 };

// Returns 0 unless cleaning could have written what stands here.
static unsigned long escaped_byte(const char *at) {
    if (!text_starts_with(at, "\\x") || !isxdigit((unsigned char)at[2]) ||
        !isxdigit((unsigned char)at[3]))
        return 0;
    unsigned long byte = strtoul((char[]){at[2], at[3], '\0'}, NULL, 16);
    return byte < ' ' || byte > '~' ? byte : 0;
}

const char *path_before_cleaning(const char *path) {
    unsigned char *bytes = allocate(strlen(path) + 1, 1);
    size_t length = 0;
    for (const char *at = path; *at;) {
        unsigned long byte = escaped_byte(at);
        bytes[length++] = byte ? (unsigned char)byte : (unsigned char)*at;
        at += byte ? ESCAPE_BYTES : 1;
    }
    const char *raw = text_raw(bytes, length);
    free(bytes);
    return raw;
}

#include "dump/formats.h"

#include <string.h>

#include "dump/exports/exports.h"
#include "dump/views/views.h"

const struct format formats[] = {
    {"report", ".txt", FORMAT_TAKES_DIFF | FORMAT_SHOWS_NOTES, write_report,
     "one screen: quality, top functions, hottest paths"},
    {"tree", NULL, 0, write_tree, "the call tree"},
    {"callers", NULL, 0, write_callers, "the inverted tree: hot functions and who calls them"},
    {"lines", NULL, FORMAT_NEEDS_LINES, write_lines, "hot source lines"},
    {"asm", NULL, FORMAT_NEEDS_LINES, write_assembly, "hot instructions, through objdump"},
    {"threads", NULL, 0, write_threads, "time per program, process and thread"},
    {"folded", ".folded", 0, write_folded, "root;...;leaf MICROSECONDS, for flame graph tools"},
    {"info", NULL, FORMAT_NEEDS_NO_DWARF, write_info, "facts about the recording, as JSON"},
    {"html", ".html", FORMAT_NEEDS_SAMPLES | FORMAT_TAKES_DIFF, write_html,
     "a page with a flame graph, a timeline and a table"},
    {"pprof", ".pb.gz", FORMAT_NEEDS_LINES | FORMAT_IS_GZIPPED, write_pprof, "for go tool pprof"},
    {"firefox", ".json", FORMAT_NEEDS_SAMPLES | FORMAT_NEEDS_LINES, write_firefox,
     "for the Firefox Profiler"},
    {"speedscope", ".speedscope.json", FORMAT_NEEDS_SAMPLES | FORMAT_NEEDS_LINES, write_speedscope,
     "for speedscope"},
};

const size_t format_count = COUNT_OF(formats);

const struct format *format_named(const char *name) {
    for (size_t i = 0; i < format_count; i++)
        if (strcasecmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

static size_t length_without_gz(const char *text) {
    size_t length = strlen(text);
    return length >= 3 && strcasecmp(text + length - 3, ".gz") == 0 ? length - 3 : length;
}

const struct format *format_for_path(const char *path) {
    const struct format *best = NULL;
    size_t path_length = length_without_gz(path), best_length = 0;
    for (size_t i = 0; i < format_count; i++) {
        size_t length = formats[i].ending ? length_without_gz(formats[i].ending) : 0;
        if (length > best_length && length <= path_length &&
            strncasecmp(path + path_length - length, formats[i].ending, length) == 0) {
            best = &formats[i];
            best_length = length;
        }
    }
    return best;
}

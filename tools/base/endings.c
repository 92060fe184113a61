#include "base/endings.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const char *const endings[] = {
#define FORMAT(name, ending, ...) ending,
#include "base/format_rows.h"
};

static size_t length_without_gz(const char *text) {
    size_t length = strlen(text);
    return length >= 3 && strcasecmp(text + length - 3, ".gz") == 0 ? length - 3 : length;
}

bool ending_is_gzip(const char *path) { return path[length_without_gz(path)] != '\0'; }

struct ending ending_of(const char *path) {
    struct ending best = {NULL, 0};
    size_t path_length = length_without_gz(path), best_length = 0;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = endings[i] ? length_without_gz(endings[i]) : 0;
        if (length > best_length && length <= path_length &&
            strncasecmp(path + path_length - length, endings[i], length) == 0) {
            best = (struct ending){path + path_length - length, i};
            best_length = length;
        }
    }
    return best;
}

void refuse_foreign_ending(const char *path, const char *other_choice) {
    static const char foreign[] =
        " .png .jpg .jpeg .gif .webp .bmp .tif .tiff .pdf .ps .eps .svgz .dot .gv .htm .xhtml .xml"
        " .yaml .yml .toml .jsonl .ndjson .tsv .xls .xlsx .ods .doc .docx .markdown .text .db "
        ".sqlite"
        " .parquet .gz .tgz .tar .zip .xz .bz2 .zst .lz4 .7z .pb .pprof .proto .jfr .callgrind"
        " .cachegrind .cpuprofile .collapsed .speedscope .flamegraph .perfetto .pftrace .nettrace "
        ".etl ";
    const char *name = text_base_name(path), *ending = strrchr(name, '.');
    if (!ending || !strcasestr(foreign, text_format(" %s ", ending)))
        return;
    const char *list = "";
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        list = endings[i] ? text_join(list, endings[i]) : list;
    fail_usage("cannot write a %s file; end the name in %s%s%s", ending, other_choice,
               other_choice[0] ? "or in " : "", list);
}

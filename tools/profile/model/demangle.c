#include "profile/model/demangle.h"

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares its own
#include <libiberty/demangle.h>

#include "base/memory.h"
#include "base/text.h"
#include "profile/model/manglings.h"

// Back references let a short symbol stand for gigabytes of text, so the demangler is stopped here.
enum { LONGEST_NAME_BYTES = 16 << 10 };

enum { LONGEST_SYMBOL_BYTES = 12 << 10, LARGE_STACK_BYTES = 512 << 20 };

struct name_buffer {
    char bytes[LONGEST_NAME_BYTES];
    size_t length;
    jmp_buf when_full;
};

static void append(const char *piece, size_t length, void *context) {
    struct name_buffer *buffer = context;
    if (length > sizeof buffer->bytes - buffer->length)
        longjmp(buffer->when_full, 1);
    if (length > 0) // an empty name in a Rust symbol comes as NULL
        memcpy(buffer->bytes + buffer->length, piece, length);
    buffer->length += length;
}

struct demangling {
    const char *symbol;
    int options;
    const char *name;
};

static void *run_demangler(void *context) {
    static struct name_buffer buffer;
    struct demangling *job = context;
    buffer.length = 0;
    if (setjmp(buffer.when_full)) {
        job->name = text_format("%.*s...", (int)buffer.length, buffer.bytes);
        return NULL;
    }
    // Rust's older scheme is also valid C++, so Rust goes first.
    if (!rust_demangle_callback(job->symbol, job->options & ~DMGL_NO_RECURSE_LIMIT, append,
                                &buffer)) {
        buffer.length = 0;
        if (!cplus_demangle_v3_callback(job->symbol, job->options, append, &buffer))
            return NULL;
    }
    job->name = text_from_bytes(buffer.bytes, buffer.length);
    return NULL;
}

// libiberty works on the stack, and so refuses C++ symbols beyond a length that template-heavy code
// does reach. Those get a thread whose stack, mostly untouched, holds the quadratic worst case.
static void run_with_large_stack(struct demangling *job) {
    pthread_attr_t attributes;
    pthread_t thread;
    job->options |= DMGL_NO_RECURSE_LIMIT;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, LARGE_STACK_BYTES) == 0 &&
        pthread_create(&thread, &attributes, run_demangler, job) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

// In Rust's newer scheme, "FG" or "DG" and a number declare that many lifetimes. The demangler
// counts through them even where it prints nothing, and so cannot be stopped. The same letters may
// be part of a name or a hash: a trial with another letter in place of the G succeeds only then.
static bool declares_too_many_lifetimes(const char *symbol) {
    if (!text_starts_with(symbol, "_R"))
        return false;
    char *copy = strcpy(allocate(strlen(symbol) + 1, 1), symbol);
    for (char *at = copy + strlen("_R"); (at = strchr(at, 'G')); at++)
        if (strchr("FD", at[-1]) && isalnum((unsigned char)at[1]) &&
            isalnum((unsigned char)at[2]) && isalnum((unsigned char)at[3]))
            *at = 'Z';
    struct demangling trial = {copy, DMGL_ANSI, NULL};
    bool is_in_doubt = strcmp(copy, symbol) != 0;
    if (is_in_doubt)
        run_demangler(&trial);
    free(copy);
    return is_in_doubt && !trial.name;
}

// Returns NULL for a symbol that is not mangled.
static const char *demangle(const char *symbol, int options) {
    struct demangling job = {symbol, options, NULL};
    if (!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R"))
        return strlen(symbol) <= LONGEST_SYMBOL_BYTES
                   ? manglings_decode(symbol, options & DMGL_PARAMS)
                   : NULL;
    if (declares_too_many_lifetimes(symbol))
        return NULL;
    run_demangler(&job);
    size_t length = strlen(symbol);
    if (!job.name && length > DEMANGLE_RECURSION_LIMIT / 2 && length <= LONGEST_SYMBOL_BYTES)
        run_with_large_stack(&job);
    return job.name;
}

// Takes off each ".WORD.NUMBER". The number keeps Go's "main.part" from passing for a clone.
static const char *without_suffixes(const char *symbol, const char *const *words, size_t count) {
    for (const char *dot = strchr(symbol + (symbol[0] == '.'), '.'); dot;
         dot = strchr(dot + 1, '.')) {
        for (size_t i = 0; i < count; i++) {
            if (!text_starts_with(dot + 1, words[i]))
                continue;
            const char *end = dot + 1 + strlen(words[i]);
            if (end[-1] == '.' ? isdigit((unsigned char)*end) : *end == '\0' || *end == '.')
                return text_from_bytes(symbol, (size_t)(dot - symbol));
        }
    }
    return text_from(symbol);
}

const char *demangle_original(const char *symbol) {
    static const char *const clones[] = {"cold",  "localalias", "constprop.",
                                         "isra.", "part.",      "specialized."};
    if (text_starts_with(symbol, "__GI_"))
        symbol += strlen("__GI_");
    return without_suffixes(symbol, clones, COUNT_OF(clones));
}

// Also takes off what makes the symbol of a static or nested function unique.
static const char *without_decoration(const char *symbol) {
    static const char *const marks[] = {"llvm.", "lto_priv.", "__uniq."};
    symbol = without_suffixes(demangle_original(symbol), marks, COUNT_OF(marks));
    const char *dot = strchr(symbol, '.');
    bool is_numbered = dot && dot > symbol && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];
    return is_numbered ? text_from_bytes(symbol, (size_t)(dot - symbol)) : symbol;
}

const char *demangle_name(const char *symbol) {
    bool is_stub = text_ends_with(symbol, "@plt");
    const char *bare = is_stub ? text_from_bytes(symbol, strlen(symbol) - strlen("@plt"))
                               : without_decoration(symbol);
    const char *name = demangle(bare, DMGL_ANSI);
    name = name ? name : bare;
    return is_stub ? text_format("%s@plt", name) : name;
}

const char *demangle_signature(const char *symbol) {
    if (text_ends_with(symbol, "@plt") || demangle_is_rust(symbol))
        return NULL;
    return demangle(without_decoration(symbol), DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}

bool demangle_is_mangled(const char *symbol) {
    return text_starts_with(symbol, "_Z") || demangle(without_decoration(symbol), DMGL_ANSI);
}

bool demangle_is_rust(const char *symbol) {
    enum { HASH_BYTES = sizeof "17h0123456789abcdefE" - 1 };
    if (!text_starts_with(symbol, "_ZN"))
        return text_starts_with(symbol, "_R");
    symbol = without_decoration(symbol);
    if (strlen(symbol) <= HASH_BYTES)
        return false;
    const char *hash = symbol + strlen(symbol) - HASH_BYTES;
    return text_starts_with(hash, "17h") &&
           strcmp(hash + 3 + strspn(hash + 3, "0123456789abcdef"), "E") == 0;
}

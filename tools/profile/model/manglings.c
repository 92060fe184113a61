#include "profile/model/manglings.h"

#include <ctype.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares its own
#include <libiberty/demangle.h>

#include "base/memory.h"
#include "base/name_syntax.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

static const char *text_between(const char *start, const char *end) {
    return text_from_bytes(start, (size_t)(end - start));
}

static const char *take_text(char *allocated) {
    const char *text = allocated ? text_from(allocated) : NULL;
    free(allocated);
    return text;
}

// Back references let a short D symbol stand for gigabytes of text, and its demangler has no way to
// be stopped. It allocates through the two functions below, which take the place of libiberty's.
// When it has had too much they wipe its input, and it gives up.
enum { MOST_D_BYTES = 1 << 20 };
static struct {
    char *symbol;
    size_t allocated_bytes;
} d_job;

void *xrealloc(void *memory, size_t bytes) {
    d_job.allocated_bytes += bytes;
    if (d_job.symbol && d_job.allocated_bytes > MOST_D_BYTES)
        memset(d_job.symbol, 0, strlen(d_job.symbol));
    return reallocate(memory, bytes, 1);
}

// The Ada demangler allows for a name to grow by seven bytes, but one that repeats an attribute
// such as "SO", for 'Output, grows by up to four fifths.
void *xmalloc(size_t bytes) { return xrealloc(NULL, d_job.symbol ? bytes : 2 * bytes); }

static const char *d_signature(const char *symbol) {
    if (!text_starts_with(symbol, "_D"))
        return NULL;
    d_job.symbol = strcpy(allocate(strlen(symbol) + 1, 1), symbol);
    d_job.allocated_bytes = 0;
    const char *signature = take_text(dlang_demangle(d_job.symbol, DMGL_DLANG));
    free(d_job.symbol);
    d_job.symbol = NULL;
    return d_job.allocated_bytes > MOST_D_BYTES ? NULL : signature;
}

// "app.work(int).inner!(long)(long) const" becomes "app.work.inner!(long)".
static const char *d_name(const char *symbol) {
    const char *signature = d_signature(symbol);
    if (!signature)
        return NULL;
    char *name = allocate(strlen(signature) + 1, 1), *out = name;
    for (const char *at = signature; *at;) {
        const char *end = name_find(at, '.'), *list = name_find(at, '(');
        if (list < end && list > at && list[-1] == '!') {
            for (int depth = name_take_token(at, &list); depth > 0 && list < end;)
                depth += name_take_token(at, &list);
        }
        out = mempcpy(out, at, (size_t)((list < end ? list : end) - at));
        *out++ = *end;
        at = end + (*end != '\0');
    }
    return take_text(name);
}

static const char *ada_name(const char *symbol) {
    if (!text_starts_with(symbol, MANGLINGS_ADA_PREFIX))
        return NULL;
    const char *name = take_text(ada_demangle(symbol, DMGL_GNAT));
    return name[0] != '<' ? name : text_from(symbol + strlen(MANGLINGS_ADA_PREFIX));
}

// A procedure of a module: "__solver_MOD_relax" from gfortran, "solver_mp_relax_" from Intel's.
static const char *fortran_name(const char *symbol) {
    const char *mark = strstr(symbol, "_MOD_");
    if (mark && text_starts_with(symbol, "__") && islower((unsigned char)symbol[2]))
        return text_format("%s::%s", text_between(symbol + 2, mark), mark + strlen("_MOD_"));
    const char *end = symbol + strspn(symbol, LOWER_CASE DIGITS "_");
    mark = strstr(symbol, "_mp_");
    if (!mark || symbol[0] == '_' || *end || end[-1] != '_' || end - mark <= 5)
        return NULL;
    return text_format("%s::%s", text_between(symbol, mark), text_between(mark + 4, end - 1));
}

// LLVM's Fortran has "_QMsolverPrelax": a capital before each module, host or procedure.
static const char *flang_name(const char *symbol) {
    if (!text_starts_with(symbol, "_Q"))
        return NULL;
    const char *name = NULL;
    for (const char *at = symbol + 2; *at;) {
        const char *end = at + 1 + strspn(at + 1, LOWER_CASE DIGITS "_");
        if (!strchr("MSFP", *at) || (end == at + 1 && *at != 'F') || (*at == 'P') != (*end == '\0'))
            return NULL;
        if (end > at + 1)
            name = text_format("%s%s%s", name ? name : "", name ? "::" : "",
                               text_between(at + 1, end));
        at = end;
    }
    return name;
}

// Free Pascal has "UNIT$_$CLASS_$__$$_METHOD$TYPE$TYPE$$RESULT". A program's name follows "P$", and
// an enclosing routine stands where the class does, with its own types.
static const char *pascal_name(const char *symbol) {
    const char *mark = strstr(symbol, "_$$_");
    if (!mark)
        return NULL;
    char *name = allocate(strlen(symbol) + 1, 1), *out = name;
    for (const char *at = symbol + (text_starts_with(symbol, "P$") ? 2 : 0); at < mark;) {
        const char *word_end = strchr(at, '$'), *end = word_end;
        while (end < mark && !text_starts_with(end, "$_"))
            end++;
        word_end -= word_end > at && word_end[-1] == '_' && (word_end == end || word_end > mark);
        out = stpcpy(mempcpy(out, at, (size_t)(word_end - at)), ".");
        at = end < mark ? end + 2 + (end[2] == '$') : mark;
    }
    const char *own = mark + strlen("_$$_");
    own += *own == '$'; // an operator
    memcpy(out, own, strcspn(own, "$"));
    return take_text(name);
}

static const char *pascal_signature(const char *symbol) {
    const char *name = pascal_name(symbol), *types = "";
    if (!name)
        return NULL;
    const char *at = strstr(symbol, "_$$_") + strlen("_$$_");
    for (at = strchrnul(at + (*at == '$'), '$'); *at && at[1] != '$'; at = strchrnul(at + 1, '$'))
        types = text_join(types, text_between(at + 1, strchrnul(at + 1, '$')));
    return text_format("%s(%s)", name, types);
}

// "camlStdlib__List__map_123" is "Stdlib.List.map". An anonymous function keeps its number.
static const char *ocaml_name(const char *symbol) {
    if (!text_starts_with(symbol, "caml") || !isupper((unsigned char)symbol[4]) ||
        (!strstr(symbol, "__") && !strpbrk(symbol, ".$")))
        return NULL;
    char *name = allocate(strlen(symbol) + 1, 1), *out = name;
    bool has_module = false;
    for (const char *at = symbol + 4; *at; at++) {
        bool is_dot = text_starts_with(at, "__") || (*at == '$' && !has_module);
        *out++ = *(is_dot ? "." : at);
        has_module |= is_dot || *at == '.';
        at += is_dot && *at == '_';
    }
    char *number = strrchr(name, '_');
    if (number && number[1] && !number[1 + strspn(number + 1, DIGITS)] && !strstr(name, ".fun_"))
        *number = '\0';
    return take_text(name);
}

// Go escapes the dots in the last part of a package's path: "gopkg.in/yaml%2ev2.parse".
static const char *go_name(const char *symbol) {
    if (!strstr(symbol, "%2e") || !strchr(symbol, '.'))
        return NULL;
    char *name = allocate(strlen(symbol) + 1, 1), *out = name;
    for (const char *at = symbol; *at; at += text_starts_with(at, "%2e") ? 3 : 1)
        *out++ = *(text_starts_with(at, "%2e") ? "." : at);
    return take_text(name);
}

const char *manglings_decode(const char *symbol, bool with_parameters) {
    typedef const char *decoder(const char *symbol);
    static decoder *const languages[][2] = {
        {d_name, d_signature},           {ada_name},   {fortran_name}, {flang_name},
        {pascal_name, pascal_signature}, {ocaml_name}, {go_name}};
    const char *decoded = NULL;
    for (size_t i = 0; i < COUNT_OF(languages) && !decoded; i++)
        if (languages[i][with_parameters])
            decoded = languages[i][with_parameters](symbol);
    return decoded && decoded[0] ? decoded : NULL;
}

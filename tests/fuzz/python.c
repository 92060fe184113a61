// The memory of a Python interpreter. The input lies at BASE, and begins with Py_Version.
// It holds _PyRuntime and the types at fixed places, and from 3.13 on the table of offsets.
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/runtimes/python/glance.h"
#include "common/runtimes/runtimes.h"
#include "fuzz/support.h"

enum { BASE = 0x10000, VERSION = 0, RUNTIME = 0x40, CODE_TYPE = 0x400, STRING_TYPE = 0x580 };
enum { THREAD_HANDLE = 77 };

static bool gather(void *input, void *to, size_t bytes, const struct iovec *pieces, size_t count) {
    size_t done = 0, wanted = 0;
    FUZZ_REQUIRE(count <= MOST_GATHERED_PIECES);
    for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
        done += fuzz_read_memory(input, (char *)to + wanted, (uintptr_t)piece->iov_base,
                                 piece->iov_len);
        wanted += piece->iov_len;
    }
    FUZZ_REQUIRE(wanted == bytes);
    return done == bytes;
}

static struct address_range find(void *unused, const char *name) {
    (void)unused;
    uintptr_t address = BASE + (!strcmp(name, "_PyRuntime")       ? RUNTIME
                                : !strcmp(name, "PyCode_Type")    ? CODE_TYPE
                                : !strcmp(name, "PyUnicode_Type") ? STRING_TYPE
                                                                  : VERSION);
    return (struct address_range){address, address + 1};
}

static void check(const struct runtime_frames *found) {
    FUZZ_REQUIRE(found->count > 0 && found->count <= MOST_RUNTIME_FRAMES);
    FUZZ_REQUIRE(found->text_bytes <= MOST_RUNTIME_TEXT_BYTES);
    FUZZ_REQUIRE(found->thread_name.at + found->thread_name.bytes <= found->text_bytes);
    for (const struct runtime_frame *frame = found->frames; frame < found->frames + found->count;
         frame++) {
        FUZZ_REQUIRE(MAX(frame->name.bytes, frame->file.bytes) <= MOST_RUNTIME_STRING_BYTES);
        FUZZ_REQUIRE(MAX(frame->name.at + frame->name.bytes, frame->file.at + frame->file.bytes) <=
                     found->text_bytes);
    }
}

// Room for any offset in _PyRuntime.
enum { MAPPED_BYTES = 2 << 20 };

static bool is_mapped(uintptr_t address) { return address - BASE < MAPPED_BYTES; }

static void expect_free(uintptr_t block) { FUZZ_REQUIRE(is_mapped(block)); }

// With the input really at BASE. What a glance remembers must change nothing either.
static void glance(const struct runtime *runtime, struct fuzz_bytes input,
                   struct runtime_thread *thread) {
    static struct python_glancer glancer = {.expect_free = expect_free,
                                            .pages.is_readable = is_mapped};
    static struct runtime_room room;
    static void *memory;
    if (!memory)
        memory = mmap((void *)BASE, MAPPED_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    FUZZ_REQUIRE(memory == (void *)BASE);
    size_t bytes = MIN(input.size, MAPPED_BYTES);
    memcpy(memory, input.start, bytes);
    glancer.layout = &runtime->layout.python;
    python_glancer_forget_codes(&glancer);
    atomic_store(&glancer.sees_all_frees, false);
    uint64_t hash = python_glance(&glancer, thread, atomic_load(&thread->state));
    atomic_store(&glancer.sees_all_frees, true);
    FUZZ_REQUIRE(python_glance(&glancer, thread, atomic_load(&thread->state)) == hash);
    const struct runtime_frames *found =
        hash ? runtime_read(runtime, &room, (struct snapshot_source){.in_place = &glancer.pages},
                            thread, false)
             : NULL;
    if (found)
        check(found);
    memset(memory, 0, bytes);
}

// The room lasts, as a thread's does. What it remembers of other inputs must change nothing.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct runtime_room lasting, plain;
    struct fuzz_memory input = {{data, size}, BASE};
    struct runtime_search search = {.memory = {fuzz_read_memory, &input}, .find = find};
    struct runtime runtime = {.kind = RUNTIME_python};
    struct runtime_facts facts;
    if (python_recognize(&search, &runtime.layout.python, &facts) != RUNTIME_READABLE)
        return 0;
    struct runtime_thread one = {.handle = THREAD_HANDLE}, other = {.handle = THREAD_HANDLE};
    const struct runtime_frames *found = runtime_read(
        &runtime, &lasting, (struct snapshot_source){search.memory, gather, NULL}, &one, false);
    const struct runtime_frames *same = runtime_read(
        &runtime, &plain, (struct snapshot_source){search.memory, NULL, NULL}, &other, false);
    FUZZ_REQUIRE(!found == !same);
    if (found) {
        check(found);
        FUZZ_REQUIRE(found->count == same->count && found->text_bytes == same->text_bytes);
        FUZZ_REQUIRE(
            !memcmp(runtime_frames_text(found), runtime_frames_text(same), found->text_bytes));
        if (runtime.layout.python.allows_glances)
            glance(&runtime, input.bytes, &one);
    }
    return 0;
}

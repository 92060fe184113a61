#include "recorder/runtimes/java/threads.h"

static uintptr_t field_at(const struct jvm *jvm, uintptr_t object, enum jvm_item offset) {
    return object + jvm_variable(jvm, offset, sizeof(uint32_t));
}

// The generational Z collector shifts an address beyond all real ones, and sets the one bit among
// four that lies just below it.
static uintptr_t read_reference(const struct jvm *jvm, uintptr_t address) {
    enum { ADDRESS_BITS = 47, MARKS = 0xf000 };
    uintptr_t word = jvm_word(jvm, address);
    return (uint64_t)word >> ADDRESS_BITS ? word >> __builtin_ffs((int)(word & MARKS)) : word;
}

static uintptr_t follow(const struct jvm *jvm, uintptr_t object, enum jvm_item offset) {
    enum { MOST_SHIFT = 8 };
    if (!object || !jvm->layout.has[offset])
        return 0;
    if (!jvm_variable(jvm, JVM_HAS_NARROW_OBJECTS, 1))
        return read_reference(jvm, field_at(jvm, object, offset));
    uintptr_t narrow = jvm_int(jvm, field_at(jvm, object, offset));
    uintptr_t shift = jvm_variable(jvm, JVM_NARROW_SHIFT, sizeof(uint32_t));
    return narrow && shift <= MOST_SHIFT
               ? jvm_variable(jvm, JVM_NARROW_BASE, sizeof narrow) + (narrow << shift)
               : 0;
}

// Appends UTF-8. False for what is no character, or does not fit.
static bool append(struct shown_name *name, size_t *used, uint32_t point) {
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    if (point == 0 || (point >= 0xd800 && point < 0xe000) || *used + more + 1 >= sizeof name->text)
        return false;
    name->text[(*used)++] = (char)(first_bits[more] | point >> 6 * more);
    while (more-- > 0)
        name->text[(*used)++] = (char)(0x80 | (point >> 6 * more & 0x3f));
    return true;
}

// A string is an array of Latin-1 or of UTF-16.
static struct shown_name read_string(const struct jvm *jvm, uintptr_t string) {
    struct shown_name name = {""};
    uintptr_t array = follow(jvm, string, JVM_STRING_VALUE_AT);
    uintptr_t length_at = jvm_variable(jvm, JVM_HAS_COMPACT_HEADERS, 1)  ? 8
                          : jvm_variable(jvm, JVM_HAS_NARROW_CLASSES, 1) ? 12
                                                                         : 16;
    uintptr_t text_at =
        jvm->version >= JVM_WITH_SMALL_BLOBS ? length_at + 4 : (length_at + 4 + 7) / 8 * 8;
    uint8_t units[2 * sizeof name.text + 4] = {0};
    size_t bytes = array ? jvm_int(jvm, array + length_at) : 0;
    bytes = MIN(bytes, 2 * sizeof name.text);
    size_t width = jvm_number(jvm, field_at(jvm, string, JVM_STRING_CODER_AT), 1) ? 2 : 1;
    if (!jvm_read(jvm, units, array + text_at, bytes))
        return name;
    for (size_t at = 0, used = 0; at < bytes; at += width) {
        uint32_t point = width == 1 ? units[at] : int_in(units, at) & 0xffff;
        if (point >> 10 == 0xd800 >> 10) {
            at += 2;
            point = 0x10000 + ((point & 0x3ff) << 10) + (int_in(units, at) & 0x3ff);
        }
        if (!append(&name, &used, point))
            break;
    }
    return name;
}

static struct shown_name read_once(const struct jvm *jvm, uintptr_t thread) {
    uintptr_t object = jvm_pointer(jvm, thread, JVM_THREAD_OBJECT);
    if (object && jvm->version >= JVM_WITH_HANDLES)
        object = read_reference(jvm, object);
    return read_string(jvm, follow(jvm, object, JVM_THREAD_NAME_AT));
}

// The collector may move the objects while they are read, and the thread may end.
bool jvm_threads_read_name(const struct jvm *jvm, uintptr_t thread, pid_t tid,
                           struct shown_name *name) {
    *name = read_once(jvm, thread);
    struct shown_name again = read_once(jvm, thread);
    uintptr_t os_thread = jvm_pointer(jvm, thread, JVM_THREAD_OS);
    return name->text[0] && strcmp(name->text, again.text) == 0 && os_thread &&
           jvm_int(jvm, os_thread + jvm_item(jvm, JVM_OS_THREAD_ID)) == (uint32_t)tid;
}

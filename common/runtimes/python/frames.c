// Follows a thread's chain of frames.
//
// The thread may have been interrupted between any two instructions. Only its innermost frame, or
// its innermost call of the evaluator, can then be half built, and that is left out. If anything
// further out is amiss, the whole chain is.
//
// Up to 3.10, each frame has a call of the evaluator to itself. In 3.11 a call runs many frames,
// and has a _PyCFrame on the native stack that points to the innermost. From 3.12 on it has an
// entry frame there, which is the caller of the outermost.
#include "common/runtimes/python/reader.h"

static bool fetch_frame(struct python_reader *reader, uintptr_t address,
                        struct python_frame *frame) {
    const struct python_layout *layout = reader->layout;
    const uint8_t *bytes =
        layout->minor < 11 ? snapshot_peek(reader->snapshot, address, layout->frame_bytes)
                           : snapshot_peek_among(reader->snapshot, address, layout->frame_bytes);
    if (!bytes)
        return false;
    python_decode_frame(layout, bytes, frame);
    return frame->owner <= LAST_OWNER;
}

// In bytes. It is negative before the first instruction.
static bool find_offset(struct python_reader *reader, const struct python_frame *frame,
                        const struct python_code *code, int32_t *offset) {
    const struct python_layout *layout = reader->layout;
    if (layout->minor < 11) {
        *offset = (int32_t)((uint32_t)frame->instruction * (layout->minor == 9 ? 1 : 2));
        return *offset >= -2;
    }
    uintptr_t start = code->address + layout->at.bytecode;
    // Without the GIL, each thread runs its own copy of the bytecode.
    if (frame->copy_index && frame->instruction - start >= code->bytecode_bytes && code->copies)
        start = snapshot_word(reader->snapshot,
                              code->copies + (1 + (uintptr_t)frame->copy_index) * sizeof start);
    *offset = (int32_t)(frame->instruction - start);
    return frame->instruction - start + 2 <= (uintptr_t)code->bytecode_bytes + 2;
}

static bool add_frame(struct python_reader *reader, uintptr_t address,
                      const struct python_frame *frame) {
    const struct python_code *code = python_code_at(reader, frame->code);
    int32_t offset;
    if (code && code->is_shim)
        return true;
    if (!code || !find_offset(reader, frame, code, &offset))
        return false;
    struct runtime_frame *added = &reader->reading->frames[reader->reading->count++];
    added->anchor = reader->layout->minor < 11 ? ANCHOR_OWN_CALL : ANCHOR_SHARED_CALL;
    added->first_line = code->first_line;
    added->line = offset < 0 ? code->first_line : python_line_of(reader, code, (uint32_t)offset);
    added->name = code->name;
    added->file = code->file;
    reader->outermost_frame = address;
    return true;
}

static void anchor_from(struct runtime_reading *reading, uint32_t first, uintptr_t anchor) {
    for (; first < reading->count; first++)
        reading->frames[first].anchor = anchor;
}

// Adds the frames from `address` up to `end`.
static bool add_chain(struct python_reader *reader, uintptr_t address, uintptr_t end,
                      bool is_innermost) {
    struct runtime_reading *reading = reader->reading;
    uint32_t unanchored = reading->count, steps = 0;
    uintptr_t passed = 0; // a frame that comes round again in a loop
    struct python_frame frame;
    frame.is_entry = true;
    for (; address != end; address = frame.previous, steps++) {
        if (address == passed || steps == MOST_STEPS || !fetch_frame(reader, address, &frame))
            return false;
        if ((steps & (steps + 1)) == 0)
            passed = address;
        if (frame.owner >= FIRST_ENTRY_OWNER) {
            anchor_from(reading, unanchored, address);
            unanchored = reading->count;
        } else if (!runtime_reading_has_room(reading)) {
            reading->is_cut = true;
            return true;
        } else if (!add_frame(reader, address, &frame) && !(is_innermost && steps == 0)) {
            return false;
        }
    }
    // A frame whose link is yet to be set may look like the end of the chain.
    uint32_t minor = reader->layout->minor;
    return minor < 11 || (minor == 11 ? frame.is_entry : unanchored == reading->count);
}

static uintptr_t field_of_call(struct python_reader *reader, uintptr_t call, uint32_t offset) {
    const uint8_t *bytes = snapshot_peek(reader->snapshot, call, 3 * sizeof(uintptr_t));
    return bytes ? word_in(bytes, offset) : 0;
}

static bool add_calls_of_3_11(struct python_reader *reader, uintptr_t call) {
    const struct python_offsets *at = &reader->layout->at;
    struct runtime_reading *reading = reader->reading;
    uintptr_t frame = field_of_call(reader, call, at->call_frame);
    for (uint32_t steps = 0; frame && !reading->is_cut; steps++) {
        uint32_t first = reading->count;
        uintptr_t outer_call = field_of_call(reader, call, at->previous_call);
        uintptr_t outer_frame = field_of_call(reader, outer_call, at->call_frame);
        if (steps == MOST_STEPS || !add_chain(reader, frame, outer_frame, steps == 0))
            return false;
        anchor_from(reading, first, call);
        call = outer_call;
        frame = outer_frame;
    }
    return true;
}

static bool add_all_or_none(struct python_reader *reader, uintptr_t current) {
    const struct python_layout *layout = reader->layout;
    uint32_t count = reader->reading->count;
    if (layout->minor == 12)
        current = field_of_call(reader, current, layout->at.call_frame);
    if (layout->minor == 11 ? add_calls_of_3_11(reader, current)
                            : add_chain(reader, current, 0, true))
        return reader->reading->count > count;
    reader->reading->count = count;
    return false;
}

bool python_add_frames(struct python_reader *reader, uintptr_t current) {
    uint32_t previous_call = reader->layout->at.previous_call;
    // The evaluator shows its _PyCFrame before it has filled it in.
    return add_all_or_none(reader, current) ||
           (previous_call &&
            add_all_or_none(reader, field_of_call(reader, current, previous_call)));
}

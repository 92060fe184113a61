// A record from a ring of perf events, a copy of a stack, and a line of /proc/PID/maps.
#include <stdlib.h>
#include <string.h>

#include "common/proc.h"
#include "fuzz/support.h"
#include "outside/sampling/ring_records.h"
#include "outside/sampling/signal_frames.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ring_record record;
    ring_records_parse(data, size, &record);
    FUZZ_REQUIRE(record.kernel_count <= MOST_KERNEL_FRAMES);
    if (record.kind == RING_SAMPLE)
        fuzz_touch(record.sample.stack, record.sample.stack_bytes);

    struct signal_frame frame;
    if (signal_frames_search(data, size, 0x1000, (struct stack_range){1, UINTPTR_MAX}, &frame))
        FUZZ_REQUIRE(frame.stack_top > frame.address && frame.address - 0x1000 < size);

    char *line = strndup((const char *)data, size);
    struct proc_mapping mapping;
    if (line && proc_parse_mapping(line, &mapping))
        FUZZ_REQUIRE(mapping.start < mapping.end && strlen(mapping.path) < size);
    free(line);
    return 0;
}

#include "recorder/jit/generated_code.h"

// The lowest layer is the log's module 0.
static uint32_t id_of_layer(struct generated_code *generated, unsigned layer) {
    struct stream *stream = generated->stream;
    while (generated->layer_count <= layer)
        generated->layer_ids[generated->layer_count++] = 0;
    if (layer > 0 && generated->layer_ids[layer] == 0) {
        generated->layer_ids[layer] = ++stream->last_module_id;
        record_begin(stream, LOG_RECORD_MODULE);
        record_number(stream, generated->layer_ids[layer]);
        record_number(stream, LOG_MODULE_GENERATED | LOG_MODULE_NO_FILE);
        record_text(stream, "[generated]");
        record_end(stream);
    }
    return generated->layer_ids[layer];
}

static void log_name(void *context, unsigned layer, uintptr_t start, uintptr_t size,
                     const char *name, size_t name_bytes) {
    struct generated_code *generated = context;
    record_symbol(generated->stream, id_of_layer(generated, layer), start, size, name, name_bytes);
}

static void log_notice(void *generated, const char *text) {
    record_notice(((struct generated_code *)generated)->stream, LOG_NOTICE_OTHER, text);
}

void generated_code_init(struct generated_code *generated, struct stream *stream) {
    generated->stream = stream;
    generated->layer_count = 0;
    jit_init(&generated->jit, stream->target, log_name, generated);
}

void generated_code_deinit(struct generated_code *generated) { jit_deinit(&generated->jit); }

uint32_t generated_code_use(struct generated_code *generated, uintptr_t address) {
    return id_of_layer(generated, jit_use(&generated->jit, address));
}

void generated_code_finish(struct generated_code *generated) {
    jit_finish(&generated->jit, log_notice);
}

void generated_code_forget_descriptors(struct generated_code *generated) {
    generated->jit.perf_map.file.descriptor = generated->jit.dump.file.descriptor = -1;
}

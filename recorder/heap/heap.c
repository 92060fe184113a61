#include "recorder/heap/heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/hash.h"
#include "recorder/heap/mappings.h"

enum { LEAST_CHUNK_BYTES = 1024, UNTHINNED = STRATUM_COUNT, CERTAIN = UINT16_MAX };

static void *map_blocks(size_t bytes) { return calloc(1, bytes); }

static void unmap_blocks(void *blocks, size_t bytes) {
    (void)bytes;
    free(blocks);
}

void heap_init(struct heap *heap, struct stacks *stacks, struct thread_namer namer) {
    heap->stream = stacks->walks.stream;
    sites_init(&heap->sites, stacks, namer);
    heap->moments.sites = &heap->sites;
    heap->blocks = (struct address_table){
        .entry_bytes = sizeof(struct block), .map = map_blocks, .unmap = unmap_blocks};
}

static void drop_blocks(struct heap *heap) {
    address_table_clear(&heap->blocks);
    extents_clear(&heap->mappings);
    extents_clear(&heap->chunks);
    heap->has_pools = false;
    memset(heap->resized, 0, sizeof heap->resized);
}

void heap_clear(struct heap *heap) {
    moments_clear(&heap->moments);
    if (!heap->has_events && !heap->sites.owners.items) // then its pages need not be touched
        return;
    drop_blocks(heap);
    sites_clear(&heap->sites);
    heap->thinning = (struct thinning){0};
    heap->has_events = false;
    heap->flushed_bytes = 0;
}

static struct level level_of(const struct block *block) {
    double bytes = (double)block->bytes;
    return (struct level){block->bytes, block->count,
                          bytes * bytes * (CERTAIN - block->chance) / CERTAIN};
}

static uint32_t microseconds_of(uint64_t monotonic_ns) {
    return (uint32_t)(monotonic_ns / MICROSECOND_NS);
}

// Up or down at random, so that sums come out right.
static uint64_t rounded(struct heap *heap, double value) {
    heap->random = hash_number(heap->random + 1, heap->moments.last_ns);
    return (uint64_t)(value + (double)(uint32_t)heap->random / 0x1p32);
}

static void weigh(struct heap *heap, struct block *block, const struct allocation_event *event) {
    enum { SURE_RATIO = 20 };
    block->bytes = event->bytes;
    block->count = 1;
    block->chance = CERTAIN;
    if (event->interval == EXACT_INTERVAL || event->bytes >= (uint64_t)SURE_RATIO * event->interval)
        return;
    double chance = -expm1(-(double)(event->bytes + 1) / event->interval);
    block->bytes = rounded(heap, (double)event->bytes / chance);
    block->count = (uint32_t)rounded(heap, 1 / chance);
    block->chance = (uint16_t)(chance * CERTAIN + 0.5);
}

static void add_chunk(struct heap *heap, const struct block *block) {
    uint64_t bytes = (uint64_t)((double)block->bytes * block->chance / CERTAIN);
    if (!(block->key & POOL_KEY) && bytes >= LEAST_CHUNK_BYTES)
        extents_add(&heap->chunks, (struct extent){block->key, block->key + bytes, 0, block->site});
}

// Finds where a pool got the memory at this address from.
static void note_pool(struct heap *heap, uint64_t address) {
    for (size_t i = 0; !heap->has_pools && i < heap->blocks.capacity; i++)
        if (*address_table_at(&heap->blocks, i))
            add_chunk(heap, (const struct block *)address_table_at(&heap->blocks, i));
    heap->has_pools = true;
    const struct extent *source = extents_first_in(&heap->chunks, address, address + 1);
    if (!source)
        source = extents_first_in(&heap->mappings, address, address + 1);
    if (source && source->site)
        moments_give_to_pool(&heap->moments, sites_at(&heap->sites, source->site));
}

static void remove_block(struct heap *heap, uint64_t key, bool may_return) {
    struct block *block = address_table_find(&heap->blocks, key);
    if (!block)
        return;
    struct site *site = sites_at(&heap->sites, block->site);
    uint32_t life_us = microseconds_of(heap->moments.last_ns) - block->born_us;
    struct block *last = block;
    if (may_return)
        last = &heap->resized[heap->resize_count++ % REMEMBERED_RESIZES];
    if (last->site)
        sites_at(&heap->sites, last->site)->part_count--;
    *last = *block;
    moments_remove(&heap->moments, site, level_of(block),
                   life_us < LOG_SHORT_LIFE_NS / MICROSECOND_NS);
    if (block->stratum != UNTHINNED)
        thinning_note_free(&heap->thinning, block->stratum, block->bytes, block->count);
    struct extent *chunk = heap->has_pools ? extents_first_in(&heap->chunks, key, key + 1) : NULL;
    if (chunk)
        extents_remove(&heap->chunks, chunk);
    address_table_remove(&heap->blocks, block);
}

static void log_loss(struct heap *heap, uint64_t count, uint64_t bytes, uint64_t forgotten_bytes) {
    if (heap->moments.is_logged)
        RECORD(heap->stream, LOG_RECORD_HEAP_LOSS, stream_now(heap->stream), count, bytes,
               forgotten_bytes);
}

static size_t capture_bytes_of(const struct event *event) {
    const struct capture *capture = event_capture(event);
    return !capture ? 0 : capture->segment_count ? capture->segments[0].bytes + 1 : 1;
}

static void put_block(struct heap *heap, const struct block *block, bool is_new,
                      struct sample_effort effort) {
    remove_block(heap, block->key, false); // whose free passed us by
    struct block *entry = block->site ? address_table_add(&heap->blocks, block->key) : NULL;
    if (!entry) {
        log_loss(heap, 1, block->bytes, 0);
        return;
    }
    *entry = *block;
    struct site *site = sites_at(&heap->sites, block->site);
    site->part_count++;
    moments_add(&heap->moments, site, level_of(block), is_new);
    if (heap->has_pools)
        add_chunk(heap, block);
    if (block->stratum != UNTHINNED)
        thinning_note_allocation(&heap->thinning, block->stratum, block->bytes, block->count,
                                 effort);
}

static void add_block(struct heap *heap, const struct allocation_event *event,
                      struct thread_facts *thread, uint32_t owner) {
    struct sample_effort effort = {.capture_bytes = capture_bytes_of(&event->call.head),
                                   .runtime_depth = event->call.caller.runtime_depth};
    uint32_t frame_count = heap->sites.stacks.frames.count;
    uint32_t stack =
        kept_stacks_find(&heap->sites.stacks, &event->call, sizeof *event, thread, &effort.depth);
    effort.new_frames = heap->sites.stacks.frames.count - frame_count;
    bool is_of_pool = event->key & POOL_KEY;
    if (is_of_pool)
        note_pool(heap, event->key & ~POOL_KEY);
    struct block block = {
        .key = event->key,
        .site =
            sites_find(&heap->sites, stack, owner, is_of_pool ? LOG_HEAP_POOL : LOG_HEAP_ALLOCATOR),
        .born_us = microseconds_of(heap->moments.last_ns),
        .stratum = event->bytes < LARGE_BLOCK_BYTES ? event->stratum % STRATUM_COUNT : UNTHINNED};
    weigh(heap, &block, event);
    put_block(heap, &block, true, effort);
}

static void restore_block(struct heap *heap, uint64_t key) {
    for (uint32_t age = 1; age <= REMEMBERED_RESIZES; age++) {
        const struct block *block = &heap->resized[(heap->resize_count - age) % REMEMBERED_RESIZES];
        if (block->key == key) {
            put_block(heap, block, false, (struct sample_effort){0});
            return;
        }
    }
}

static void change_mappings(struct heap *heap, const struct mapping_event *event,
                            struct thread_facts *thread, uint32_t owner) {
    size_t depth;
    uint32_t stack =
        kept_stacks_find(&heap->sites.stacks, &event->call, sizeof *event, thread, &depth);
    mappings_change(
        &heap->mappings, &heap->moments, event,
        mapping_adds(event->change) ? sites_find(&heap->sites, stack, owner, LOG_HEAP_MAPPING) : 0);
}

void heap_forget_blocks(struct heap *heap) {
    if (!heap->has_events)
        return;
    uint64_t forgotten_bytes = heap->moments.total.bytes;
    FOR_EACH_ROW(number, &heap->sites.list) {
        struct site *site = sites_at(&heap->sites, number);
        if (site->part_count > 0)
            moments_remove(&heap->moments, site, site->held, false);
        site->part_count = 0;
    }
    drop_blocks(heap);
    thinning_forget_blocks(&heap->thinning);
    if (forgotten_bytes > 0)
        log_loss(heap, 0, 0, forgotten_bytes);
}

static void review_intervals(struct heap *heap, uint64_t now_ns) {
    if (heap->stream->settings->heap_interval_bytes == HEAP_INTERVAL_AUTO)
        thinning_review(&heap->thinning, heap->stream->target, now_ns, heap->blocks.count);
}

void heap_add_event(struct heap *heap, const struct event *event, struct thread_facts *thread,
                    uint32_t owner) {
    const struct loss_event *loss = (const void *)event;
    if (event->kind == EVENT_LOST_ALLOCATIONS) {
        log_loss(heap, loss->count, loss->weight, 0);
        return;
    }
    heap->has_events = heap->is_resident_due = true;
    if (moments_advance(&heap->moments, event->monotonic_ns))
        sites_tidy(&heap->sites);
    if (event->kind == EVENT_ALLOCATION)
        add_block(heap, (const void *)event, thread, owner);
    else if (event->kind == EVENT_FREE || event->kind == EVENT_RESIZE)
        remove_block(heap, ((const struct free_event *)event)->key, event->kind == EVENT_RESIZE);
    else if (event->kind == EVENT_RESIZE_FAILED)
        restore_block(heap, ((const struct free_event *)event)->key);
    else if (event->kind == EVENT_MAPPING)
        change_mappings(heap, (const void *)event, thread, owner);
    else
        kept_stacks_forget_keys(&heap->sites.stacks);
    if (event->kind == EVENT_HEAP_FORGOTTEN)
        heap_forget_blocks(heap);
    moments_end_step_at_leap(&heap->moments);
    review_intervals(heap, event->monotonic_ns);
}

void heap_end_round(struct heap *heap) {
    if (heap->has_events)
        review_intervals(heap, target_now_ns(heap->stream->target));
}

void heap_close_stream(struct heap *heap) { heap->moments.is_logged = false; }

void heap_begin_stream(struct heap *heap, uint64_t opened_ns) {
    const struct settings *settings = heap->stream->settings;
    heap_close_stream(heap);
    if (!(settings->modes & MODE_HEAP))
        return;
    moments_end_step(&heap->moments);
    sites_begin_stream(&heap->sites);
    heap->moments.is_logged = heap->is_resident_due = true;
    RECORD(heap->stream, LOG_RECORD_HEAP, settings->heap_interval_bytes);
    moments_begin_stream(&heap->moments, opened_ns);
}

static uint64_t bytes_in(const char *status, const char *name) {
    const char *line = strstr(status, name);
    return line ? strtoull(line + strlen(name), NULL, 10) * 1024 : 0;
}

static void log_resident(struct stream *stream) {
    const struct target *target = stream->target;
    char status[4096];
    if (proc_read(status, sizeof status, "%s/status", target->proc.live_thread))
        RECORD(stream, LOG_RECORD_RESIDENT, stream_now(stream), bytes_in(status, "\nRssAnon:"),
               bytes_in(status, "\nRssFile:"), bytes_in(status, "\nRssShmem:"),
               bytes_in(status, "\nVmHWM:"), target->profiler_bytes(target->context));
}

void heap_flush(struct heap *heap, bool is_final) {
    if (!heap->moments.is_logged)
        return;
    moments_end_step(&heap->moments);
    if (heap->is_resident_due || is_final)
        log_resident(heap->stream);
    heap->is_resident_due = false;
    heap->flushed_bytes = heap->moments.total.bytes;
}

#include "kernel/rings.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>

#include "kernel/silence.h"
#include "kernel/skeleton.h"

struct ring {
    struct ring_buffer *buffer;
    ring_record_fn *take;
    void *context;
    size_t capacity, taken, limit;
};

static int take_record(void *context, void *record, size_t size) {
    struct ring *ring = context;
    ring->take(record, size, ring->context);
    return ++ring->taken < ring->limit ? 0 : -1;
}

int ring_new(const struct programs *programs, enum map_name map, ring_record_fn *take,
             void *context, struct ring **made) {
    *made = NULL;
    struct ring *ring = calloc(1, sizeof *ring);
    if (!ring)
        return -ENOMEM;
    size_t capacity =
        map == MAP_EVENTS ? programs->ring_bytes / sizeof(struct event) : MAX_CONTROL_EVENTS;
    silence_begin();
    *ring = (struct ring){ring_buffer__new(programs->maps[map], take_record, ring, NULL),
                          take,
                          context,
                          capacity,
                          0,
                          0};
    silence_end();
    int status = ring->buffer ? programs->maps[map] : -errno;
    if (ring->buffer)
        *made = ring;
    else
        free(ring);
    return status;
}

void ring_free(struct ring *ring) {
    if (ring)
        ring_buffer__free(ring->buffer);
    free(ring);
}

void ring_drain(struct ring *ring, size_t limit) {
    ring->taken = 0;
    ring->limit = limit;
    ring_buffer__consume(ring->buffer);
}

void ring_drain_all(struct ring *ring) {
    ring_drain(ring, ring->capacity);
}

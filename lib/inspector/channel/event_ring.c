// The ring of recent events. An event is stored once however many clients follow, and all that a slow
// follower costs is its position in the ring.
#include <stdlib.h>

#include "inspector/channel/channel.h"

// NULL if there is no memory.
static tli_event_text *new_event_text(const char *text, size_t size) {
    tli_event_text *event = malloc(sizeof *event + size);
    if (!event) return NULL;
    atomic_init(&event->owners, 1);
    event->size = size;
    memcpy(event->text, text, size);
    return event;
}

void tli_event_text_release(tli_event_text *event) {
    if (event && atomic_fetch_sub(&event->owners, 1) == 1) free(event);
}

static void drop_oldest(tli_event_ring *ring) {
    ring->floor++;
    tli_event_text *event = ring->events[ring->floor % TLI_RING_EVENTS];
    TLI_ASSERT(ring->floor <= ring->last && event->size <= ring->bytes);
    ring->bytes -= event->size;
    tli_event_text_release(event);
}

static void drop_all(tli_event_ring *ring) {
    while (ring->floor < ring->last)
        drop_oldest(ring);
    TLI_ASSERT(ring->bytes == 0);
}

/* ---- The host's side ---- */

void tli_event_ring_open(tli_event_ring *ring) {
    *ring = (tli_event_ring){.lock = PTHREAD_MUTEX_INITIALIZER, .grown = PTHREAD_COND_INITIALIZER};
}

void tli_event_ring_close(tli_event_ring *ring) {
    pthread_mutex_lock(&ring->lock);
    ring->closed = true;
    drop_all(ring);
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_broadcast(&ring->grown);
}

void tli_event_ring_free(tli_event_ring *ring) {
    TLI_ASSERT(ring->closed && !ring->followers && ring->floor == ring->last);
    pthread_cond_destroy(&ring->grown);
    pthread_mutex_destroy(&ring->lock);
}

// An empty ring takes an event of any size.
static bool has_room(const tli_event_ring *ring, size_t size) {
    const uint64_t count = ring->last - ring->floor;
    return count == 0 || (count < TLI_RING_EVENTS && ring->bytes + size <= TLI_RING_BYTES);
}

static void add_event(tli_event_ring *ring, tli_event_text *event) {
    while (!has_room(ring, event->size))
        drop_oldest(ring);
    ring->last++;
    ring->events[ring->last % TLI_RING_EVENTS] = event;
    ring->bytes += event->size;
}

static void add_gap(tli_event_ring *ring) {
    drop_all(ring);
    ring->last++;
    ring->floor = ring->last;
}

// To keep the host's cost low, it wakes only one follower. That one wakes the others.
void tli_event_ring_add(tli_event_ring *ring, const char *text, size_t size) {
    TLI_ASSERT(tli_on_host_thread() && !ring->closed);
    tli_event_text *event = text ? new_event_text(text, size) : NULL;
    pthread_mutex_lock(&ring->lock);
    if (event) {
        add_event(ring, event);
    } else {
        add_gap(ring);
    }
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_signal(&ring->grown);
}

/* ---- The followers' side ---- */

static bool can_resume(const tli_event_ring *ring, uint64_t seq) {
    return seq >= ring->floor && seq <= ring->last;
}

bool tli_event_ring_can_resume(tli_event_ring *ring, uint64_t seq) {
    pthread_mutex_lock(&ring->lock);
    const bool answer = can_resume(ring, seq);
    pthread_mutex_unlock(&ring->lock);
    return answer;
}

// The lock is held.
static tli_ring_result take_next(tli_event_ring *ring, uint64_t *seq, tli_event_text **event) {
    *event = NULL;
    if (ring->closed) return TLI_RING_CLOSED;
    if (!can_resume(ring, *seq)) {
        *seq = ring->last;
        return TLI_RING_MISSED;
    }
    if (*seq == ring->last) return TLI_RING_TIMEOUT;
    *seq += 1;
    *event = ring->events[*seq % TLI_RING_EVENTS];
    atomic_fetch_add(&(*event)->owners, 1);
    return TLI_RING_EVENT;
}

tli_ring_result tli_event_ring_read(tli_event_ring *ring, uint64_t *seq, double seconds,
                                    tli_event_text **event) {
    TLI_ASSERT(!tli_on_host_thread() && ring->followers > 0);
    pthread_mutex_lock(&ring->lock);
    while (*seq == ring->last && !ring->closed)
        if (!tli_wait(&ring->grown, &ring->lock, seconds)) break;
    const bool wakes_others = ring->announced != ring->last;
    ring->announced = ring->last;
    const tli_ring_result result = take_next(ring, seq, event);
    pthread_mutex_unlock(&ring->lock);
    if (wakes_others) pthread_cond_broadcast(&ring->grown);
    return result;
}

// An event is written once however many follow, and a follower's backlog is only its place in the ring.
#include <stdlib.h>

#include "inspector/channel/threads.h"

void tli_notice_release(tli_notice *notice) {
    if (notice && atomic_fetch_sub(&notice->holders, 1) == 1) free(notice);
}

static void forget_oldest(tli_event_ring *ring) {
    tli_notice *notice = ring->notices[++ring->floor % TLI_RING_EVENTS];
    ring->bytes -= notice->size;
    tli_notice_release(notice);
}

void tli_event_ring_add(tli_event_ring *ring, const char *text, size_t size) {
    tli_notice *notice = text ? malloc(sizeof *notice + size) : NULL;
    if (notice) atomic_init(&notice->holders, 1), notice->size = size, memcpy(notice->text, text, size);
    pthread_mutex_lock(&ring->lock);
    while (ring->floor < ring->last &&
           (!notice || ring->bytes + size > TLI_RING_BYTES || ring->last - ring->floor == TLI_RING_EVENTS))
        forget_oldest(ring);
    ring->notices[++ring->last % TLI_RING_EVENTS] = notice;
    if (notice) ring->bytes += size;
    if (!notice) ring->floor++;
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_signal(&ring->grown);
}

static bool resumes(const tli_event_ring *ring, uint64_t seq) {
    return seq >= ring->floor && seq <= ring->last;
}

bool tli_event_ring_resumes(tli_event_ring *ring, uint64_t seq) {
    pthread_mutex_lock(&ring->lock);
    const bool answer = resumes(ring, seq);
    pthread_mutex_unlock(&ring->lock);
    return answer;
}

// The owner pays for waking one follower, and that one wakes the rest.
tli_news tli_event_ring_read(tli_event_ring *ring, uint64_t *seq, double seconds, tli_notice **notice) {
    pthread_mutex_lock(&ring->lock);
    while (*seq == ring->last && !ring->closed && tli_wait(&ring->grown, &ring->lock, seconds)) {
    }
    const bool first = ring->announced != ring->last;
    const tli_news news = ring->closed           ? TLI_NEWS_ENDED
                          : !resumes(ring, *seq) ? TLI_NEWS_MISSED
                          : *seq == ring->last   ? TLI_NO_NEWS
                                                 : TLI_NEWS;
    ring->announced = ring->last;
    if (news == TLI_NEWS_MISSED) *seq = ring->last;
    *notice = news == TLI_NEWS ? ring->notices[++*seq % TLI_RING_EVENTS] : NULL;
    if (*notice) ++(*notice)->holders;
    pthread_mutex_unlock(&ring->lock);
    if (first) pthread_cond_broadcast(&ring->grown);
    return news;
}

void tli_event_ring_close(tli_event_ring *ring) {
    pthread_mutex_lock(&ring->lock);
    ring->closed = true;
    while (ring->floor < ring->last)
        forget_oldest(ring);
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_broadcast(&ring->grown);
}

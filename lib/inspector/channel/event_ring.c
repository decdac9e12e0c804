// An event is written once however many follow, and a follower's backlog is only its place in the ring.
#include <stdlib.h>

#include "inspector/channel/threads.h"

void tli_notice_release(tli_notice *notice) {
    if (notice && atomic_fetch_sub(&notice->holders, 1) == 1) free(notice);
}

static void forget_oldest(tli_bulletin *bulletin) {
    tli_notice *notice = bulletin->notices[++bulletin->floor % TLI_BULLETIN_EVENTS];
    bulletin->bytes -= notice->size;
    tli_notice_release(notice);
}

void tli_bulletin_add(tli_bulletin *bulletin, const char *text, size_t size) {
    tli_notice *notice = text ? malloc(sizeof *notice + size) : NULL;
    if (notice) atomic_init(&notice->holders, 1), notice->size = size, memcpy(notice->text, text, size);
    pthread_mutex_lock(&bulletin->lock);
    while (bulletin->floor < bulletin->last && (!notice || bulletin->bytes + size > TLI_BULLETIN_BYTES ||
                                                bulletin->last - bulletin->floor == TLI_BULLETIN_EVENTS))
        forget_oldest(bulletin);
    bulletin->notices[++bulletin->last % TLI_BULLETIN_EVENTS] = notice;
    if (notice) bulletin->bytes += size;
    if (!notice) bulletin->floor++;
    pthread_mutex_unlock(&bulletin->lock);
    pthread_cond_signal(&bulletin->grown);
}

static bool resumes(const tli_bulletin *bulletin, uint64_t seq) {
    return seq >= bulletin->floor && seq <= bulletin->last;
}

bool tli_bulletin_resumes(tli_bulletin *bulletin, uint64_t seq) {
    pthread_mutex_lock(&bulletin->lock);
    const bool answer = resumes(bulletin, seq);
    pthread_mutex_unlock(&bulletin->lock);
    return answer;
}

// The owner pays for waking one follower, and that one wakes the rest.
tli_news tli_bulletin_read(tli_bulletin *bulletin, uint64_t *seq, double seconds, tli_notice **notice) {
    pthread_mutex_lock(&bulletin->lock);
    while (*seq == bulletin->last && !bulletin->closed &&
           tli_wait(&bulletin->grown, &bulletin->lock, seconds)) {
    }
    const bool first = bulletin->announced != bulletin->last;
    const tli_news news = bulletin->closed           ? TLI_NEWS_ENDED
                          : !resumes(bulletin, *seq) ? TLI_NEWS_MISSED
                          : *seq == bulletin->last   ? TLI_NO_NEWS
                                                     : TLI_NEWS;
    bulletin->announced = bulletin->last;
    if (news == TLI_NEWS_MISSED) *seq = bulletin->last;
    *notice = news == TLI_NEWS ? bulletin->notices[++*seq % TLI_BULLETIN_EVENTS] : NULL;
    if (*notice) ++(*notice)->holders;
    pthread_mutex_unlock(&bulletin->lock);
    if (first) pthread_cond_broadcast(&bulletin->grown);
    return news;
}

void tli_bulletin_close(tli_bulletin *bulletin) {
    pthread_mutex_lock(&bulletin->lock);
    bulletin->closed = true;
    while (bulletin->floor < bulletin->last)
        forget_oldest(bulletin);
    pthread_mutex_unlock(&bulletin->lock);
    pthread_cond_broadcast(&bulletin->grown);
}

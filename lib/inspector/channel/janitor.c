// A thread that frees large objects, for which the poll has no time.
#include <stdlib.h>

#include "inspector/channel/channel.h"

typedef struct garbage {
    tli_node node;
    void (*release)(void *);
    void *object;
} garbage;

// NULL once the janitor has been stopped and nothing is left.
static garbage *wait_for_garbage(tli_janitor *janitor) {
    pthread_mutex_lock(&janitor->lock);
    while (!janitor->garbage && janitor->running)
        pthread_cond_wait(&janitor->woken, &janitor->lock);
    garbage *next = tli_list_pop(&janitor->garbage);
    pthread_mutex_unlock(&janitor->lock);
    return next;
}

static void *run_janitor(void *janitor) {
    tli_thread_enter_background();
    while (true) {
        garbage *next = wait_for_garbage(janitor);
        if (!next) return NULL;
        next->release(next->object);
        free(next);
    }
}

tl_status tli_janitor_start(tli_janitor *janitor) {
    *janitor =
        (tli_janitor){.lock = PTHREAD_MUTEX_INITIALIZER, .woken = PTHREAD_COND_INITIALIZER, .running = true};
    if (pthread_create(&janitor->thread, NULL, run_janitor, janitor) == 0) return TL_OK;
    janitor->running = false;
    return TLI_FAIL(TL_ERR_NOMEM, "inspector: cannot start a thread");
}

void tli_janitor_discard(tli_janitor *janitor, void (*release)(void *), void *object) {
    TLI_ASSERT(tli_on_host_thread() && janitor->running);
    if (!object) return;
    garbage *added = malloc(sizeof *added);
    if (!added) {
        release(object);
        return;
    }
    *added = (garbage){.release = release, .object = object};
    pthread_mutex_lock(&janitor->lock);
    tli_list_append(&janitor->garbage, &added->node);
    pthread_mutex_unlock(&janitor->lock);
    pthread_cond_signal(&janitor->woken);
}

void tli_janitor_stop(tli_janitor *janitor) {
    if (!janitor->running) return;
    pthread_mutex_lock(&janitor->lock);
    janitor->running = false;
    pthread_mutex_unlock(&janitor->lock);
    pthread_cond_signal(&janitor->woken);
    pthread_join(janitor->thread, NULL);
    TLI_ASSERT(!janitor->garbage);
    pthread_cond_destroy(&janitor->woken);
    pthread_mutex_destroy(&janitor->lock);
}

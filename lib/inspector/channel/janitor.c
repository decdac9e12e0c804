// A thread that frees what the poll has no time to.
#include <stdlib.h>

#include "inspector/channel/threads.h"

typedef struct chore {
    tli_node node;
    void (*release)(void *);
    void *object;
} chore;

static void *work(void *own) {
    tli_janitor *janitor = own;
    tli_thread_yield_to_host();
    for (;;) {
        pthread_mutex_lock(&janitor->lock);
        while (!janitor->chores && janitor->running)
            pthread_cond_wait(&janitor->called, &janitor->lock);
        chore *next = tli_list_pop(&janitor->chores);
        pthread_mutex_unlock(&janitor->lock);
        if (!next) return NULL;
        next->release(next->object);
        free(next);
    }
}

tl_status tli_janitor_start(tli_janitor *janitor) {
    *janitor = (tli_janitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .running = true};
    if (pthread_create(&janitor->thread, NULL, work, janitor) == 0) return TL_OK;
    janitor->running = false;
    return TLI_FAIL(TL_ERR_NOMEM, "inspector: cannot start a thread");
}

void tli_janitor_discard(tli_janitor *janitor, void (*release)(void *), void *object) {
    chore *added = object ? malloc(sizeof *added) : NULL;
    if (!added) {
        if (object) release(object);
        return;
    }
    *added = (chore){.release = release, .object = object};
    pthread_mutex_lock(&janitor->lock);
    tli_list_append(&janitor->chores, &added->node);
    pthread_mutex_unlock(&janitor->lock);
    pthread_cond_signal(&janitor->called);
}

void tli_janitor_stop(tli_janitor *janitor) {
    if (!janitor->running) return;
    pthread_mutex_lock(&janitor->lock);
    janitor->running = false;
    pthread_mutex_unlock(&janitor->lock);
    pthread_cond_signal(&janitor->called);
    pthread_join(janitor->thread, NULL);
    pthread_cond_destroy(&janitor->called);
    pthread_mutex_destroy(&janitor->lock);
}

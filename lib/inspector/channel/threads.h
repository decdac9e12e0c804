// What passes between the owner's thread and the server's. No lock here is held during I/O, a copy or work on
// the database, so a slow client cannot hold the owner up.
#ifndef TLI_INSPECTOR_THREADS_H
#define TLI_INSPECTOR_THREADS_H

#include <pthread.h>
#include <stdatomic.h>

#include "tool/buffer.h"

/* ---- threads.c ---- */

// Seconds, on a clock that never goes back.
double tli_now(void);
void tli_pause_briefly(void);

// False once `seconds` have passed.
bool tli_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);

// Keeps this thread from taking the owner's processor when it is woken, where the system allows.
void tli_thread_yield_to_host(void);

/* ---- mailbox.c: requests on their way to the poll ---- */

typedef enum tli_letter_state { TLI_QUEUED, TLI_TAKEN, TLI_ANSWERED } tli_letter_state;

typedef struct tli_letter {
    tli_node node;
    tli_letter_state state;
    pthread_cond_t answered;
} tli_letter;

typedef struct tli_mailbox {
    pthread_mutex_t lock;
    tli_node *queue;
    atomic_size_t queued;
    bool closed;
} tli_mailbox;

// False if the mailbox is closed.
bool tli_mailbox_post(tli_mailbox *mailbox, tli_letter *letter);

// False if it was withdrawn instead: after `seconds`, or because the mailbox closed.
bool tli_mailbox_await(tli_mailbox *mailbox, tli_letter *letter, double seconds);

// The oldest, or NULL. The owner then either answers it, or puts it back behind the others.
tli_letter *tli_mailbox_take(tli_mailbox *mailbox);
void tli_mailbox_return(tli_mailbox *mailbox, tli_letter *letter, bool answered);
void tli_mailbox_close(tli_mailbox *mailbox);

/* ---- event_ring.c: the recent events, which every follower reads at its own pace ---- */

#define TLI_RING_EVENTS 1024
#define TLI_RING_BYTES ((size_t)4 << 20)

typedef struct tli_notice {
    atomic_uint holders;
    size_t size;
    char text[];
} tli_notice;

// It has the events after `floor`, up to `last`. Only the owner changes those, so it reads them freely.
typedef struct tli_event_ring {
    pthread_mutex_t lock;
    pthread_cond_t grown;
    tli_notice *notices[TLI_RING_EVENTS];
    uint64_t floor, last, announced;
    size_t bytes;
    atomic_uint followers;
    bool closed;
} tli_event_ring;

// Adds the event `last` + 1. With NULL, or no memory, that is a gap, and all before it is forgotten.
void tli_event_ring_add(tli_event_ring *ring, const char *text, size_t size);

typedef enum tli_news { TLI_NEWS, TLI_NO_NEWS, TLI_NEWS_MISSED, TLI_NEWS_ENDED } tli_news;

// Waits up to `seconds` for the event after `*seq`, and moves that on: with TLI_NEWS_MISSED, to the last.
tli_news tli_event_ring_read(tli_event_ring *ring, uint64_t *seq, double seconds, tli_notice **notice);
bool tli_event_ring_resumes(tli_event_ring *ring, uint64_t seq);
void tli_notice_release(tli_notice *notice);
void tli_event_ring_close(tli_event_ring *ring);

/* ---- janitor.c: giving back the memory of a large view takes milliseconds, so a thread does it ---- */

typedef struct tli_janitor {
    pthread_mutex_t lock;
    pthread_cond_t called;
    pthread_t thread;
    tli_node *chores;
    bool running;
} tli_janitor;

tl_status tli_janitor_start(tli_janitor *janitor);
void tli_janitor_discard(tli_janitor *janitor, void (*release)(void *), void *object);
void tli_janitor_stop(tli_janitor *janitor);

#endif

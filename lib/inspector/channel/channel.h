// What passes between the host's thread and the inspector's own threads: requests through the mailbox, events
// through the ring, and memory to be freed through the janitor.
//
// The *host* is the program that calls tl_inspector_poll(). No lock here is held during I/O, a copy or work
// on the database, so a slow client cannot hold the host up.
#ifndef TLI_INSPECTOR_CHANNEL_H
#define TLI_INSPECTOR_CHANNEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "tool/buffer.h"

/* ---- threads.c ---- */

// Seconds, on a clock that never goes back.
double tli_now(void);

// Sleeps for a millisecond.
void tli_sleep_briefly(void);

// Waits on `condition`, with `lock` held. False if `seconds` have passed instead.
bool tli_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);

// Each of the inspector's own threads calls this first. Where the system allows, the thread then does not
// take the host's processor when it is woken.
void tli_thread_enter_background(void);

// For assertions: whether this thread is not one of the inspector's own. Only such a thread may touch the
// database.
bool tli_on_host_thread(void);

/* ---- mailbox.c: requests on their way to the poll ---- */

typedef enum tli_message_state { TLI_QUEUED, TLI_TAKEN, TLI_ANSWERED } tli_message_state;

// The first member of a request. It belongs to its sender, except while the host has taken it.
typedef struct tli_message {
    tli_node node;
    tli_message_state state;
    pthread_cond_t answered;
} tli_message;

typedef struct tli_mailbox {
    pthread_mutex_t lock;
    tli_node *queue;
    atomic_size_t queued; // the length of the queue, which may be read without the lock
    bool closed;
} tli_mailbox;

// For a server thread. False if the mailbox is closed; otherwise tli_mailbox_await() must follow.
bool tli_mailbox_post(tli_mailbox *mailbox, tli_message *message);

// Waits for the answer. False if the message was withdrawn instead: after `seconds`, or because the mailbox
// closed.
bool tli_mailbox_await(tli_mailbox *mailbox, tli_message *message, double seconds);

// For the host: the oldest message, or NULL. It must be given back.
tli_message *tli_mailbox_take(tli_mailbox *mailbox);

// Wakes the sender if the message is `answered`, and otherwise queues it again behind the others.
void tli_mailbox_give_back(tli_mailbox *mailbox, tli_message *message, bool answered);

// For the host: calls `visit` for each queued message, with the lock held so that none is withdrawn.
void tli_mailbox_visit(tli_mailbox *mailbox, void (*visit)(tli_message *message, void *ctx), void *ctx);

/* ---- event_ring.c: the recent events. A *follower* is a client that reads them, at its own pace. ---- */

#define TLI_RING_EVENTS 1024
#define TLI_RING_BYTES ((size_t)4 << 20)

// One event, as it is sent. The ring shares it with the followers that are sending it.
typedef struct tli_event_text {
    atomic_uint owners;
    size_t size;
    char text[];
} tli_event_text;

// Events are numbered in sequence, and the ring has those after `floor`, up to `last`. Only the host changes
// these two, so it reads them without the lock.
typedef struct tli_event_ring {
    pthread_mutex_t lock;
    pthread_cond_t grown;
    tli_event_text *events[TLI_RING_EVENTS];
    uint64_t floor, last;
    uint64_t announced; // the last event for which every follower has been woken
    size_t bytes;
    atomic_uint followers;
    bool closed;
} tli_event_ring;

typedef enum tli_ring_result {
    TLI_RING_EVENT,
    TLI_RING_TIMEOUT,
    TLI_RING_MISSED, // the ring no longer has the follower's next event
    TLI_RING_CLOSED
} tli_ring_result;

// For the host: adds the event `last` + 1. With NULL, or if there is no memory, that event is a gap: the ring
// drops all before it, so every follower misses it.
void tli_event_ring_add(tli_event_ring *ring, const char *text, size_t size);

// Whether a follower that has read the event `seq` can go on from there.
bool tli_event_ring_can_resume(tli_event_ring *ring, uint64_t seq);

// Waits up to `seconds` for the event after `*seq`. With TLI_RING_EVENT, `*seq` moves to it, and the caller
// releases `*event`; otherwise that is NULL. With TLI_RING_MISSED, `*seq` moves to the last event.
tli_ring_result tli_event_ring_read(tli_event_ring *ring, uint64_t *seq, double seconds,
                                    tli_event_text **event);
void tli_event_text_release(tli_event_text *event);

/* ---- Both directions together ---- */

typedef struct tli_channel {
    tli_mailbox mailbox;
    tli_event_ring events;
} tli_channel;

void tli_mailbox_open(tli_mailbox *mailbox);
void tli_event_ring_open(tli_event_ring *ring);

// These wake the threads that wait, and turn away those that come later.
void tli_mailbox_close(tli_mailbox *mailbox);
void tli_event_ring_close(tli_event_ring *ring);

// After closing, once the server's threads have ended.
void tli_mailbox_free(tli_mailbox *mailbox);
void tli_event_ring_free(tli_event_ring *ring);

/* ---- janitor.c: freeing a large view takes milliseconds, so a thread does it ---- */

typedef struct tli_janitor {
    pthread_mutex_t lock;
    pthread_cond_t woken;
    pthread_t thread;
    tli_node *garbage;
    bool running;
} tli_janitor;

tl_status tli_janitor_start(tli_janitor *janitor);

// Has `release(object)` called, unless `object` is NULL. If there is no memory, that happens at once.
void tli_janitor_discard(tli_janitor *janitor, void (*release)(void *), void *object);

// Waits until all is freed. Does nothing if the janitor has not started.
void tli_janitor_stop(tli_janitor *janitor);

#endif

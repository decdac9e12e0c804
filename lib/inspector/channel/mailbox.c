// The queue through which the server's threads hand requests to the host, and wait for the answers.
#include "inspector/channel/channel.h"

void tli_mailbox_open(tli_mailbox *mailbox) {
    *mailbox = (tli_mailbox){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void tli_mailbox_close(tli_mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    TLI_EACH_NODE (tli_message, message, mailbox->queue)
        pthread_cond_signal(&message->answered);
    pthread_mutex_unlock(&mailbox->lock);
}

void tli_mailbox_free(tli_mailbox *mailbox) {
    TLI_ASSERT(mailbox->closed && !mailbox->queue && !mailbox->queued);
    pthread_mutex_destroy(&mailbox->lock);
}

// The lock is held, here and in dequeue().
static void enqueue(tli_mailbox *mailbox, tli_message *message) {
    TLI_ASSERT(!message->node.prev);
    message->state = TLI_QUEUED;
    tli_list_append(&mailbox->queue, &message->node);
    mailbox->queued++;
}

static void dequeue(tli_mailbox *mailbox, tli_message *message) {
    TLI_ASSERT(message->state == TLI_QUEUED && mailbox->queued > 0);
    tli_list_remove(&mailbox->queue, &message->node);
    mailbox->queued--;
}

/* ---- The sender's side ---- */

bool tli_mailbox_post(tli_mailbox *mailbox, tli_message *message) {
    TLI_ASSERT(!tli_on_host_thread());
    message->answered = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mailbox->lock);
    const bool open = !mailbox->closed;
    if (open) enqueue(mailbox, message);
    pthread_mutex_unlock(&mailbox->lock);
    return open;
}

// A message that the host has taken cannot be withdrawn, however late it is.
static bool must_wait(const tli_mailbox *mailbox, const tli_message *message, double until) {
    if (message->state == TLI_TAKEN) return true;
    return message->state == TLI_QUEUED && !mailbox->closed && tli_now() < until;
}

bool tli_mailbox_await(tli_mailbox *mailbox, tli_message *message, double seconds) {
    const double until = tli_now() + seconds;
    pthread_mutex_lock(&mailbox->lock);
    while (must_wait(mailbox, message, until))
        (void)tli_wait(&message->answered, &mailbox->lock, 1);
    const bool answered = message->state == TLI_ANSWERED;
    if (!answered) dequeue(mailbox, message);
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_destroy(&message->answered);
    return answered;
}

/* ---- The host's side ---- */

tli_message *tli_mailbox_take(tli_mailbox *mailbox) {
    TLI_ASSERT(tli_on_host_thread());
    if (!mailbox->queued) return NULL;
    pthread_mutex_lock(&mailbox->lock);
    tli_message *message = (tli_message *)(void *)mailbox->queue;
    if (message) {
        dequeue(mailbox, message);
        message->state = TLI_TAKEN;
    }
    pthread_mutex_unlock(&mailbox->lock);
    return message;
}

void tli_mailbox_give_back(tli_mailbox *mailbox, tli_message *message, bool answered) {
    pthread_mutex_lock(&mailbox->lock);
    TLI_ASSERT(message->state == TLI_TAKEN);
    if (answered) {
        message->state = TLI_ANSWERED;
        pthread_cond_signal(&message->answered);
    } else {
        enqueue(mailbox, message);
    }
    pthread_mutex_unlock(&mailbox->lock);
}

void tli_mailbox_visit(tli_mailbox *mailbox, void (*visit)(tli_message *message, void *ctx), void *ctx) {
    TLI_ASSERT(tli_on_host_thread());
    pthread_mutex_lock(&mailbox->lock);
    TLI_EACH_NODE (tli_message, message, mailbox->queue)
        visit(message, ctx);
    pthread_mutex_unlock(&mailbox->lock);
}

// A letter belongs to its sender, except while it is taken.
#include "inspector/channel/threads.h"

static void enqueue(tli_mailbox *mailbox, tli_letter *letter) {
    letter->state = TLI_QUEUED;
    tli_list_append(&mailbox->queue, &letter->node);
    mailbox->queued++;
}

bool tli_mailbox_post(tli_mailbox *mailbox, tli_letter *letter) {
    letter->answered = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mailbox->lock);
    const bool open = !mailbox->closed;
    if (open) enqueue(mailbox, letter);
    pthread_mutex_unlock(&mailbox->lock);
    return open;
}

bool tli_mailbox_await(tli_mailbox *mailbox, tli_letter *letter, double seconds) {
    const double until = tli_now() + seconds;
    pthread_mutex_lock(&mailbox->lock);
    while (letter->state == TLI_TAKEN ||
           (letter->state == TLI_QUEUED && !mailbox->closed && tli_now() < until))
        (void)tli_wait(&letter->answered, &mailbox->lock, 1);
    const bool answered = letter->state == TLI_ANSWERED;
    if (!answered) tli_list_remove(&mailbox->queue, &letter->node), mailbox->queued--;
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_destroy(&letter->answered);
    return answered;
}

tli_letter *tli_mailbox_take(tli_mailbox *mailbox) {
    if (!mailbox->queued) return NULL;
    pthread_mutex_lock(&mailbox->lock);
    tli_letter *letter = tli_list_pop(&mailbox->queue);
    if (letter) letter->state = TLI_TAKEN, mailbox->queued--;
    pthread_mutex_unlock(&mailbox->lock);
    return letter;
}

void tli_mailbox_return(tli_mailbox *mailbox, tli_letter *letter, bool answered) {
    pthread_mutex_lock(&mailbox->lock);
    if (answered) letter->state = TLI_ANSWERED, pthread_cond_signal(&letter->answered);
    if (!answered) enqueue(mailbox, letter);
    pthread_mutex_unlock(&mailbox->lock);
}

void tli_mailbox_close(tli_mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    TLI_EACH_NODE (tli_letter, letter, mailbox->queue)
        pthread_cond_signal(&letter->answered);
    pthread_mutex_unlock(&mailbox->lock);
}

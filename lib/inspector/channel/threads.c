// The clock, and the calls on threads that differ between systems.
#include <sched.h>
#include <time.h>

#include "inspector/channel/channel.h"

#define NANOSECONDS 1000000000

static _Thread_local bool is_background_thread;

double tli_now(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

void tli_sleep_briefly(void) {
    (void)nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS / 1000}, NULL);
}

// Not every system can wait by the monotonic clock. If the wall clock jumps, that only moves a time-out.
bool tli_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds) {
    TLI_ASSERT(!tli_on_host_thread());
    if (seconds <= 0) return false;
    struct timespec until = {0};
    (void)clock_gettime(CLOCK_REALTIME, &until);
    const long long nanoseconds = until.tv_nsec + (long long)(seconds * NANOSECONDS);
    until.tv_sec += (time_t)(nanoseconds / NANOSECONDS);
    until.tv_nsec = (long)(nanoseconds % NANOSECONDS);
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): the callers loop
    return pthread_cond_timedwait(condition, lock, &until) == 0;
}

void tli_thread_enter_background(void) {
    is_background_thread = true;
#ifdef SCHED_BATCH
    (void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
#endif
}

bool tli_on_host_thread(void) {
    return !is_background_thread;
}

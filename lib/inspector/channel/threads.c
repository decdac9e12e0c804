// The clock, and the calls on threads that differ between systems.
#include "inspector/channel/threads.h"

#include <sched.h>
#include <time.h>

double tli_now(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void tli_pause_briefly(void) {
    (void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

// Not every system can wait by the steady clock. A jump of the other only moves a time-out.
bool tli_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds) {
    struct timespec until = {0};
    (void)clock_gettime(CLOCK_REALTIME, &until);
    const long long nanoseconds = until.tv_nsec + (long long)(seconds * 1e9);
    until.tv_sec += (time_t)(nanoseconds / 1000000000), until.tv_nsec = (long)(nanoseconds % 1000000000);
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): the callers loop
    return seconds > 0 && pthread_cond_timedwait(condition, lock, &until) == 0;
}

void tli_thread_yield_to_host(void) {
#ifdef SCHED_BATCH
    (void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
#endif
}

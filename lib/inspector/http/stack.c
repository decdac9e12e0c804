// Checking that civetweb's threads have enough stack.
//
// civetweb fixes the size of their stacks when it is built, and glibc takes the program's thread-local
// variables out of that. With enough of those, the first request would overflow a stack.
#include "inspector/http/server.h"

#ifdef __GLIBC__

#define NEEDED_BYTES ((size_t)48 << 10)

typedef enum probe_stage { STARTING, WAITING, MEASURED, ENDED } probe_stage;

// A thread that is started only to have its stack measured.
typedef struct stack_probe {
    _Atomic probe_stage stage;
    pthread_t thread;
    uintptr_t frame; // an address near the top of what it can use
} stack_probe;

static void await_stage(const stack_probe *probe, probe_stage stage) {
    while (probe->stage != stage)
        tli_sleep_briefly();
}

// It may have next to no stack, so the other thread does the measuring.
static void *run_probe(void *ctx) {
    stack_probe *probe = ctx;
    probe->thread = pthread_self();
    probe->frame = (uintptr_t)__builtin_frame_address(0);
    probe->stage = WAITING;
    await_stage(probe, MEASURED);
    probe->stage = ENDED;
    return NULL;
}

// SIZE_MAX if the system does not tell.
static size_t free_stack_of(const stack_probe *probe) {
    TLI_ASSERT(probe->stage == WAITING);
    pthread_attr_t attributes;
    if (pthread_getattr_np(probe->thread, &attributes) != 0) return SIZE_MAX;
    void *lowest = NULL;
    size_t size;
    (void)pthread_attr_getstack(&attributes, &lowest, &size);
    (void)pthread_attr_destroy(&attributes);
    return probe->frame - (uintptr_t)lowest;
}

tl_status tli_stack_check(void) {
    static const char advice[] =
        "have fewer thread-local bytes, or build civetweb with a larger USE_STACK_SIZE";
    stack_probe probe = {.stage = STARTING, .thread = pthread_self()};
    // Binding a symbol at its first call takes kilobytes of stack, so that must not happen on the probe's.
    tli_sleep_briefly();
    if (mg_start_thread(run_probe, &probe) != 0)
        return TLI_FAIL(TL_ERR_LIMIT,
                        "inspector: civetweb cannot start a thread; if the system has some to spare, %s",
                        advice);
    await_stage(&probe, WAITING);
    const size_t room = free_stack_of(&probe);
    probe.stage = MEASURED;
    await_stage(&probe, ENDED);
    if (room >= NEEDED_BYTES) return TL_OK;
    return TLI_FAIL(TL_ERR_LIMIT,
                    "inspector: civetweb's threads have %zu KiB of stack left, and need %zu; %s", room >> 10,
                    NEEDED_BYTES >> 10, advice);
}

#else

tl_status tli_stack_check(void) {
    return TL_OK;
}

#endif

// civetweb fixes the size of its threads' stacks when it is built, and glibc takes the program's thread-local
// variables out of that. With enough of those, the first request would overflow a stack.
#include <civetweb.h>

#include "inspector/http/http.h"

#ifdef __GLIBC__

#define NEEDED ((size_t)48 << 10)

typedef enum stage { STARTING, STANDING, MEASURED, GONE } stage;

typedef struct probe {
    _Atomic stage stage;
    pthread_t thread;
    uintptr_t frame;
} probe;

static void await(const probe *own, stage wanted) {
    while (own->stage != wanted)
        tli_pause_briefly();
}

// It may have next to no stack, so another thread does the measuring.
static void *stand(void *context) {
    probe *own = context;
    own->thread = pthread_self(), own->frame = (uintptr_t)__builtin_frame_address(0);
    own->stage = STANDING;
    await(own, MEASURED);
    own->stage = GONE;
    return NULL;
}

static size_t room_of(const probe *own) {
    pthread_attr_t attributes;
    void *end = NULL;
    size_t size;
    if (pthread_getattr_np(own->thread, &attributes) != 0) return SIZE_MAX;
    (void)pthread_attr_getstack(&attributes, &end, &size);
    (void)pthread_attr_destroy(&attributes);
    return own->frame - (uintptr_t)end;
}

tl_status tli_stack_check(void) {
    static const char advice[] =
        "have fewer thread-local bytes, or build civetweb with a larger USE_STACK_SIZE";
    probe own = {STARTING, pthread_self(), 0};
    tli_pause_briefly(); // binding a symbol at its first call takes kilobytes of stack, so that is done here
    if (mg_start_thread(stand, &own) != 0)
        return TLI_FAIL(TL_ERR_LIMIT,
                        "inspector: civetweb cannot start a thread; if the system has some to spare, %s",
                        advice);
    await(&own, STANDING);
    const size_t room = room_of(&own);
    own.stage = MEASURED;
    await(&own, GONE);
    if (room >= NEEDED) return TL_OK;
    return TLI_FAIL(TL_ERR_LIMIT,
                    "inspector: civetweb's threads have %zu KiB of stack left, and need %zu; %s", room >> 10,
                    NEEDED >> 10, advice);
}

#else

tl_status tli_stack_check(void) {
    return TL_OK;
}

#endif

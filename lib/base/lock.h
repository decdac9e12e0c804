// A mutex, with the same calls on Windows and POSIX systems.
#ifndef TLI_LOCK_H
#define TLI_LOCK_H

#include "base/compiler.h"

#ifdef _WIN32
#include "base/win32.h"

typedef SRWLOCK tli_lock;
#define tli_lock_init InitializeSRWLock
#define tli_lock_acquire AcquireSRWLockExclusive
#define tli_lock_release ReleaseSRWLockExclusive
#define tli_lock_destroy(lock) ((void)(lock))
#else
#include <pthread.h>

typedef pthread_mutex_t tli_lock;
#define tli_lock_init(lock) ((void)pthread_mutex_init(lock, NULL))
#define tli_lock_acquire(lock) ((void)pthread_mutex_lock(lock))
#define tli_lock_release(lock) ((void)pthread_mutex_unlock(lock))
#define tli_lock_destroy(lock) ((void)pthread_mutex_destroy(lock))
#endif

#endif

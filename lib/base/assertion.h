// Assertions. They run in a checked build (the Meson option `checked`), and cost nothing in any other.
#ifndef TLI_ASSERTION_H
#define TLI_ASSERTION_H

#ifdef TLI_CHECKED
#undef NDEBUG
#include <assert.h>

#define TLI_ASSERT(condition) assert(condition)
#else
// The condition is compiled, so that it cannot go stale, but never evaluated.
#define TLI_ASSERT(condition) ((void)(0 && (condition)))
#endif

// An assertion that the optimiser and the analyser may also rely on. The condition is evaluated in every
// build, so it has to be trivial.
#if defined(TLI_CHECKED) || !defined(__GNUC__)
#define TLI_ASSUME(condition) TLI_ASSERT(condition)
#else
#define TLI_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#endif

#endif

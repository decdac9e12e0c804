/// The macros with which the other headers export and declare things. Nothing here is for programs to use.
#ifndef TAULA_LINKAGE_H
#define TAULA_LINKAGE_H

#if defined(_WIN32) && defined(TLI_BUILDING)
#define TL_API __declspec(dllexport)
#elif defined(_WIN32) || !defined(__GNUC__)
#define TL_API
#elif defined(__ELF__) && defined(__x86_64__) && !defined(__clang__)
#define TL_API __attribute__((visibility("default"), noplt))
#else
#define TL_API __attribute__((visibility("default")))
#endif

// To MinGW's GCC, the format "printf" means that of the old Microsoft library, which has no %zu.
#if defined(__MINGW32__) && !defined(__clang__)
#define TL_PRIVATE_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define TL_PRIVATE_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

#ifdef __GNUC__
#define TL_INLINE static inline __attribute__((unused))
#define TL_PRIVATE_FAILURE __attribute__((cold)) TL_PRIVATE_PRINTF(2, 3)
#else
#define TL_PRIVATE_FAILURE
#define TL_INLINE static inline
#endif

#ifdef __cplusplus
#define TL_BEGIN_C extern "C" {
#define TL_END_C }
#else
#define TL_BEGIN_C
#define TL_END_C
#endif

#endif

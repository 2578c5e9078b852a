/* Which sanitizer this build has, in the same words for gcc and clang. */
#ifndef BASE_SANITIZERS_H
#define BASE_SANITIZERS_H

#ifdef __has_feature
#define WITH_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#define WITH_THREAD_SANITIZER __has_feature(thread_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define WITH_ADDRESS_SANITIZER 1
#define WITH_THREAD_SANITIZER 0
#elif defined(__SANITIZE_THREAD__)
#define WITH_ADDRESS_SANITIZER 0
#define WITH_THREAD_SANITIZER 1
#else
#define WITH_ADDRESS_SANITIZER 0
#define WITH_THREAD_SANITIZER 0
#endif

/* For code that a sanitizer's runtime reaches, through dlsym, before it is ready to check it. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define UNSANITIZED                                                                                \
    __attribute__((disable_sanitizer_instrumentation, no_sanitize("address", "undefined")))
#else
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#endif

#endif

/*
 * Keeps together what every launch touches. A framework runs so much code between two launches
 * that a launch costs what its cache and TLB misses do, far more than its instructions.
 */
#ifndef SHIM_CORE_HOT_H
#define SHIM_CORE_HOT_H

/* For a small variable that is seldom written. */
#define HOT_DATA __attribute__((section(".data.hot")))

/* Functions of one `group` lie side by side, and all groups near each other. */
#define HOT_CODE(group) __attribute__((section(".text.hot." #group)))

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif

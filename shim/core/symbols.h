/*
 * Finds functions by reading the loaded objects' ELF symbol tables. Unlike dlsym this takes no
 * lock, allocates nothing and leaves dlerror alone.
 */
#ifndef SHIM_CORE_SYMBOLS_H
#define SHIM_CORE_SYMBOLS_H

#include <link.h>

/* The default version of `name` as `object` itself defines it, or NULL. */
void *symbols_find_in(const struct link_map *object, const char *name);

/* The shim's own entry in the loader's list of objects. */
const struct link_map *symbols_self(void);

/*
 * What a libc hook forwards to: the next definition after the shim, among the objects that were
 * loaded at start. Those are never unloaded, so the search is safe at any time.
 */
void *symbols_next(const char *name);

/* Notes which objects were loaded at start, before the program can open others. */
void symbols_start_up(void);

/* As symbols_next, remembered in `cache`. Relaxed: every thread finds the same answer. */
static inline void *symbols_next_cached(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (__builtin_expect(!function, 0)) {
        function = symbols_next(name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

/* In a hook for libc's `name`: the function that it stands in front of. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *next_function;                                                                \
        (__typeof__(name) *)symbols_next_cached(&next_function, #name);                            \
    })

#endif

/*
 * Finds functions by reading the loaded objects' ELF symbol tables. Unlike dlsym this takes no
 * lock, allocates nothing and leaves dlerror alone.
 */
#ifndef SHIM_CORE_SYMBOLS_H
#define SHIM_CORE_SYMBOLS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Any of them may be NULL. */
struct symbol_tables {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
};

/* What an entry of the object's dynamic section points to. */
const void *symbols_table_at(const struct link_map *object, const ElfW(Dyn) * entry);
void symbols_find_tables(const struct link_map *object, struct symbol_tables *tables);

/* The default version of `name` as the tables' own object defines it, or NULL. */
const ElfW(Sym) * symbols_entry(const struct symbol_tables *tables, const char *name);
bool symbols_is_variable(const ElfW(Sym) * symbol);
void *symbols_address(const struct link_map *object, const ElfW(Sym) * symbol);

/* The function that `object` itself defines as `name`. NULL if it has none, or a variable. */
void *symbols_find_in(const struct link_map *object, const char *name);

/* The loader's own _r_debug, as a debugger finds it. */
const struct r_debug *symbols_loader_state(void);

/* False while the loader is adding objects to its list, or taking them off. */
bool symbols_list_is_whole(void);

/* The shim's own entry in the loader's list of objects. */
const struct link_map *symbols_self(void);

/*
 * What a libc hook forwards to: the next definition after the shim, among the objects that were
 * loaded at start. Those are never unloaded, so the search is safe at any time.
 */
void *symbols_next(const char *name);

/* The function or variable that a reference to `name` is bound to, among those same objects. */
void *symbols_first(const char *name);

/* Notes which objects were loaded at start, before the program can open others. */
void symbols_start_up(void);
const struct link_map *symbols_last_at_start(void);

/* False if NVTX or ctypes has opened the shim, whose hooks are then never called. */
bool symbols_come_before_libc(void);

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

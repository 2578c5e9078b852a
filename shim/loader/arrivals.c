#include "loader/arrivals.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>

#include "base/hash.h"
#include "base/sanitizers.h"
#include "core/export.h"
#include "core/symbols.h"
#include "cuda/driver/driver.h"
#include "loader/bypass.h"
#include "loader/mend.h"
#include "loader/python_waits.h"
#include "loader/rivals.h"
#include "loader/scope.h"
#include "loader/segments.h"

/* All relaxed: what matters is ordered by the loader's lock, or done before there are threads. */
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

static bool has_started;
static const struct link_map *last_at_start; /* NULL while arrivals are not watched */
static void (*next_gmon_start)(void);

static unsigned long long loads_seen; /* by the loader's count */
static uint64_t last_seen;            /* the mark of the last object in the list */
static unsigned closes_under_way;

UNSANITIZED bool arrivals_are_watched(void)
{
    return LOAD(last_at_start) != NULL;
}

static bool any_were_opened(void)
{
    const struct link_map *last = LOAD(last_at_start);
    return last && LOAD(last->l_next);
}

/* Leaving these two out spares most processes the whole search. */
static bool is_libc_or_loader(const struct link_map *object)
{
    return object->l_addr == getauxval(AT_BASE) || symbols_find_in(object, "gnu_get_libc_version");
}

__attribute__((constructor)) static void start_once(void)
{
    if (LOAD(has_started))
        return;
    STORE(has_started, true);
    if (!symbols_come_before_libc())
        return;
    const struct link_map *last = symbols_last_at_start(), *object = symbols_self();
    while (object != last)
        if (!is_libc_or_loader(object = object->l_next))
            rivals_look_in(object, false);
    for (object = last; object && rivals_exist(); object = object->l_prev)
        mend_object(object, false);
    STORE(next_gmon_start, symbols_next("__gmon_start__"));
    STORE(last_at_start, last);
}

static uint64_t mark_of(const struct link_map *object)
{
    return hash_text(hash_number((uintptr_t)object, object->l_addr), object->l_name);
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

/* The last object that has been mended already. From now on, all count as mended. */
static const struct link_map *take_new_objects(bool is_announced)
{
    const struct link_map *old = LOAD(last_at_start);
    while (old->l_next)
        old = old->l_next;
    uint64_t mark = mark_of(old), seen = LOAD(last_seen);
    /* A library that is closed and opened again often has the same mark. Then the count decides. */
    if (LOAD(closes_under_way) || (is_announced && mark == seen))
        seen = 0;
    if (mark == seen)
        return old;
    /* The count alone would be too high after a dlopen that failed. */
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    for (unsigned long long left = loads - LOAD(loads_seen);
         left > 0 && old != LOAD(last_at_start) && mark_of(old) != seen; left--)
        old = old->l_prev;
    STORE(loads_seen, loads);
    STORE(last_seen, mark);
    return old;
}

/* Needs the loader's lock: else another thread may be halfway through binding the newest. */
static void mend_new_objects(bool is_announced)
{
    const struct link_map *old = take_new_objects(is_announced);
    if (!old->l_next)
        return;
    bool brings_driver = false;
    for (const struct link_map *object = old->l_next; object; object = object->l_next) {
        rivals_look_in(object, true);
        brings_driver |= driver_is_library(object->l_name);
    }
    for (const struct link_map *object = old->l_next; object; object = object->l_next)
        if (!mend_object(object, true))
            bypass_by_deep_binding(object);
    bypass_check_driver();
    python_waits_watch(old->l_next);
    /* Until now, the hooks have passed such calls on: see driver_stub. */
    for (; old && brings_driver && rivals_exist(); old = old->l_prev)
        mend_loose_calls(old);
}

SHIM_EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    int saved_errno = errno;
    start_once();
    /* An object that was opened calls from inside dlopen, which holds the lock. */
    const struct link_map *caller =
        any_were_opened() ? segments_owner(__builtin_return_address(0)) : NULL;
    if (caller && !scope_was_loaded_at_start(caller))
        mend_new_objects(true);
    errno = saved_errno;
    void (*next)(void) = LOAD(next_gmon_start);
    if (next)
        next();
}

static void do_nothing(void)
{
}

/* dlsym runs the resolver of an indirect function with the lock held: the one way to take it. */
__attribute__((used)) static void (*resolve_under_lock(void))(void)
{
    if (arrivals_are_watched() && symbols_list_is_whole())
        mend_new_objects(false);
    return do_nothing;
}

SHIM_EXPORT void __gpuprof_under_loader_lock(void) __attribute__((ifunc("resolve_under_lock")));

static void mend_under_lock(void)
{
    int saved_errno = errno;
    scope_libc_dlsym()(RTLD_DEFAULT, "__gpuprof_under_loader_lock");
    errno = saved_errno;
}

void arrivals_catch_up(void)
{
    start_once();
    if (any_were_opened())
        mend_under_lock();
}

void arrivals_before_close(void)
{
    arrivals_catch_up();
    __atomic_fetch_add(&closes_under_way, 1, __ATOMIC_RELAXED);
}

void arrivals_after_close(bool has_closed)
{
    if (has_closed && arrivals_are_watched())
        mend_under_lock();
    __atomic_fetch_sub(&closes_under_way, 1, __ATOMIC_RELAXED);
}

/* The loader has just taken its lock to run destructors, so it is safe here and not at _exit. */
__attribute__((destructor)) static void catch_up_at_exit(void)
{
    arrivals_catch_up();
}

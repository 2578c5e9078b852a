/* Detects that the shim was loaded for its API alone, not preloaded, and so sees no GPU work. */
#include <stdbool.h>

#include "core/missed.h"
#include "core/sources.h"
#include "core/symbols.h"

/* Weak, so that the library gets no DT_NEEDED entry for the dynamic loader. */
#pragma weak _r_debug

/* NVTX or ctypes may dlopen the shim. It then comes after libc, and its hooks are never called. */
static bool is_preloaded(void)
{
    const struct link_map *self = symbols_self();
    const struct link_map *object = _r_debug.r_map;
    while (object && object != self && !symbols_find_in(object, "gnu_get_libc_version"))
        object = object->l_next;
    return !object || object == self;
}

static void record_opened(void)
{
    if (!is_preloaded())
        missed_add(RECORD_MISSED_COUNTS,
                   "processes without the library in LD_PRELOAD: their GPU work was not seen", 1);
}

const struct source api_source = {.record_opened = record_opened};

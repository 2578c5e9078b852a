#include "report/labels/frameworks.h"

#include <string.h>

static bool has_part(const char *text, const char *part)
{
    return text && strstr(text, part);
}

static bool is_of_pytorch(const char *library)
{
    return has_part(library, "libtorch") || has_part(library, "libc10");
}

bool profile_is_pytorch(const struct profile *profile)
{
    const struct profile_annotations *all = &profile->annotations;
    for (size_t i = 0; i < all->live_memory.count; i++)
        if (is_of_pytorch(((const struct profile_live_memory *)all->live_memory.items[i])->library))
            return true;
    for (size_t i = 0; i < all->call_sites.count; i++)
        if (is_of_pytorch(((const struct profile_call_site *)all->call_sites.items[i])->library))
            return true;
    return false;
}

bool live_memory_is_cached(const struct profile_live_memory *live)
{
    return is_of_pytorch(live->library) || has_part(live->library, "xla") ||
           has_part(live->library, "tensorflow") || has_part(live->function, "CachingAllocator") ||
           has_part(live->function, "BFCAllocator");
}

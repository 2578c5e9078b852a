#include "command/gate/identity/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "report/labels/labels.h"
#include "report/labels/symbol.h"

static const char *demangled_name(const struct profile_kernel *kernel)
{
    return kernel->demangled && *kernel->demangled ? kernel->demangled : kernel->name;
}

const char *kernel_bare_name(struct pool *pool, const struct profile_kernel *kernel)
{
    return symbol_bare(pool, demangled_name(kernel));
}

const char *kernel_signature(const struct profile_kernel *kernel, const char *bare)
{
    const char *start = strstr(demangled_name(kernel), bare);
    /* A plain C++ kernel's name may also occur in its return type, as "id" does in "void". */
    while (start && *bare && !strchr("(", start[strlen(bare)]))
        start = strstr(start + 1, bare);
    return start;
}

size_t kernel_stem_length(const char *name)
{
    size_t whole = strlen(name);
    if (whole == 0 || !isdigit((unsigned char)name[whole - 1]))
        return whole;
    size_t length = whole;
    while (length > 0 && strchr("0123456789_.$-", name[length - 1]))
        length--;
    return length > 0 ? length : whole;
}

bool kernel_is_generated(const char *name)
{
    static const char *const globs[] = {"triton_*", "*fusion*", "*fused*", "wrapped_*"};
    for (size_t i = 0; i < sizeof globs / sizeof *globs; i++)
        if (fnmatch(globs[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

const char *region_path(struct pool *pool, const struct profile_region *region)
{
    return region->path.count > 0 ? path_label(pool, &region->path) : region->name;
}

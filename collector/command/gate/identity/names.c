#include "command/gate/identity/names.h"

#include <string.h>

#include "command/gate/identity/counters.h"
#include "command/gate/identity/marks.h"
#include "report/labels/demangle.h"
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

struct kernel_identity kernel_identity_of(struct pool *pool, const struct profile_kernel *kernel)
{
    /* An outline, as "fill<...>(...)", would make one kernel of many. */
    const char *name = demangled_name(kernel);
    name = is_demangled(kernel->name, name) ? name : kernel->name;
    struct kernel_identity identity = {.whole = without_build_marks(pool, name)};
    identity.bare = symbol_bare(pool, identity.whole);
    identity.template = kernel_template(pool, identity.bare);
    identity.file = source_file_in(pool, kernel->name);
    identity.stem = template_filled(pool, identity.template, "");
    identity.may_change = identity.whole != name || strchr(identity.template, COUNTER_SIGN);
    return identity;
}

const char *region_path(struct pool *pool, const struct profile_region *region)
{
    struct list path = {0};
    for (size_t i = 0; i == 0 || i < region->path.count; i++) {
        const char *name = region->path.count > 0 ? region->path.items[i] : region->name;
        name = region_names_its_batch(name) ? region_template(pool, name) : name;
        list_append(pool, &path, (void *)name);
    }
    return path_label(pool, &path);
}

const char *region_exact_path(struct pool *pool, const struct profile_region *region)
{
    return region->path.count > 0 ? path_label(pool, &region->path) : region->name;
}

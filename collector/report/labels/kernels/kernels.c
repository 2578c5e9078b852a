#include "report/labels/kernels/kernels.h"

#include <string.h>

#include "base/hash.h"
#include "report/labels/demangle.h"
#include "report/labels/kernels/title.h"

/* A kernel may have a row in the profile and in each of its runs. The first stands for all. */
struct naming {
    struct pool *pool;
    bool may_allocate;
    struct list kernels;
    struct index by_name;
};

static bool has_name(const void *kernel, const void *name)
{
    return strcmp(((const struct profile_kernel *)kernel)->name, name) == 0;
}

static const struct profile_kernel *first_called(const struct naming *naming, const char *name)
{
    return index_find(&naming->by_name, hash_text(0, name), has_name, name);
}

static void collect(const struct shape *shape, void *item, void *context)
{
    struct naming *naming = context;
    struct profile_kernel *kernel = item;
    if (shape != &kernel_shape || first_called(naming, kernel->name))
        return;
    if (!kernel->demangled || !*kernel->demangled)
        kernel->demangled = kernel->name;
    if (naming->may_allocate && !is_demangled(kernel->name, kernel->demangled))
        kernel->demangled = demangle(naming->pool, kernel->name);
    list_append(naming->pool, &naming->kernels, kernel);
    index_add(naming->pool, &naming->by_name, hash_text(0, kernel->name), kernel);
}

/* A graph in a queue is no kernel, and goes by its name. */
static struct profile_kernel names_of(const struct naming *naming, const char *name)
{
    const struct profile_kernel *kernel = first_called(naming, name);
    if (kernel)
        return *kernel;
    struct profile_kernel stranger = {.name = name, .demangled = name};
    struct kernel_title title = kernel_title(naming->pool, &stranger);
    stranger.label = title_text(naming->pool, &title, "");
    return stranger;
}

static void hand_out(const struct shape *shape, void *item, void *naming)
{
    if (shape == &kernel_shape) {
        struct profile_kernel *kernel = item, first = names_of(naming, kernel->name);
        kernel->demangled = first.demangled;
        kernel->label = first.label;
        kernel->lone_label = first.lone_label;
    } else if (shape == &queued_shape) {
        struct profile_queued *queued = item;
        struct profile_kernel kernel = names_of(naming, queued->name);
        queued->demangled = kernel.demangled;
        queued->label = kernel.label;
    } else if (shape == &graph_shape) {
        const struct list *nodes = &((struct profile_graph *)item)->kernels;
        for (size_t i = 0; i < nodes->count; i++) {
            struct profile_graph_kernel *node = nodes->items[i];
            node->label = names_of(naming, node->name).label;
        }
    }
}

void name_kernels(struct profile *profile, bool may_allocate)
{
    struct naming naming = {.pool = profile->pool, .may_allocate = may_allocate};
    shape_walk(&profile_shape, profile, collect, &naming);
    label_kernels(profile->pool, &naming.kernels);
    shape_walk(&profile_shape, profile, hand_out, &naming);
}

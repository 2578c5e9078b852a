#include "report/labels/kernels/kernels.h"

#include <string.h>

#include "report/labels/demangle.h"
#include "report/labels/display.h"

static void demangle_kernel(struct pool *pool, struct profile_kernel *kernel, bool may_allocate)
{
    if (!kernel->demangled || !*kernel->demangled)
        kernel->demangled = kernel->name;
    if (may_allocate && !is_demangled(kernel->name, kernel->demangled))
        kernel->demangled = demangle(pool, kernel->name);
}

/* A graph in a queue is no kernel, and goes by its name. */
static struct profile_kernel kernel_called(const struct profile *profile, const char *name)
{
    struct profile_kernel stranger = {.name = name, .demangled = name};
    const struct profile_kernel *kernel =
        shape_find(&profile->cuda.kernels, &kernel_shape, &stranger);
    if (kernel)
        return *kernel;
    label_kernels(profile->pool, &(struct list){.items = (void *[]){&stranger}, .count = 1});
    return stranger;
}

void name_kernels(struct profile *profile, bool may_allocate)
{
    struct profile_cuda *cuda = &profile->cuda;
    for (size_t i = 0; i < cuda->kernels.count; i++)
        demangle_kernel(profile->pool, cuda->kernels.items[i], may_allocate);
    label_kernels(profile->pool, &cuda->kernels);
    if (cuda->kernels.by_key.count != cuda->kernels.count)
        shape_index(profile->pool, &cuda->kernels, &kernel_shape);

    for (size_t i = 0; i < cuda->graphs.count; i++) {
        const struct profile_graph *graph = cuda->graphs.items[i];
        for (size_t k = 0; k < graph->kernels.count; k++) {
            struct profile_graph_kernel *node = graph->kernels.items[k];
            node->label = kernel_called(profile, node->name).label;
        }
    }
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        for (size_t k = 0; k < process->queued.count; k++) {
            struct profile_queued *queued = process->queued.items[k];
            struct profile_kernel kernel = kernel_called(profile, queued->name);
            queued->demangled = kernel.demangled;
            queued->label = kernel.label;
        }
    }
}

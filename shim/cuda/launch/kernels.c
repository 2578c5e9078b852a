#include "cuda/launch/kernels.h"

#include <string.h>

#include "core/names.h"
#include "cuda/driver/captures.h"
#include "cuda/driver/pass.h"

struct handle_row {
    uint64_t handle;
    const void *code;              /* its library, or else its module; NULL if unknown */
    const struct context *context; /* NULL for a CUkernel, and if unknown */
    uint32_t name;
    bool is_library_kernel;
    bool is_collective;
    bool was_launched;
};

struct module_row {
    uint64_t module;
    const void *library;
};

static struct {
    pthread_mutex_t lock; /* no driver call is made under it */
    struct hash_table handles;
    struct hash_table modules;        /* those that belong to a library */
    struct hash_table launched_names; /* a set of name ids */
    uint64_t epoch;                   /* sequentially consistent with pass_epoch */
} kernels;

uint64_t kernels_epoch(void)
{
    return __atomic_load_n(&kernels.epoch, __ATOMIC_SEQ_CST);
}

void kernels_next_epoch(void)
{
    __atomic_fetch_add(&kernels.epoch, 1, __ATOMIC_SEQ_CST);
    passes_revoke();
}

static struct handle_row named(const void *handle, const char *name)
{
    return (struct handle_row){
        .handle = (uintptr_t)handle,
        .name = name_id(name),
        .is_collective = name && (strstr(name, "ncclDevKernel") || strstr(name, "ncclKernel"))};
}

static void learn(struct handle_row fresh)
{
    pthread_mutex_lock(&kernels.lock);
    const struct module_row *module = hash_table_find(&kernels.modules, (uintptr_t)fresh.code);
    if (module)
        fresh.code = module->library;
    struct handle_row *row = hash_table_find(&kernels.handles, fresh.handle);
    if (row && row->name != fresh.name)
        kernels_next_epoch();
    else if (row)
        fresh.was_launched = row->was_launched;
    row = hash_table_add(&kernels.handles, fresh.handle, sizeof *row);
    if (row)
        *row = fresh;
    pthread_mutex_unlock(&kernels.lock);
}

static bool recall(const void *handle, bool launching, struct kernel_facts *facts)
{
    pthread_mutex_lock(&kernels.lock);
    struct handle_row *row = hash_table_find(&kernels.handles, (uintptr_t)handle);
    if (row) {
        *facts = (struct kernel_facts){.name = row->name,
                                       .is_collective = row->is_collective,
                                       .is_library_kernel = row->is_library_kernel};
        bool is_first = launching && !row->was_launched;
        row->was_launched |= launching;
        if (is_first && !hash_table_find(&kernels.launched_names, row->name))
            facts->is_first_of_name =
                hash_table_add(&kernels.launched_names, row->name, sizeof(uint64_t)) != NULL;
    }
    pthread_mutex_unlock(&kernels.lock);
    return row != NULL;
}

struct kernel_facts kernel_look_up(const void *handle, bool launching)
{
    struct kernel_facts facts = {0};
    if (recall(handle, launching, &facts))
        return facts;
    struct handle_row fresh = {.handle = (uintptr_t)handle};
    const char *name = NULL;
    if (DRIVER(function_name, &name, (CUfunction)handle) == CUDA_SUCCESS) {
        fresh = named(handle, name);
    } else if (DRIVER(kernel_name, &name, (CUkernel)handle) == CUDA_SUCCESS) {
        fresh = named(handle, name);
        fresh.is_library_kernel = true;
    }
    learn(fresh);
    recall(handle, launching, &facts);
    return facts;
}

/*
 * `context` is the launch's, and may not be current. Loading into the current one could take memory
 * on another GPU, or wait for a kernel there that waits for this one, as in a collective.
 */
bool kernel_load(const void *handle, const struct context *context)
{
    if (!DRIVER_READ(load_function))
        return false;
    CUfunction function = (CUfunction)handle;
    CUstreamCaptureMode mode = captures_relax();
    bool entered = context_enter(context_handle(context));
    bool loaded = (!kernel_look_up(handle, false).is_library_kernel ||
                   DRIVER(kernel_function, &function, (CUkernel)handle) == CUDA_SUCCESS) &&
                  DRIVER(load_function, function) == CUDA_SUCCESS;
    if (entered)
        context_leave();
    captures_restore(mode);
    return loaded;
}

void kernel_named_in_module(struct call *call, CUfunction function, CUmodule module,
                            const char *name)
{
    struct handle_row fresh = named(function, name);
    fresh.code = module;
    fresh.context = context_current(call->thread);
    learn(fresh);
}

void kernel_named_in_library(CUkernel kernel, CUlibrary library, const char *name)
{
    struct handle_row fresh = named(kernel, name);
    fresh.code = library;
    fresh.is_library_kernel = true;
    learn(fresh);
}

/* Cheap for a known function: a runtime may ask before each launch, to compute occupancy. */
void kernel_named_after(struct call *call, CUfunction function, CUkernel kernel)
{
    struct handle_row fresh = {.handle = (uintptr_t)function};
    pthread_mutex_lock(&kernels.lock);
    const struct handle_row *source = hash_table_find(&kernels.handles, (uintptr_t)kernel);
    const struct handle_row *known = hash_table_find(&kernels.handles, fresh.handle);
    if (source &&
        !(known && known->context && known->name == source->name && known->code == source->code)) {
        fresh.name = source->name;
        fresh.is_collective = source->is_collective;
        fresh.code = source->code;
    }
    pthread_mutex_unlock(&kernels.lock);
    if (!fresh.name)
        return;
    fresh.context = context_current(call->thread);
    learn(fresh);
}

void code_loaded(struct call *call)
{
    call_count_as(call, WORK_LOAD);
}

void code_module_of(CUmodule module, CUlibrary library)
{
    pthread_mutex_lock(&kernels.lock);
    struct module_row *row = hash_table_add(&kernels.modules, (uintptr_t)module, sizeof *row);
    if (row)
        row->library = library;
    pthread_mutex_unlock(&kernels.lock);
}

static bool may_be_in_code(void *row, void *code)
{
    const struct handle_row *handle = row;
    return !handle->code || handle->code == code;
}

static bool is_in_library(void *row, void *library)
{
    return ((const struct module_row *)row)->library == library;
}

static bool may_be_in_context(void *row, void *context)
{
    const struct handle_row *handle = row;
    return !context || handle->context == context ||
           (!handle->context && !handle->is_library_kernel);
}

/* Runs before the real unload, after which the driver may at once reuse the handles. */
void code_unloading(const void *code)
{
    pthread_mutex_lock(&kernels.lock);
    hash_table_sweep(&kernels.handles, may_be_in_code, (void *)code);
    hash_table_sweep(&kernels.modules, is_in_library, (void *)code);
    kernels_next_epoch();
    pthread_mutex_unlock(&kernels.lock);
}

void kernels_forget_context(const struct context *context)
{
    pthread_mutex_lock(&kernels.lock);
    hash_table_sweep(&kernels.handles, may_be_in_context, (void *)context);
    kernels_next_epoch();
    pthread_mutex_unlock(&kernels.lock);
}

void kernels_after_fork(void)
{
    memset(&kernels, 0, sizeof kernels);
}

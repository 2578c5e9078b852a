/* Names the backtraces of all records, and turns them into call sites and live memory. */
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "report/labels/demangle.h"
#include "report/labels/symbol.h"
#include "report/merge/sites/sites.h"
#include "report/merge/sites/symbols.h"

enum { MAX_CALLERS = 6 };

static const char *describe_frame(struct pool *pool, const struct profile_frame *frame,
                                  bool may_allocate)
{
    if (frame->function)
        return may_allocate ? demangle(pool, frame->function) : frame->function;
    struct text text = {.pool = pool};
    text_add(&text, path_base_name(frame->object));
    text_add(&text, "+0x");
    for (int shift = 60; shift >= 0; shift -= 4)
        if (frame->address >> shift || shift == 0)
            text_add_char(&text, "0123456789abcdef"[frame->address >> shift & 15]);
    return text_string(&text);
}

/* nvcc links the CUDA runtime statically, so its frames can be recognised only by their names. */
static bool is_in_cuda_runtime(struct pool *pool, const char *function)
{
    static const char names[][24] = {
        "cudaMalloc",
        "cudaMemcpy",
        "cudaMemset",
        "cudaLaunchKernel",
        "cudaLaunchCooperative",
        "__cudaLaunchKernel",
        "__device_stub_",
        "__wrapper__device_stub_",
        "cudaDeviceSynchronize",
        "cudaEventSynchronize",
        "cudaStreamSynchronize",
        "cudaThreadSynchronize",
        "cudaGraphLaunch",
        "libcudart_static_",
        "__cudart",
        "cudart::",
    };
    const char *outline = demangle_outline(pool, function);
    function = symbol_bare(pool, outline ? outline : function);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(function, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static void name_site(struct pool *pool, struct profile_backtrace *backtrace, bool may_allocate)
{
    struct profile_call_site *site = &backtrace->site;
    const char *names[STACK_MAX_FRAMES];
    size_t depth = 0;
    size_t first = 0;
    for (; depth < (size_t)backtrace->depth && depth < STACK_MAX_FRAMES; depth++) {
        names[depth] = describe_frame(pool, backtrace->frames.items[depth], may_allocate);
        if (depth > 0 && is_in_cuda_runtime(pool, names[depth - 1]))
            first = depth;
    }
    if (depth == 0)
        return;
    site->function = names[first];
    site->library =
        path_base_name(((struct profile_frame *)backtrace->frames.items[first])->object);
    for (size_t i = first + 1;
         i < depth && site->callers.count < MAX_CALLERS && strcmp(names[i - 1], "main") != 0; i++)
        list_append(pool, &site->callers, (void *)names[i]);
}

/* A line has one row for each kind of call, so its backtraces all take the first's names. */
static void name_as_line(struct pool *pool, struct index *firsts, struct profile_call_site *site)
{
    uint64_t hash = hash_text(python_line_hash(site->python), site->kind ? site->kind : "");
    const struct profile_call_site *first = index_find(firsts, hash, NULL, NULL);
    if (first) {
        site->function = first->function;
        site->library = first->library;
    } else {
        index_add(pool, firsts, hash, site);
    }
}

static void name_gap_site(const struct shape *shape, void *item, void *by_hash)
{
    struct profile_site *site = item;
    if (shape != &site_shape || !site->backtrace)
        return;
    const struct profile_call_site *named =
        index_find(by_hash, (uint64_t)site->backtrace, NULL, NULL);
    site->function = named ? named->function : NULL;
    site->library = named ? named->library : NULL;
    site->backtrace = 0;
}

static void add_live(struct pool *pool, struct list *into, const struct list *from,
                     const struct profile_call_site *site)
{
    for (size_t i = 0; i < from->count; i++) {
        struct profile_live_memory *live = from->items[i];
        live->function = site->function;
        live->library = site->library;
        live->python = site->python;
        shape_add(pool, into, &live_memory_shape, live);
    }
}

static void add_failures(struct pool *pool, struct list *into,
                         const struct profile_backtrace *backtrace)
{
    for (size_t i = 0; i < backtrace->failures.count; i++) {
        struct profile_memory_failure part =
            *(const struct profile_memory_failure *)backtrace->failures.items[i];
        struct list live = part.live;
        part.live = (struct list){0};
        if (part.count) {
            part.function = backtrace->site.function;
            part.library = backtrace->site.library;
            part.python = backtrace->site.python;
        }
        struct profile_memory_failure *whole = shape_add(pool, into, &memory_failure_shape, &part);
        add_live(pool, &whole->live, &live, &backtrace->site);
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct profile_call_site *a = left, *b = right;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static int longest_backtrace_first(const void *left, const void *right)
{
    const struct profile_backtrace *a = left, *b = right;
    return longest_first(&a->site, &b->site);
}

static int largest_first(const void *left, const void *right)
{
    const struct profile_live_memory *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void finish_call_sites(struct profile *profile, bool may_allocate)
{
    struct pool *pool = profile->pool;
    struct profile_annotations *all = &profile->annotations;
    struct list frames = {0};
    for (size_t i = 0; i < all->backtraces.count; i++) {
        const struct profile_backtrace *backtrace = all->backtraces.items[i];
        for (int64_t depth = 0; depth < backtrace->depth; depth++)
            list_append(pool, &frames, backtrace->frames.items[depth]);
    }
    profile_miss(profile, "programs or libraries that are gone or changed: call sites lack names",
                 (int64_t)name_frames(pool, &frames), false);

    /*
     * A site keeps the callers of the first backtrace merged into it, so the
     * costliest goes first.
     */
    list_sort(pool, &all->backtraces, longest_backtrace_first);
    struct index by_hash = {0}, by_line = {0};
    for (size_t i = 0; i < all->backtraces.count; i++) {
        struct profile_backtrace *backtrace = all->backtraces.items[i];
        name_site(pool, backtrace, may_allocate);
        if (backtrace->site.python)
            name_as_line(pool, &by_line, &backtrace->site);
        index_add(pool, &by_hash, (uint64_t)backtrace->hash, &backtrace->site);
        if (backtrace->site.count)
            shape_add(pool, &all->call_sites, &call_site_shape, &backtrace->site);
        add_live(pool, &all->live_memory, &backtrace->live, &backtrace->site);
        add_failures(pool, &all->memory_at_failure, backtrace);
    }
    all->backtraces = (struct list){0};
    shape_walk(&cuda_shape, &profile->cuda, name_gap_site, &by_hash);
    shape_walk(&job_shape, &profile->job, name_gap_site, &by_hash);

    list_sort(pool, &all->call_sites, longest_first);
    list_sort(pool, &all->live_memory, largest_first);
    for (size_t i = 0; i < all->memory_at_failure.count; i++) {
        struct profile_memory_failure *failure = all->memory_at_failure.items[i];
        list_sort(pool, &failure->live, largest_first);
    }
}

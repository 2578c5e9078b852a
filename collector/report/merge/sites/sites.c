#include "report/merge/sites/sites.h"

#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "report/labels/demangle.h"
#include "report/labels/symbol.h"
#include "report/merge/sites/symbols.h"

enum { MAX_CALLERS = 6, MAX_OBJECT_PATH_BYTES = 4096 };

static const char *const use_names[STACK_USE_COUNT] = {[STACK_SYNC] = "sync",
                                                       [STACK_PAGEABLE_COPY] = "pageable_copy",
                                                       [STACK_ALLOC] = "alloc",
                                                       [STACK_GAP] = "gap"};

static struct profile_backtrace *backtrace_of(struct profile *profile, const struct record *record,
                                              const struct record_stack *stack)
{
    struct profile_backtrace probe = {.site.kind = use_names[stack->use]};
    struct profile_frame *frames = pool_array(record->pool, STACK_MAX_FRAMES, sizeof *frames);
    uint64_t hash = stack->use;
    for (size_t i = 0; i < stack->depth && i < STACK_MAX_FRAMES; i++) {
        const struct record_frame *frame = &stack->frames[i];
        const char *object = record_name(record, frame->object);
        size_t length = object ? strnlen(object, MAX_OBJECT_PATH_BYTES) : 0;
        if (length == 0 || length == MAX_OBJECT_PATH_BYTES)
            break;
        frames[i] =
            (struct profile_frame){object, frame->stamp, profile_number(frame->address), NULL};
        list_append(record->pool, &probe.frames, &frames[i]);
        hash = hash_number(hash_number(hash_bytes(hash, object, length), frame->address),
                           frame->stamp);
    }
    probe.hash = (int64_t)(hash >> 1);
    probe.depth = (int64_t)probe.frames.count;
    struct list *all = &profile->annotations.backtraces;
    struct profile_backtrace *found = shape_find(all, &backtrace_shape, &probe);
    return found ? found : shape_add(profile->pool, all, &backtrace_shape, &probe);
}

/* A bit for each enum stack_use whose figures are estimates. Stacks with no samples count too. */
static uint32_t sampled_uses(struct list stacks)
{
    uint32_t uses = 0;
    for (size_t i = 0; i < stacks.count; i++) {
        struct record_stack stack = *(const struct record_stack *)stacks.items[i];
        if (stack.use < STACK_USE_COUNT && stack.is_estimate)
            uses |= 1U << stack.use;
    }
    return uses;
}

static struct index read_stacks(struct profile *profile, const struct record *record)
{
    struct list entries = record_entries(record, RECORD_STACK, sizeof(struct record_stack));
    uint32_t sampled = sampled_uses(entries);
    struct index by_id = {0};
    for (size_t i = 0; i < entries.count; i++) {
        struct record_stack stack = *(const struct record_stack *)entries.items[i];
        if (stack.use >= STACK_USE_COUNT || stack.use == STACK_GAP ||
            (stack.is_estimate && !stack.samples))
            continue;
        struct profile_backtrace *backtrace = backtrace_of(profile, record, &stack);
        struct profile_call_site site = {.count = profile_number(stack.count),
                                         .bytes = profile_number(stack.bytes),
                                         .total_ns = profile_number(stack.total_ns),
                                         .frees = profile_number(stack.frees),
                                         .samples = profile_number(stack.samples),
                                         .estimated = sampled >> stack.use & 1};
        shape_merge(profile->pool, &call_site_shape, &backtrace->site, &site);
        index_add(record->pool, &by_id, hash_number(0, stack.id), backtrace);
    }
    return by_id;
}

static struct profile_backtrace *allocator_of(struct profile *profile, const struct record *record,
                                              const struct index *stacks, uint32_t id)
{
    struct profile_backtrace *found = index_find(stacks, hash_number(0, id), NULL, NULL);
    return found ? found
                 : backtrace_of(profile, record, &(struct record_stack){.use = STACK_ALLOC});
}

static struct list path_of(const struct region_tree *tree, uint32_t id)
{
    const struct region_node *node = region_tree_find(tree, id);
    return node ? node->region.path : (struct list){0};
}

void merge_call_sites(struct profile *profile, const struct record *record,
                      const struct region_tree *tree, int64_t process)
{
    struct pool *pool = profile->pool;
    struct index stacks = read_stacks(profile, record);
    const struct record_out_of_memory *error =
        record_first(record, RECORD_OUT_OF_MEMORY, sizeof *error);
    bool has_failed = error && error->count;
    if (has_failed)
        shape_add(pool, &allocator_of(profile, record, &stacks, error->stack)->failures,
                  &memory_failure_shape,
                  &(struct profile_memory_failure){process, profile_number(error->count),
                                                   profile_number(error->requested_bytes),
                                                   .region = path_of(tree, error->region)});

    struct list owners =
        record_entries(record, RECORD_MEMORY_OWNER, sizeof(struct record_memory_owner));
    for (size_t i = 0; i < owners.count; i++) {
        const struct record_memory_owner *owner = owners.items[i];
        struct profile_backtrace *backtrace = allocator_of(profile, record, &stacks, owner->stack);
        struct profile_live_memory live = {path_of(tree, owner->region),
                                           .blocks = profile_number(owner->live_blocks),
                                           .bytes = profile_number(owner->live_bytes)};
        if (live.blocks)
            shape_add(pool, &backtrace->live, &live_memory_shape, &live);
        live.blocks = profile_number(owner->failure_blocks);
        live.bytes = profile_number(owner->failure_bytes);
        if (has_failed && live.blocks) {
            struct profile_memory_failure *failure =
                shape_add(pool, &backtrace->failures, &memory_failure_shape,
                          &(struct profile_memory_failure){.process = process});
            shape_add(pool, &failure->live, &live_memory_shape, &live);
        }
    }
}

struct site_reader site_reader_of(struct profile *profile, const struct record *record)
{
    struct site_reader reader = {.profile = profile, .record = record};
    struct list entries = record_entries(record, RECORD_STACK, sizeof(struct record_stack));
    for (size_t i = 0; i < entries.count; i++) {
        struct record_stack *stack = entries.items[i];
        index_add(record->pool, &reader.stacks, hash_number(0, stack->id), stack);
    }
    return reader;
}

struct profile_site site_of_stack(struct site_reader *reader, uint32_t id)
{
    const struct record_stack *entry = index_find(&reader->stacks, hash_number(0, id), NULL, NULL);
    struct record_stack stack = id && entry ? *entry : (struct record_stack){0};
    if (stack.depth == 0 || stack.use >= STACK_USE_COUNT)
        return (struct profile_site){0};
    return (struct profile_site){.backtrace =
                                     backtrace_of(reader->profile, reader->record, &stack)->hash};
}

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
static bool is_in_cuda_runtime(const char *function)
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
        if (depth > 0 && is_in_cuda_runtime(symbol_bare(pool, names[depth - 1])))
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
    struct index by_hash = {0};
    for (size_t i = 0; i < all->backtraces.count; i++) {
        struct profile_backtrace *backtrace = all->backtraces.items[i];
        name_site(pool, backtrace, may_allocate);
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

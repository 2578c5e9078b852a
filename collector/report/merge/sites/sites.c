#include "report/merge/sites/sites.h"

#include <string.h>

#include "base/hash.h"
#include "report/merge/sites/counts.h"

enum { MAX_OBJECT_PATH_BYTES = 4096 };

static const char *const use_names[STACK_USE_COUNT] = {[STACK_SYNC] = "sync",
                                                       [STACK_PAGEABLE_COPY] = "pageable_copy",
                                                       [STACK_ALLOC] = "alloc",
                                                       [STACK_GAP] = "gap",
                                                       [STACK_LOCK_WAIT] = "lock_wait"};

static struct profile_backtrace *backtrace_of(const struct site_reader *reader,
                                              const struct record_stack *stack)
{
    struct profile *profile = reader->profile;
    const struct record *record = reader->record;
    struct profile_python_line *line = python_line_of_stack(&reader->python, stack->id);
    struct profile_backtrace probe = {.site = {.kind = use_names[stack->use], .python = line}};
    struct profile_frame *frames = pool_array(record->pool, STACK_MAX_FRAMES, sizeof *frames);
    uint64_t hash = line ? hash_number(python_line_hash(line), stack->use) : stack->use;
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

static struct index read_stacks(const struct site_reader *reader)
{
    const struct record *record = reader->record;
    struct list stacks = counted_stacks(record, &reader->python);
    struct index by_id = {0};
    for (size_t i = 0; i < stacks.count; i++) {
        const struct record_stack *stack = stacks.items[i];
        if (stack->use == STACK_GAP || (stack->is_estimate && !stack->count))
            continue;
        struct profile_backtrace *backtrace = backtrace_of(reader, stack);
        struct profile_call_site site = {.count = profile_number(stack->count),
                                         .bytes = profile_number(stack->bytes),
                                         .total_ns = profile_number(stack->total_ns),
                                         .frees = profile_number(stack->frees),
                                         .samples = profile_number(stack->samples),
                                         .estimated = stack->is_estimate};
        shape_merge(reader->profile->pool, &call_site_shape, &backtrace->site, &site);
        index_add(record->pool, &by_id, hash_number(0, stack->id), backtrace);
    }
    return by_id;
}

static struct profile_backtrace *allocator_of(const struct site_reader *reader,
                                              const struct index *stacks, uint32_t id)
{
    struct profile_backtrace *found = index_find(stacks, hash_number(0, id), NULL, NULL);
    return found ? found : backtrace_of(reader, &(struct record_stack){.use = STACK_ALLOC});
}

static struct list path_of(const struct region_tree *tree, uint32_t id)
{
    const struct region_node *node = region_tree_find(tree, id);
    return node ? node->region.path : (struct list){0};
}

static void read_test_calls(const struct site_reader *reader, const struct index *stacks,
                            const struct region_tree *tree)
{
    struct list entries =
        record_entries(reader->record, RECORD_TEST_CALLS, sizeof(struct record_test_calls));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_test_calls *entry = entries.items[i];
        const struct region_node *node = region_tree_find(tree, entry->region);
        struct profile_backtrace *backtrace =
            index_find(stacks, hash_number(0, entry->stack), NULL, NULL);
        int64_t count = profile_number(entry->count);
        if (node && backtrace && count)
            shape_add(reader->profile->pool, &backtrace->site.tests, &test_calls_shape,
                      &(struct profile_test_calls){node->region.name, count});
    }
}

void merge_call_sites(struct profile *profile, const struct record *record,
                      const struct region_tree *tree, int64_t process)
{
    struct pool *pool = profile->pool;
    struct site_reader reader = site_reader_of(profile, record);
    struct index stacks = read_stacks(&reader);
    read_test_calls(&reader, &stacks, tree);
    const struct record_out_of_memory *error =
        record_first(record, RECORD_OUT_OF_MEMORY, sizeof *error);
    bool has_failed = error && error->count;
    if (has_failed)
        shape_add(pool, &allocator_of(&reader, &stacks, error->stack)->failures,
                  &memory_failure_shape,
                  &(struct profile_memory_failure){process, profile_number(error->count),
                                                   profile_number(error->requested_bytes),
                                                   .region = path_of(tree, error->region)});

    struct list owners =
        record_entries(record, RECORD_MEMORY_OWNER, sizeof(struct record_memory_owner));
    for (size_t i = 0; i < owners.count; i++) {
        const struct record_memory_owner *owner = owners.items[i];
        struct profile_backtrace *backtrace = allocator_of(&reader, &stacks, owner->stack);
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
    struct site_reader reader = {
        .profile = profile, .record = record, .python = python_reader_of(record)};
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
    if ((stack.depth == 0 && !python_line_of_stack(&reader->python, id)) ||
        stack.use >= STACK_USE_COUNT)
        return (struct profile_site){0};
    const struct profile_backtrace *backtrace = backtrace_of(reader, &stack);
    return (struct profile_site){.python = backtrace->site.python, .backtrace = backtrace->hash};
}

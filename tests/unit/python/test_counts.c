/* Random calls are sampled as the library does, and their sites must add up to the totals. */
#include <criterion/criterion.h>

#include "../core/random.h"
#include "../cuda/made_record.h"
#include "record/cuda.h"
#include "record/python.h"
#include "record/regions.h"
#include "report/merge/sites/counts.h"

enum { SITES = 7, WITH_LINES = 2, WEIGHT = 32 };

struct sampled_calls {
    struct record_stack stacks[SITES + 1]; /* the last has no frames */
    struct record_cuda_work total;
};

/* The first `exact` calls all have a backtrace. After a reset, that may be none. */
static void make_calls(struct sampled_calls *calls, enum stack_use use, uint64_t *seed)
{
    uint64_t count = random_magnitude(seed, 12), exact = random_magnitude(seed, 10) / 2;
    size_t sites = 1 + random_next(seed) % SITES;
    for (uint64_t call = 0; call < count; call++) {
        size_t site = random_next(seed) % sites;
        uint64_t bytes = use == STACK_SYNC ? 0 : random_magnitude(seed, 36);
        uint64_t ns = 1 + random_magnitude(seed, 15);
        bool is_exact = site < WITH_LINES || call < exact || ns > 20000;
        uint64_t weight = is_exact ? 1 : random_next(seed) % WEIGHT ? 0 : WEIGHT;
        struct record_stack *stack = &calls->stacks[weight ? site : SITES];
        stack->samples += weight > 0;
        stack->count += weight;
        stack->bytes += weight * bytes;
        stack->total_ns += weight * ns;
        stack->is_estimate |= weight != 1;
        calls->total.count++;
        calls->total.bytes += bytes;
        calls->total.host.total_ns += ns;
    }
}

static void add_calls(struct made_record *made, struct sampled_calls *calls, enum stack_use use)
{
    calls->total.kind = use == STACK_SYNC ? WORK_SYNC : WORK_COPY + COPY_PAGEABLE;
    made_add(made, RECORD_CUDA_WORK, &calls->total, sizeof calls->total);
    for (uint32_t site = 0; site <= SITES; site++) {
        struct record_stack *stack = &calls->stacks[site];
        stack->id = 1 + use * (SITES + 1) + site;
        stack->use = (uint16_t)use;
        stack->depth = site < SITES;
        made_add(made, RECORD_STACK, stack, sizeof *stack);
        if (site < WITH_LINES)
            MADE_ADD(made, RECORD_PYTHON_SITE, record_python_site, .stack = stack->id, .line = 1);
    }
}

static const char *fault_in(const struct sampled_calls *calls, struct record_stack *const *counted)
{
    struct record_stack sum = {0};
    for (size_t site = 0; site <= SITES; site++) {
        const struct record_stack *before = &calls->stacks[site], *after = counted[site];
        bool is_changed = after->count != before->count || after->bytes != before->bytes ||
                          after->total_ns != before->total_ns;
        if (site < WITH_LINES && (is_changed || after->is_estimate))
            return "a line's exact figures were touched";
        if (is_changed && !after->is_estimate)
            return "an estimate passes for exact";
        if (after->count < before->samples)
            return "fewer calls than were seen";
        sum.count += after->count;
        sum.bytes += after->bytes;
        sum.total_ns += after->total_ns;
    }
    bool adds_up = sum.count == calls->total.count && sum.bytes == calls->total.bytes &&
                   sum.total_ns == calls->total.host.total_ns;
    return adds_up ? NULL : "the sites do not add up";
}

Test(site_counts, add_up_to_the_exact_totals)
{
    for (uint64_t round = 0; round < 1500; round++) {
        uint64_t seed = round << 32;
        struct pool pool = {0};
        struct made_record made = made_record(&pool);
        uint32_t name = made_name(&made, "train.py");
        MADE_ADD(&made, RECORD_PYTHON, record_python, .is_refuted = false);
        MADE_ADD(&made, RECORD_PYTHON_LINE, record_python_line, .id = 1, name, name, 1);
        /* Pinned copies have no sites. */
        MADE_ADD(&made, RECORD_CUDA_WORK, record_cuda_work, .kind = WORK_COPY, .count = 9);
        struct sampled_calls calls[2] = {0};
        for (enum stack_use use = STACK_SYNC; use <= STACK_PAGEABLE_COPY; use++) {
            make_calls(&calls[use], use, &seed);
            add_calls(&made, &calls[use], use);
        }
        struct record record;
        const struct record_segment *segment = made.segment;
        cr_assert_null(record_from_segments(&record, &pool, &segment, 1));
        struct python_reader python = python_reader_of(&record);
        struct list counted = counted_stacks(&record, &python);
        for (size_t use = 0; use < 2; use++) {
            const char *fault =
                fault_in(&calls[use], (struct record_stack **)counted.items + use * (SITES + 1));
            if (fault)
                cr_assert_fail("round %d, use %zu: %s", (int)round, use, fault);
        }
        pool_free(&pool);
    }
}

/*
 * The others wait for a late rank, so all steps take equally long. Where they wait for the GPU, as
 * with NCCL, the late one has the most time outside waits. Where they wait on the host, as with
 * gloo, that is the same for all, and it shows only by launching later.
 */
#include "report/merge/processes/lateness.h"

#include "base/numbers.h"
#include "report/labels/ranks.h"

enum { LEAST_LATE_NS = 10000000, LEAST_STEPS = 3 };

struct timed_rank {
    const struct profile_process *process;
    int64_t ns;
};

static int by_time(const void *left, const void *right)
{
    const struct timed_rank *a = left, *b = right;
    return compare_numbers(a->ns, b->ns);
}

/* The stages of a pipeline do different work, and each starts after the one before. */
static bool does_the_same(const struct profile_step *a, const struct profile_step *b)
{
    double each_a = (double)a->launches / (double)a->visits.count;
    double each_b = (double)b->launches / (double)b->visits.count;
    return compare_texts(a->region, b->region) == 0 &&
           greater_of(each_a, each_b) <= 1.1 * lesser_of(each_a, each_b);
}

static struct list timed_by(struct pool *pool, const struct list *ranks, bool by_lead)
{
    struct list timed = {0};
    for (size_t i = 0; i < ranks->count; i++) {
        const struct profile_process *process = ranks->items[i];
        const struct profile_step *step = process->step;
        if (!step || process->summed > 0 || step->visits.count < LEAST_STEPS || step->cycle_ns < 0)
            continue;
        struct timed_rank *rank = pool_alloc(pool, sizeof *rank);
        *rank = (struct timed_rank){process, by_lead ? step->lead_ns : step_own_ns(step)};
        if (rank->ns >= 0)
            list_append(pool, &timed, rank);
    }
    return timed;
}

static bool is_later(const struct timed_rank *rank, const struct timed_rank *usual)
{
    int64_t late_ns = rank->ns - usual->ns;
    return late_ns >= LEAST_LATE_NS && late_ns >= usual->process->step->cycle_ns / 25 &&
           does_the_same(rank->process->step, usual->process->step);
}

static struct profile_lateness *late_by(struct pool *pool, const struct list *ranks, bool by_lead)
{
    struct list timed = timed_by(pool, ranks, by_lead), sorted = timed_by(pool, ranks, by_lead);
    if (timed.count < 2)
        return NULL;
    list_sort(pool, &sorted, by_time);
    const struct timed_rank *usual = sorted.items[(sorted.count - 1) / 2];
    /* Times that rise from rank to rank single out only one that is far beyond that rise. */
    const struct timed_rank *early = sorted.items[(sorted.count - 1) / 4];
    int64_t rise_ns = is_later(usual, early) ? usual->ns - early->ns : 0;
    struct profile_lateness *late = shape_new(pool, &lateness_shape);
    for (size_t i = 0; i < timed.count; i++) {
        const struct timed_rank *rank = timed.items[i];
        if (!is_later(rank, usual) || (rank->ns - usual->ns) / 4 < rise_ns)
            continue;
        rank_ranges_add(pool, &late->ranks, rank->process->rank, rank->process->rank);
        late->late_ns = rank->ns > late->late_ns ? rank->ns : late->late_ns;
    }
    late->label = rank_ranges_label(pool, &late->ranks);
    late->measure = by_lead ? LATE_BY_LEAD : LATE_BY_OWN_TIME;
    late->usual_ns = usual->ns;
    return late->ranks.count ? late : NULL;
}

struct profile_lateness *find_late_ranks(struct pool *pool, const struct list *ranks)
{
    struct profile_lateness *late = late_by(pool, ranks, false);
    return late ? late : late_by(pool, ranks, true);
}

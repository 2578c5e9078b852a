#include "command/usage/stretches.h"

#include "base/numbers.h"

void stretches_add(struct pool *pool, struct list *stretches, int64_t start_epoch_ns,
                   int64_t end_epoch_ns, double weight)
{
    if (start_epoch_ns < 0 || end_epoch_ns <= start_epoch_ns)
        return;
    struct usage_stretch *stretch = pool_alloc(pool, sizeof *stretch);
    *stretch = (struct usage_stretch){start_epoch_ns, end_epoch_ns, weight};
    list_append(pool, stretches, stretch);
}

static int by_start(const void *left, const void *right)
{
    const struct usage_stretch *a = left, *b = right;
    return compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
}

void stretches_join(struct pool *pool, struct list *stretches)
{
    size_t kept = 0;
    list_sort(pool, stretches, by_start);
    for (size_t i = 0; i < stretches->count; i++) {
        struct usage_stretch *next = stretches->items[i],
                             *last = kept ? stretches->items[kept - 1] : NULL;
        if (last && next->start_epoch_ns <= last->end_epoch_ns)
            last->end_epoch_ns = higher(last->end_epoch_ns, next->end_epoch_ns);
        else
            stretches->items[kept++] = next;
    }
    stretches->count = kept;
}

struct list stretches_thinned(struct pool *pool, const struct list *stretches, size_t most)
{
    struct list thinned = {0};
    size_t together = stretches->count / most + 1;
    for (size_t i = 0; i < stretches->count; i++) {
        const struct usage_stretch *next = stretches->items[i];
        struct usage_stretch *last = i % together ? thinned.items[thinned.count - 1] : NULL;
        if (last) {
            last->start_epoch_ns = lower(last->start_epoch_ns, next->start_epoch_ns);
            last->end_epoch_ns = higher(last->end_epoch_ns, next->end_epoch_ns);
            last->weight += next->weight;
        } else {
            last = pool_alloc(pool, sizeof *last);
            *last = *next;
            list_append(pool, &thinned, last);
        }
    }
    return thinned;
}

struct list stretches_within(struct pool *pool, const struct list *stretches, int64_t from_ns,
                             int64_t until_ns)
{
    struct list parts = {0};
    for (size_t i = 0; i < stretches->count; i++) {
        const struct usage_stretch *whole = stretches->items[i];
        double share =
            (double)overlap_ns(whole, from_ns, until_ns) / (double)overlap_ns(whole, 0, INT64_MAX);
        stretches_add(pool, &parts, higher(whole->start_epoch_ns, from_ns),
                      lower(whole->end_epoch_ns, until_ns), whole->weight * share);
    }
    return parts;
}

size_t stretches_first_after(const struct list *stretches, int64_t epoch_ns)
{
    size_t low = 0;
    for (size_t high = stretches->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct usage_stretch *)stretches->items[middle])->end_epoch_ns <= epoch_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t stretches_overlap_ns(const struct list *stretches, int64_t from_ns, int64_t until_ns)
{
    int64_t sum_ns = 0;
    for (size_t i = stretches_first_after(stretches, from_ns); i < stretches->count; i++) {
        int64_t ns = overlap_ns(stretches->items[i], from_ns, until_ns);
        if (!ns)
            break;
        sum_ns += ns;
    }
    return sum_ns;
}

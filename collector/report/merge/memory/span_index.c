/* The sorted spans are read as a tree: the middle of a range knows the latest end within it. */
#include "report/merge/memory/span_index.h"

#include "base/numbers.h"

struct search {
    const struct span_index *index;
    int64_t start_ns;
    int64_t end_ns;
    struct pool *scratch;
    struct list found;
};

int memory_spans_by_start(const void *left, const void *right)
{
    const struct profile_memory_span *a = left, *b = right;
    return compare_numbers(a->start_ns, b->start_ns);
}

void span_index_add(struct pool *pool, struct span_index *index, struct profile_memory_span *span)
{
    list_append(pool, &index->spans, span);
    index->latest_end_ns = NULL;
}

static int64_t build(struct span_index *index, size_t low, size_t high)
{
    if (low >= high)
        return INT64_MIN;
    size_t middle = low + (high - low) / 2;
    int64_t below_ns = higher(build(index, low, middle), build(index, middle + 1, high));
    index->latest_end_ns[middle] = higher(below_ns, memory_span_end_ns(index->spans.items[middle]));
    return index->latest_end_ns[middle];
}

static void descend(struct search *search, size_t low, size_t high)
{
    size_t middle = low + (high - low) / 2;
    if (low >= high || search->index->latest_end_ns[middle] <= search->start_ns)
        return;
    descend(search, low, middle);
    struct profile_memory_span *span = search->index->spans.items[middle];
    if (span->start_ns >= search->end_ns)
        return;
    if (memory_span_end_ns(span) > search->start_ns)
        list_append(search->scratch, &search->found, span);
    descend(search, middle + 1, high);
}

struct list span_index_find(struct pool *pool, struct span_index *index, int64_t start_ns,
                            int64_t end_ns, struct pool *scratch)
{
    if (!index->latest_end_ns) {
        list_sort(pool, &index->spans, memory_spans_by_start);
        index->latest_end_ns = pool_array(pool, index->spans.count + 1, sizeof(int64_t));
        build(index, 0, index->spans.count);
    }
    struct search search = {index, start_ns, end_ns, .scratch = scratch};
    descend(&search, 0, index->spans.count);
    return search.found;
}

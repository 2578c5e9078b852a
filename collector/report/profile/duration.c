#include "report/profile/duration.h"

#include <string.h>

/* A histogram grows by whole powers of two of time, so that it seldom has to move. */
enum { BUCKETS_PER_STEP = 8 };

/* Makes room for the buckets from `first` up to, but without, `end`. */
static void histogram_cover(struct pool *pool, struct profile_histogram *histogram, unsigned first,
                            unsigned end)
{
    unsigned old_end = histogram->first + histogram->length;
    if (histogram->length) {
        if (first >= histogram->first && end <= old_end)
            return;
        first = first < histogram->first ? first : histogram->first;
        end = end > old_end ? end : old_end;
    }
    first -= first % BUCKETS_PER_STEP;
    end += -end % BUCKETS_PER_STEP;
    int64_t *counts = pool_array(pool, end - first, sizeof *counts);
    if (histogram->length)
        memcpy(counts + (histogram->first - first), histogram->counts,
               histogram->length * sizeof *counts);
    *histogram = (struct profile_histogram){counts, (uint16_t)first, (uint16_t)(end - first)};
}

void histogram_add(struct pool *pool, struct profile_histogram *histogram, unsigned bucket,
                   int64_t count)
{
    histogram_cover(pool, histogram, bucket, bucket + 1);
    int64_t *sum = &histogram->counts[bucket - histogram->first];
    *sum = profile_sum(*sum, count);
}

void histogram_merge(struct pool *pool, struct profile_histogram *into,
                     const struct profile_histogram *from)
{
    if (from->length)
        histogram_cover(pool, into, from->first, from->first + from->length);
    for (unsigned i = 0; i < from->length; i++)
        if (from->counts[i])
            histogram_add(pool, into, from->first + i, from->counts[i]);
}

static void add_sums(struct profile_duration *duration, int64_t count, int64_t total_ns,
                     int64_t min_ns, int64_t max_ns)
{
    if (duration->count == 0 || duration->min_ns == PROFILE_NULL || min_ns < duration->min_ns)
        duration->min_ns = min_ns;
    if (max_ns > duration->max_ns)
        duration->max_ns = max_ns;
    duration->count = profile_sum(duration->count, count);
    duration->total_ns = profile_sum(duration->total_ns, total_ns);
}

void duration_add(struct pool *pool, struct profile_duration *duration, int64_t ns)
{
    ns = ns < 0 ? 0 : ns;
    add_sums(duration, 1, ns, ns, ns);
    histogram_add(pool, &duration->histogram, duration_bucket((uint64_t)ns), 1);
}

void duration_add_record(struct pool *pool, struct profile_duration *duration,
                         const struct record_duration *recorded)
{
    int64_t count = profile_number(recorded->count);
    if (count == 0)
        return;
    /* A thread may have been stopped between any two of its stores. */
    int64_t max_ns = profile_number(recorded->max_ns);
    int64_t min_ns = profile_number(~recorded->inverted_min_ns);
    min_ns = min_ns < max_ns ? min_ns : max_ns;
    add_sums(duration, count, profile_number(recorded->total_ns), min_ns, max_ns);

    /* Only the buckets from the minimum's to the maximum's can be non-zero. */
    unsigned first = duration_bucket((uint64_t)min_ns);
    unsigned end = duration_bucket((uint64_t)max_ns) + 1;
    int64_t in_buckets = 0;
    for (unsigned i = first; i < end; i++)
        in_buckets += recorded->buckets[i];
    /*
     * The shim halves a histogram that would overflow. Scale it back up, so
     * that it merges fairly.
     */
    double weight = in_buckets >= INT32_MAX ? (double)count / (double)in_buckets : 1;
    histogram_cover(pool, &duration->histogram, first, end);
    for (unsigned i = first; i < end; i++) {
        double weighed = recorded->buckets[i] * weight;
        if (weighed > 0)
            histogram_add(pool, &duration->histogram, i,
                          weighed < 0x1p63 ? (int64_t)weighed : INT64_MAX);
    }
}

static int64_t count_in(const struct profile_histogram *histogram, unsigned bucket)
{
    unsigned index = bucket - histogram->first;
    return index < histogram->length ? histogram->counts[index] : 0;
}

void duration_replace(struct pool *pool, struct profile_duration *duration, int64_t old_ns,
                      int64_t new_ns)
{
    struct profile_histogram *histogram = &duration->histogram;
    if (duration->count <= 0 || old_ns < 0 || new_ns < 0)
        return;
    duration->total_ns = profile_sum(duration->total_ns, new_ns - old_ns);
    duration->total_ns = duration->total_ns < 0 ? 0 : duration->total_ns;
    unsigned from = duration_bucket((uint64_t)old_ns), to = duration_bucket((uint64_t)new_ns);
    if (count_in(histogram, from) > 0) {
        histogram_add(pool, histogram, from, -1);
        histogram_add(pool, histogram, to, 1);
    }
    unsigned low = to, high = to;
    for (unsigned bucket = histogram->first; bucket < histogram->first + histogram->length;
         bucket++)
        if (count_in(histogram, bucket) > 0) {
            low = bucket < low ? bucket : low;
            high = bucket > high ? bucket : high;
        }
    if (old_ns == duration->min_ns && (low != from || duration->count == 1))
        duration->min_ns = low == to ? new_ns : (int64_t)duration_bucket_floor_ns(low);
    if (old_ns == duration->max_ns && (high != from || duration->count == 1))
        duration->max_ns = high == to ? new_ns : (int64_t)duration_bucket_floor_ns(high + 1) - 1;
    duration->min_ns = new_ns < duration->min_ns ? new_ns : duration->min_ns;
    duration->max_ns = new_ns > duration->max_ns ? new_ns : duration->max_ns;
}

int64_t duration_percentile(const struct profile_duration *duration, double share)
{
    const struct profile_histogram *histogram = &duration->histogram;
    double total = 0;
    for (unsigned i = 0; i < histogram->length; i++)
        total += (double)histogram->counts[i];
    if (total == 0 || duration->min_ns == PROFILE_NULL || duration->max_ns == PROFILE_NULL)
        return PROFILE_NULL;

    /* The nearest-rank method. The first and last ranks are the exact minimum and maximum. */
    double rank = share * total - 1e-9;
    if (rank <= 1)
        return duration->min_ns;
    if (rank > total - 1)
        return duration->max_ns;
    unsigned bucket = histogram->first;
    for (unsigned i = 0; i + 1 < histogram->length && rank > (double)histogram->counts[i]; i++) {
        rank -= (double)histogram->counts[i];
        bucket++;
    }
    int64_t middle_ns =
        (int64_t)(duration_bucket_floor_ns(bucket) + duration_bucket_floor_ns(bucket + 1)) / 2;
    if (middle_ns < duration->min_ns)
        return duration->min_ns;
    return middle_ns < duration->max_ns ? middle_ns : duration->max_ns;
}

static void finish_duration(void *item)
{
    struct profile_duration *duration = item;
    if (duration->count == 0)
        duration->min_ns = duration->max_ns = PROFILE_NULL;
    duration->p50_ns = duration_percentile(duration, 0.5);
    duration->p99_ns = duration_percentile(duration, 0.99);
}

static const struct field duration_fields[] = {
    {"count", offsetof(struct profile_duration, count), FIELD_COUNT,
     .doc = "How many times were measured."},
    {"total_ns", offsetof(struct profile_duration, total_ns), FIELD_NS, .doc = "Their sum."},
    {"min_ns", offsetof(struct profile_duration, min_ns), FIELD_NS, .doc = "The shortest.",
     .merge = MERGE_MIN, .nullable = true},
    {"p50_ns", offsetof(struct profile_duration, p50_ns), FIELD_NS,
     .doc = "The median, to within 6.25% or 4 ns.", .merge = MERGE_FIRST, .nullable = true},
    {"p99_ns", offsetof(struct profile_duration, p99_ns), FIELD_NS,
     .doc = "The 99th percentile, to within 6.25% or 4 ns.", .merge = MERGE_FIRST,
     .nullable = true},
    {"max_ns", offsetof(struct profile_duration, max_ns), FIELD_NS, .doc = "The longest.",
     .merge = MERGE_MAX, .nullable = true},
    {"histogram", offsetof(struct profile_duration, histogram), FIELD_HISTOGRAM,
     .doc = "Pairs of a bucket's least time in nanoseconds and its count, in rising order."},
    {0},
};

const struct shape duration_shape = {"duration", sizeof(struct profile_duration), duration_fields,
                                     finish_duration};

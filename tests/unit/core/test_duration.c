#include <criterion/criterion.h>
#include <stdlib.h>

#include "random.h"
#include "report/profile/duration.h"

static struct pool pool;

static void free_pool(void)
{
    pool_free(&pool);
}

TestSuite(duration, .fini = free_pool);

static struct profile_duration *from_record(const struct record_duration *recorded)
{
    struct profile_duration *duration = shape_new(&pool, &duration_shape);
    duration_add_record(&pool, duration, recorded);
    duration_shape.finish(duration);
    return duration;
}

static int rising(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void assert_near(int64_t got_ns, int64_t true_ns)
{
    cr_assert_leq(llabs(got_ns - true_ns), true_ns / 16 > 4 ? true_ns / 16 : 4, "%ld for %ld",
                  (long)got_ns, (long)true_ns);
}

Test(duration, buckets_tile_all_times)
{
    for (unsigned bucket = 0; bucket + 1 < DURATION_BUCKETS; bucket++) {
        cr_assert_eq(duration_bucket(duration_bucket_floor_ns(bucket)), bucket);
        cr_assert_eq(duration_bucket(duration_bucket_floor_ns(bucket + 1) - 1), bucket);
    }
    cr_assert_eq(duration_bucket(UINT64_MAX), DURATION_BUCKETS - 1);
}

Test(duration, nothing_measured_is_null_and_not_zero)
{
    struct profile_duration *duration = from_record(&(struct record_duration){0});
    cr_assert(duration->count == 0 && duration->min_ns == PROFILE_NULL &&
              duration->p50_ns == PROFILE_NULL && duration->max_ns == PROFILE_NULL);
}

Test(duration, merged_percentiles_are_those_of_all_the_times)
{
    enum { PARTS = 3, MAX_COUNT = 400 };
    uint64_t seed = 4;
    for (int round = 0; round < 200; round++) {
        struct record_duration parts[PARTS] = {0};
        int64_t times_ns[MAX_COUNT];
        int64_t total_ns = 0;
        size_t count = random_next(&seed) % MAX_COUNT + 1;
        for (size_t i = 0; i < count; i++) {
            size_t part = random_next(&seed) % PARTS;
            times_ns[i] = (int64_t)random_magnitude(&seed, 12 * ((unsigned)part + 1));
            total_ns += times_ns[i];
            record_duration_add(&parts[part], (uint64_t)times_ns[i]);
        }
        struct profile_duration *merged = from_record(&parts[0]);
        for (size_t part = 1; part < PARTS; part++)
            shape_merge(&pool, &duration_shape, merged, from_record(&parts[part]));
        duration_shape.finish(merged);

        qsort(times_ns, count, sizeof *times_ns, rising);
        cr_assert(merged->count == (int64_t)count && merged->total_ns == total_ns);
        cr_assert(merged->min_ns == times_ns[0] && merged->max_ns == times_ns[count - 1]);
        assert_near(merged->p50_ns, times_ns[(count + 1) / 2 - 1]);
        assert_near(merged->p99_ns, times_ns[(count * 99 + 99) / 100 - 1]);
    }
}

Test(duration, a_full_bucket_keeps_its_weight)
{
    struct record_duration many = {0};
    record_duration_add(&many, 1000);
    many.count = many.buckets[duration_bucket(1000)] = UINT32_MAX - 1;
    record_duration_add(&many, 1000);
    struct record_duration fewer = {0};
    record_duration_add(&fewer, 9000);
    fewer.count = fewer.buckets[duration_bucket(9000)] = UINT32_MAX / 4 * 3;

    struct profile_duration *merged = from_record(&many);
    shape_merge(&pool, &duration_shape, merged, from_record(&fewer));
    assert_near(duration_percentile(merged, 0.5), 1000);
}

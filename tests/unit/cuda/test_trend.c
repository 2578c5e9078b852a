/* A slowdown shows within a few samples, and a kernel's own variation never does. */
#include <criterion/criterion.h>

#include "base/numbers.h"
#include "cuda/timeline/trend.h"

enum { USUAL_NS = 50000, SECOND_MS = 1000 };

struct kernel {
    struct record_cuda_trend trend;
    double (*shape)(struct kernel *kernel);
    uint64_t random;
    unsigned samples;
    uint32_t now_ms;
    uint32_t pause_ms;
};

static double uniform(struct kernel *kernel)
{
    kernel->random = kernel->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return ((double)(kernel->random >> 12) + 0.5) * 0x1p-52;
}

static double steady(struct kernel *kernel)
{
    return 0.95 + uniform(kernel) / 10;
}

static double spread(struct kernel *kernel)
{
    return 0.4 + 1.2 * uniform(kernel);
}

/* As a grid does within its size class. */
static double doubling(struct kernel *kernel)
{
    return kernel->samples < 1000 ? 1 : 1.99;
}

static double two_sizes(struct kernel *kernel)
{
    return uniform(kernel) < 0.2 ? 10 : 1;
}

static double rarely_long(struct kernel *kernel)
{
    return uniform(kernel) < 0.03 ? 30 : 1;
}

static double exponential(struct kernel *kernel)
{
    return -logarithm(uniform(kernel));
}

static double phases(struct kernel *kernel)
{
    return kernel->samples % 100 < 80 ? 1 : 8;
}

static double sawtooth(struct kernel *kernel)
{
    return 0.1 + kernel->samples % 500 / 100.0;
}

/* The clock wraps around within each test. */
static struct kernel kernel_of(double (*shape)(struct kernel *), uint64_t seed, uint32_t pause_ms)
{
    struct kernel kernel = {
        .shape = shape, .random = seed, .now_ms = UINT32_MAX - 500, .pause_ms = pause_ms};
    struct record_samples samples = {0};
    for (; !trend_can_start(&samples); samples.count = ++kernel.samples) {
        double ns = USUAL_NS * shape(&kernel);
        samples.total_ns += (uint64_t)ns;
        samples.squares += ns * ns;
    }
    trend_start(&kernel.trend, &samples, kernel.now_ms);
    return kernel;
}

/* After how many of the samples it was slow. */
static unsigned run(struct kernel *kernel, unsigned samples, double factor)
{
    unsigned alarms = 0;
    for (unsigned i = 0; i < samples; i++, kernel->samples++) {
        trend_learn(&kernel->trend, USUAL_NS * factor * kernel->shape(kernel), kernel->now_ms);
        alarms += trend_is_slow(&kernel->trend, kernel->now_ms += kernel->pause_ms);
    }
    return alarms;
}

Test(trend, variation_raises_no_alarm)
{
    double (*const shapes[])(struct kernel *) = {steady,      spread,      doubling, two_sizes,
                                                 rarely_long, exponential, phases,   sawtooth};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        for (uint64_t seed = 0; seed < 20; seed++) {
            struct kernel kernel = kernel_of(shapes[i], seed, 2);
            cr_expect_eq(run(&kernel, 3000, 1), 0, "shape %zu, seed %d", i, (int)seed);
        }
    }
}

Test(trend, nor_does_it_where_samples_are_rare)
{
    double (*const shapes[])(struct kernel *) = {spread, two_sizes, rarely_long, exponential};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        unsigned alarms = 0;
        for (uint64_t seed = 0; seed < 100; seed++) {
            struct kernel kernel = kernel_of(shapes[i], seed, SECOND_MS);
            alarms += run(&kernel, 1000, 1);
        }
        cr_expect_leq(alarms, 10, "shape %zu: %u of 100,000 samples", i, alarms);
    }
}

Test(trend, five_times_slower_shows_within_a_few_samples_and_ends_as_soon)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct kernel kernel = kernel_of(seed % 2 ? steady : spread, seed, 100);
        run(&kernel, 3000, 1);
        float usual_ns = kernel.trend.usual_ns;
        cr_assert_float_eq(usual_ns, USUAL_NS, USUAL_NS * 0.03);
        cr_assert_geq(run(&kernel, 1000, 5), seed % 2 ? 998 : 992);
        cr_assert_float_eq(kernel.trend.usual_ns, usual_ns, USUAL_NS * 0.01);
        cr_assert_float_eq(kernel.trend.spell_ns / usual_ns, 5, 0.3);
        cr_assert_leq(run(&kernel, 100, 1), 4);
        cr_assert_geq(run(&kernel, 100, 5), 92, "and so does the next");
    }
}

Test(trend, a_kernel_that_varies_widely_is_caught_too)
{
    double (*const shapes[])(struct kernel *) = {exponential, rarely_long};
    for (size_t i = 0; i < 2; i++) {
        struct kernel kernel = kernel_of(shapes[i], 1, 10);
        run(&kernel, 3000, 1);
        cr_expect_geq(run(&kernel, 1000, 5), 900, "shape %zu", i);
    }
}

Test(trend, slowdowns_that_keep_coming_are_a_habit_until_they_stop)
{
    struct kernel kernel = kernel_of(steady, 1, 10);
    for (int i = 0; i < 10; i++) {
        run(&kernel, 2000, 1);
        cr_assert_eq(run(&kernel, 100, 5) > 0, i < 3, "slowdown %d", i);
    }
    kernel.pause_ms = SECOND_MS;
    run(&kernel, 2 * 3600, 1);
    cr_assert_geq(run(&kernel, 100, 5), 95);
}

Test(trend, a_level_that_stays_becomes_the_usual_one)
{
    struct kernel kernel = kernel_of(steady, 1, SECOND_MS);
    run(&kernel, 300, 1);
    double alarms = run(&kernel, 1000, 5);
    cr_assert_float_eq(alarms, 300, 5);
    cr_assert_float_eq(kernel.trend.usual_ns, 5 * USUAL_NS, USUAL_NS * 0.1);
    run(&kernel, 5 * 3600, 5);
    alarms = run(&kernel, 2 * 3600, 25);
    cr_assert_float_eq(alarms, 3600, 5);
}

#include <criterion/criterion.h>

#include "cuda/timing/stride.h"
#include "samples.h"

static uint32_t stride_after(double short_ns, double long_ns, uint64_t launches)
{
    struct record_samples samples = {0};
    for (int i = 0; i < 50; i++) {
        add(&samples, short_ns, 0);
        add(&samples, long_ns, 0);
    }
    return stride_wanted(&samples, launches);
}

Test(stride, is_the_usual_until_a_spread_is_known)
{
    struct record_samples samples = {0};
    cr_assert_eq(stride_wanted(&samples, 8), BASE_STRIDE);
    add(&samples, 1e9, 0);
    cr_assert_eq(stride_wanted(&samples, 8), BASE_STRIDE);
}

Test(stride, is_the_usual_for_a_steady_kernel_of_any_length)
{
    cr_assert_eq(stride_after(0, 0, 100), BASE_STRIDE);
    cr_assert_eq(stride_after(1e9, 1e9, 100), BASE_STRIDE);
    cr_assert_eq(stride_after(1e6, 1.01e6, 100), BASE_STRIDE);
}

Test(stride, leaves_2_ms_of_the_kernel_between_samples)
{
    cr_assert_eq(stride_after(1e3, 1e5, 100), BASE_STRIDE);
    cr_assert_eq(stride_after(1e5, 2e5, 100), 16);
    cr_assert_eq(stride_after(5e5, 1e6, 100), 4);
    cr_assert_eq(stride_after(2e6, 4e6, 100), 1);
}

Test(stride, grows_back_as_a_run_gets_long)
{
    cr_assert_eq(stride_after(2e6, 4e6, 2500), 8);
    cr_assert_eq(stride_after(2e6, 4e6, 25000), BASE_STRIDE);
}

/* How many of 200 runs, of a kernel that takes from 1 to 10 ms, are off by over 5%. */
static int runs_off(int launches, bool adapts)
{
    unsigned seed = 1;
    int off = 0;
    for (int i = 0; i < 200; i++) {
        struct sampled_run run = sample_run(&seed, launches, 1000000, 9000000, adapts);
        off += run.off_ns > 0.05 * run.true_ns;
    }
    return off;
}

Test(stride, keeps_a_varying_kernel_within_5_percent_wherever_the_run_ends)
{
    for (int launches = 100; launches <= 10000; launches *= 10) {
        cr_assert_leq(runs_off(launches, true), 1, "with %d launches", launches);
        cr_assert_geq(runs_off(launches, false), 20, "a fixed stride would do");
    }
}

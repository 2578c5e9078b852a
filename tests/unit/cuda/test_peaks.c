#include <criterion/criterion.h>

#include "report/merge/cuda/cuda.h"

struct life {
    const char *boot_id;
    int64_t start_ns, last_ns, peak_bytes;
    const char *end;
};

static void expect_peak(const struct life lives[3], int64_t peak_bytes, bool is_sum)
{
    struct pool pool = {0};
    struct profile *profile = profile_new(&pool);
    for (const struct life *life = lives; life < lives + 3 && life->end; life++) {
        struct profile_process *process = profile_new_process(profile);
        process->profiled = true;
        process->boot_id = life->boot_id;
        process->start_ns = life->start_ns;
        process->last_ns = life->last_ns;
        process->peak_bytes = life->peak_bytes;
        process->end = life->end;
    }
    finish_peaks(profile);
    cr_expect_eq(profile->cuda.totals.peak_bytes, peak_bytes);
    cr_expect_eq(profile->cuda.totals.peak_is_sum, is_sum);
    pool_free(&pool);
}

Test(peaks, of_processes_in_turn_are_not_added)
{
    expect_peak((struct life[3]){{"a", 1, 5, 10, END_EXIT}, {"a", 5, 9, 30, END_EXIT}}, 30, false);
}

Test(peaks, are_added_where_lives_overlap)
{
    expect_peak((struct life[3]){{"a", 1, 9, 1, END_EXIT},
                                 {"a", 2, 3, 10, END_EXIT},
                                 {"a", 4, 5, 20, END_EXIT}},
                21, true);
}

Test(peaks, on_other_clocks_are_added)
{
    expect_peak((struct life[3]){{"a", 1, 2, 10, END_EXIT}, {"b", 8, 9, 30, END_EXIT}}, 40, true);
}

Test(peaks, of_a_killed_process_may_overlap_all_later_ones)
{
    expect_peak((struct life[3]){{"a", 1, 2, 10, END_UNKNOWN}, {"a", 8, 9, 30, END_EXIT}}, 40,
                true);
}

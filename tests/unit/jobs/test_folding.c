/* Summing workers as they end must give the peaks, counts and dismissals that all rows give. */
#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>

#include "../core/random.h"
#include "base/numbers.h"
#include "command/fold/choice.h"
#include "command/fold/fold.h"
#include "command/fold/sum.h"
#include "command/load/renumber.h"
#include "command/os/files.h"
#include "report/finish.h"

enum { WORKERS = 1500, BATCH = 300, DEVICES = 2, MS = 1000000 };

struct worker {
    int64_t pid;
    int64_t parent_pid;
    int64_t start_ns;
    int64_t end_ns;
    int64_t signal; /* 0 if it exited */
    int64_t exit_code;
    int64_t launches;
    int64_t peak_bytes[DEVICES];
};

static const char *boot_id(void)
{
    static char text[64];
    cr_assert_gt(read_start("/proc/sys/kernel/random/boot_id", text, sizeof text), 0);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

static void add_worker(struct profile *profile, const struct worker *worker, const char *clock)
{
    struct pool *pool = profile->pool;
    struct profile_process *row = profile_new_process(profile);
    row->profiled = true;
    row->pid = worker->pid;
    row->parent_pid = worker->parent_pid;
    row->boot_id = clock;
    row->command = split_strings(pool, worker->pid % 3 ? "train" : "infer", 5);
    row->start_ns = row->start_epoch_ns = worker->start_ns;
    row->last_ns = worker->end_ns;
    row->wall_ns = worker->end_ns - worker->start_ns;
    row->end = worker->signal ? END_SIGNAL : END_EXIT;
    *(worker->signal ? &row->signal : &row->exit_code) = worker->signal + worker->exit_code;
    row->launches = worker->launches;
    row->step = shape_new(pool, &step_shape);
    row->step->region = "step";
    row->step->visits.count = 2 + worker->launches;
    row->step->cycle_ns = row->wall_ns;
    struct profile_gap gap = {CAUSE_HOST, "copy", 1, .idle_ns = worker->launches};
    if (worker->pid % 7)
        activity_add(pool, &row->activity,
                     &(struct profile_activity){.time.idle_ns = gap.idle_ns,
                                                .gaps = {.items = (void *[]){&gap}, .count = 1}});
    row->peak_bytes = worker->peak_bytes[0] + worker->peak_bytes[1];
    for (int i = 0; i < DEVICES; i++) {
        struct profile_device probe = {.uuid = i ? "second" : "first"};
        struct profile_device *device =
            shape_add(pool, &profile->cuda.devices, &device_shape, &probe);
        shape_add(pool, &device->users, &device_user_shape,
                  &(struct profile_device_user){row->id, i, .peak_bytes = worker->peak_bytes[i]});
    }
}

static int64_t below(uint64_t *random, int64_t limit)
{
    return (int64_t)(random_next(random) % (uint64_t)limit);
}

static int by_end(const void *left, const void *right)
{
    return compare_numbers(((const struct worker *)left)->end_ns,
                           ((const struct worker *)right)->end_ns);
}

/* Most are short, some outlive hundreds, and in every other job some are killed. */
static struct list make_workers(struct pool *pool, uint64_t seed)
{
    uint64_t random = seed << 32;
    struct list workers = {0};
    for (int64_t i = 1; i <= WORKERS; i++) {
        struct worker *worker = pool_alloc(pool, sizeof *worker);
        worker->pid = i;
        worker->parent_pid = i > 5 ? i - 1 - below(&random, 5) : WORKERS + 1;
        /* The last digits keep any two instants apart. */
        worker->start_ns = i * MS + 2 * i;
        worker->end_ns =
            worker->start_ns + 1 + (1 + below(&random, below(&random, 30) ? 6 : 400)) * MS;
        worker->signal = seed % 2 && below(&random, 20) == 0 ? SIGTERM : 0;
        worker->exit_code = !worker->signal && below(&random, 20) == 0;
        worker->launches = below(&random, 100);
        for (int device = 0; device < DEVICES; device++)
            worker->peak_bytes[device] = below(&random, worker->signal ? 10 : 1000);
        list_append(pool, &workers, worker);
    }
    list_sort(pool, &workers, by_end);
    /* Then the job's peak lies in the life of one that joins late. */
    if (seed % 3 == 0)
        ((struct worker *)workers.items[(size_t)3 * BATCH])->peak_bytes[0] = 100000;
    return workers;
}

/* A few workers join late, as one does whose record waits for its parent's note. */
static struct profile *fold_by_batches(struct pool *pool, const struct list *workers,
                                       const char *clock)
{
    struct profile *profile = NULL;
    struct worker *late = NULL;
    for (size_t next = 0; next < workers->count;) {
        profile = fold_copy(profile, pool);
        if (late)
            add_worker(profile, late, clock);
        late = workers->items[next++];
        for (size_t end = next + BATCH - 1; next < end; next++)
            add_worker(profile, workers->items[next], clock);
        struct outlook outlook = {.horizon_ns =
                                      ((struct worker *)workers->items[next - 1])->end_ns};
        list_append(pool, &outlook.ends, &late->end_ns);
        for (size_t i = next; i <= workers->count; i++) {
            struct worker *worker = i < workers->count ? workers->items[i] : late;
            index_add(pool, &outlook.parents, (uint64_t)worker->pid, worker);
            if (worker->signal)
                index_add(pool, &outlook.wanted, (uint64_t)worker->parent_pid, worker);
        }
        sum_workers(profile, &outlook);
    }
    add_worker(profile, late, clock);
    sum_workers(profile, &OUTLOOK_NONE);
    order_processes(profile);
    return profile;
}

struct census {
    int64_t processes, dismissed, failed, failed_rows, launches, wall_ns;
    int64_t idle_ns, gap_ns, without_activity;
    int64_t steps, cycles_s;
};

static struct census census_of(const struct profile *profile)
{
    struct census census = {0};
    int64_t cycles_ns = 0;
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *row = profile->job.processes.items[i];
        census.processes += processes_in_row(row);
        census.dismissed += row->dismissed * processes_in_row(row);
        census.failed += (row->exit_code > 0) * processes_in_row(row);
        census.failed_rows += row->exit_code > 0;
        census.launches += row->launches;
        census.wall_ns += row->wall_ns;
        census.steps += row->step->visits.count;
        cycles_ns += step_cycles(row->step, processes_in_row(row)) * row->step->cycle_ns;
        census.without_activity += process_lacks_activity(row) * processes_in_row(row);
        if (!row->activity)
            continue;
        cr_assert_eq(row->activity->gaps.count, 1);
        census.idle_ns += row->activity->time.idle_ns;
        census.gap_ns += ((struct profile_gap *)row->activity->gaps.items[0])->idle_ns;
    }
    census.cycles_s = cycles_ns / MS / 1000;
    return census;
}

Test(folding, summing_as_workers_end_changes_no_figure)
{
    const char *clock = boot_id();
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct pool pool = {0};
        struct list workers = make_workers(&pool, seed);
        struct profile *whole = profile_new(&pool);
        for (size_t i = 0; i < workers.count; i++)
            add_worker(whole, workers.items[i], clock);
        struct profile *folded = fold_by_batches(&pool, &workers, clock);
        finish_profile(whole, true);
        finish_profile(folded, true);

        cr_assert_lt(folded->job.processes.count, WORKERS / 2);
        cr_assert_lt(folded->cuda.summed_steps.count, WORKERS / 2);
        cr_assert_eq(folded->cuda.totals.peak_bytes, whole->cuda.totals.peak_bytes, "seed %d",
                     (int)seed);
        for (size_t i = 0; i < DEVICES; i++)
            cr_assert_eq(((struct profile_device *)folded->cuda.devices.items[i])->peak_bytes,
                         ((struct profile_device *)whole->cuda.devices.items[i])->peak_bytes);
        cr_assert_eq(folded->wall_ns, whole->wall_ns);
        struct census expected = census_of(whole), got = census_of(folded);
        cr_assert_eq(got.dismissed, expected.dismissed, "seed %d", (int)seed);
        cr_assert_arr_eq(&got, &expected, sizeof got, "seed %d", (int)seed);
        pool_free(&pool);
    }
}

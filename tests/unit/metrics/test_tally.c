/* Nothing falls, totals are kept and series are bounded, whatever the records do. */
#include "../core/random.h"
#include "base/numbers.h"
#include "command/metrics/subjects.h"
#include "rounds.h"

enum { RECORDS = 24, KERNELS = 48, DAY_S = 24 * 3600 };

static uint64_t seed;

static int64_t below(int64_t limit)
{
    return (int64_t)(random_next(&seed) % (uint64_t)limit);
}

static void launch(struct metric_party *by, const char *kernel, int64_t total)
{
    struct profile *profile = profile_new(pool);
    struct profile_kernel *row = shape_new(pool, &kernel_shape);
    row->name = kernel;
    row->launches = total;
    list_append(pool, &profile->cuda.kernels, row);
    count_kernels(&counting, by, profile);
}

struct made_record {
    uint64_t key;
    int64_t uid, program, first_kernel;
    int64_t launches[KERNELS], highest[KERNELS];
    bool has_ended;
};

static int64_t counted_launches;

static void show(struct made_record *record)
{
    static const struct metric_gpu gpus[] = {{.label = "0"}, {.label = "1"}};
    struct metric_party *by =
        party(record->uid, pool_printf(pool, "p%d", (int)record->program), record->key);
    if (by->marks->is_closed)
        return;
    by->marks->has_ended = by->is_final = record->has_ended;
    by->is_living = !record->has_ended;
    int64_t total = 0;
    for (size_t i = 0; i < KERNELS; i++) {
        /* Some of the names differ only where a label is cut. */
        int name = (int)(record->first_kernel + (int64_t)i);
        launch(by,
               pool_printf(pool, name % 7 ? "k%0*d%0*d" : "%0*d%0*d", name % 7 ? 1 : 200, name,
                           name % 7 ? 1 : 200, 0),
               record->launches[i]);
        counted_launches += higher(record->launches[i] - record->highest[i], 0);
        record->highest[i] = higher(record->highest[i], record->launches[i]);
        total += record->highest[i];
    }
    /* It changes its GPU's label at will, and its estimate too. */
    int64_t *values = party_enter(by, GROUP_DEVICE, &gpus[below(2)], NULL);
    values[DEVICE_LAUNCHES] = marks_rise(by->marks, 2, total);
    values[DEVICE_TIME] = marks_rise_of_estimate(
        by->marks, 4, by->is_final ? total : below(2 * total + 1), below(total + 1), by->is_final);
}

static void change(struct made_record *record, bool is_flood)
{
    if (!record->key || (record->has_ended && below(2)) || below(40) == 0)
        *record = (struct made_record){random_next(&seed), below(is_flood ? 300 : 3),
                                       below(is_flood ? 1000 : 3),
                                       .first_kernel = below(is_flood ? 100000 : 30)};
    for (size_t i = 0; i < KERNELS && !record->has_ended; i++)
        if (below(3) == 0)
            record->launches[i] =
                below(10) ? record->launches[i] + below(1000) : below(record->launches[i] + 1);
    record->has_ended |= below(is_flood ? 2 : 8) == 0;
}

struct seen {
    int64_t values[2];
    int64_t last_s;
};

/* What a Prometheus with a memory of GROUP_MEMORY_S would notice. */
static void check_round(struct pool *memory, struct index *series)
{
    size_t groups[GROUP_KINDS][LEVEL_ALL + 1] = {{0}};
    for (size_t i = 0; i < tally.groups.all.count; i++) {
        const struct group *group = tally.groups.all.items[i];
        if (!group->labels)
            continue;
        size_t most = group->level == LEVEL_ALL ? 1 : group_specs[group->kind].places[group->level];
        if (++groups[group->kind][group->level] > most)
            cr_assert_fail("too many like %s", group->labels);
        uint64_t hash = hash_text(group->kind, group->labels);
        struct seen *seen = index_find(series, hash, NULL, NULL);
        if (!seen)
            index_add(memory, series, hash, seen = pool_alloc(memory, sizeof *seen));
        struct seen now = {{higher(group->values[0], 0), group->kind == GROUP_DEVICE
                                                             ? higher(group->values[DEVICE_TIME], 0)
                                                             : 0},
                           now_s};
        if (seen->last_s == now_s)
            cr_assert_fail("%s is there twice", group->labels);
        if (seen->last_s > now_s - GROUP_MEMORY_S &&
            (now.values[0] < seen->values[0] || now.values[1] < seen->values[1]))
            cr_assert_fail("%s fell", group->labels);
        *seen = now;
    }
}

static int64_t sum_of(enum group_kind kind)
{
    int64_t sum = 0;
    for (size_t i = 0; i < tally.groups.all.count; i++) {
        const struct group *group = tally.groups.all.items[i];
        sum += group->kind == kind ? higher(group->values[0], 0) : 0;
    }
    return sum;
}

Test(tally, nothing_falls_and_totals_are_kept)
{
    size_t retired = 0;
    for (uint64_t trial = 0; trial < 3; trial++) {
        struct pool memory = {0};
        struct index series = {0};
        struct made_record records[RECORDS] = {{0}};
        seed = trial << 32;
        file.length = 0;
        counted_launches = 0;
        for (size_t round = 0; round < 50; round++) {
            now_s += below(4) ? 15 : 1 + below(2 * (int64_t)GROUP_IDLE_S);
            begin_round();
            for (size_t i = 0; i < RECORDS; i++) {
                change(&records[i], trial > 0 && (trial > 1 || i % 2));
                /* Now and then it cannot be read. */
                if (below(8))
                    show(&records[i]);
            }
            end_round();
            check_round(&memory, &series);
            cr_assert_eq(sum_of(GROUP_KERNEL_LAUNCHES), counted_launches);
            cr_assert_eq(sum_of(GROUP_DEVICE), counted_launches);
        }
        for (size_t i = 0; i < tally.groups.all.count; i++)
            retired += !((const struct group *)tally.groups.all.items[i])->labels;
        pool_free(&memory);
    }
    cr_assert_gt(retired, 0, "the trials never ran out of places");
}

static void launch_many(int64_t uid, const char *program, int first, int count, int64_t total)
{
    struct metric_party *by = party(uid, program, hash_text(0, program));
    for (int i = first; i < first + count; i++)
        launch(by, pool_printf(pool, "k%d", i), total);
}

Test(tally, a_kernel_that_becomes_hot_gets_a_name_and_the_others_keep_theirs)
{
    begin_round();
    launch_many(1, "p", 0, 20, 10);
    launch_many(1, "p", 20, 80, 5);
    end_round();
    cr_assert_eq(sample("kernel=\"(other)\""), 400);
    begin_round();
    launch_many(1, "p", 0, 99, 11);
    launch_many(1, "p", 99, 1, 1005);
    end_round();
    cr_assert_eq(sample("kernel=\"k99\""), 1000);
    cr_assert_eq(sample("kernel=\"k0\""), 11);
    cr_assert_eq(sample("kernel=\"(other)\""), 400 + 79 * 6);
}

Test(tally, an_idle_series_retires_and_comes_back_where_it_was)
{
    begin_round();
    launch_many(1, "p", 0, 20, 10);
    end_round();
    now_s += GROUP_IDLE_S;
    begin_round();
    launch_many(1, "p", 20, 20, 1);
    end_round();
    cr_assert_eq(sample("kernel=\"k0\""), -1);
    cr_assert_eq(sample("kernel=\"k39\""), 1);
    now_s += GROUP_MEMORY_S - 1;
    begin_round();
    launch_many(1, "p", 0, 1, 12);
    end_round();
    cr_assert_eq(sample("kernel=\"k0\""), 12);
    cr_assert_eq(sample("kernel=\"(other)\""), -1);
}

Test(tally, users_who_flood_leave_places_for_the_next)
{
    for (int64_t uid = 1; uid <= 5; uid++) {
        begin_round();
        for (int program = 0; program < 200; program++)
            launch_many(uid, pool_printf(pool, "p%d", program), 0, 5, 10);
        end_round();
    }
    begin_round();
    launch_many(6, "late", 0, 20, 7);
    end_round();
    cr_assert_eq(sample("program=\"late\",user=\"u6\",kernel=\"k19\""), 7);
    cr_assert_gt(sample("program=\"(other)\",user=\"u1\",kernel=\"(other)\""), 0);
}

Test(tally, a_record_with_too_many_kernels_has_few_marks_and_all_its_launches)
{
    for (int64_t total = 1; total <= 2; total++) {
        begin_round();
        struct profile *profile = profile_new(pool);
        struct profile_kernel *rows = pool_array(pool, 20000, sizeof *rows);
        for (int i = 0; i < 20000; i++) {
            rows[i] = (struct profile_kernel){pool_printf(pool, "k%d", i), .launches = total};
            list_append(pool, &profile->cuda.kernels, &rows[i]);
        }
        struct metric_party *by = party(1, "p", 1);
        count_kernels(&counting, by, profile);
        end_round();
        cr_assert_leq(by->marks->count, MARKS_FOR_SUBJECTS + 2);
        cr_assert_eq(sum_of(GROUP_KERNEL_LAUNCHES), 20000 * total);
    }
}

Test(tally, records_that_are_gone_are_forgotten)
{
    begin_round();
    for (uint64_t key = 1; key <= 3 * (uint64_t)MOST_GONE; key++) {
        struct metric_party *by = party(1, "p", key);
        by->marks->has_ended = key % 2;
        marks_rise(by->marks, 2, 1);
    }
    end_round();
    begin_round();
    end_round();
    cr_assert_eq(tally.book.records.count, 2 * (size_t)MOST_GONE);
    now_s += 100 * (int64_t)DAY_S;
    begin_round();
    end_round();
    cr_assert_lt(file.length, 40);
}

Test(tally, an_estimate_that_was_too_high_is_made_up_for)
{
    static const struct metric_gpu gpu = {.label = "0"};
    const struct {
        uint64_t record;
        int64_t value, error;
        bool is_final;
        double shown;
    } steps[] = {
        {1, 100, 90, false, 10}, /* rough */
        {1, 100, 1, false, 100},
        {1, 70, 1, true, 100},
        {2, 50, 1, true, 120},
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        begin_round();
        struct metric_party *by = party(1, "p", steps[i].record);
        party_enter(by, GROUP_DEVICE, &gpu, NULL)[DEVICE_TIME] =
            marks_rise_of_estimate(by->marks, 2, steps[i].value * SECOND_NS,
                                   steps[i].error * SECOND_NS, steps[i].is_final);
        end_round();
        cr_assert_eq(sample("gpuprof_device_seconds_total{"), steps[i].shown);
    }
}

Test(tally, a_region_that_joins_another_counts_once)
{
    const int64_t calls[][3] = {{10, 10, 0}, {12, 0, 15}, {13, 0, 16}};
    for (size_t round = 0; round < 3; round++) {
        begin_round();
        struct profile *profile = profile_new(pool);
        for (size_t i = 3; i-- > 0;) {
            struct profile_region *region = pool_alloc(pool, sizeof *region);
            list_append(pool, &region->path, pool_printf(pool, "r%zu", i));
            region->calls = calls[round][i];
            list_append(pool, &profile->annotations.regions, region);
        }
        count_regions(&counting, party(1, "p", 1), profile);
        end_round();
    }
    cr_assert_eq(sample("calls_total{program=\"p\",user=\"u1\",region=\"r0\""), 13);
    cr_assert_eq(sample("calls_total{program=\"p\",user=\"u1\",region=\"r1\""), 10);
    cr_assert_eq(sample("calls_total{program=\"p\",user=\"u1\",region=\"r2\""), 6);
}

Test(tally, any_damage_is_a_new_start)
{
    begin_round();
    launch_many(1, "p", 0, 3, 10);
    end_round();
    for (size_t at = 0; at < file.length; at++) {
        struct metrics_tally cut = metrics_tally_new(pool), flipped = cut, forged = cut;
        char *bytes = pool_text_bytes(pool, file.bytes, file.length);
        bytes[at] ^= (char)(1 + below(255));
        if (!metrics_tally_decode(&cut, file.bytes, at) ||
            !metrics_tally_decode(&flipped, bytes, file.length) || flipped.groups.all.count)
            cr_assert_fail("byte %zu", at);
        /* With a hash that fits, it may be read, but not past its end. */
        uint64_t hash = hash_bytes(0, bytes, file.length - sizeof hash);
        memcpy(bytes + file.length - sizeof hash, &hash, sizeof hash);
        if (metrics_tally_decode(&forged, bytes, file.length) && forged.groups.all.count)
            cr_assert_fail("byte %zu", at);
    }
}

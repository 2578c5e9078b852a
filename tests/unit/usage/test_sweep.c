/* The sweep against brute force, which looks at each tick of a small clock. */
#include <criterion/criterion.h>
#include <math.h>

#include "../core/random.h"
#include "base/numbers.h"
#include "command/usage/sweep.h"

enum { TICKS = 60, GROUPS = 3, GPUS = 2, MOST_PIECES = 80, MOST_STEPS = 6 };

#define ORIGIN_NS INT64_C(1772330400000000000)

struct scene {
    struct pool pool;
    uint64_t seed;
    int64_t tick_ns;
    struct list pieces;
    struct usage_place places[MOST_PIECES];
    int64_t edges[MOST_STEPS + 1];
    struct usage_grouping grouping;
};

static int64_t below(struct scene *scene, int64_t limit)
{
    return (int64_t)(random_next(&scene->seed) % (uint64_t)limit);
}

static int64_t instant(const struct scene *scene, int64_t tick)
{
    return ORIGIN_NS + tick * scene->tick_ns;
}

static void draw_piece(struct scene *scene)
{
    int64_t start = below(scene, TICKS), end = start + 1 + below(scene, lower(TICKS - start, 20));
    int64_t length_ns = (end - start) * scene->tick_ns, bytes = 1 + below(scene, 1 << 30);
    struct usage_piece *piece = pool_alloc(&scene->pool, sizeof *piece);
    *piece = (struct usage_piece){
        .start_epoch_ns = instant(scene, start),
        .end_epoch_ns = instant(scene, end),
        .held_ns = below(scene, 3) ? length_ns : 1 + below(scene, length_ns / 2),
        .busy_ns = below(scene, length_ns),
        .launches = below(scene, 50),
        .peak_bytes = bytes,
        .waited_ns = below(scene, 3 * length_ns),
    };
    piece->outside_lock_ns = below(scene, piece->busy_ns + 1);
    piece->byte_seconds = (double)bytes * (double)piece->held_ns / 1e9;
    uint32_t group = (uint32_t)below(scene, GROUPS);
    scene->places[scene->pieces.count] =
        (struct usage_place){group, group * GPUS + (uint32_t)below(scene, GPUS)};
    list_append(&scene->pool, &scene->pieces, piece);
}

static void draw_scene(struct scene *scene, uint64_t seed)
{
    *scene = (struct scene){.seed = seed << 32};
    scene->tick_ns = 1000000 + (int64_t)random_magnitude(&scene->seed, 46);
    for (int64_t left = 1 + below(scene, MOST_PIECES); left > 0; left--)
        draw_piece(scene);
    size_t steps = 1 + (size_t)below(scene, MOST_STEPS);
    for (int64_t i = 0, tick = below(scene, 20) - 5; i <= (int64_t)steps; i++) {
        scene->edges[i] = instant(scene, tick);
        tick += 1 + below(scene, 20);
    }
    scene->grouping = (struct usage_grouping){scene->places, GROUPS, (size_t)GROUPS * GPUS,
                                              scene->edges, .step_count = steps};
}

struct truth {
    double held_ns, busy_ns, unlocked_ns, launches, waited_ns;
    int64_t peak_bytes;
    size_t parts;
};

static void add_tick(const struct scene *scene, uint32_t group, int64_t ns, struct truth *truth)
{
    double rates[GPUS][3] = {{0}}, tick_ns = (double)scene->tick_ns;
    int64_t certain_bytes = 0;
    for (size_t i = 0; i < scene->pieces.count; i++) {
        const struct usage_piece *piece = scene->pieces.items[i];
        int64_t length_ns = piece->end_epoch_ns - piece->start_epoch_ns;
        if (scene->places[i].group != group || ns < piece->start_epoch_ns ||
            ns >= piece->end_epoch_ns)
            continue;
        double *rate = rates[scene->places[i].cell % GPUS];
        rate[0] += (double)piece->held_ns / (double)length_ns;
        rate[1] += (double)piece->busy_ns / (double)length_ns;
        rate[2] += (double)piece->outside_lock_ns / (double)length_ns;
        truth->launches += (double)piece->launches * tick_ns / (double)length_ns;
        truth->waited_ns += (double)piece->waited_ns * tick_ns / (double)length_ns;
        certain_bytes += piece->held_ns == length_ns ? piece->peak_bytes : 0;
        truth->peak_bytes = higher(truth->peak_bytes, higher(certain_bytes, piece->peak_bytes));
        truth->parts++;
    }
    for (size_t gpu = 0; gpu < GPUS; gpu++) {
        truth->held_ns += fmin(rates[gpu][0], 1) * tick_ns;
        truth->busy_ns += fmin(rates[gpu][1], 1) * tick_ns;
        truth->unlocked_ns += fmin(rates[gpu][2], 1) * tick_ns;
    }
}

static const struct usage_sum *sum_at(const struct scene *scene, uint32_t group, uint32_t step)
{
    for (size_t i = 0; i < scene->grouping.rows.count; i++) {
        const struct usage_row *row = scene->grouping.rows.items[i];
        if (row->group == group && row->step == step)
            return &row->sum;
    }
    return NULL;
}

static bool is_near(int64_t got, double right, size_t slack)
{
    return fabs((double)got - right) <= (double)slack + right * 1e-10;
}

static void check_row(const struct scene *scene, uint32_t group, uint32_t step, int seed)
{
    struct truth truth = {0};
    for (int64_t ns = scene->edges[step]; ns < scene->edges[step + 1]; ns += scene->tick_ns)
        add_tick(scene, group, ns, &truth);
    const struct usage_sum *sum = sum_at(scene, group, step);
    bool is_right = !sum || (is_near(sum->held_ns, truth.held_ns, 1) &&
                             is_near(sum->busy_ns, truth.busy_ns, 1) &&
                             is_near(sum->unlocked_busy_ns, truth.unlocked_ns, 1) &&
                             is_near(sum->launches, truth.launches, truth.parts) &&
                             is_near(sum->waited_ns, truth.waited_ns, truth.parts) &&
                             sum->peak_bytes == truth.peak_bytes);
    if (!is_right || !sum != !truth.parts)
        cr_assert_fail("seed %d, group %u, step %u", seed, group, step);
}

Test(sweep, rows_are_what_each_tick_adds_up_to)
{
    for (int seed = 0; seed < 300; seed++) {
        struct scene scene;
        draw_scene(&scene, (uint64_t)seed);
        usage_sweep(&scene.pool, &scene.pieces, &scene.grouping, 1);
        for (uint32_t i = 0; i < GROUPS * scene.grouping.step_count; i++)
            check_row(&scene, i % GROUPS, i / GROUPS, seed);
        pool_free(&scene.pool);
    }
}

Test(sweep, launches_and_waits_add_up_exactly_over_any_steps)
{
    for (int seed = 0; seed < 300; seed++) {
        struct scene scene;
        draw_scene(&scene, (uint64_t)seed);
        size_t steps = scene.grouping.step_count;
        scene.edges[0] = instant(&scene, -10);
        for (size_t i = 1; i < steps; i++)
            scene.edges[i] += below(&scene, scene.tick_ns);
        scene.edges[steps] = instant(&scene, 1000);
        usage_sweep(&scene.pool, &scene.pieces, &scene.grouping, 1);
        int64_t launches = 0, waited_ns = 0;
        for (size_t i = 0; i < scene.pieces.count; i++) {
            launches += ((const struct usage_piece *)scene.pieces.items[i])->launches;
            waited_ns += ((const struct usage_piece *)scene.pieces.items[i])->waited_ns;
        }
        for (size_t i = 0; i < scene.grouping.rows.count; i++) {
            launches -= ((const struct usage_row *)scene.grouping.rows.items[i])->sum.launches;
            waited_ns -= ((const struct usage_row *)scene.grouping.rows.items[i])->sum.waited_ns;
        }
        cr_assert(launches == 0 && waited_ns == 0, "seed %d", seed);
        pool_free(&scene.pool);
    }
}

Test(sweep, a_merged_piece_has_the_figures_of_its_row)
{
    for (int seed = 0; seed < 100; seed++) {
        struct scene scene;
        struct truth truth = {0};
        draw_scene(&scene, (uint64_t)seed);
        int64_t first_ns = INT64_MAX, last_ns = 0;
        for (size_t i = 0; i < scene.pieces.count; i++) {
            const struct usage_piece *piece = scene.pieces.items[i];
            first_ns = lower(first_ns, piece->start_epoch_ns);
            last_ns = higher(last_ns, piece->end_epoch_ns);
            scene.places[i] = (struct usage_place){0, 0};
        }
        for (int64_t tick = 0; tick < TICKS; tick++)
            add_tick(&scene, 0, instant(&scene, tick), &truth);
        struct usage_piece merged = usage_merge(&scene.pool, &scene.pieces);
        cr_assert(merged.start_epoch_ns == first_ns && merged.end_epoch_ns == last_ns &&
                      is_near(merged.held_ns, truth.held_ns, 1) &&
                      is_near(merged.busy_ns, truth.busy_ns, 1) &&
                      merged.launches == llround(truth.launches) &&
                      merged.peak_bytes == truth.peak_bytes,
                  "seed %d", seed);
        pool_free(&scene.pool);
    }
}

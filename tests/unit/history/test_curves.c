/* Curves in virtual time, from the shim's writer to the profile's steps. */
#include <criterion/criterion.h>
#include <math.h>

#include "../core/random.h"
#include "base/numbers.h"
#include "core/private.h"
#include "core/recorder.h"
#include "history/curve.h"
#include "report/merge/history/curves.h"
#include "report/merge/history/history.h"

#define SECOND CURVE_SECOND_NS
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define BIRTH (INT64_C(1800000000) * SECOND + 123456789)

typedef struct profile_history_step step_t;

/* The record. Its entries lie one after the other, and the first is the curve. */
static union {
    char bytes[64 * 1024];
    uint64_t words[8 * 1024];
} written;
static size_t used_bytes;
static struct pool private_pool;

void *recorder_alloc(size_t bytes)
{
    bytes += -bytes % RECORD_ENTRY_ALIGN;
    cr_assert_leq(used_bytes + bytes, sizeof written, "a curve has outgrown its bound");
    struct record_entry *entry = (void *)(written.bytes + used_bytes);
    entry->size_bytes = (uint32_t)bytes;
    used_bytes += bytes;
    return entry;
}

void recorder_publish(void *entry, unsigned type, size_t reset_from)
{
    (void)reset_from;
    ((struct record_entry *)entry)->type = (uint16_t)type;
}

struct record_header *recorder_header(void)
{
    static struct record_header header;
    return &header;
}

void *private_alloc(size_t bytes)
{
    return pool_alloc(&private_pool, bytes);
}

static struct curve *begin(enum curve_kind kind)
{
    memset(&written, 0, sizeof written);
    used_bytes = 0;
    pool_free(&private_pool);
    return curve_new(kind, 0, 0);
}

static struct list steps_of(struct pool *pool, const void *bytes, int64_t now_ns)
{
    struct record_curve curve = *(const struct record_curve *)bytes;
    struct list pages = {0};
    size_t page_bytes = sizeof(struct record_knots) + -sizeof(struct record_knots) % 64;
    for (size_t at = ((struct record_entry *)written.bytes)->size_bytes; at < used_bytes;
         at += page_bytes)
        list_append(pool, &pages, (char *)bytes + at);
    struct canvas canvas = {.scratch = pool, .is_one_process = true};
    curve_paint(&canvas, &curve, &pages, 0);
    curve_paint_level(&canvas, &curve, now_ns);
    struct list steps = canvas_steps(&canvas, pool, HISTORY_MOST_STEPS, true);
    cr_assert_leq(steps.count, HISTORY_MOST_STEPS);
    int64_t end_ns = 0;
    for (size_t i = 0; i < steps.count; i++) {
        const step_t *step = steps.items[i];
        if (step->start_epoch_ns < end_ns || step->duration_ns <= 0 || step->launches < 0 ||
            step->busy_ns > step->duration_ns || step->held_ns > step->duration_ns ||
            step->locked_busy_ns > step->busy_ns || step->mean_bytes > step->peak_bytes)
            cr_assert_fail("step %zu is impossible", i);
        end_ns = step->start_epoch_ns + step->duration_ns;
    }
    return steps;
}

#define SUM(steps, member) sum_until(steps, offsetof(step_t, member), INT64_MAX)

static int64_t sum_until(struct list steps, size_t offset, int64_t until_ns)
{
    int64_t sum = 0;
    for (size_t i = 0; i < steps.count; i++)
        if (((const step_t *)steps.items[i])->start_epoch_ns < until_ns)
            sum = profile_sum(sum, *(const int64_t *)((const char *)steps.items[i] + offset));
    return sum;
}

enum { EVENTS = 6000 };

struct event {
    int64_t start_ns, end_ns, amount;
};

/* Each seed has its own scale of pauses, up to days, and of lengths. */
static struct event next_event(uint64_t *random, uint64_t seed, int64_t after_ns)
{
    int64_t start_ns = after_ns + (int64_t)random_magnitude(random, 30 + seed % 17);
    int64_t ns = 1 + (int64_t)random_magnitude(random, 20 + seed * 7 % 23);
    return (struct event){start_ns, start_ns + ns,
                          1 + (int64_t)(random_next(random) % (uint64_t)ns)};
}

static double truth_until(const struct event *events, int64_t ns)
{
    double sum = 0;
    for (const struct event *event = events; event < events + EVENTS && event->start_ns < ns;
         event++)
        sum += (double)event->amount *
               lesser_of((double)(ns - event->start_ns) / (double)(event->end_ns - event->start_ns),
                         1);
    return sum;
}

/* The longest step that may be the finest known at that age. */
static int64_t promised_ns(int64_t age_ns)
{
    return age_ns < 5 * MINUTE    ? SECOND
           : age_ns < 90 * MINUTE ? MINUTE
           : age_ns < 36 * HOUR   ? 15 * MINUTE
           : age_ns < 30 * DAY    ? 6 * HOUR
                                  : 16 * DAY;
}

Test(curves, work_stays_where_it_was_for_months)
{
    static struct event events[EVENTS];
    for (uint64_t seed = 0; seed < 17; seed++) {
        struct pool pool = {0};
        struct curve *curve = begin(CURVE_BUSY);
        uint64_t random = seed << 32;
        int64_t now_ns = BIRTH, total = 0;
        for (struct event *event = events; event < events + EVENTS; event++) {
            *event = next_event(&random, seed, now_ns);
            curve_add(curve, event->start_ns, event->end_ns, (double)event->amount, 0);
            now_ns = event->end_ns;
            total += event->amount;
        }
        struct list steps = steps_of(&pool, &written, now_ns);
        cr_assert_leq(llabs(SUM(steps, busy_ns) - total), 1 + (total >> 46), "seed %lu", seed);
        double sum = 0, slack = 2 + (double)total * 1e-12;
        for (size_t i = 0; i < steps.count; i++) {
            const step_t *step = steps.items[i];
            int64_t ns = step->start_epoch_ns, grain_ns = promised_ns(now_ns - ns);
            int64_t before_ns = ns - ns % grain_ns,
                    after_ns = ns % grain_ns ? before_ns + grain_ns : ns;
            if (now_ns - ns < 400 * DAY && (sum < truth_until(events, before_ns) - slack ||
                                            sum > truth_until(events, after_ns) + slack))
                cr_assert_fail("seed %lu: step %zu has work from another time", seed, i);
            sum += (double)step->busy_ns;
        }
        pool_free(&pool);
    }
}

Test(curves, a_server_of_months_shows_last_night_by_the_quarter_hour)
{
    struct pool pool = {0};
    struct curve *curve = begin(CURVE_CALLS);
    int64_t end_ns = BIRTH + 100 * DAY, calls = 0;
    for (int64_t ns = BIRTH; ns < end_ns; calls++) {
        curve_add(curve, ns, ns, 3, 1);
        ns += end_ns - ns > 10 * MINUTE ? 50 * SECOND : SECOND / 3;
    }
    struct list steps = steps_of(&pool, &written, end_ns);
    cr_assert_eq(SUM(steps, launches), 3 * calls);
    cr_assert_eq(SUM(steps, syncs), calls);
    cr_assert_eq(((step_t *)steps.items[0])->start_epoch_ns, BIRTH);
    for (size_t i = 1; i < steps.count; i++) {
        const step_t *step = steps.items[i];
        int64_t age_ns = end_ns - step->start_epoch_ns;
        cr_assert_leq(step->duration_ns, promised_ns(age_ns), "at an age of %ld s",
                      age_ns / SECOND);
        cr_assert_eq(step->start_epoch_ns % SECOND, 0);
    }
    pool_free(&pool);
}

Test(curves, a_burst_before_a_long_sleep_keeps_its_second)
{
    struct pool pool = {0};
    struct curve *curve = begin(CURVE_CALLS);
    curve_add(curve, BIRTH, BIRTH + SECOND / 10, 1000, 0);
    curve_add(curve, BIRTH + 9 * DAY, BIRTH + 9 * DAY, 1, 0);
    struct list steps = steps_of(&pool, &written, 0);
    const step_t *burst = steps.items[0];
    cr_assert(steps.count == 2 && burst->launches == 1000 && burst->duration_ns <= SECOND);
    pool_free(&pool);
}

Test(curves, memory_keeps_its_time_its_mean_and_each_peak)
{
    for (uint64_t seed = 0; seed < 17; seed++) {
        struct pool pool = {0};
        struct curve *curve = begin(CURVE_MEMORY);
        static struct event events[EVENTS];
        uint64_t random = seed << 32;
        int64_t now_ns = BIRTH, held_ns = 0;
        double area = 0, found_area = 0;
        for (struct event *event = events; event < events + EVENTS; event++) {
            *event = (struct event){
                now_ns, next_event(&random, seed, now_ns).end_ns,
                random_next(&random) % 4 ? (int64_t)random_magnitude(&random, 36) : 0};
            curve_set_level(curve, now_ns, (uint64_t)event->amount);
            held_ns += event->amount ? event->end_ns - now_ns : 0;
            area += (double)event->amount * (double)(event->end_ns - now_ns);
            now_ns = event->end_ns;
        }
        struct list steps = steps_of(&pool, &written, now_ns);
        cr_assert_leq(llabs(SUM(steps, held_ns) - held_ns), 1 + (held_ns >> 44), "seed %lu", seed);
        const struct event *first = events;
        for (size_t i = 0; i < steps.count; i++) {
            const step_t *step = steps.items[i];
            int64_t peak = 0, end_ns = step->start_epoch_ns + step->duration_ns;
            found_area += (double)step->mean_bytes * (double)step->held_ns;
            while (first->end_ns <= step->start_epoch_ns)
                first++;
            for (const struct event *event = first;
                 event < events + EVENTS && event->start_ns < end_ns; event++)
                peak = higher(peak, event->amount);
            bool is_exact = now_ns - step->start_epoch_ns < 5 * MINUTE;
            if (step->peak_bytes < peak || (is_exact && step->peak_bytes != peak))
                cr_assert_fail("seed %lu, step %zu: a peak of %ld, not %ld", seed, i,
                               step->peak_bytes, peak);
        }
        cr_assert_leq(fabs(found_area / area - 1), 1e-6, "seed %lu", seed);
        pool_free(&pool);
    }
}

/* A kill leaves some of an addition's stores, and a copy made meanwhile may have any of them. */
Test(curves, no_mix_of_old_and_new_words_loses_or_doubles_anything)
{
    static uint64_t before[sizeof written / 8], mixed[sizeof written / 8];
    for (uint64_t seed = 0; seed < 17; seed += 4) {
        struct curve *curve = begin(CURVE_CALLS);
        uint64_t random = seed << 32;
        int64_t now_ns = BIRTH, total = 0;
        for (int i = 0; i < 3000; i++) {
            struct event event = next_event(&random, seed, now_ns);
            int64_t launches = 1 + event.amount % 1000;
            bool is_cut = i < 20 || i % 50 == 0;
            if (is_cut)
                memcpy(before, &written, sizeof written);
            curve_add(curve, event.start_ns, event.end_ns, (double)launches, 0);
            for (unsigned keep = 0; is_cut && keep < 4; keep++) {
                struct pool pool = {0};
                for (size_t at = 0; at < used_bytes / 8; at++)
                    mixed[at] =
                        before[at] == written.words[at] || random_next(&random) % 8 < 1u << keep
                            ? written.words[at]
                            : before[at];
                int64_t sum = SUM(steps_of(&pool, mixed, 0), launches);
                cr_assert(sum >= (keep == 3 ? total + launches : total) && sum <= total + launches,
                          "seed %lu, addition %d: %ld from %ld and %ld", seed, i, sum, total,
                          launches);
                pool_free(&pool);
            }
            now_ns = event.end_ns;
            total += launches;
        }
    }
}

Test(curves, any_rubbish_gives_bounded_steps_in_order)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct pool pool = {0};
        uint64_t random = seed << 32;
        struct curve *curve = begin(seed % 2 ? CURVE_BUSY : CURVE_MEMORY);
        for (int i = 0; i < 40; i++)
            curve_add(curve, BIRTH + i * MINUTE, BIRTH + i * MINUTE + 5, 1, 1);
        for (size_t at = offsetof(struct record_curve, totals) / 8; at < used_bytes / 8; at++)
            if (random_next(&random) % 4 == 0)
                written.words[at] =
                    random_magnitude(&random, 64) * (random_next(&random) % 2 ? 1 : UINT64_MAX);
        for (struct record_knots **page = curve->rings[0].pages; *page; page++)
            for (struct record_knot *knot = (*page)->knots;
                 knot < (*page)->knots + CURVE_PAGE_KNOTS; knot++)
                knot->check = knot_check(knot);
        steps_of(&pool, &written, BIRTH + DAY);
        pool_free(&pool);
    }
}

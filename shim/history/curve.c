#include "history/curve.h"

#include "base/numbers.h"
#include "core/private.h"
#include "core/recorder.h"

#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

struct addition {
    int64_t start_ns;
    int64_t end_ns;
    double amounts[CURVE_TOTALS];
    uint64_t level;
};

static uint32_t curves_made; /* relaxed: ids need only differ */

struct curve *curve_new(enum curve_kind kind, int32_t ordinal, uint32_t gpu_key)
{
    struct record_curve *record = recorder_alloc(sizeof *record);
    struct curve *curve = record ? private_alloc(sizeof *curve) : NULL;
    const struct record_header *header = recorder_header();
    if (!curve || !header)
        return NULL;
    curve->record = record;
    record->id = __atomic_add_fetch(&curves_made, 1, __ATOMIC_RELAXED);
    record->kind = kind;
    record->ordinal = ordinal;
    record->gpu_key = gpu_key;
    record->origin_epoch_ns = header->clock.origin_epoch_ns;
    record->is_before_reset = 1;
    recorder_publish(record, RECORD_CURVE, offsetof(struct record_curve, is_before_reset));
    return curve;
}

static struct record_knots *new_page(const struct curve *curve, unsigned tier)
{
    struct record_knots *page = recorder_alloc(sizeof *page);
    if (page) {
        page->curve = curve->record->id;
        page->tier = tier;
        recorder_publish(page, RECORD_KNOTS, 0);
    }
    return page;
}

/* A knot where `share` of the addition has been made. With no room for it, only detail is lost. */
static void put_knot(struct curve *curve, unsigned tier, int64_t from_ns, int64_t to_ns,
                     const struct addition *addition, double share)
{
    struct curve_ring *ring = &curve->rings[tier];
    uint32_t place = ring->written % curve_tiers[tier].knots;
    struct record_knots **page = &ring->pages[place / CURVE_PAGE_KNOTS];
    if (!*page && !(*page = new_page(curve, tier)))
        return;
    struct record_knot knot = {from_ns, to_ns, .peak = ring->peak, .number = ++ring->written};
    struct record_knot *slot = &(*page)->knots[place % CURVE_PAGE_KNOTS];
    for (unsigned i = 0; i < CURVE_TOTALS; i++) {
        knot.totals[i] = curve->record->totals[i] + addition->amounts[i] * share;
        __atomic_store(&slot->totals[i], &knot.totals[i], __ATOMIC_RELAXED);
    }
    STORE(slot->from_ns, knot.from_ns);
    STORE(slot->to_ns, knot.to_ns);
    STORE(slot->peak, knot.peak);
    STORE(slot->number, knot.number);
    STORE(slot->check, knot_check(&knot));
    ring->peak = 0;
}

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The curve is straight within an addition, so only its first and last boundaries need knots. */
static void cross_tier(struct curve *curve, unsigned tier, const struct addition *addition)
{
    struct curve_ring *ring = &curve->rings[tier];
    int64_t step_ns = curve_tiers[tier].step_ns, last_ns = curve->record->last_ns;
    int64_t start_ns = addition->start_ns, end_ns = addition->end_ns;
    ring->peak = greater(ring->peak, curve->record->peak);
    if (last_ns / step_ns != start_ns / step_ns)
        put_knot(curve, tier, last_ns, start_ns, addition, 0);
    int64_t final_ns = end_ns - end_ns % step_ns;
    for (int64_t ns = start_ns - start_ns % step_ns + step_ns; ns <= final_ns;
         ns = ns < final_ns ? final_ns : INT64_MAX) {
        ring->peak = greater(ring->peak, addition->level);
        put_knot(curve, tier, ns, ns, addition,
                 (double)(ns - start_ns) / (double)(end_ns - start_ns));
    }
}

static void add(struct curve *curve, struct addition addition)
{
    struct record_curve *record = curve->record;
    addition.start_ns = higher(addition.start_ns, higher(record->last_ns, 1));
    addition.end_ns = higher(addition.end_ns, addition.start_ns);
    if (!record->first_ns) {
        STORE(record->first_ns, addition.start_ns);
        STORE(record->last_ns, addition.start_ns);
    }
    uint64_t peak = greater(record->peak, addition.level);
    STORE(record->whole_peak, greater(record->whole_peak, addition.level));
    if (addition.end_ns >= curve->due_ns) {
        uint32_t written = curve->rings[0].written;
        for (unsigned tier = 0; tier < CURVE_TIERS; tier++)
            cross_tier(curve, tier, &addition);
        curve->due_ns = addition.end_ns - addition.end_ns % CURVE_SECOND_NS + CURVE_SECOND_NS;
        peak = curve->rings[0].written == written ? peak : addition.level;
    }
    STORE(record->peak, peak);
    /* In this order, so that a kill in between puts nothing into a time before it happened. */
    __atomic_store_n(&record->last_ns, addition.end_ns, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    for (unsigned i = 0; i < CURVE_TOTALS; i++)
        curve_raise(record, i, addition.amounts[i]);
}

void curve_add(struct curve *curve, int64_t start_ns, int64_t end_ns, double first, double second)
{
    add(curve, (struct addition){start_ns, end_ns, {first, second}, 0});
}

void curve_set_level(struct curve *curve, int64_t now_ns, uint64_t level)
{
    struct record_curve *record = curve->record;
    if (record->level) {
        double ns = (double)higher(now_ns - record->last_ns, 0);
        add(curve, (struct addition){
                       record->last_ns, now_ns, {ns, ns * (double)record->level}, record->level});
    } else {
        curve_add(curve, now_ns, now_ns, 0, 0);
    }
    STORE(record->level, level);
}

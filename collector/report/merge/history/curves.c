#include "report/merge/history/curves.h"

#include "base/numbers.h"

/* A tier's whole knots, by their place in the ring. */
struct ring {
    const struct record_knot **knots;
    uint32_t size;
    uint32_t latest; /* its number; 0 for none */
};

/* Goes back along a curve, from the finest tier to coarser ones as each runs out. */
struct walk {
    struct canvas *canvas;
    enum curve_kind kind;
    int64_t shift_ns;
    int64_t ns;
    double totals[CURVE_TOTALS];
    uint64_t peak; /* of the time just before `ns` */
};

static struct ring read_ring(struct pool *scratch, const struct list *pages, unsigned tier)
{
    struct ring ring = {.size = curve_tiers[tier].knots};
    for (size_t i = 0; i < pages->count; i++) {
        const struct record_knots *page = pages->items[i];
        if (page->tier != tier)
            continue;
        if (!ring.knots)
            ring.knots = pool_array(scratch, ring.size, sizeof(void *));
        /* A copy, since the process may be writing it. */
        struct record_knot *knots = pool_alloc(scratch, sizeof page->knots);
        memcpy(knots, page->knots, sizeof page->knots);
        for (const struct record_knot *knot = knots; knot < knots + CURVE_PAGE_KNOTS; knot++) {
            if (!knot->number || knot->check != knot_check(knot))
                continue;
            ring.knots[(knot->number - 1) % ring.size] = knot;
            ring.latest = knot->number > ring.latest ? knot->number : ring.latest;
        }
    }
    return ring;
}

/* NULL if the knot so many before the latest is torn or has been overwritten. */
static const struct record_knot *knot_before(const struct ring *ring, uint32_t back)
{
    uint32_t number = ring->latest - back;
    const struct record_knot *knot = ring->knots[(number - 1) % ring->size];
    return knot && knot->number == number ? knot : NULL;
}

static int64_t shifted(int64_t ns, int64_t shift_ns)
{
    return higher(0, lower(profile_sum(ns, shift_ns), HISTORY_LIMIT));
}

static void go_back(struct walk *walk, const struct record_knot *knot, int64_t grain_ns)
{
    struct stroke stroke = {.start_ns = lower(knot->to_ns, walk->ns),
                            .end_ns = walk->ns,
                            .grain_ns = grain_ns,
                            .kind = walk->kind,
                            .peak_bytes =
                                walk->kind == CURVE_MEMORY ? profile_number(walk->peak) : 0};
    for (unsigned i = 0; i < CURVE_TOTALS; i++) {
        double total = bounded(knot->totals[i], walk->totals[i]);
        stroke.amounts[i] = walk->totals[i] - total;
        walk->totals[i] = total;
    }
    walk->ns = lower(knot->from_ns, stroke.start_ns);
    stroke.start_ns = shifted(stroke.start_ns, walk->shift_ns);
    stroke.end_ns = shifted(stroke.end_ns, walk->shift_ns);
    canvas_add(walk->canvas, stroke);
    walk->peak = knot->peak;
}

/* True if the ring has all of its tier's knots. */
static bool follow_ring(struct walk *walk, const struct ring *ring, unsigned tier)
{
    for (uint32_t back = 0; back < ring->latest && back < ring->size; back++) {
        const struct record_knot *knot = knot_before(ring, back);
        if (knot && tier > 0 && knot->from_ns >= walk->ns)
            walk->peak = knot->peak;
        else if (knot)
            go_back(walk, knot, curve_tiers[tier].step_ns);
    }
    return ring->latest <= ring->size;
}

static void catch_up(struct record_curve *curve, const struct record_knot *latest)
{
    if (latest && latest->to_ns > curve->last_ns)
        curve->last_ns = latest->to_ns;
    for (unsigned i = 0; i < CURVE_TOTALS; i++)
        curve->totals[i] =
            bounded(latest ? greater_of(curve->totals[i], latest->totals[i]) : curve->totals[i],
                    (double)HISTORY_LIMIT * (double)HISTORY_LIMIT);
    curve->last_ns = higher(curve->last_ns, curve->first_ns);
}

void curve_paint(struct canvas *canvas, struct record_curve *curve, const struct list *pages,
                 int64_t shift_ns)
{
    struct ring ring = read_ring(canvas->scratch, pages, 0);
    catch_up(curve, ring.latest ? knot_before(&ring, 0) : NULL);
    struct walk walk = {canvas, curve->kind, shift_ns, curve->last_ns, .peak = curve->peak};
    curve->last_ns = shifted(curve->last_ns, shift_ns);
    curve->anchor.ns = shifted(curve->anchor.ns, shift_ns);
    if (curve->first_ns <= 0)
        return;
    memcpy(walk.totals, curve->totals, sizeof walk.totals);
    unsigned tier = 0;
    while (!follow_ring(&walk, &ring, tier)) {
        /* Until a coarser knot says better. */
        walk.peak = curve->whole_peak;
        if (tier + 1 == CURVE_TIERS)
            break;
        ring = read_ring(canvas->scratch, pages, ++tier);
    }
    go_back(&walk, &(struct record_knot){.to_ns = curve->first_ns}, curve_tiers[tier].step_ns);
}

void curve_paint_level(struct canvas *canvas, const struct record_curve *curve, int64_t until_ns)
{
    if (!curve->level || curve->first_ns <= 0 || until_ns <= curve->last_ns)
        return;
    double ns = (double)(until_ns - curve->last_ns);
    canvas_add(canvas,
               (struct stroke){curve->last_ns,
                               until_ns,
                               CURVE_SECOND_NS,
                               curve->kind,
                               {ns, ns * (double)curve->level},
                               curve->kind == CURVE_MEMORY ? profile_number(curve->level) : 0});
}

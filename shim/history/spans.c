#include "history/spans.h"

#include "core/missed.h"
#include "core/recorder.h"
#include "history/anchor.h"
#include "history/curve.h"
#include "history/locked.h"

/* A span may be put so much too late before it gets another curve. */
enum { SLOTS = 64, SLOTS_ALIKE = 8, SLACK_NS = 10 * 1000 * 1000 };

struct subject {
    enum curve_kind kind;
    int32_t ordinal;
    uint32_t gpu_key;
};

/* `busy` orders a slot's writers. `curve` is stored with release order, and only once. */
static struct slot {
    bool busy;
    struct curve *curve;
} slots[SLOTS];

static bool take(struct slot *slot)
{
    return !__atomic_test_and_set(&slot->busy, __ATOMIC_ACQUIRE);
}

static void let_go(struct slot *slot)
{
    __atomic_clear(&slot->busy, __ATOMIC_RELEASE);
}

static bool is_about(const struct curve *curve, struct subject subject)
{
    const struct record_curve *record = curve->record;
    return record->kind == subject.kind && record->ordinal == subject.ordinal &&
           record->gpu_key == subject.gpu_key;
}

/* Takes a slot whose curve has not passed `start_ns`, or else the one that has done so least. */
static struct slot *take_best(struct subject subject, int64_t start_ns)
{
    struct slot *best = NULL;
    unsigned alike = 0;
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        const struct curve *curve = __atomic_load_n(&slot->curve, __ATOMIC_ACQUIRE);
        if (curve ? !is_about(curve, subject) : best && alike >= SLOTS_ALIKE)
            continue;
        if (!take(slot))
            continue;
        if (!slot->curve)
            __atomic_store_n(&slot->curve,
                             curve_new(subject.kind, subject.ordinal, subject.gpu_key),
                             __ATOMIC_RELEASE);
        alike++;
        if (!slot->curve || !is_about(slot->curve, subject) ||
            (best && best->curve->record->last_ns <= slot->curve->record->last_ns)) {
            let_go(slot);
            continue;
        }
        if (best)
            let_go(best);
        best = slot;
        if (best->curve->record->last_ns <= start_ns + SLACK_NS)
            break;
    }
    return best;
}

static void add(struct subject subject, int64_t start_ns, int64_t end_ns, double first,
                double second)
{
    struct slot *slot = take_best(subject, start_ns);
    if (!slot) {
        missed_add(RECORD_MISSED_DETAIL, "waits or work left out of the history", 1);
        return;
    }
    curve_add(slot->curve, start_ns, end_ns, first, second);
    let_go(slot);
}

void spans_add_wait(const struct record_span *span)
{
    if (span->end_ns <= span->start_ns || !recorder_header())
        return;
    bool has_one_gpu = (span->kind == SPAN_ROOM || span->kind == SPAN_VRAM) && !span->want.gpus[1];
    add((struct subject){CURVE_WAITS, -1, has_one_gpu ? span->want.gpus[0] : 0},
        history_instant_ns(span->start_ns), history_instant_ns(span->end_ns),
        (double)(span->end_ns - span->start_ns), 0);
}

void spans_add_busy(int32_t ordinal, int64_t start_ns, int64_t end_ns, double busy_ns)
{
    add((struct subject){CURVE_BUSY, ordinal, 0}, start_ns, end_ns, busy_ns,
        busy_ns * locked_share(start_ns, end_ns));
}

/* A table that was never used is left alone, so that a fork does not copy its page. */
void spans_after_fork(void)
{
    if (slots[0].curve || slots[0].busy)
        memset(slots, 0, sizeof slots);
}

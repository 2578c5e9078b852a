#include "history/gauge.h"

#include "history/anchor.h"

/*
 * `busy` orders the writers. A thread that finds it set leaves its change to the one that set it,
 * which reads the level again once it has let go. Sequentially consistent, so that one of the two
 * sees the other.
 */
void gauge_note(struct gauge *gauge, enum curve_kind kind, int32_t ordinal, const uint64_t *level)
{
    enum { MOST_ROUNDS = 64 };
    for (unsigned round = 0;
         round < MOST_ROUNDS && !__atomic_test_and_set(&gauge->busy, __ATOMIC_SEQ_CST); round++) {
        uint64_t noted = __atomic_load_n(level, __ATOMIC_SEQ_CST);
        if (gauge->curve || (gauge->curve = curve_new(kind, ordinal, 0))) {
            struct record_anchor *anchor = &gauge->curve->record->anchor;
            uint64_t now_ticks = clock_ticks();
            anchor_renew(anchor, now_ticks);
            curve_set_level(gauge->curve, anchor_instant_ns(anchor, now_ticks), noted);
        }
        __atomic_clear(&gauge->busy, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(level, __ATOMIC_SEQ_CST) == noted)
            return;
    }
}

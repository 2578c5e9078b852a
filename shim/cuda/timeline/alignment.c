#include "cuda/timeline/alignment.h"

enum { LONGEST_RECORDING_NS = 2500, LONGEST_LATENCY_NS = 20000 };

/*
 * The two clocks may drift apart by this much. The chain is made to fall behind by it, since the
 * bounds can only pull it forward.
 */
static const double drift = 100e-6;

double alignment_advance(struct alignment *alignment, const struct step *step,
                         const struct mark_reading *reading, bool was_empty)
{
    double least_ns = alignment->recording_ns ? alignment->recording_ns : LONGEST_RECORDING_NS;
    alignment->recording_ns = earlier_of(least_ns, later_of(step->end_ns - step->start_ns, 1));

    double at_ns = step->end_ns;
    if (reading->is_chained)
        at_ns = alignment->mark_ns + reading->elapsed_ns -
                drift * (step->start_ns - alignment->recorded_ns);
    if (was_empty)
        at_ns = earlier_of(at_ns, step->end_ns);
    /* From the call's start: the thread may have been preempted after the event was submitted. */
    at_ns = later_of(at_ns, step->start_ns + alignment->recording_ns);

    double bounded_ns = later_of(at_ns, reading->unready_ns - LONGEST_LATENCY_NS);
    alignment->mark_ns = earlier_of(bounded_ns, reading->ready_ns);
    alignment->recorded_ns = step->start_ns;
    return reading->is_chained ? alignment->mark_ns - at_ns : 0;
}

#include "cuda/timeline/alignment.h"

enum { LONGEST_RECORDING_NS = 2500 };

/* The chain is made to fall behind, since any mark can pull it forward and few pull it back. */
static double chained_ns(const struct alignment *from, double elapsed_ns, const struct step *step)
{
    return from->mark_ns + elapsed_ns - CLOCK_DRIFT * (step->start_ns - from->recorded_ns);
}

double alignment_advance(struct alignment *alignment, const struct step *step,
                         const struct mark_reading *reading, bool was_empty)
{
    double least_ns = alignment->recording_ns ? alignment->recording_ns : LONGEST_RECORDING_NS;
    alignment->recording_ns = earlier_of(least_ns, later_of(step->end_ns - step->start_ns, 1));

    double own_ns =
        reading->is_chained ? chained_ns(alignment, reading->elapsed_ns, step) : step->end_ns;
    double at_ns =
        reading->other ? chained_ns(reading->other, reading->from_other_ns, step) : own_ns;
    if (reading->other)
        alignment->anchored_ns = reading->other->anchored_ns;
    at_ns = earlier_of(later_of(at_ns, reading->unready_ns - ALIGNMENT_NS), reading->ready_ns);
    double shift_ns = reading->is_chained ? at_ns - own_ns : 0;

    /* From the call's start: the thread may have been preempted after the event was submitted. */
    double earliest_ns = step->start_ns + alignment->recording_ns;
    if (was_empty || (reading->is_chained && at_ns < earliest_ns))
        alignment->anchored_ns = step->end_ns;
    alignment->mark_ns = later_of(was_empty ? earlier_of(at_ns, step->end_ns) : at_ns, earliest_ns);
    alignment->recorded_ns = step->start_ns;
    return shift_ns;
}

/*
 * Puts a queue's marks on the host's clock. The driver gives only the time from one to the next.
 * But no mark completes before it is recorded, and one on an empty queue completes at once, so the
 * chain is held to those bounds. The device's latency cancels: work has the same. Pure.
 */
#ifndef SHIM_CUDA_TIMELINE_ALIGNMENT_H
#define SHIM_CUDA_TIMELINE_ALIGNMENT_H

#include "cuda/timeline/step.h"

/* The two clocks may drift apart by this much, and an instant may be off by this. Assumed, both. */
#define CLOCK_DRIFT 100e-6
enum { ALIGNMENT_NS = 20000 };

/* What the driver has said of a mark. */
struct mark_reading {
    bool is_chained;     /* elapsed_ns holds, from the queue's previous mark */
    bool is_same_stream; /* as that mark's: streams may share a queue */
    double elapsed_ns;
    double unready_ns; /* the latest instant at which it had not completed, or 0 */
    double ready_ns;   /* an instant at which it had */
    /* Another queue's, if that is better anchored; and the time from its mark to this one. */
    const struct alignment *other;
    double from_other_ns;
};

struct alignment {
    double mark_ns;      /* when the latest mark completed */
    double recorded_ns;  /* when the call that recorded it began */
    double anchored_ns;  /* when a mark last met the bounds; 0 if none has */
    double recording_ns; /* the least time that such a call has taken; 0 at first */
};

/*
 * Moves on to the mark of `step`. `was_empty` says that it had nothing to wait for. Returns by how
 * much the earlier marks turn out to have been put too early.
 */
double alignment_advance(struct alignment *alignment, const struct step *step,
                         const struct mark_reading *reading, bool was_empty);

#endif

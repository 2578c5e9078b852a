/* How the lanes of a device bear on each other. */
#ifndef SHIM_CUDA_TIMELINE_ORDER_H
#define SHIM_CUDA_TIMELINE_ORDER_H

#include "cuda/timeline/tracks.h"

/* Holds the lane up for some or all of the work that is now in `sources`. */
void wait_for(const struct round *round, struct lane_track *track, uint64_t sources,
              bool is_for_all);

/* The lanes with which the driver orders this one, and that have taken a place since it did. */
uint64_t ordered_before(const struct lane_track *track);

/* Work or a mark enters the lane, behind those that the legacy stream's rules put first. */
void take_place(const struct round *round, struct lane_track *track);

/* Whether the device's other lanes are all empty. */
bool is_alone(const struct lane_track *track);

/*
 * Whether more streams than connections have been busy at once, of late. Some then share one, and a
 * mark on one stream may hold up the work of another.
 */
bool is_crowded(const struct round *round, const struct lane_track *track, double now_ns);

/* Whether another lane of the device has a mark that is not complete at `now_ns`. */
bool has_mark_ahead(const struct lane_track *track, double now_ns);

#endif

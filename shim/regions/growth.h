/* Follows a region's live memory from the end of one visit to the next. */
#ifndef SHIM_REGIONS_GROWTH_H
#define SHIM_REGIONS_GROWTH_H

#include "regions/tree.h"

/* A visit of `ns` has ended that was the region's first, or left more live than any before. */
void growth_note_visit(struct place *place, uint64_t ns);

#endif

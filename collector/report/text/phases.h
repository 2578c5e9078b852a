/* The table of sharing phases, in the one form that scripts parse. */
#ifndef REPORT_TEXT_PHASES_H
#define REPORT_TEXT_PHASES_H

#include "base/text.h"
#include "report/profile/sharing.h"

/* Byte for byte what entrenar's GpuProfiler prints: never coloured, and never fitted to a width. */
void phases_draw(struct text *out, const struct profile_sharing *sharing);

#endif

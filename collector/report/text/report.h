/* The box-drawn report. */
#ifndef REPORT_TEXT_REPORT_H
#define REPORT_TEXT_REPORT_H

#include "report/profile/profile.h"
#include "report/text/style.h"

void text_report(struct text *out, const struct profile *profile, const struct text_style *style);

/* Whether no process used the GPU, a GPU lock or the API. Such a process prints nothing. */
bool profile_is_idle(const struct profile *profile);

#endif

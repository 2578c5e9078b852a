/* The default report: the answer, and then as much of the tables as its lines allow. */
#ifndef REPORT_TEXT_BRIEF_H
#define REPORT_TEXT_BRIEF_H

#include "report/profile/profile.h"
#include "report/text/style.h"

/* It has more only where the head and what explains a failure need more. */
enum { BRIEF_REPORT_LINES = 70 };

void brief_report(struct text *out, const struct profile *profile, const struct text_style *style);

#endif

/* Draws each part of a document as text. A part opens with a blank line. */
#ifndef REPORT_TEXT_DRAW_H
#define REPORT_TEXT_DRAW_H

#include "report/text/document.h"

/* What ran, the alerts, and the sentences that sum the job up. */
void draw_head(struct text *out, const struct document *document, const struct text_style *style);

void draw_advice(struct text *out, const struct profile_advice *advice,
                 const struct text_style *style);

/* With no blank line, so that several make a list. */
void draw_advice_title(struct text *out, const struct profile_advice *advice,
                       const struct text_style *style);

void draw_phases(struct text *out, const struct document *document, const struct text_style *style);

/* Returns whether a second box was left out. */
bool draw_section(struct text *out, const struct section *section, const struct text_style *style,
                  bool with_second_box);

#endif

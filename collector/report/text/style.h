/* How text is shown on a terminal: its width, its colours, and paragraphs that wrap. */
#ifndef REPORT_TEXT_STYLE_H
#define REPORT_TEXT_STYLE_H

#include <stdbool.h>

#include "base/text.h"
#include "record/options.h"

struct text_style {
    unsigned columns; /* 0 for the default */
    bool colour;
    enum detail detail;
    bool is_from_library; /* which takes variables, not flags */
};

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_WARNING, TONE_BAD };

/* The width to fill: 80 by default, and never less than 40. */
size_t style_columns(const struct text_style *style);

/* Adds `string` as it is, in the tone's colour if the style has colour. */
void text_add_toned(struct text *out, const struct text_style *style, enum tone tone,
                    const char *string);

/* Adds `string` in the tone, made safe, indented by a few spaces and wrapped, and a newline. */
void text_add_wrapped(struct text *out, const struct text_style *style, enum tone tone,
                      size_t indent, const char *string);

/*
 * Adds `prefix` in the tone, then `string`, made safe and wrapped at spaces to the style's width,
 * and a newline. Later lines are indented as far as the prefix reaches.
 */
void text_add_paragraph(struct text *out, const struct text_style *style, enum tone tone,
                        const char *prefix, const char *string);

#endif

/* A verdict as text, JSON, Markdown, JUnit XML or GitHub's workflow commands. */
#ifndef COMMAND_GATE_VERDICT_RENDER_H
#define COMMAND_GATE_VERDICT_RENDER_H

#include "command/gate/verdict/verdict.h"
#include "report/text/style.h"

enum verdict_format { VERDICT_TEXT, VERDICT_JSON, VERDICT_MARKDOWN, VERDICT_JUNIT, VERDICT_GITHUB };

/* Call verdict_finish first. `style` is for the text, which VERDICT_GITHUB has too. */
void verdict_write(struct text *out, const struct verdict *verdict, enum verdict_format format,
                   const struct text_style *style);

void verdict_write_junit(struct text *out, const struct verdict *verdict);
void verdict_write_github(struct text *out, const struct verdict *verdict);

/*
 * Fits a metric's name into the first column of a table that is `columns` wide (0 for no limit). If
 * room is short, a kernel's metric becomes "gemm<float> device". `kernel` may be NULL.
 */
const char *metric_fitted(struct pool *pool, const char *metric, const char *kernel,
                          size_t columns);

#endif

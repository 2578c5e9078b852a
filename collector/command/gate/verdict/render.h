/* A verdict as text, JSON, Markdown or JUnit XML. */
#ifndef COMMAND_GATE_VERDICT_RENDER_H
#define COMMAND_GATE_VERDICT_RENDER_H

#include "command/gate/verdict/verdict.h"
#include "report/text/style.h"

enum verdict_format { VERDICT_TEXT, VERDICT_JSON, VERDICT_MARKDOWN, VERDICT_JUNIT };

/* The verdict is finished. Only text heeds the style. */
void verdict_write(struct text *out, const struct verdict *verdict, enum verdict_format format,
                   const struct text_style *style);

void verdict_write_junit(struct text *out, const struct verdict *verdict);

/*
 * A kernel's metric for the first column of a table that is `columns` wide (0 for any width). Where
 * room is short it goes to the kernel's name: "gemm<…> device". `kernel` may be NULL.
 */
const char *metric_fitted(struct pool *pool, const char *metric, const char *kernel,
                          size_t columns);

#endif

/*
 * The functions that fill a document with the report's sections, and the
 * helpers that they share.
 */
#ifndef REPORT_TEXT_SECTIONS_SECTIONS_H
#define REPORT_TEXT_SECTIONS_SECTIONS_H

#include "report/labels/labels.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"
#include "report/text/document.h"

/* Each adds its sections, figures and alerts to the document, in this order. */
void describe_job(struct document *document);
void describe_sharing(struct document *document);
void describe_lock_faults(struct document *document, const struct name_sums *locks); /* its parts */
void describe_waits(struct document *document, const struct name_sums *locks);
void describe_activity(struct document *document);
void describe_usual_step(struct document *document);
void describe_kernels(struct document *document);
void describe_graphs(struct document *document);
void describe_calls(struct document *document);
void describe_memory(struct document *document);
void describe_memory_holders(struct document *document); /* two parts of the one above */
void describe_live_memory(struct document *document);
void describe_regions(struct document *document);
void describe_processes(struct document *document);
void describe_ranks(struct document *document); /* these four are parts of describe_processes */
void describe_python_stacks(struct document *document);
void describe_steps(struct document *document);
void describe_unfinished_processes(struct document *document);
void describe_runs(struct document *document);
void describe_missed(struct document *document);

struct section *section_add(struct document *document, const char *id, const char *title,
                            const char *subtitle, const struct column *columns);
void section_note(struct section *section, const char *text);
void section_warn(struct section *section, const char *text);
void document_alert(struct document *document, enum tone tone, const char *label, const char *text);
void document_remark(struct document *document, const char *text);
void document_figure(struct document *document, const char *label, const char *value);

/* How many of `count` rows to show. The rest are summed up in a last row, if two or more. */
static inline size_t rows_shown(const struct document *document, size_t count, size_t when_brief)
{
    size_t most = when_brief < document->most_rows ? when_brief : document->most_rows;
    return document->detail == DETAIL_FULL || count <= most + 1 ? count : most;
}

/* Starts the row that sums up those not shown: "12 more kernels". */
void table_start_rest(struct table *table, size_t count, const char *many);

/* A sorted copy; the profile's own lists keep their order. */
struct list sorted_copy(struct pool *pool, const struct list *list,
                        int (*compare)(const void *, const void *));

const char *document_process(const struct document *document, int64_t id);

/* Who had the memory at the process's last error, with a space before it; or "". */
const char *memory_holders_sentence(const struct document *document, int64_t process);

/* `weight` if so much host time is a large enough part of the job's; else WEIGHT_BACKGROUND. */
enum weight weight_of_time(const struct document *document, int64_t ns, enum weight weight);

/* Whether a process failed, other than one that a job which succeeded left behind. */
bool job_has_failed(const struct profile *profile);

/* part / whole; NAN if `whole` is 0, or if either was not measured. */
double share_of(int64_t part, int64_t whole);

#endif

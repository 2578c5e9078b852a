/*
 * The report's content, apart from its format: it is then drawn for a terminal or written as
 * Markdown or HTML. Its strings are not escaped, and may hold any bytes.
 */
#ifndef REPORT_TEXT_DOCUMENT_H
#define REPORT_TEXT_DOCUMENT_H

#include "report/labels/gpus.h"
#include "report/labels/jobs.h"
#include "report/labels/labels.h"
#include "report/profile/profile.h"
#include "report/text/table.h"

struct note {
    enum tone tone;
    const char *label; /* such as "Warning"; may be NULL */
    const char *text;
};

struct figure {
    const char *label;
    const char *value;
};

/* How much something matters to a reader who has time for only a part of the report. */
enum weight {
    WEIGHT_FULL_ONLY,
    WEIGHT_BACKGROUND, /* shown only if nothing weightier is cut */
    WEIGHT_USEFUL,
    WEIGHT_KEY,    /* it says where the time went */
    WEIGHT_ANSWER, /* the first pieces of advice, and a table that is one itself */
    WEIGHT_VITAL,  /* never cut, such as what explains a failure */
};

struct section {
    const char *id;
    const char *title;
    const char *subtitle; /* may be NULL */
    struct table *table;
    enum weight weight; /* WEIGHT_USEFUL unless it is set */
    bool is_opening;    /* it explains the headline: the HTML page puts it before the charts */
    bool is_main;       /* the HTML page puts it next, and shows more of its rows */
    bool keeps_order;   /* its rows make no sense sorted another way */
    struct list notes;  /* of struct note; they go under the table */
};

struct document {
    struct pool *pool;
    const struct profile *profile;
    enum detail detail;
    size_t most_rows;      /* that a table of a brief document has, before the one for the rest */
    int64_t process_count; /* of those that were profiled */
    bool has_many_hosts;
    struct gpu_names gpus;
    struct job_names *jobs;
    const char *subject;       /* the command, or NULL */
    const char *summary;       /* one line */
    const char *wait_headline; /* how long work waited for memory; NULL unless that matters */
    const char *wait_holders;  /* and who had it */
    struct list headlines;     /* of const char *: how busy the GPU was, and what a step took */
    struct list remarks;       /* of const char *: what qualifies them, or why there are none */
    struct list figures;       /* of struct figure: the few numbers that sum the job up */
    struct list alerts;        /* of struct note: what must be known before anything else */
    struct list sections;      /* of struct section; the vital first; views leave out the empty */
    const struct section *phases; /* among them; the text report draws it with phases_draw */
};

struct document *document_build(struct pool *pool, const struct profile *profile,
                                enum detail detail);

/* A brief document whose tables are shorter still. */
struct document *document_build_small(struct pool *pool, const struct profile *profile,
                                      size_t most_rows);

#endif

/*
 * The report's content, apart from its format: it is then drawn for a terminal or written as
 * Markdown or HTML. Its strings are not escaped, and may hold any bytes.
 */
#ifndef REPORT_TEXT_DOCUMENT_H
#define REPORT_TEXT_DOCUMENT_H

#include "report/labels/gpus.h"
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

struct section {
    const char *id;
    const char *title;
    const char *subtitle; /* may be NULL */
    struct table *table;
    bool is_phases;    /* the text report draws it with phases_draw, even with no rows */
    bool is_opening;   /* it explains the headline: the HTML page puts it before the charts */
    bool is_main;      /* the HTML page puts it next, and shows more of its rows */
    bool keeps_order;  /* its rows make no sense sorted another way */
    struct list notes; /* of struct note; they go under the table */
};

struct document {
    struct pool *pool;
    const struct profile *profile;
    enum detail detail;
    int64_t process_count; /* of those that were profiled */
    bool has_many_hosts;
    struct gpu_names gpus;
    const char *subject;  /* the command, or NULL */
    const char *summary;  /* one line */
    const char *headline; /* how busy the GPU was; NULL where that is not known */
    struct list remarks;  /* of const char *: what qualifies the headline, or why there is none */
    struct list figures;  /* of struct figure: the few numbers that sum the job up */
    struct list alerts;   /* of struct note: what must be known before anything else */
    struct list sections; /* of struct section; views leave out those with no rows */
};

struct document *document_build(struct pool *pool, const struct profile *profile,
                                enum detail detail);

#endif

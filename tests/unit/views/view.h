/* The views of the job in job.h, and what they say. */
#ifndef TESTS_UNIT_VIEWS_VIEW_H
#define TESTS_UNIT_VIEWS_VIEW_H

#include "command/export/export.h"
#include "job.h"

static struct text_style view_style;

static inline const char *view_as_written(const char *format)
{
    struct text out = {.pool = &pool};
    export_find(format)->write(&out, profile, &view_style);
    return text_string(&out);
}

/* The view with each run of blanks as one space, so that wrapping and padding do not matter. */
static inline const char *view(const char *format)
{
    struct text flat = {.pool = &pool};
    for (const char *at = view_as_written(format); *at; at++)
        if (!strchr(" \n", *at))
            text_add_char(&flat, *at);
        else if (!at[1] || !strchr(" \n", at[1]))
            text_add_char(&flat, ' ');
    return text_string(&flat);
}

#define assert_says(format, words) cr_assert(strstr(view(format), words), "%s", view(format))
#define assert_omits(format, words) cr_assert_not(strstr(view(format), words), "%s", view(format))

#endif

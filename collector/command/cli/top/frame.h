/* One screen of `gpuprof top`. */
#ifndef COMMAND_CLI_TOP_FRAME_H
#define COMMAND_CLI_TOP_FRAME_H

#include "report/profile/profile.h"
#include "report/text/style.h"

struct top_frame {
    const struct profile *now;    /* NULL while there is no record */
    const struct profile *before; /* the previous refresh, for rates; or NULL */
    const char *title;
    struct text_style style;
    size_t lines;   /* 0 for as many as it takes */
    size_t skipped; /* processes that have been scrolled past */
};

/* Draws the frame, and clamps `skipped` to the processes that there are. */
void top_frame_draw(struct text *out, struct top_frame *frame);

#endif

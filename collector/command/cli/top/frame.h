/* One screen of `gpuprof top`. */
#ifndef COMMAND_CLI_TOP_FRAME_H
#define COMMAND_CLI_TOP_FRAME_H

#include "command/cli/top/order.h"
#include "command/cli/top/panel.h"

enum top_panel { PANEL_GPUS, PANEL_QUEUE, PANEL_PROCESSES, PANEL_KERNELS, PANELS };

struct top_frame {
    const char *folders; /* for the title */
    struct text_style style;
    size_t lines;   /* 0 for as many as it takes, and no footer */
    size_t skipped; /* processes that have been scrolled past */
    size_t page;    /* how many were on show */
    bool lists_ended;
    bool is_watched; /* the service removes the records of the ended */
    bool lists_strangers;
    struct row_order order;
    struct panel_widths widths[PANELS];
};

/* Draws at most `lines` lines, and clamps `skipped` to the processes that there are. */
void top_frame_draw(struct text *out, struct top_frame *frame, const struct top_scene *scene);

#endif

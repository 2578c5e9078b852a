/* A chart over the time of day: a few plots, each a stack of the same layers. It needs no profile.
 */
#ifndef COMMAND_EXPORT_HTML_PLOTS_H
#define COMMAND_EXPORT_HTML_PLOTS_H

#include "command/export/html/page.h"

enum { MOST_PLOTS = 6 };

enum plot_unit { PLOT_NUMBER, PLOT_SHARE, PLOT_BYTES };

struct plot {
    const char *title; /* NULL ends a list of plots */
    enum plot_unit unit;
};

/* A value is a level or a rate, never an amount, so steps may differ in length. */
struct plot_step {
    int64_t start_epoch_ns;
    int64_t duration_ns;
    double values[MOST_PLOTS]; /* by plot; NAN for what was not measured */
};

struct plot_layer {
    const char *name;
    struct list steps; /* of struct plot_step, in any order; where there is none, the value is 0 */
};

/*
 * Adds the page's one chart, as a section with its notes. `layers` are struct plot_layer; beyond
 * eight, the smaller ones are drawn as one. With no steps it adds nothing.
 */
void html_add_plots(struct html_page *page, const struct section *section, const struct plot *plots,
                    const struct list *layers);

#endif

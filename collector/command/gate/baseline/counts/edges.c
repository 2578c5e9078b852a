#include "command/gate/baseline/counts/edges.h"

static const char *const figures_of_uploads[] = {
    "copies",          "copy_bytes", "copies.h2d.count", "copies.h2d.bytes",
    "pageable_copies", "syncs",      "implicit_syncs",
};

static struct spread figure_spread(const struct subject *subject, const char *name)
{
    return spread_of_runs(subject_change(subject, name)->runs);
}

/* Whether other threads copied beside most of its calls, and too few more for one more a call. */
static bool is_fed(const struct subject *region, double more)
{
    const struct change *copies = subject_change(region, "copies");
    struct spread calls = figure_spread(region, "calls"), own = spread_of_runs(copies->own);
    return copies->own[OLD].count > 0 && spread_is_flat(calls) && spread_is_flat(own) &&
           2 * more < calls.least[OLD] &&
           2 * (spread_of_runs(copies->runs).least[OLD] - own.most[OLD]) >= calls.least[OLD];
}

static void set_edges_aside(struct aside *aside, const struct list *subjects,
                            const struct subject *step, const char *name, double share)
{
    const struct subject *job = subjects->items[0];
    const struct change *in_step = subject_change(step, name);
    struct spread total = figure_spread(job, name);
    /* Twice the share, since the copies of a batch differ in size. */
    if ((in_step && spread_may_rise(spread_of_runs(in_step->own))) ||
        spread_rise(total) > 2 * share * total.least[OLD])
        return;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *subject = subjects->items[i];
        const struct change *change = subject_change(subject, name);
        if (change && (subject == job || !spread_may_rise(spread_of_runs(change->own)) ||
                       !spread_is_flat(figure_spread(subject, "calls"))))
            aside_put(aside, change, EXCUSE_WINDOW_EDGE);
    }
}

void edges_align(struct aside *aside, const struct list *subjects)
{
    const struct subject *job = subjects->items[0];
    struct spread uploads = figure_spread(job, "copies.h2d.count");
    if (figure_spread(job, "window.open").least[NEW] == 0 || uploads.least[OLD] == 0 ||
        !spread_may_rise(uploads))
        return;
    double more = uploads.most[NEW] - uploads.least[OLD];
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *step = subjects->items[i];
        if (step->scope != SCOPE_REGION || !step->is_root || !is_fed(step, more))
            continue;
        for (size_t k = 0; k < sizeof figures_of_uploads / sizeof *figures_of_uploads; k++)
            set_edges_aside(aside, subjects, step, figures_of_uploads[k],
                            more / uploads.least[OLD]);
        return;
    }
}

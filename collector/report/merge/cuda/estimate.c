#include "report/merge/cuda/estimate.h"

#include "base/numbers.h"
#include "report/merge/cuda/figures.h"

enum { NOTABLE_NS = 1000 * 1000 };

/* What is left unattributed, and the error of all the claims' sum. */
struct settled {
    double left_ns;
    double error_ns;
};

/* The stretches that lost launches bound their time, if they hold all the rest. */
static struct settled settle_rest(struct claim *claims, const struct list *strata,
                                  const struct record_cuda_stretches *stretches)
{
    double ns = 0, squares = 0, launches = 0;
    for (size_t i = 0; i < strata->count; i++) {
        claims[i] = stratum_rest_claim(strata->items[i]);
        ns += claims[i].ns;
        squares += claims[i].spread_ns * claims[i].spread_ns;
        launches += stratum_rest(strata->items[i]);
    }
    struct settled settled = {.error_ns = square_root(squares)};
    double least_ns = size_of(stretches->lost_least_ns);
    double most_ns = greater_of(sane(stretches->lost_most_ns), least_ns);
    bool is_bounded =
        stretches->lost && !stretches->unbounded_losses && launches <= (double)stretches->lost;
    if (ns >= least_ns && (!is_bounded || ns <= most_ns))
        return settled;
    struct claimed measured = {.ns = ns < least_ns ? least_ns : most_ns,
                               .error_ns = settled.error_ns};
    if (is_bounded)
        settled.error_ns = measured.error_ns = most_ns - least_ns;
    settled.left_ns = claims_settle(claims, strata->count, &measured);
    return settled;
}

struct queued {
    double launches;
    double ns;
};

/* What was neither placed nor lost was not seen to finish, and may never have run. */
static struct queued doubt_queued(struct claim *claims, const struct list *strata,
                                  const struct record_cuda_stretches *stretches)
{
    double rest = 0;
    for (size_t i = 0; i < strata->count; i++)
        rest += stratum_rest(strata->items[i]);
    struct queued queued = {0};
    if (!stretches->entry.type || rest <= (double)stretches->lost)
        return queued;
    double share = 1 - (double)stretches->lost / rest;
    for (size_t i = 0; i < strata->count; i++) {
        const struct stratum *stratum = strata->items[i];
        claims[i].error_ns += share * claims[i].ns;
        if (stratum->kind < TALLY_COPY && claims[i].ns > 0) {
            queued.launches += share * stratum_rest(stratum);
            queued.ns += share * claims[i].ns;
        }
    }
    return queued;
}

static struct settled settle_mixed(struct claim *claims, const struct list *strata,
                                   const struct record_cuda_stretches *stretches)
{
    struct claimed measured = {
        .ns = sane(stretches->mixed.ns),
        .error_ns = spread_of(&stretches->mixed) + size_of(stretches->mixed.doubt_ns),
        .surprise_ns = size_of(stretches->surprise_ns),
    };
    for (size_t i = 0; i < strata->count; i++) {
        const struct stratum *stratum = strata->items[i];
        claims[i] = stratum_mixed_claim(stratum);
        measured.allowed_ns += stratum->placed.claim.doubt_ns;
    }
    return (struct settled){claims_settle(claims, strata->count, &measured), measured.error_ns};
}

/* How much of `ns` may be the time of copies and memsets that have no sample to claim it with. */
static double untimed_transfers(const struct list *strata, const struct claim *mixed, double ns)
{
    double most_ns = 0;
    for (size_t i = 0; i < strata->count; i++) {
        const struct stratum *stratum = strata->items[i];
        if (stratum->kind >= TALLY_COPY && stratum->time.samples == 0)
            most_ns += mixed[i].most_ns;
    }
    return ns < most_ns ? ns : most_ns;
}

/* A copy or a memset that was not timed may have taken as long as its size allows. */
static double transfer_error(const struct stratum *stratum)
{
    double untimed = (double)(stratum->launches - stratum->time.covered_launches);
    return size_of((double)stratum->time.error_ns) +
           untimed * record_transfer_most_ns(stratum->size_class);
}

int64_t estimate_device_times(struct pool *scratch, const struct list *strata,
                              const struct record_cuda_stretches *stretches,
                              struct profile_totals *totals)
{
    struct claim *mixed = pool_array(scratch, strata->count, sizeof *mixed);
    struct claim *rest = pool_array(scratch, strata->count, sizeof *rest);
    struct settled of_mixed = settle_mixed(mixed, strata, stretches);
    struct settled of_rest = settle_rest(rest, strata, stretches);
    struct queued queued = doubt_queued(rest, strata, stretches);
    double unseen_ns = size_of(record_unseen_ns(&stretches->slack));

    double squares = 0, error_ns = of_mixed.error_ns + of_rest.error_ns + queued.ns + unseen_ns;
    double transfer_error_ns = 0;
    int64_t device_ns = PROFILE_NULL, graph_ns = 0;
    for (size_t i = 0; i < strata->count; i++) {
        struct stratum *stratum = strata->items[i];
        stratum_set_time(stratum, &mixed[i], &rest[i], unseen_ns);
        int64_t ns = stratum->time.total_ns;
        if (stratum->kind >= TALLY_COPY) {
            totals->transfer_ns = profile_sum(totals->transfer_ns, ns);
            transfer_error_ns += transfer_error(stratum);
            error_ns += mixed[i].error_ns;
            continue;
        }
        device_ns = profile_sum(device_ns, ns);
        graph_ns = profile_sum(graph_ns, stratum->kind == TALLY_GRAPH ? ns : 0);
        squares += stratum_own_spread(stratum) * stratum_own_spread(stratum);
        error_ns += stratum->placed.own.doubt_ns;
    }
    double transfers_ns = untimed_transfers(strata, mixed, of_mixed.left_ns);
    if (transfers_ns > 0)
        totals->transfer_ns = profile_sum(totals->transfer_ns, whole_ns(transfers_ns));
    if (totals->transfer_ns != PROFILE_NULL)
        totals->transfer_error_ns = whole_ns(transfer_error_ns);
    if (device_ns == PROFILE_NULL)
        return 0;
    int64_t left_ns = whole_ns(of_mixed.left_ns - transfers_ns + of_rest.left_ns);
    totals->device_ns = profile_sum(device_ns, left_ns);
    totals->device_error_ns = whole_ns(square_root(squares) + error_ns);
    totals->graph_device_ns = graph_ns;
    totals->unattributed_ns = stretches->entry.type ? left_ns : PROFILE_NULL;
    return queued.ns >= NOTABLE_NS ? whole_ns(queued.launches) : 0;
}

struct profile_busy_time estimate_busy_time(const struct record_cuda_activity *activity)
{
    struct profile_busy_time time = {.span_ns = profile_number(activity->span_ns)};
    int64_t idle_ns = whole_ns((double)activity->idle_ns - activity->hidden.ns);
    time.idle_ns = idle_ns < time.span_ns ? idle_ns : time.span_ns;
    time.busy_ns = time.span_ns - time.idle_ns;
    int64_t most_ns = time.idle_ns > time.busy_ns ? time.idle_ns : time.busy_ns;
    int64_t error_ns = whole_ns(spread_of(&activity->hidden) + activity->hidden.doubt_ns);
    int64_t disturbed_ns = whole_ns(activity->disturbed_ns);
    time.error_ns = error_ns < most_ns ? error_ns : most_ns;
    time.disturbed_ns = disturbed_ns < time.error_ns ? disturbed_ns : time.error_ns;
    time.collective_ns = profile_number(activity->collective_ns);
    return time;
}

#include "report/merge/cuda/estimate.h"

#include "base/numbers.h"
#include "report/merge/cuda/claims.h"

enum { NOTABLE_NS = 1000 * 1000 };

static uint64_t sum(uint64_t a, uint64_t b)
{
    return (uint64_t)profile_sum(profile_number(a), profile_number(b));
}

/* What is out of range, or not a number, comes from a damaged record. */
static double sane(double number)
{
    return number > -0x1p200 && number < 0x1p200 ? number : 0;
}

static double size_of(double number)
{
    return number > 0 ? sane(number) : 0;
}

static int64_t whole_ns(double ns)
{
    if (!(ns > 0))
        return 0;
    return ns < 0x1p62 ? (int64_t)(ns + 0.5) : INT64_MAX;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static void add_samples(struct record_samples *into, const struct record_samples *from)
{
    into->firsts += from->firsts;
    into->includes_loading |= from->includes_loading;
    into->firsts_ns = sum(into->firsts_ns, from->firsts_ns);
    into->count = sum(into->count, from->count);
    into->total_ns = sum(into->total_ns, from->total_ns);
    into->squares += size_of(from->squares);
    into->weights += size_of(from->weights);
    into->weighted_ns += size_of(from->weighted_ns);
    into->squared_weights += size_of(from->squared_weights);
}

static void add_estimate(struct record_estimate *into, const struct record_estimate *from)
{
    into->ns += sane(from->ns);
    into->variance += size_of(from->variance);
    into->squared_variances += size_of(from->squared_variances);
    into->doubt_ns += size_of(from->doubt_ns);
}

void stratum_add(struct stratum *stratum, const struct record_cuda_tally *tally)
{
    struct record_placed *placed = &stratum->placed;
    stratum->kind = tally->kind;
    stratum->size_class = tally->size_class;
    stratum->launches = profile_sum(stratum->launches, profile_number(tally->launches));
    add_samples(&stratum->samples, &tally->samples);
    placed->forecast = sum(placed->forecast, tally->placed.forecast);
    placed->alone += (float)size_of(tally->placed.alone);
    placed->loose += (float)size_of(tally->placed.loose);
    placed->suspect_ns += (float)size_of(tally->placed.suspect_ns);
    placed->blind += tally->placed.blind;
    add_estimate(&placed->own, &tally->placed.own);
    add_estimate(&placed->claim, &tally->placed.claim);
    stratum->forecast_variance =
        larger(stratum->forecast_variance, size_of(tally->forecast.variance));
}

/* The 97.5th percentile of Student's t, to within 1%. */
static double student_t(double freedom)
{
    static const double exact[] = {12.706, 4.303, 3.182, 2.776};
    if (freedom <= 4)
        return exact[(int)freedom - 1];
    return 1.96 + 2.372 / freedom + 3.3 / (freedom * freedom);
}

/*
 * Half of a 95% interval. A variance that rests on few terms is that of a few rare launches, whose
 * true number may be five times the one that was met.
 */
static double spread_of(const struct record_estimate *estimate)
{
    double variance = size_of(estimate->variance);
    double fewness = variance > 0 ? size_of(estimate->squared_variances) / variance / variance : 0;
    return (2 + 3 * (fewness < 1 ? fewness : 1)) * square_root(variance);
}

static double timed_of(const struct stratum *stratum)
{
    return (double)stratum->samples.firsts + (double)stratum->samples.count;
}

/* Each sample is weighted by the launches that it stands for. The first is used for want of more.
 */
static double mean_of(const struct record_samples *samples)
{
    if (samples->count == 0)
        return samples->firsts ? (double)samples->firsts_ns / samples->firsts : 0;
    return (samples->weighted_ns + (double)samples->total_ns) /
           (samples->weights + (double)samples->count);
}

/* Of taking that mean for so many launches. One sample says nothing of the spread. */
static double spread_of_mean(const struct record_samples *samples, double launches)
{
    double count = (double)samples->count;
    if (count < 2 || launches <= 0)
        return launches * mean_of(samples);
    double total_ns = (double)samples->total_ns;
    double variance = (samples->squares - total_ns * total_ns / count) / (count - 1);
    /* Kish's effective sample size: unequal weights make samples worth less. */
    double weights = samples->weights + count;
    double effective = weights * weights / (samples->squared_weights + 2 * weights - count);
    return student_t(count - 1) * launches * square_root(variance * (1 / effective + 1 / launches));
}

/*
 * Of the forecasts for so many launches, by how far off they have been. It holds where the samples
 * that stand for those launches are too few to show it.
 */
static double spread_of_forecasts(const struct stratum *stratum, double launches)
{
    const struct record_samples *samples = &stratum->samples;
    double timed = timed_of(stratum), mean_ns = mean_of(samples);
    if (!(launches > 0) || timed == 0)
        return 0;
    double standing = samples->squared_weights > 0
                          ? samples->weights * samples->weights / samples->squared_weights
                          : 0;
    standing *= launches / larger((double)stratum->placed.forecast, launches);
    if (timed < 2)
        return launches * mean_ns;
    /* A few samples may agree by chance, so one more is imagined that is off by a quarter. */
    double variance = stratum->forecast_variance + mean_ns * mean_ns / 16 / timed;
    return student_t(timed - 1) *
           square_root(variance * launches * (1 + launches / (standing + 2)));
}

/* The launches that the timeline has not placed: they were still queued, or were lost. */
static double rest_of(const struct stratum *stratum)
{
    return size_of((double)stratum->launches - timed_of(stratum) -
                   (double)stratum->placed.forecast - stratum->placed.blind);
}

static double most_of(const struct stratum *stratum, double launches)
{
    return launches *
           (stratum->kind >= TALLY_COPY ? record_transfer_most_ns(stratum->size_class) : 0x1p100);
}

static struct claim mixed_claim(const struct stratum *stratum)
{
    const struct record_placed *placed = &stratum->placed;
    double forecast = size_of((double)placed->forecast - placed->alone), blind = placed->blind;
    /* Blocking copies are timed by their calls, and are in no stretch. */
    if (timed_of(stratum) == 0)
        forecast = 0;
    double mean_ns = mean_of(&stratum->samples);
    double pinned = size_of(forecast - placed->loose);
    return (struct claim){
        .ns = placed->claim.ns + blind * mean_ns,
        .spread_ns = larger(spread_of(&placed->claim), spread_of_forecasts(stratum, pinned)) +
                     spread_of_mean(&stratum->samples, blind),
        .size_ns = (forecast + blind) * mean_ns,
        .most_ns = most_of(stratum, forecast + blind),
        .suspect_ns = size_of(placed->suspect_ns),
    };
}

static struct claim rest_claim(const struct stratum *stratum)
{
    double rest = rest_of(stratum);
    struct claim claim = {.most_ns = most_of(stratum, rest)};
    if (stratum->samples.count) {
        claim.ns = claim.size_ns = claim.given_ns = rest * mean_of(&stratum->samples);
        claim.spread_ns = claim.error_ns = spread_of_mean(&stratum->samples, rest);
    }
    return claim;
}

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
        claims[i] = rest_claim(strata->items[i]);
        ns += claims[i].ns;
        squares += claims[i].spread_ns * claims[i].spread_ns;
        launches += rest_of(strata->items[i]);
    }
    struct settled settled = {.error_ns = square_root(squares)};
    double least_ns = size_of(stretches->lost_least_ns);
    double most_ns = larger(sane(stretches->lost_most_ns), least_ns);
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
        rest += rest_of(strata->items[i]);
    struct queued queued = {0};
    if (!stretches->entry.type || rest <= (double)stretches->lost)
        return queued;
    double share = 1 - (double)stretches->lost / rest;
    for (size_t i = 0; i < strata->count; i++) {
        const struct stratum *stratum = strata->items[i];
        claims[i].error_ns += share * claims[i].ns;
        if (stratum->kind < TALLY_COPY && claims[i].ns > 0) {
            queued.launches += share * rest_of(stratum);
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
        claims[i] = mixed_claim(stratum);
        measured.allowed_ns += stratum->placed.claim.doubt_ns;
    }
    return (struct settled){claims_settle(claims, strata->count, &measured), measured.error_ns};
}

static double own_spread_of(const struct stratum *stratum)
{
    const struct record_placed *placed = &stratum->placed;
    double loose =
        placed->loose < (double)placed->forecast ? placed->loose : (double)placed->forecast;
    return larger(spread_of(&placed->own), spread_of_forecasts(stratum, loose));
}

static void set_time(struct stratum *stratum, const struct claim *mixed, const struct claim *rest,
                     double unseen_ns)
{
    const struct record_samples *samples = &stratum->samples;
    const struct record_placed *placed = &stratum->placed;
    struct profile_device_time *time = &stratum->time;
    *time = (struct profile_device_time){.total_ns = PROFILE_NULL, .error_ns = PROFILE_NULL};
    time->samples = (int64_t)sum(samples->firsts, samples->count);
    if (time->samples == 0 && placed->forecast == 0)
        return;
    time->includes_loading = samples->includes_loading != 0;
    time->total_ns = profile_sum((int64_t)sum(samples->firsts_ns, samples->total_ns),
                                 whole_ns(placed->own.ns + mixed->given_ns + rest->given_ns));
    double looseness =
        size_of(placed->loose) / larger((double)stratum->launches, placed->loose + 1);
    time->error_ns =
        whole_ns(own_spread_of(stratum) + placed->own.doubt_ns + unseen_ns * looseness +
                 mixed->error_ns + placed->claim.doubt_ns + rest->error_ns);
    time->covered_launches = stratum->launches - (samples->count ? 0 : whole_ns(rest_of(stratum)));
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
    int64_t device_ns = PROFILE_NULL, graph_ns = 0;
    for (size_t i = 0; i < strata->count; i++) {
        struct stratum *stratum = strata->items[i];
        set_time(stratum, &mixed[i], &rest[i], unseen_ns);
        int64_t ns = stratum->time.total_ns;
        if (stratum->kind >= TALLY_COPY) {
            totals->transfer_ns = profile_sum(totals->transfer_ns, ns);
            error_ns += mixed[i].error_ns;
            continue;
        }
        device_ns = profile_sum(device_ns, ns);
        graph_ns = profile_sum(graph_ns, stratum->kind == TALLY_GRAPH ? ns : 0);
        squares += own_spread_of(stratum) * own_spread_of(stratum);
        error_ns += stratum->placed.own.doubt_ns;
    }
    if (device_ns == PROFILE_NULL)
        return 0;
    int64_t left_ns = whole_ns(of_mixed.left_ns + of_rest.left_ns);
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

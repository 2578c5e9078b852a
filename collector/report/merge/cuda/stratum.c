#include "report/merge/cuda/stratum.h"

#include "base/numbers.h"
#include "report/merge/cuda/figures.h"

static uint64_t sum(uint64_t a, uint64_t b)
{
    return (uint64_t)profile_sum(profile_number(a), profile_number(b));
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
        greater_of(stratum->forecast_variance, size_of(tally->forecast.variance));
}

/* The 97.5th percentile of Student's t, to within 1%. */
static double student_t(double freedom)
{
    static const double exact[] = {12.706, 4.303, 3.182, 2.776};
    if (freedom <= 4)
        return exact[(int)freedom - 1];
    return 1.96 + 2.372 / freedom + 3.3 / (freedom * freedom);
}

static double timed_of(const struct stratum *stratum)
{
    return (double)stratum->samples.firsts + (double)stratum->samples.count;
}

/* Each sample is weighted by the launches that it stands for. Failing any, the first is used. */
static double mean_of(const struct record_samples *samples)
{
    if (samples->count == 0)
        return samples->firsts ? (double)samples->firsts_ns / samples->firsts : 0;
    return (samples->weighted_ns + (double)samples->total_ns) /
           (samples->weights + (double)samples->count);
}

double stratum_mean_ns(const struct stratum *stratum)
{
    return mean_of(&stratum->samples);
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
    standing *= launches / greater_of((double)stratum->placed.forecast, launches);
    if (timed < 2)
        return launches * mean_ns;
    /* A few samples may agree by chance, so one more is imagined that is off by a quarter. */
    double variance = stratum->forecast_variance + mean_ns * mean_ns / 16 / timed;
    return student_t(timed - 1) *
           square_root(variance * launches * (1 + launches / (standing + 2)));
}

double stratum_rest(const struct stratum *stratum)
{
    return size_of((double)stratum->launches - timed_of(stratum) -
                   (double)stratum->placed.forecast - stratum->placed.blind);
}

static double most_of(const struct stratum *stratum, double launches)
{
    return launches *
           (stratum->kind >= TALLY_COPY ? record_transfer_most_ns(stratum->size_class) : 0x1p100);
}

struct claim stratum_mixed_claim(const struct stratum *stratum)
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
        .spread_ns = greater_of(spread_of(&placed->claim), spread_of_forecasts(stratum, pinned)) +
                     spread_of_mean(&stratum->samples, blind),
        .size_ns = (forecast + blind) * mean_ns,
        .least_ns = -size_of(placed->own.ns),
        .most_ns = most_of(stratum, forecast + blind),
        .suspect_ns = size_of(placed->suspect_ns),
    };
}

struct claim stratum_rest_claim(const struct stratum *stratum)
{
    double rest = stratum_rest(stratum);
    struct claim claim = {.most_ns = most_of(stratum, rest)};
    if (stratum->samples.count) {
        claim.ns = claim.size_ns = claim.given_ns = rest * mean_of(&stratum->samples);
        claim.spread_ns = claim.error_ns = spread_of_mean(&stratum->samples, rest);
    }
    return claim;
}

double stratum_own_spread(const struct stratum *stratum)
{
    const struct record_placed *placed = &stratum->placed;
    double loose =
        placed->loose < (double)placed->forecast ? placed->loose : (double)placed->forecast;
    return greater_of(spread_of(&placed->own), spread_of_forecasts(stratum, loose));
}

void stratum_set_time(struct stratum *stratum, const struct claim *mixed, const struct claim *rest,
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
        size_of(placed->loose) / greater_of((double)stratum->launches, placed->loose + 1);
    time->error_ns =
        whole_ns(stratum_own_spread(stratum) + placed->own.doubt_ns + unseen_ns * looseness +
                 mixed->error_ns + placed->claim.doubt_ns + rest->error_ns);
    int64_t uncovered = samples->count ? 0 : whole_ns(stratum_rest(stratum));
    time->covered_launches =
        stratum->launches - (uncovered < stratum->launches ? uncovered : stratum->launches);
}

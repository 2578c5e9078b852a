#include "cuda/timeline/shares.h"

#include <string.h>

#include "base/numbers.h"

enum { RECENT = 4 };

/* Relaxed: the sampler only scales a chance by it. */
static void set_interest(struct record_cuda_tally *tally, double ns)
{
    float interest_ns = (float)ns;
    __atomic_store(&tally->forecast.interest_ns, &interest_ns, __ATOMIC_RELAXED);
}

void share_learn(struct record_cuda_tally *tally, double ns)
{
    enum { MEMORY = 256 };
    struct record_forecast *forecast = &tally->forecast;
    double error_ns = forecast->samples ? ns - forecast_ns(tally) : 0;
    /* A first launch is often slow, so the second replaces it. */
    if (forecast->samples < 2)
        for (int i = 0; i < RECENT; i++)
            forecast->recent_ns[i] = (float)ns;
    memmove(forecast->recent_ns + 1, forecast->recent_ns, (RECENT - 1) * sizeof(float));
    forecast->recent_ns[0] = (float)ns;
    forecast->samples += forecast->samples < MEMORY;
    forecast->variance += (float)((error_ns * error_ns - forecast->variance) / forecast->samples);
}

void share_sample(struct record_cuda_tally *tally, double ns, double weight)
{
    struct record_samples *samples = &tally->samples;
    if (samples->firsts == 0) {
        samples->firsts_ns += (uint64_t)(ns + 0.5);
        samples->firsts++;
    } else {
        samples->total_ns += (uint64_t)(ns + 0.5);
        samples->squares += ns * ns;
        samples->weighted_ns += weight * ns;
        samples->weights += weight;
        samples->squared_weights += weight * weight;
        samples->count++;
    }
    /* It rises at once and fades slowly. A kernel that varies by over 1 us is worth more. */
    double spread_ns = square_root(tally->forecast.variance);
    double interest_ns = later_of(ns, tally->forecast.interest_ns * (15.0 / 16));
    set_interest(tally, later_of(interest_ns, spread_ns * earlier_of(spread_ns / 1000, 8)));
}

bool members_are_surprised(const struct members *members, double ns)
{
    enum { JITTER_NS = 10000, SIGMAS = 3 };
    double beyond_ns = (ns < 0 ? -ns : ns) - JITTER_NS - members->forecast_ns / 50;
    return beyond_ns > 0 && beyond_ns * beyond_ns > SIGMAS * SIGMAS * members->variance;
}

/* Any of the members may own it, so each gets a wider interval, and more samples. */
static void suspect(const struct members *members, double ns, uint32_t *surprises)
{
    uint16_t number = (uint16_t)(++*surprises % UINT16_MAX + 1);
    for (uint32_t i = 0; i < members->count && i < MAX_MEMBERS; i++) {
        struct record_cuda_tally *tally = members->tallies[i];
        if (tally->forecast.surprise == number)
            continue;
        tally->forecast.surprise = number;
        tally->placed.suspect_ns += (float)ns;
        set_interest(tally, later_of(tally->forecast.interest_ns, ns / members->count));
    }
}

void share_close(struct members *members)
{
    if (members_are_sole(members))
        members->tallies[0]->placed.alone += (float)members->launches;
    members_clear(members);
}

void share_doubt(struct record_cuda_stretches *stretches, const struct members *members, double ns,
                 uint32_t *surprises)
{
    if (members_are_sole(members)) {
        members->tallies[0]->placed.own.doubt_ns += ns;
    } else if (members->count) {
        stretches->mixed.doubt_ns += ns;
        suspect(members, ns, surprises);
    }
}

void share_residual(struct record_cuda_stretches *stretches, const struct members *members,
                    double ns, double variance, uint32_t *surprises)
{
    if (members_are_sole(members)) {
        estimate_add(&members->tallies[0]->placed.own, ns, variance);
        return;
    }
    estimate_add(&stretches->mixed, ns, variance);
    if (members->count <= MAX_MEMBERS && members_are_surprised(members, ns)) {
        stretches->surprise_ns += ns < 0 ? -ns : ns;
        suspect(members, ns < 0 ? -ns : ns, surprises);
    }
}

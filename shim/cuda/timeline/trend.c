#include "cuda/timeline/trend.h"

#include "base/numbers.h"

enum {
    USUAL_MEMORY = 1 << 16,
    RECENT_MEMORY = 16,
    JITTER_NS = 2000,
    /* A kernel that slows down this often, at intervals of under HABIT_MS, does so by habit. */
    HABIT_SLOWDOWNS = 2,
    HABIT_MS = 10 * 60 * 1000,
    /* A spell that outlasts the usual time before it, within these bounds, becomes the usual. */
    SOONEST_ADOPTION_MS = 60 * 1000,
    LATEST_ADOPTION_MS = 60 * 60 * 1000,
};

bool trend_can_start(const struct record_samples *samples)
{
    enum { FEWEST = 4, FEWEST_THAT_VARY = 32 };
    double total_ns = (double)samples->total_ns;
    bool is_steady = samples->squares * (double)samples->count <= 1.01 * total_ns * total_ns;
    return samples->count >= (is_steady ? FEWEST : FEWEST_THAT_VARY);
}

static void set_usual(struct record_cuda_trend *trend, double mean_ns, uint64_t samples,
                      uint32_t now_ms)
{
    trend->usual_samples = samples < USUAL_MEMORY ? (uint32_t)samples : USUAL_MEMORY;
    trend->usual_ns = trend->recent_ns = (float)mean_ns;
    trend->usual_since_ms = trend->habit_seen_ms = trend->latest_ms = now_ms;
}

void trend_start(struct record_cuda_trend *trend, const struct record_samples *samples,
                 uint32_t now_ms)
{
    set_usual(trend, (double)samples->total_ns / (double)samples->count, samples->count, now_ms);
}

static void add_usual(struct record_cuda_trend *trend, double mean_ns, uint32_t samples)
{
    double all = (double)trend->usual_samples + samples;
    trend->usual_ns += (float)((mean_ns - trend->usual_ns) * samples / all);
    trend->usual_samples = (uint32_t)lesser_of(all, USUAL_MEMORY);
}

static void clear_spell(struct record_cuda_trend *trend)
{
    trend->spell_samples = 0;
    trend->score = trend->peak_score = 0;
}

/* A slowdown that has passed leaves no trace, so that the next one shows as well. */
static void end_spell(struct record_cuda_trend *trend, double ns, uint32_t now_ms)
{
    if (trend->peak_score >= trend->usual_peak_score / 2)
        trend->habit_seen_ms = now_ms;
    if (trend_is_slow(trend, now_ms) && trend->slowdowns < HABIT_SLOWDOWNS) {
        trend->slowdowns++;
        trend->recent_ns = (float)ns;
    } else {
        add_usual(trend, trend->spell_ns, trend->spell_samples);
        trend->usual_peak_score = (float)greater_of(trend->usual_peak_score, trend->peak_score);
    }
    clear_spell(trend);
}

static bool has_become_usual(const struct record_cuda_trend *trend, uint32_t now_ms)
{
    int64_t usual_ms = (uint32_t)(trend->spell_since_ms - trend->usual_since_ms);
    return (int32_t)(now_ms - trend->spell_since_ms) >
               lower(higher(usual_ms, SOONEST_ADOPTION_MS), LATEST_ADOPTION_MS) &&
           trend_is_slow(trend, now_ms);
}

/* From -1 for the usual time, through 0 for twice that, to 1 for four times. */
static double slowness(const struct record_cuda_trend *trend, double ns)
{
    double ratio = ns / (2.0 * trend->usual_ns + JITTER_NS);
    return ratio <= 0.5 ? -1 : ratio >= 2 ? 1 : logarithm(ratio) / logarithm(2);
}

void trend_learn(struct record_cuda_trend *trend, double ns, uint32_t now_ms)
{
    double gain = slowness(trend, ns);
    double memory = lesser_of(trend->usual_samples + 1.0, RECENT_MEMORY);
    trend->recent_ns += (float)((ns - trend->recent_ns) / memory);
    trend->latest_ms = now_ms;
    if (trend->spell_samples == 0) {
        if ((int32_t)(now_ms - trend->habit_seen_ms) > HABIT_MS) {
            trend->usual_peak_score /= 2;
            trend->slowdowns = 0;
            trend->habit_seen_ms = now_ms;
        }
        if (gain <= 0) {
            add_usual(trend, ns, 1);
            return;
        }
        trend->spell_since_ms = now_ms;
    }
    trend->spell_samples += trend->spell_samples < INT32_MAX;
    trend->spell_ns += (float)((ns - trend->spell_ns) / trend->spell_samples);
    trend->score = (float)lesser_of(trend->score + gain, 4 * USUAL_MEMORY);
    trend->peak_score = (float)greater_of(trend->peak_score, trend->score);
    double allowed_dip = 2.5 + lesser_of(3 * trend->usual_peak_score, 30);
    if (trend->score <= 0 || trend->peak_score - trend->score > allowed_dip) {
        end_spell(trend, ns, now_ms);
    } else if (has_become_usual(trend, now_ms)) {
        set_usual(trend, trend->spell_ns, trend->spell_samples, now_ms);
        clear_spell(trend);
    }
}

#include "cuda/timing/plan.h"

#include "base/numbers.h"
#include "record/activity.h"

enum {
    /* A plan is drawn again at least this often, so that it follows the budget and the kernel. */
    LONGEST_PLAN = 1024,
    /* What is at stake in any launch, and in one of a tally that has no sample yet. */
    LEAST_INTEREST_NS = 20000,
    UNKNOWN_INTEREST_NS = 200000,
    /* With this many events in hand, every launch is timed. */
    PLENTY = 600,
    /* Events cost more than they tell of a short kernel that has been launched this often. */
    FAMILIAR = 512,
    FAMILIAR_NS_PER_SAMPLE = 400000,
    FAMILIAR_STRIDE = 256,
    /* In a settled process, kernels are familiar sooner, and their samples this much rarer. */
    SOON_FAMILIAR = 64,
    SETTLED_THRIFT = 4,
};

static double interest_of(const struct record_cuda_tally *tally)
{
    float interest_ns;
    __atomic_load(&tally->forecast.interest_ns, &interest_ns, __ATOMIC_RELAXED);
    return interest_ns;
}

/*
 * One sample for each so many nanoseconds at stake. That grows steeply as the budget runs down, so
 * the level settles where events are spent as fast as they come, whatever the program's pace.
 */
double plan_chance(const struct record_cuda_tally *tally, double level, bool is_settled)
{
    double interest_ns = interest_of(tally);
    double fullness = (level > 1 ? level : 1) / PLENTY, cubed = fullness * fullness * fullness;
    double at_stake_ns = interest_ns > 0 ? interest_ns + LEAST_INTEREST_NS : UNKNOWN_INTEREST_NS;
    double chance = at_stake_ns / LEAST_INTEREST_NS * cubed * cubed;
    double most = interest_ns / FAMILIAR_NS_PER_SAMPLE;
    most = most > 1.0 / FAMILIAR_STRIDE ? most : 1.0 / FAMILIAR_STRIDE;
    most /= is_settled ? SETTLED_THRIFT : 1;
    if (tally->launches >= (is_settled ? SOON_FAMILIAR : FAMILIAR) && interest_ns > 0 &&
        chance > most)
        chance = most;
    return chance < 1 && !plan_is_first(tally) ? chance : 1;
}

/* Above 0 and below 1. */
static double uniform(uint64_t *random)
{
    *random = *random * UINT64_C(6364136223846793005) + 1;
    return ((double)(*random >> 12) + 0.5) * 0x1p-52;
}

bool draw(double chance, uint64_t *random)
{
    return chance >= 1 || uniform(random) < chance;
}

/* It was drawn by an earlier chance. If that has fallen since, a second draw makes up for it. */
double draw_decide(double drawn, double chance, uint64_t *random)
{
    if (drawn <= chance)
        return drawn;
    return draw(chance / drawn, random) ? chance : 0;
}

/* The skip is geometric: it cannot lock step with a loop, and may be cut anywhere. */
uint32_t draw_skip(double chance, float *drawn, uint64_t *random)
{
    double skip = 0;
    if (chance < 1)
        skip = chance > 0x1p-40 ? logarithm(uniform(random)) / logarithm(1 - chance) : 0x1p40;
    *drawn = skip < LONGEST_PLAN ? (float)chance : 0;
    return skip < LONGEST_PLAN ? (uint32_t)skip : LONGEST_PLAN;
}

double plan_decide(const struct record_cuda_tally *tally, double chance, uint64_t *random)
{
    return draw_decide(plan_is_first(tally) ? 1 : tally->plan.chance, chance, random);
}

void plan_draw(struct record_cuda_tally *tally, double chance, uint64_t *random)
{
    tally->plan.next =
        (uint32_t)tally->launches + 1 + draw_skip(chance, &tally->plan.chance, random);
}

/* A loop pauses after the same launch each time. A pause far shorter than its own is a stray. */
bool plan_note_pause(struct record_cuda_tally *tally, double ns)
{
    struct record_plan *plan = &tally->plan;
    /* A short pause behind a short kernel hides little. */
    if (ns < BRIEF_PAUSE_NS && interest_of(tally) < LEAST_INTEREST_NS / 2.0)
        return false;
    if (ns < plan->pause_ns / 2) {
        plan->pause_ns *= 0.9F;
        return false;
    }
    uint32_t period = (uint32_t)tally->launches - plan->paused_at;
    if (period != plan->periods[0]) {
        plan->periods[1] = plan->periods[0];
        plan->periods[0] = period <= UINT16_MAX ? (uint16_t)period : 0;
    }
    plan->paused_at = (uint32_t)tally->launches;
    plan->pause_ns = (float)ns;
    return true;
}

/* Negative if that launch has passed. A pause that fails to come is expected a little longer. */
static int64_t launches_before_pause(const struct record_cuda_tally *tally, int which)
{
    enum { GRACE = 3 };
    uint32_t since = (uint32_t)tally->launches - tally->plan.paused_at;
    int64_t period = tally->plan.periods[which], before = period - since - 1;
    return which == 0 && before < 0 && before >= -GRACE && period > GRACE ? 0 : before;
}

bool plan_expects_pause(const struct record_cuda_tally *tally)
{
    return launches_before_pause(tally, 0) == 0 || launches_before_pause(tally, 1) == 0;
}

int32_t plan_countdown(const struct record_cuda_tally *tally)
{
    int32_t count =
        plan_is_due(tally) ? 0 : (int32_t)(tally->plan.next - (uint32_t)tally->launches - 1);
    for (int i = 0; i < 2; i++) {
        int64_t before = launches_before_pause(tally, i);
        count = before >= 0 && before < count ? (int32_t)before : count;
    }
    return count;
}

/* The profile reader, through the gate, merging and every view. */
#include "command/gate/baseline/baseline.h"
#include "command/gate/diff/diff.h"
#include "command/gate/rules/budget.h"
#include "command/load/load.h"
#include "exercise.h"
#include "report/finish.h"
#include "report/labels/kernels/kernels.h"

static void check_starter_budget(struct pool *pool, const struct side *side)
{
    struct text text = {.pool = pool};
    struct settled_runs settled = runs_settled(pool, side);
    if (settled.is_refused)
        return;
    budget_write_starter(&text, &settled, 0);
    struct budget budget = {0};
    budget_add_bytes(pool, &budget, text.bytes, text.length, "starter");
    struct verdict *verdict = verdict_new(pool);
    budget_judge(verdict, &budget, &settled.side);
    exercise_verdict(verdict);
    if (budget.rules.count > 0 && (budget.errors.count > 0 || verdict->status != STATUS_PASS))
        broken("a profile passes its own starter budget", text_string(&text));
}

/* The first half of the runs against the rest. */
static void exercise_gate(struct pool *pool, struct profile *profile)
{
    struct side all = {0};
    side_add(pool, &all, profile);
    if (!profile_why_unfit(pool, profile))
        check_starter_budget(pool, &all);
    if (all.runs.count == 0)
        return;
    struct side sides[SIDES] = {all, all};
    sides[OLD].runs.count = sides[NEW].runs.count = (all.runs.count + 1) / 2;
    sides[NEW].runs.items += all.runs.count / 2;
    for (int interleaved = 0; interleaved < 2; interleaved++) {
        struct verdict *verdict = verdict_new(pool);
        baseline_judge(verdict, sides,
                       &(struct baseline_options){DEFAULT_THRESHOLD, .interleaved = interleaved});
        exercise_verdict(verdict);
    }
    const struct diff *diff = diff_between(pool, sides);
    for (int format = VERDICT_TEXT; format <= VERDICT_MARKDOWN; format++)
        diff_write(&(struct text){.pool = pool}, diff, format, 3, &(struct text_style){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pool pool = {0};
    const char *error;
    struct profile *profile = load_profile_bytes(&pool, data, size, ABSENT_IS_NULL, &error);
    if (profile) {
        name_kernels(profile, false);
        exercise_gate(&pool, profile);
        profile = load_profile_bytes(&pool, data, size, ABSENT_IS_ZERO, &error);
        name_kernels(profile, false);
        exercise_views(&pool, profile);

        struct profile *merged = profile_new(&pool);
        profile_merge(merged, profile);
        profile_merge(merged, load_profile_bytes(&pool, data, size, ABSENT_IS_ZERO, &error));
        finish_profile(merged, false);
        exercise_views(&pool, merged);
    }
    pool_free(&pool);
    return 0;
}

/* gpuprof check: judges a profile by a budget, against a baseline, or both. */
#include "command/cli/judge.h"
#include "command/os/files.h"
#include "command/os/printf.h"

static void add_file(struct judge *judge, int side, const char *path)
{
    struct pool *pool = judge->verdict->pool;
    const char *error;
    struct profile *profile = load_operand(pool, path, &error);
    const char *name = pool_printf(pool, "the %s %s", side == OLD ? "baseline" : "profile", path);
    if (profile)
        judge_add_profile(judge, side, profile, name);
    else
        verdict_add_error(judge->verdict, error);
}

static void note_if_baseline(struct verdict *verdict, const struct list *baselines,
                             const char *path)
{
    for (size_t i = 0; i < baselines->count; i++)
        if (is_same_file(baselines->items[i], path))
            verdict_add_note(
                verdict,
                pool_printf(verdict->pool, "The profile %s was compared with itself.", path));
}

int check_main(struct pool *pool, int argc, char **argv)
{
    struct list baselines = {0};
    struct judge_flags flags = {0};
    const struct flag own[] = {
        {"baseline", "OLD.json", "the profile to compare with; if repeated, their runs are pooled",
         FLAG_TEXTS, .target = &baselines},
        {0},
    };
    const struct usage usage = {
        .name = "check",
        .operands = "NEW.json...",
        .about = "Judges a profile by a budget, against a baseline, or both. Several profiles are\n"
                 "runs of the same job. A rule is METRIC [per REGION] <= VALUE.\n"
                 "Exits with 0 for pass, 1 for regression, 3 for inconclusive, 2 for bad input.\n",
        .flags = judge_flag_table(pool, own, &flags),
        .min_operands = 1,
        .max_operands = -1,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    if (baselines.count + flags.budgets.count + flags.limits.count == 0)
        cli_bad_usage(&usage, "nothing to judge by: give --baseline, --budget or --limit");

    struct judge judge = judge_begin(pool, &usage, &flags);
    for (size_t i = 0; i < baselines.count; i++) {
        spare_input(&usage, flags.output, baselines.items[i]);
        add_file(&judge, OLD, baselines.items[i]);
    }
    for (int i = first; i < argc; i++) {
        spare_input(&usage, flags.output, argv[i]);
        note_if_baseline(judge.verdict, &baselines, argv[i]);
        add_file(&judge, NEW, argv[i]);
    }
    return judge_finish(&judge);
}

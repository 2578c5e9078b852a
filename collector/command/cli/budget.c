/* gpuprof budget: writes a starter budget from a profile. */
#include "command/gate/rules/budget.h"

#include <stdlib.h>

#include "command/cli/judge.h"
#include "command/os/printf.h"

int budget_main(struct pool *pool, int argc, char **argv)
{
    const char *headroom = "10%";
    const char *output = NULL;
    bool list = false;
    const struct flag flags[] = {
        {"headroom", "PERCENT", "added to each count and size (10%)", FLAG_TEXT,
         .target = &headroom},
        {"list", NULL, "list the metrics that a rule can name", FLAG_SWITCH, .target = &list},
        {"output", "FILE", "write there, not to standard output", FLAG_TEXT, &output,
         .letter = 'o'},
        {0},
    };
    const struct usage usage = {
        .name = "budget",
        .operands = "PROFILE.json...",
        .about = "Writes a starter budget from the settled runs, for `gpuprof check --budget`.\n",
        .flags = flags,
        .max_operands = -1,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    if (list != (first == argc))
        cli_bad_usage(&usage, "give either a profile or --list");
    double share = parse_percent(&usage, "headroom", headroom);

    struct side side = {0};
    for (int i = first; i < argc; i++) {
        spare_input(&usage, output, argv[i]);
        const char *error;
        struct profile *profile = load_operand(pool, argv[i], &error);
        const char *why = profile ? profile_why_unfit(pool, profile) : NULL;
        if (!profile || why) {
            say("%s", why ? pool_printf(pool, "the profile %s %s", argv[i], why) : error);
            return EXIT_BAD_INPUT;
        }
        side_add(pool, &side, profile);
    }
    struct text out = {.pool = pool};
    if (list) {
        budget_list_metrics(&out);
    } else {
        struct settled_runs settled = runs_settled(pool, &side);
        for (size_t i = 0; i < settled.remarks.count; i++)
            say("%s", (const char *)settled.remarks.items[i]);
        if (settled.is_refused)
            return EXIT_BAD_INPUT;
        budget_write_starter(&out, &settled, share);
    }
    return cli_save(output, &out) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

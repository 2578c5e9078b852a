/* gpuprof diff: ranks what changed between two profiles. */
#include "command/gate/diff/diff.h"

#include <stdlib.h>
#include <unistd.h>

#include "command/cli/judge.h"
#include "command/os/printf.h"

enum { DEFAULT_TOP = 20 };

int diff_main(struct pool *pool, int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", "markdown", NULL};
    int format = VERDICT_TEXT;
    int64_t top = DEFAULT_TOP;
    const char *output = NULL;
    const struct flag flags[] = {
        {"format", "FORMAT", "the form of the list", FLAG_CHOICE, &format, .choices = formats},
        {"top", "N", "rows in each table (20)", FLAG_COUNT, &top, .min = 1},
        {"output", "FILE", "write there, not to standard output", FLAG_TEXT, &output,
         .letter = 'o'},
        {0},
    };
    const struct usage usage = {
        .name = "diff",
        .operands = "OLD.json NEW.json",
        .about = "Ranks what changed between two profiles: call sites, counts, sizes,\n"
                 "kernels, regions and times. It passes no verdict; `gpuprof check` does.\n",
        .flags = flags,
        .min_operands = SIDES,
        .max_operands = SIDES,
    };
    char **paths = argv + cli_parse(pool, &usage, argc, argv);

    struct side sides[SIDES] = {0};
    struct list warnings = {0};
    for (int side = OLD; side < SIDES; side++) {
        spare_input(&usage, output, paths[side]);
        const char *error;
        struct profile *profile = load_operand(pool, paths[side], &error);
        if (profile)
            side_add(pool, &sides[side], profile);
        if (profile && sides[side].runs.count == 0)
            error = pool_printf(pool, "%s has no measured run", paths[side]);
        if (sides[side].runs.count == 0) {
            say("%s", error);
            return EXIT_BAD_INPUT;
        }
        const char *why = profile_why_unfit(pool, profile);
        if (why)
            list_append(pool, &warnings, pool_printf(pool, "%s %s", paths[side], why));
    }
    struct diff *diff = diff_between(pool, sides);
    for (size_t i = 0; i < warnings.count; i++)
        list_append(pool, &diff->notes, warnings.items[i]);

    struct text out = {.pool = pool};
    struct text_style style = output ? (struct text_style){0} : cli_style(STDOUT_FILENO);
    diff_write(&out, diff, format, (size_t)top, &style);
    return cli_save(output, &out) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

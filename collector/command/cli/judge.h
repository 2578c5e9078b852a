/* What `check`, `compare`, `diff` and `budget` share: their inputs, flags and output. */
#ifndef COMMAND_CLI_JUDGE_H
#define COMMAND_CLI_JUDGE_H

#include "command/cli/cli.h"
#include "command/gate/baseline/baseline.h"
#include "command/gate/rules/rule.h"
#include "command/gate/verdict/render.h"

/* All zeroes is the default. */
struct judge_flags {
    struct list budgets;
    struct list limits;
    const char *threshold;
    bool allow_mismatch;
    bool ignore_tenants;
    bool strict;
    int format; /* an enum verdict_format */
    const char *output;
};

struct judge {
    const struct judge_flags *flags;
    struct verdict *verdict;
    struct budget budget;
    struct baseline_options options;
    struct side sides[SIDES];
};

/* A command's own flags, followed by those that set `flags`. */
const struct flag *judge_flag_table(struct pool *pool, const struct flag *own,
                                    struct judge_flags *flags);

/* Reads the rules. Bad ones become the verdict's errors. */
struct judge judge_begin(struct pool *pool, const struct usage *usage,
                         const struct judge_flags *flags);

/* Adds the profile to `side` (OLD or NEW), or an error to the verdict if it cannot be judged. */
void judge_add_profile(struct judge *judge, int side, struct profile *profile, const char *name);

/* Judges, writes the verdict, and returns the exit code. */
int judge_finish(struct judge *judge);

/* A profile's JSON, or a folder of records. NULL, and a sentence in `error`, on failure. */
struct profile *load_operand(struct pool *pool, const char *path, const char **error);

/* "5%" or "5" as 0.05. Exits on anything else. */
double parse_percent(const struct usage *usage, const char *flag, const char *text);

/* Exits as for bad usage if saving to `output`, which may be NULL, would overwrite `input`. */
void spare_input(const struct usage *usage, const char *output, const char *input);

#endif

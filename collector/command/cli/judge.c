#include "command/cli/judge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/gate/rules/budget.h"
#include "command/gate/verdict/blame.h"
#include "command/load/inputs.h"
#include "command/load/load.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "command/records/record_file.h"

const struct flag *judge_flag_table(struct pool *pool, const struct flag *own,
                                    struct judge_flags *flags)
{
    static const char *const formats[] = {"text", "json", "markdown", "junit", "github", NULL};
    const struct flag shared[] = {
        {"budget", "FILE", "rules, one a line; may be repeated", FLAG_TEXTS,
         .target = &flags->budgets},
        {"limit", "RULE", "one rule, such as 'syncs <= 10'; may be repeated", FLAG_TEXTS,
         .target = &flags->limits},
        {"threshold", "PERCENT", "the smallest change in time that matters (5%)", FLAG_TEXT,
         .target = &flags->threshold},
        {"allow-mismatch", NULL, "compare across GPU models, option sets or numbers of ranks",
         FLAG_SWITCH, .target = &flags->allow_mismatch},
        {"ignore-tenants", NULL, "judge times even where another tenant may have added to them",
         FLAG_SWITCH, .target = &flags->ignore_tenants},
        {"strict", NULL, "what cannot be judged is inconclusive", FLAG_SWITCH,
         .target = &flags->strict},
        {"format", "FORMAT", "the form of the verdict", FLAG_CHOICE, &flags->format,
         .choices = formats},
        {"output", "FILE", "write the verdict there, and as text to standard output", FLAG_TEXT,
         &flags->output, .letter = 'o'},
        {0},
    };
    size_t count = 0;
    while (own[count].name)
        count++;
    struct flag *table = pool_alloc(pool, count * sizeof *own + sizeof shared);
    memcpy(table, own, count * sizeof *own);
    memcpy(table + count, shared, sizeof shared);
    return table;
}

double parse_percent(const struct usage *usage, const char *flag, const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    bool is_plain = end > text && end == text + strspn(text, "0123456789.");
    end += strspn(end, " ");
    if (!is_plain || (*end && strcmp(end, "%") != 0) || percent > 1000)
        cli_bad_usage(usage, "--%s takes a percentage up to 1000%%, such as 5%%, not '%s'", flag,
                      text);
    if (!*end && percent > 0 && percent < 1)
        cli_bad_usage(usage, "--%s %s is ambiguous: write %g%% or %g%%", flag, text, percent * 100,
                      percent);
    return percent / 100;
}

void spare_input(const struct usage *usage, const char *output, const char *input)
{
    if (is_same_file(output, input))
        cli_bad_usage(usage, "--output would overwrite %s, which is an input", input);
}

struct profile *load_operand(struct pool *pool, const char *path, const char **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return load_profile_as(pool, path, ABSENT_IS_NULL, error);
    const char *series = pool_printf(pool, "%s/" SERIES_FILE, path);
    struct list records = {0};
    list_record_paths(pool, path, &records);
    if (records.count == 0 && access(series, F_OK) == 0)
        return load_profile_as(pool, series, ABSENT_IS_NULL, error);
    *error = pool_printf(pool, "%s gives no profile", path);
    return inputs_load(pool, (char *const *)&path, 1, NULL);
}

struct judge judge_begin(struct pool *pool, const struct usage *usage,
                         const struct judge_flags *flags)
{
    struct judge judge = {flags, .verdict = verdict_new(pool)};
    judge.options = (struct baseline_options){
        .threshold = flags->threshold ? parse_percent(usage, "threshold", flags->threshold)
                                      : DEFAULT_THRESHOLD,
        .allow_mismatch = flags->allow_mismatch,
        .ignore_tenants = flags->ignore_tenants,
    };
    for (size_t i = 0; i < flags->budgets.count; i++) {
        spare_input(usage, flags->output, flags->budgets.items[i]);
        budget_add_file(pool, &judge.budget, flags->budgets.items[i]);
    }
    for (size_t i = 0; i < flags->limits.count; i++)
        budget_add_rule(pool, &judge.budget, flags->limits.items[i], "--limit");
    for (size_t i = 0; i < judge.budget.errors.count; i++)
        verdict_add_error(judge.verdict, judge.budget.errors.items[i]);
    return judge;
}

void judge_add_profile(struct judge *judge, int side, struct profile *profile, const char *name)
{
    struct pool *pool = judge->verdict->pool;
    const char *why = profile_why_unfit(pool, profile);
    if (profile->series.runs.count == 0 && profile->job.is_whole)
        verdict_add_note(judge->verdict,
                         pool_printf(pool,
                                     "Only the processes in %s tell whether the job succeeded; "
                                     "`gpuprof run --json` saves its exit code too.",
                                     name));
    if (why)
        verdict_add_error(judge->verdict, pool_printf(pool, "%s %s", name, why));
    else
        side_add(pool, &judge->sides[side], profile);
}

static bool write_to(const char *path, const struct verdict *verdict, enum verdict_format format)
{
    struct text out = {.pool = verdict->pool};
    struct text_style style = path ? (struct text_style){0} : cli_style(STDOUT_FILENO);
    verdict_write(&out, verdict, format, &style);
    return cli_save(path, &out);
}

/* The verdict stands without it, so a failure is only reported. */
static void add_to_step_summary(const struct verdict *verdict)
{
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path)
        return;
    struct text out = {.pool = verdict->pool};
    text_add_char(&out, '\n');
    verdict_write(&out, verdict, VERDICT_MARKDOWN, NULL);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || !write_all(fd, out.bytes, out.length))
        say("cannot write the step summary %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
}

int judge_finish(struct judge *judge)
{
    struct verdict *verdict = judge->verdict;
    const struct judge_flags *flags = judge->flags;
    if (verdict->findings.count == 0) {
        verdict->runs = (int64_t)judge->sides[NEW].runs.count;
        budget_judge(verdict, &judge->budget, &judge->sides[NEW]);
        if (judge->sides[OLD].runs.count > 0) {
            baseline_judge(verdict, judge->sides, &judge->options);
            verdict_blame_sites(verdict, judge->sides);
        }
    }
    verdict_finish(verdict, flags->strict);

    for (size_t i = 0; i < verdict->findings.count; i++) {
        const struct finding *finding = verdict->findings.items[i];
        if (finding->status == STATUS_ERROR)
            say("%s", finding->text);
    }
    if (flags->format == VERDICT_GITHUB)
        add_to_step_summary(verdict);
    bool to_file = flags->output && strcmp(flags->output, "-") != 0;
    bool written = !to_file || write_to(flags->output, verdict, flags->format);
    enum verdict_format format = to_file ? VERDICT_TEXT : flags->format;
    /*
     * Errors went to stderr above. Text is printed with them only for `compare`, whose findings
     * took many runs to get.
     */
    if (format != VERDICT_TEXT || verdict->status != STATUS_ERROR ||
        (judge->options.interleaved && verdict->checks > 0))
        written &= write_to(NULL, verdict, format);
    return written ? (int)verdict->exit_code : EXIT_BAD_INPUT;
}

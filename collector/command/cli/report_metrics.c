#include "command/cli/report_metrics.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/load/inputs.h"
#include "command/load/planted.h"
#include "command/metrics/metrics.h"
#include "command/os/printf.h"

struct visiting {
    struct metrics *metrics;
    const struct profile *run; /* the chosen one, or NULL */
    struct index chosen;       /* its processes */
    size_t count;
    int64_t uid; /* null once there are several */
};

static bool is_folded(struct pool *pool, const char *folder)
{
    const char *path = pool_printf(pool, "%s/" FOLDED_FILE, folder);
    return access(path, F_OK) == 0 && !is_planted(path);
}

bool report_can_tally(struct pool *pool, char *const *paths, size_t count)
{
    size_t folders = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat info;
        folders +=
            stat(paths[i], &info) == 0 && S_ISDIR(info.st_mode) && !is_folded(pool, paths[i]);
    }
    if (folders > 0 && folders < count)
        say("beside a file, a folder's tally is not used, so a counter may fall when a record is "
            "removed or an estimate is revised");
    return folders == count;
}

static bool choose_run(struct visiting *visiting, struct pool *pool, char *const *folders,
                       size_t count, const char *run_id)
{
    visiting->run = inputs_load(pool, folders, count, &(struct run_choice){.run_id = run_id});
    for (size_t i = 0; visiting->run && i < visiting->run->job.processes.count; i++) {
        struct profile_process *process = visiting->run->job.processes.items[i];
        if (process->profiled)
            index_add(pool, &visiting->chosen, process_hash(process), process);
    }
    return visiting->run != NULL;
}

static void visit(const struct survey_member *member, void *context)
{
    struct visiting *visiting = context;
    uint64_t hash = process_hash(profile_process(member->profile, 0));
    if (visiting->run && !index_find(&visiting->chosen, hash, NULL, NULL))
        return;
    if (visiting->count++ == 0 || visiting->uid != member->uid)
        visiting->uid = visiting->count == 1 ? member->uid : PROFILE_NULL;
    metrics_visit(member, visiting->metrics);
}

/* Returns whether the service watches any of the folders. */
static bool check_services(struct metrics *metrics, char *const *folders, size_t count)
{
    bool is_any_watched = false;
    for (size_t i = 0; i < count; i++) {
        if (!folder_is_watched(folders[i]))
            continue;
        is_any_watched = true;
        if (metrics_is_served(metrics, folders[i]))
            continue;
        say("gpuprof watch removes the finished records of %s, so these counters are too low. Its "
            "own --prometheus file has them all, and so has gpuprof usage",
            folders[i]);
        metrics_add_loss(metrics);
    }
    return is_any_watched;
}

static bool count_folders(struct visiting *visiting, struct pool *pool, char *const *folders,
                          size_t count)
{
    struct survey survey;
    struct survey_request request = {folders, count, METRICS_SURVEY_PARTS, visit,
                                     .context = visiting};
    if (!survey_take(&survey, pool, &request))
        return false;
    if (!visiting->run)
        survey_tell_skipped(&survey);
    if (survey.private_count > 0 && !visiting->run)
        say("other users' records are private, and are left out (%zu)", survey.private_count);
    bool is_watched = check_services(visiting->metrics, folders, count);
    /* Advice is about one job: the latest, as in the text report. A machine's folder has none. */
    const struct profile *job = visiting->run;
    if (!job && !is_watched && visiting->count > 0 && visiting->uid != PROFILE_NULL)
        job = inputs_load(pool, folders, count, &(struct run_choice){.is_live = true});
    if (job)
        metrics_add_advice(visiting->metrics, job);
    metrics_count(visiting->metrics, &survey);
    survey_end(&survey);
    if (visiting->count > 0 || is_watched || metrics_have_past(visiting->metrics))
        return true;
    if (survey.skipped_count > 0 || survey.private_count > 0)
        say("no record file could be read");
    for (size_t i = 0; i < count && survey.skipped_count + survey.private_count == 0; i++)
        say_no_records(folders[i]);
    return false;
}

int report_metrics(struct pool *pool, char *const *folders, size_t count, const char *run_id,
                   const char *output)
{
    struct visiting visiting = {0};
    if (run_id && !choose_run(&visiting, pool, folders, count, run_id))
        return EXIT_BAD_INPUT;
    visiting.metrics =
        metrics_open(pool, folders, count, (struct metrics_reader){.run_id = run_id});
    if (!visiting.metrics)
        return EXIT_BAD_INPUT;
    struct text document = {.pool = pool};
    bool is_counted = count_folders(&visiting, pool, folders, count);
    if (is_counted) {
        metrics_save(visiting.metrics);
        metrics_write(visiting.metrics, &document);
    }
    /* A file is replaced under the lock, lest older figures come last. A pipe may block. */
    struct stat info;
    if (!output || (stat(output, &info) == 0 && !S_ISREG(info.st_mode)))
        metrics_close(visiting.metrics);
    bool is_written = is_counted && cli_save(output, &document);
    metrics_close(visiting.metrics);
    return is_written ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

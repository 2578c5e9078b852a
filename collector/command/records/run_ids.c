#include "command/records/run_ids.h"

#include <string.h>

#include "base/launchers.h"
#include "command/machine/procfs.h"

bool run_id_is_within(const char *run_id, const char *run)
{
    size_t length = strlen(run);
    return strncmp(run_id, run, length) == 0 &&
           (run_id[length] == '\0' || run_id[length] == *RECORD_RUN_PART);
}

bool run_id_belongs_to(const char *run_id, const char *run)
{
    return run_id_is_within(run_id, run) || (*run_id && run_id_is_within(run, run_id));
}

static bool is_unnamed(const struct record_file *file)
{
    return !*file->identity.run_id && !*file->identity.launcher_job;
}

static const char *run_name(struct pool *pool, const struct record_process *identity)
{
    if (!*identity->run_id)
        return identity->launcher_job;
    return pool_text_bytes(pool, identity->run_id, strcspn(identity->run_id, RECORD_RUN_PART));
}

/* Converts to CLOCK_REALTIME, which stays comparable across reboots. */
static uint64_t epoch_ns(const struct record_file *file, uint64_t instant_ns)
{
    return file->header.clock.origin_epoch_ns + instant_ns - file->header.clock.origin_ns;
}

static uint64_t end_epoch_ns(const struct record_file *file)
{
    pid_t pid;
    if (file->header.end != RECORD_END_NONE)
        return epoch_ns(file, file->header.end_ns);
    if (proc_locate(&file->identity, file->header.pid, &pid) == PROCESS_RUNNING)
        return UINT64_MAX;
    return epoch_ns(file,
                    file->identity.seen_ns ? file->identity.seen_ns : file->header.clock.origin_ns);
}

static int latest_first(const void *left, const void *right)
{
    const struct recorded_run *a = left, *b = right;
    return (a->latest_start_epoch_ns < b->latest_start_epoch_ns) -
           (a->latest_start_epoch_ns > b->latest_start_epoch_ns);
}

struct member {
    const char *run;
    struct record_file *file;
};

/* Backwards, so that a name comes after those that extend it. */
static int by_run(const void *a, const void *b)
{
    return strcmp(((const struct member *)b)->run, ((const struct member *)a)->run);
}

static void add_file(struct pool *pool, struct recorded_run *run, struct record_file *file)
{
    /* Only a run whose name has parts needs its span, and finding an end may mean a look in /proc.
     */
    if (strchr(run->name, *LAUNCHER_JOB_PART)) {
        uint64_t start_ns = epoch_ns(file, file->identity.start_ns), end_ns = end_epoch_ns(file);
        if (run->files.count == 0 || start_ns < run->start_epoch_ns)
            run->start_epoch_ns = start_ns;
        if (end_ns > run->end_epoch_ns)
            run->end_epoch_ns = end_ns;
    }
    list_append(pool, &run->files, file);
    /* An idle command that only ran ldconfig is not the latest run. */
    if (is_remark(file) && !(file->header.flags & RECORD_REMARK_OF_WORK))
        return;
    if (file->header.clock.origin_epoch_ns > run->latest_start_epoch_ns)
        run->latest_start_epoch_ns = file->header.clock.origin_epoch_ns;
}

/*
 * The launcher's run that began while this process lived, or NULL. A wrapper such as `flock
 * gpu.lock mpirun` belongs to that run, but has none of the ranks' variables.
 */
static struct recorded_run *launched_meanwhile(const struct list *runs,
                                               const struct record_file *file)
{
    for (size_t i = 0; i < runs->count; i++) {
        struct recorded_run *run = runs->items[i];
        const struct record_file *first = run->files.items[0];
        uint64_t start_ns = first->header.clock.origin_epoch_ns;
        if (!*first->identity.run_id && epoch_ns(file, file->identity.start_ns) <= start_ns &&
            start_ns <= end_epoch_ns(file))
            return run;
    }
    return NULL;
}

/* For a rank that lacks the scheduler's part of its job's name: the run that it ran beside. */
static struct recorded_run *with_longer_name(const struct list *runs, const char *name,
                                             const struct record_file *file)
{
    for (size_t i = 0; i < runs->count && file->identity.rank >= 0; i++) {
        struct recorded_run *run = runs->items[i];
        if (launcher_job_extends(run->name, name) &&
            epoch_ns(file, file->identity.start_ns) <= run->end_epoch_ns &&
            run->start_epoch_ns <= end_epoch_ns(file))
            return run;
    }
    return NULL;
}

struct list recorded_runs(struct pool *pool, const struct list *files)
{
    struct list members = {0}, runs = {0};
    for (size_t i = 0; i < files->count; i++) {
        struct record_file *file = files->items[i];
        if (!file->is_identified || is_unnamed(file))
            continue;
        struct member *member = pool_alloc(pool, sizeof *member);
        *member = (struct member){run_name(pool, &file->identity), file};
        list_append(pool, &members, member);
    }
    list_sort(pool, &members, by_run);
    struct recorded_run *run = NULL;
    for (size_t i = 0; i < members.count; i++) {
        const struct member *member = members.items[i];
        struct recorded_run *longer = with_longer_name(&runs, member->run, member->file);
        if (!longer && (!run || strcmp(run->name, member->run) != 0)) {
            run = pool_alloc(pool, sizeof *run);
            run->name = member->run;
            list_append(pool, &runs, run);
        }
        add_file(pool, longer ? longer : run, member->file);
    }

    struct recorded_run *unnamed = pool_alloc(pool, sizeof *unnamed);
    unnamed->name = "";
    for (size_t i = 0; i < files->count; i++) {
        struct record_file *file = files->items[i];
        if (!file->is_identified || !is_unnamed(file))
            continue;
        run = with_longer_name(&runs, "", file);
        run = run ? run : launched_meanwhile(&runs, file);
        add_file(pool, run ? run : unnamed, file);
    }
    if (unnamed->files.count)
        list_append(pool, &runs, unnamed);
    list_sort(pool, &runs, latest_first);
    return runs;
}

static int by_place_and_start(const void *left, const void *right)
{
    const struct record_file *a = left, *b = right;
    int order = strcmp(a->identity.host, b->identity.host);
    uint64_t first = a->header.clock.origin_epoch_ns, second = b->header.clock.origin_epoch_ns;
    order = order ? order
                  : (a->identity.rank > b->identity.rank) - (a->identity.rank < b->identity.rank);
    return order ? order : (first > second) - (first < second);
}

static bool continues(const struct record_file *before, const struct record_file *file)
{
    bool is_next_image = before->header.pid == file->header.pid &&
                         before->identity.start_jiffies == file->identity.start_jiffies;
    bool is_next_worker = (file->identity.flags & before->identity.flags & RECORD_PROCESS_FORKED) &&
                          file->identity.parent_pid == before->identity.parent_pid;
    return is_next_image || is_next_worker ||
           (*file->identity.run_id && strcmp(file->identity.run_id, before->identity.run_id) == 0);
}

size_t recorded_periods(struct pool *pool, const struct list *files)
{
    struct list sorted = {0};
    for (size_t i = 0; i < files->count; i++)
        if (((const struct record_file *)files->items[i])->is_identified &&
            !is_remark(files->items[i]))
            list_append(pool, &sorted, files->items[i]);
    list_sort(pool, &sorted, by_place_and_start);

    size_t most = 0, periods = 0;
    uint64_t busy_until_ns = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct record_file *file = sorted.items[i], *before = i ? sorted.items[i - 1] : NULL;
        if (!before || strcmp(before->identity.host, file->identity.host) != 0 ||
            before->identity.rank != file->identity.rank) {
            periods = 1;
            busy_until_ns = 0;
        } else if (epoch_ns(file, file->identity.start_ns) > busy_until_ns &&
                   !continues(before, file)) {
            periods++;
        }
        uint64_t end_ns = end_epoch_ns(file);
        busy_until_ns = end_ns > busy_until_ns ? end_ns : busy_until_ns;
        most = periods > most ? periods : most;
    }
    return most;
}

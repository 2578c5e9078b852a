#include "command/load/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/launchers.h"
#include "base/path.h"
#include "command/load/folded.h"
#include "command/load/gather.h"
#include "command/load/load.h"
#include "command/load/neighbours.h"
#include "command/load/planted.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "command/records/run_ids.h"

enum { MAX_FOLDER_DEPTH = 3, MAX_LISTED_RUNS = 8 };

struct inputs {
    struct pool *pool;
    struct run_choice choice;
    struct list files;    /* of struct record_file */
    struct list profiles; /* of struct profile */
    struct index saved;   /* the processes of those profiles */
    int64_t left_out;     /* record files of other runs */
    struct list others;   /* of struct record_file: those of the runs that were not chosen */
    struct folded_reader folded;
};

/* Where a folder has no record files, those in its folders count: one for each host, say. */
static bool find_records(struct inputs *inputs, const char *folder, int depth, struct list *paths)
{
    struct pool *pool = inputs->pool;
    struct list own = {0};
    folded_hold_still(&inputs->folded, folder);
    if (!list_record_paths(pool, folder, &own))
        return false;
    for (size_t i = 0; i < own.count; i++)
        list_append(pool, paths, own.items[i]);
    DIR *entries = own.count == 0 && depth < MAX_FOLDER_DEPTH ? opendir(folder) : NULL;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *inner = pool_printf(pool, "%s/%s", folder, entry->d_name);
        if (entry->d_name[0] != '.' && entry->d_type != DT_REG && !is_planted(inner))
            find_records(inputs, inner, depth + 1, paths);
    }
    if (entries)
        closedir(entries);
    return true;
}

static int64_t processes_in_files(const struct list *files)
{
    int64_t count = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct profile *folded = ((const struct record_file *)files->items[i])->folded;
        count = profile_sum(count, folded ? processes_in_rows(&folded->job.processes) : 1);
    }
    return count;
}

static void list_runs(const struct list *runs)
{
    for (size_t i = 0; i < runs->count && i < MAX_LISTED_RUNS; i++) {
        const struct recorded_run *run = runs->items[i];
        time_t seconds = (time_t)(run->latest_start_epoch_ns / 1000000000);
        struct tm local;
        char when[32] = "?";
        if (localtime_r(&seconds, &local))
            strftime(when, sizeof when, "%F %T", &local);
        size_t count = (size_t)processes_in_files(&run->files);
        say("  %s  %s (%zu %s)", when, *run->name ? run->name : "unnamed", count,
            count == 1 ? "process" : "processes");
    }
    if (runs->count > MAX_LISTED_RUNS)
        say("  and %zu earlier ones", runs->count - MAX_LISTED_RUNS);
}

static bool is_chosen(const struct run_choice *choice, const struct recorded_run *run,
                      bool is_latest)
{
    if (choice->run_id)
        return run_id_is_within(choice->run_id, *run->name ? run->name : "unnamed");
    return choice->all || is_latest;
}

/* `--run exp` finds exp@4711 too, unless a run has just that name: the latest, if several. */
static const char *full_name(const struct list *runs, const char *name)
{
    const char *longer = NULL;
    for (size_t i = 0; name && i < runs->count; i++) {
        const struct recorded_run *run = runs->items[i];
        if (run_id_is_within(name, run->name))
            return name;
        if (!longer && launcher_job_extends(run->name, name))
            longer = run->name;
    }
    return longer ? longer : name;
}

static bool choose_run(struct inputs *inputs, const char *folder, const struct list *files)
{
    struct list runs = recorded_runs(inputs->pool, files);
    struct run_choice choice = inputs->choice;
    choice.run_id = full_name(&runs, choice.run_id);
    if (choice.run_id != inputs->choice.run_id && !choice.is_live)
        say("the latest run of that name is %s", choice.run_id);
    size_t chosen = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const struct recorded_run *run = runs.items[i];
        bool is_taken = is_chosen(&choice, run, i == 0);
        chosen += is_taken;
        inputs->left_out += is_taken || inputs->choice.run_id ? 0 : (int64_t)run->files.count;
        for (size_t f = 0; f < run->files.count; f++)
            list_append(inputs->pool, is_taken ? &inputs->files : &inputs->others,
                        run->files.items[f]);
    }
    bool is_absent = inputs->choice.run_id && chosen == 0;
    if (inputs->choice.is_live || (!is_absent && (inputs->choice.run_id || chosen == runs.count)))
        return !is_absent;
    if (is_absent)
        say("%s holds no run named '%s'. Its runs:", folder, inputs->choice.run_id);
    else
        say("%s holds %zu runs; this is the latest. Choose with --run ID, or merge them with "
            "--all-runs:",
            folder, runs.count);
    list_runs(&runs);
    return !is_absent;
}

static bool is_same_process(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    return a->pid == b->pid && a->start_ns == b->start_ns && a->rank == b->rank &&
           compare_texts(a->host, b->host) == 0;
}

static bool is_in_a_profile(const struct inputs *inputs, const struct profile_process *process)
{
    return index_find(&inputs->saved, process_hash(process), is_same_process, process) != NULL;
}

static struct list own_processes(struct pool *pool, const struct profile *profile)
{
    struct list own = {0};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        struct profile_process *process = profile->job.processes.items[i];
        if (process->profiled && process->start_ns != PROFILE_NULL)
            list_append(pool, &own, process);
    }
    return own;
}

static size_t saved_among(const struct inputs *inputs, const struct list *processes)
{
    size_t saved = 0;
    for (size_t i = 0; i < processes->count; i++)
        saved += is_in_a_profile(inputs, processes->items[i]);
    return saved;
}

static bool add_profile(struct inputs *inputs, const char *path)
{
    const char *error;
    struct profile *profile = load_profile(inputs->pool, path, &error);
    if (!profile) {
        if (!inputs->choice.is_live)
            say("%s", error);
        return false;
    }
    struct list own = own_processes(inputs->pool, profile);
    size_t known = saved_among(inputs, &own);
    if (known > 0 && known < own.count) {
        say("%s shares %zu of its %zu processes with a profile before it, and they would count "
            "twice; give one of the two, or the record folders",
            path, known, own.count);
        return false;
    }
    if (known > 0) {
        say("%s has only processes that were given before; they count once", path);
        return true;
    }
    for (size_t i = 0; i < own.count; i++)
        index_add(inputs->pool, &inputs->saved, process_hash(own.items[i]), own.items[i]);
    list_append(inputs->pool, &inputs->profiles, profile);
    return true;
}

void say_no_records(const char *folder)
{
    say("%s holds no record files (*" RECORD_SUFFIX "); a process makes one there when it first "
        "uses a GPU, with GPUPROF_DIR set",
        folder);
}

static void explain_folder(const char *folder, size_t own, size_t foreign)
{
    if (own == 0 && foreign > 0)
        say("%s holds only other users' records; `gpuprof usage %s` sums them up", folder, folder);
    else if (folder_is_watched(folder))
        say("gpuprof watch removes the records of finished processes from %s; `gpuprof usage %s` "
            "has those",
            folder, folder);
    else if (own == 0)
        say_no_records(folder);
}

static bool add_folder(struct inputs *inputs, const char *folder)
{
    struct pool *pool = inputs->pool;
    const struct run_choice *choice = &inputs->choice;
    struct list paths = {0}, files = {0};
    const char *series = pool_printf(pool, "%s/%s", folder, SERIES_FILE);
    if (!choice->is_live && !choice->all && !choice->run_id && access(series, F_OK) == 0 &&
        !is_planted(series) && list_record_paths(pool, folder, &paths) && paths.count == 0)
        return add_profile(inputs, series);

    paths = (struct list){0};
    if (!find_records(inputs, folder, 0, &paths)) {
        if (!choice->is_live)
            say("cannot read the folder %s: %s", folder, strerror(errno));
        return false;
    }
    size_t own = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct record_file *file = folded_peek(&inputs->folded, paths.items[i]);
        if (!file->is_foreign)
            list_append(pool, file->is_identified ? &files : &inputs->files, file);
        own += !file->is_foreign;
    }
    if (!choice->is_live)
        explain_folder(folder, own, paths.count - own);
    return own == 0 || choose_run(inputs, folder, &files);
}

static bool add_path(struct inputs *inputs, const char *path)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return add_folder(inputs, path);
    if (access(path, F_OK) != 0 ||
        !(is_record_name(path_base_name(path)) || has_record_magic(path)))
        return add_profile(inputs, path);
    list_append(inputs->pool, &inputs->files, folded_peek(&inputs->folded, path));
    return true;
}

/*
 * Drops the records of processes that a given profile has too, so that none counts twice. A process
 * cannot be subtracted from a profile: false, after a message, if one would have to be.
 */
static bool drop_saved_records(struct inputs *inputs)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct record_file *file = inputs->files.items[i];
        struct profile_process process = {
            .pid = file->header.pid,
            .host = file->identity.host,
            .rank = file->identity.rank >= 0 ? file->identity.rank : PROFILE_NULL,
            .start_ns = profile_number(file->identity.start_ns),
        };
        struct list processes = {.items = (void *[]){&process}, .count = file->is_identified};
        if (file->folded)
            processes = file->folded->job.processes;
        size_t saved = saved_among(inputs, &processes);
        if (saved > 0 && saved < processes.count) {
            say("a given profile has some of the processes in %s, and they would count twice; "
                "give one of the two",
                file->path);
            return false;
        }
        if (saved == 0)
            inputs->files.items[kept++] = file;
    }
    if (kept < inputs->files.count && !inputs->choice.is_live)
        say("record files that a given profile has already are left out (%zu)",
            inputs->files.count - kept);
    inputs->files.count = kept;
    return true;
}

static void note_other_runs(const struct inputs *inputs, struct profile *profile)
{
    if (inputs->left_out)
        profile_miss(profile, "record files of earlier runs, left out", inputs->left_out, false);
    size_t runs = recorded_runs(inputs->pool, &inputs->files).count;
    size_t periods = recorded_periods(inputs->pool, &inputs->files);
    if (runs < 2 && periods < 2)
        return;
    profile_miss(profile, "separate runs that are added together here",
                 (int64_t)(runs > periods ? runs : periods), false);
    if (inputs->choice.is_live || inputs->choice.all)
        return;
    if (runs > 1)
        say("these records have %zu run ids, and are added together", runs);
    else
        say("these records look like %zu runs, one after another, and are added together. To keep "
            "runs apart, give each its own run id (--run-id, GPUPROF_RUN_ID) or folder",
            periods);
}

static struct profile *load_all(struct inputs *inputs, char *const *paths, size_t count)
{
    struct pool *pool = inputs->pool;
    for (size_t i = 0; i < count; i++)
        if (!add_path(inputs, paths[i]))
            return NULL;
    folded_drop_leftovers(&inputs->folded, &inputs->files);
    if (!drop_saved_records(inputs))
        return NULL;
    if (inputs->files.count == 0 && inputs->profiles.count == 1)
        return inputs->profiles.items[0];

    struct gathering gathering = {.profile = profile_new(pool), .quiet = inputs->choice.is_live};
    size_t added = gather_records(&gathering, &inputs->files);
    folded_let_go(&inputs->folded);
    if (added == 0 && inputs->profiles.count == 0) {
        if (inputs->files.count > 0 && !inputs->choice.is_live)
            say("no record file could be read");
        return NULL;
    }
    for (size_t i = 0; i < inputs->profiles.count; i++)
        profile_merge(gathering.profile, inputs->profiles.items[i]);
    neighbours_add(gathering.profile, &inputs->others);
    neighbours_join_doubles(gathering.profile);
    note_other_runs(inputs, gathering.profile);
    gathering.profile->job.is_whole = true;
    gather_finish(&gathering);
    return gathering.profile;
}

struct profile *inputs_load(struct pool *pool, char *const *paths, size_t count,
                            const struct run_choice *choice)
{
    struct inputs inputs = {
        .pool = pool, .choice = choice ? *choice : (struct run_choice){0}, .folded.pool = pool};
    struct profile *profile = load_all(&inputs, paths, count);
    folded_let_go(&inputs.folded);
    return profile;
}

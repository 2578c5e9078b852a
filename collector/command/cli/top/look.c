#include "command/cli/top/look.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "base/path.h"
#include "command/cli/top/gpus.h"
#include "command/cli/top/member.h"
#include "command/cli/top/state.h"
#include "command/load/gather.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "report/labels/python.h"
#include "report/merge/parts.h"

enum { RANKS_START_WITHIN_S = 60 };

struct look {
    struct looker *looker;
    struct top_scene *scene;
    struct top_files files;
    struct member_reader reader;
};

static void note_fault(struct top_scene *scene, const struct top_file *entry, const char *fault)
{
    /* `gpuprof watch` may have removed it just now. */
    if (access(entry->file->path, F_OK) != 0)
        return;
    scene->faulty_count++;
    scene->fault = pool_printf(scene->pool, "%s %s", path_base_name(entry->file->path), fault);
}

static void add_living(struct look *look)
{
    struct top_scene *scene = look->scene;
    for (size_t i = 0; i < look->files.living.count; i++) {
        const struct top_file *entry = look->files.living.items[i];
        const char *fault;
        struct top_process *process =
            member_read(&look->reader, entry, scene->pool, scene->profile, &fault);
        if (!process) {
            note_fault(scene, entry, fault);
        } else if (!top_is_running(process->row)) {
            scene->ended_count += entry->is_chosen;
        } else {
            process->is_chosen = entry->is_chosen;
            list_append(scene->pool, &scene->living, process);
            index_add(scene->pool, &scene->by_key, process->key, process);
        }
    }
}

static uint64_t world_key(const struct record_process *identity)
{
    uint64_t key = hash_text((uint32_t)identity->world_size, identity->launcher_job);
    for (const char *at = identity->run_id;
         !*identity->launcher_job && *at && *at != *RECORD_RUN_PART; at++)
        key = hash_number(key, (unsigned char)*at);
    return key;
}

/* A rank that has ended while others run on may be the odd one out. */
static void add_ended_ranks(struct look *look)
{
    struct top_scene *scene = look->scene;
    struct index worlds = {0}, ranks = {0};
    for (size_t i = 0; i < look->files.living.count; i++) {
        struct record_file *file = ((struct top_file *)look->files.living.items[i])->file;
        uint64_t key = world_key(&file->identity);
        if (file->identity.rank < 0)
            continue;
        double *start_s = index_find(&worlds, key, NULL, NULL);
        if (!start_s) {
            index_add(scene->pool, &worlds, key,
                      start_s = pool_alloc(scene->pool, sizeof *start_s));
            *start_s = INFINITY;
        }
        *start_s = fmin(*start_s, top_file_epoch_s(file, file->identity.start_ns));
        index_add(scene->pool, &ranks, hash_number(key, (uint64_t)file->identity.rank), file);
    }
    for (size_t i = 0; worlds.count && i < look->files.ended.count; i++) {
        const struct top_file *entry = look->files.ended.items[i];
        const struct record_process *identity = &entry->file->identity;
        const double *start_s =
            identity->rank < 0 ? NULL : index_find(&worlds, world_key(identity), NULL, NULL);
        uint64_t key = start_s ? hash_number(world_key(identity), (uint64_t)identity->rank) : 0;
        const char *fault;
        if (!start_s || entry->end_s < *start_s - RANKS_START_WITHIN_S ||
            index_find(&ranks, key, NULL, NULL))
            continue;
        index_add(scene->pool, &ranks, key, entry->file);
        member_read(&look->reader, entry, scene->pool, scene->profile, &fault);
    }
}

static void add_folded(struct top_scene *scene, const struct top_file *entry)
{
    size_t first = scene->profile->job.processes.count;
    profile_merge(scene->profile, entry->file->folded);
    for (size_t i = first; entry->is_chosen && i < scene->profile->job.processes.count; i++) {
        struct top_process *process = pool_alloc(scene->pool, sizeof *process);
        struct profile_process *row = scene->profile->job.processes.items[i];
        double lived_s = seconds_of(row->last_ns) - seconds_of(row->start_ns);
        *process =
            (struct top_process){process_hash(row),
                                 row,
                                 .last_gpus = "",
                                 .is_chosen = true,
                                 .read_s = scene->now_s,
                                 .has_history = true,
                                 .end_s = fmax(seconds_of(row->start_epoch_ns) + lived_s, 1)};
        if (!row->profiled)
            continue;
        member_add_uses(process, scene->pool, entry->file->folded, row->id, 0);
        list_append(scene->pool, &scene->ended, process);
        scene->ended_count += processes_in_row(row);
    }
}

static bool may_have_failed(const struct record_file *file)
{
    return file->header.end == RECORD_END_NONE ||
           (file->header.end == RECORD_END_EXIT && file->header.exit_code != 0);
}

static int latest_first(const void *left, const void *right)
{
    const struct top_process *a = left, *b = right;
    return (a->end_s < b->end_s) - (a->end_s > b->end_s);
}

static void add_ended(struct look *look, bool lists_ended)
{
    struct top_scene *scene = look->scene;
    for (size_t i = 0, taken = 0; i < look->files.ended.count; i++) {
        struct top_file *entry = look->files.ended.items[i];
        if (entry->file->folded) {
            add_folded(scene, entry);
            continue;
        }
        scene->ended_count += entry->is_chosen;
        double age_s = scene->now_s - entry->end_s;
        bool is_telling = lists_ended || (age_s < FRESH_S && may_have_failed(entry->file));
        if (taken >= MOST_ENDED || !(age_s < TRAIL_SECONDS || (entry->is_chosen && is_telling)))
            continue;
        taken++;
        /* One that may yet change is not kept, or each look would keep another copy. */
        struct pool *pool = entry->is_settled ? &look->looker->folder.pool : scene->pool;
        const char *fault;
        const struct top_process *read =
            entry->ended ? entry->ended : member_read(&look->reader, entry, pool, NULL, &fault);
        entry->ended = entry->is_settled ? (struct top_process *)read : NULL;
        if (!read)
            continue;
        struct top_process *process =
            memcpy(pool_alloc(scene->pool, sizeof *read), read, sizeof *read);
        process->is_chosen = entry->is_chosen;
        list_append(scene->pool, &scene->ended, process);
    }
    list_sort(scene->pool, &scene->ended, latest_first);
}

/* A uid from another host may be another user's here. */
static void name_user(struct looker *looker, struct profile_process *row)
{
    if (row->user || row->uid < 0 || (row->profiled && !process_is_local(row)))
        return;
    row->user = account_name(&looker->user_pool, &looker->users, row->uid);
}

static void name_all_users(struct looker *looker, const struct top_scene *scene)
{
    for (size_t i = 0; i < scene->profile->job.processes.count; i++)
        name_user(looker, scene->profile->job.processes.items[i]);
    for (size_t i = 0; i < scene->strangers.count; i++)
        name_user(looker, ((struct top_process *)scene->strangers.items[i])->row);
    for (size_t i = 0; i < scene->ended.count; i++)
        name_user(looker, ((struct top_process *)scene->ended.items[i])->row);
}

static void finish(struct top_scene *scene)
{
    struct profile *profile = scene->profile;
    profile->job.is_whole = true;
    profile->cuda.kernels = (struct list){0};
    profile_derive(profile);
    finish_cuda(profile, false);
    finish_sharing(profile);
    finish_processes(profile);
    python_files_tell_apart(profile);
    scene->jobs = job_names(scene->pool, profile);

    struct index by_id = {0};
    for (size_t i = 0; i < scene->living.count; i++) {
        struct top_process *process = scene->living.items[i];
        index_add(scene->pool, &by_id, (uint64_t)process->row->id, process);
    }
    for (size_t i = 0; i < profile->sharing.unfinished.count; i++) {
        const struct profile_unfinished_op *op = profile->sharing.unfinished.items[i];
        struct top_process *process = index_find(&by_id, (uint64_t)op->process, NULL, NULL);
        if (process && op->waiting && (!process->wait || op->total_ns > process->wait->total_ns))
            process->wait = op;
    }
}

static const char *nvml_fault(const struct driver_answer *answer)
{
    if (!answer)
        return "NVML has not answered";
    return answer->census.failure == CENSUS_NO_NVML ? "no NVML"
           : answer->census.failure                 ? "NVML shows no GPU"
                                                    : NULL;
}

void looker_look(struct looker *looker, uint64_t patience_ns, bool lists_ended)
{
    const struct top_scene *before = looker->scene;
    struct pool *pool = &looker->pools[looker->looks++ % 2];
    pool_free(pool);
    struct top_scene *scene = looker->scene = pool_alloc(pool, sizeof *scene);
    *scene = (struct top_scene){pool, seconds_of((int64_t)clock_ns(CLOCK_REALTIME)),
                                .profile = profile_new(pool)};
    struct look look = {looker, scene,
                        .files = top_folder_list(&looker->folder, pool, scene->now_s)};

    struct list own_pids = {0};
    for (size_t i = 0; i < look.files.living.count; i++)
        list_append(pool, &own_pids, &((struct top_file *)look.files.living.items[i])->pid);
    top_driver_ask(&looker->driver, &own_pids);
    struct driver_answer *answer = top_driver_answer(&looker->driver, patience_ns);
    look.reader.memory =
        (struct memory_watch){answer ? &answer->census : NULL, .asked_ns = monotonic_ns()};
    scene->nvml_fault = nvml_fault(answer);
    scene->now_s = seconds_of((int64_t)clock_ns(CLOCK_REALTIME));

    add_living(&look);
    add_ended_ranks(&look);
    add_ended(&look, lists_ended);
    folded_let_go(&look.files.reader);
    record_buffer_free(&look.reader.buffer);
    scene->private_count = look.files.private_count;
    for (size_t i = 0; i < look.files.faulty.count; i++) {
        const struct top_file *entry = look.files.faulty.items[i];
        note_fault(scene, entry, entry->file->fault);
    }

    finish(scene);
    gpus_find(scene, before, answer, &own_pids);
    name_all_users(looker, scene);
    kernels_find(scene, before, &looker->labels);
    for (size_t i = 0; i < scene->living.count; i++) {
        struct top_process *process = scene->living.items[i];
        state_find(process, before ? index_find(&before->by_key, process->key, NULL, NULL) : NULL,
                   scene->now_s);
    }
    for (size_t i = 0; i < scene->ended.count; i++)
        state_find(scene->ended.items[i], NULL, scene->now_s);
    for (size_t i = 0; i < scene->strangers.count; i++)
        state_find(scene->strangers.items[i], NULL, scene->now_s);
    gpus_add_up(scene, before);
}

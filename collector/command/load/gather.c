#include "command/load/gather.h"

#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "command/live/holders.h"
#include "command/live/memory_watch.h"
#include "command/load/demangler.h"
#include "command/load/planted.h"
#include "command/load/renumber.h"
#include "command/machine/host.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "report/advice/advice.h"
#include "report/finish.h"
#include "report/labels/gpus.h"
#include "report/merge/merge.h"

enum { MAX_NAMED_FAULTS = 100 };

static int compare_unsigned(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* 0 for two copies of one record. */
static int by_rank_and_start(const void *left, const void *right)
{
    const struct record_file *a = left, *b = right;
    int order = compare_numbers(a->identity.rank, b->identity.rank);
    order = order ? order : strverscmp(a->identity.host, b->identity.host);
    order = order ? order : strcmp(a->identity.boot_id, b->identity.boot_id);
    order = order ? order : compare_unsigned(a->identity.start_ns, b->identity.start_ns);
    order = order ? order : compare_unsigned(a->header.clock.origin_ns, b->header.clock.origin_ns);
    order = order ? order : compare_unsigned(a->identity.pid_namespace, b->identity.pid_namespace);
    return order ? order : compare_numbers(a->header.pid, b->header.pid);
}

/* Of the copies of a record, the one that was made last comes first. */
static int in_merging_order(const void *left, const void *right)
{
    const struct record_file *a = left, *b = right;
    int order = by_rank_and_start(a, b);
    order = order ? order : is_stub(a) - is_stub(b);
    order = order ? order : compare_unsigned(b->header.end_ns, a->header.end_ns);
    order = order ? order : compare_unsigned(b->header.size_bytes, a->header.size_bytes);
    return order ? order : compare_unsigned(b->identity.seen_ns, a->identity.seen_ns);
}

static void skip(struct gathering *gathering, const struct record_file *file, const char *fault,
                 size_t faults)
{
    struct profile *profile = gathering->profile;
    if (faults >= MAX_NAMED_FAULTS) {
        profile_miss(profile, "more record files that were skipped", 1, true);
        return;
    }
    const char *what = pool_printf(profile->pool, "record file skipped: %s %s", file->path, fault);
    profile_miss(profile, what, 1, true);
    if (!gathering->quiet)
        say("%s %s; skipped, so the report is incomplete", file->path, fault);
}

void glance_at_holders(struct live_record *live, struct memory_watch *memory)
{
    live->identity = (void *)record_first(&live->record, RECORD_PROCESS, sizeof *live->identity);
    if (!live->identity)
        return;
    live_record_read_threads(live);
    holders_watch(&(struct list){.items = (void *[]){live}, .count = 1});
    memory_watch_glance(memory, live);
}

static const char *add_record(struct gathering *gathering, const struct record_file *file,
                              struct record_buffer *buffer, struct memory_watch *memory,
                              struct pool *scratch)
{
    if (file->folded) {
        profile_merge(gathering->profile, file->folded);
        gathering->has_folded = true;
        return NULL;
    }
    struct live_record live = {0};
    struct record *record = &live.record;
    /* Check liveness before reading: a process that exits in between must not look killed. */
    enum record_liveness liveness = PROCESS_UNKNOWN;
    if (file->is_identified && file->header.end != RECORD_END_EXIT)
        liveness = proc_locate(&file->identity, file->header.pid, &live.pid);
    const char *fault = record_file_read(file->path, buffer, scratch, record);
    if (fault)
        return fault;
    record->liveness = liveness;
    record->seen_ns = liveness == PROCESS_RUNNING ? monotonic_ns() : 0;
    record->is_stopped = proc_is_stopped(live.pid);
    record->may_allocate = true;
    if (liveness == PROCESS_RUNNING && !gathering->is_watched)
        glance_at_holders(&live, memory);
    merge_record(gathering->profile, record);
    return NULL;
}

/* In a shared folder the service may remove a finished record at any time. */
static bool was_pruned(struct pool *pool, const char *path)
{
    return access(path, F_OK) != 0 && folder_is_watched(dirname(pool_text(pool, path)));
}

size_t gather_records(struct gathering *gathering, struct list *files)
{
    struct profile *profile = gathering->profile;
    list_sort(profile->pool, files, in_merging_order);
    struct record_buffer buffer = {0};
    struct memory_watch memory = {0};
    const struct record_file *last = NULL;
    size_t added = 0, faults = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct record_file *file = files->items[i];
        struct pool scratch = {0};
        if (last && file->is_identified && by_rank_and_start(last, file) == 0) {
            profile_miss(profile, "second copies of a record, left out", !is_stub(file), false);
            continue;
        }
        const char *fault =
            file->fault ? file->fault : add_record(gathering, file, &buffer, &memory, &scratch);
        if (fault && !file->fault && was_pruned(profile->pool, file->path)) {
            profile_miss(profile, "records that gpuprof watch has just taken", 1, false);
        } else if (fault) {
            skip(gathering, file, fault, faults++);
        } else {
            last = file;
            added++;
        }
        pool_free(&scratch);
    }
    record_buffer_free(&buffer);
    memory_watch_end(&memory);
    if (gathering->has_folded)
        order_processes(profile);
    return added;
}

bool process_is_local(const struct profile_process *process)
{
    struct record_process identity = {0};
    if (process->boot_id)
        memcpy(identity.boot_id, process->boot_id,
               strnlen(process->boot_id, sizeof identity.boot_id - 1));
    return proc_is_local(&identity);
}

const char *account_name(struct pool *pool, struct index *known, int64_t uid)
{
    char *name = index_find(known, (uint64_t)uid, NULL, NULL);
    if (!name) {
        const struct passwd *account = getpwuid((uid_t)uid);
        name = pool_text(pool, account ? account->pw_name : "");
        index_add(pool, known, (uint64_t)uid, name);
    }
    return *name ? name : NULL;
}

/* A uid from another host may be another user's here. */
void name_users(struct profile *profile)
{
    struct index names = {0};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        struct profile_process *process = profile->job.processes.items[i];
        if (process->user || process->uid < 0 || !process_is_local(process))
            continue;
        process->user = account_name(profile->pool, &names, process->uid);
    }
}

void number_gpus(struct profile *profile)
{
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        struct profile_device *device = profile->cuda.devices.items[i];
        const struct profile_process *user = gpu_first_user(profile, device);
        bool is_slice;
        if (!user || !device->uuid || !process_is_local(user))
            continue;
        int64_t index = nvml_index_of(device->uuid, &is_slice);
        if (index != PROFILE_NULL)
            device->number = is_slice ? PROFILE_NULL : index;
    }
}

void gather_finish(struct gathering *gathering)
{
    demangler_begin();
    finish_profile(gathering->profile, true);
    demangler_end();
    name_users(gathering->profile);
    number_gpus(gathering->profile);
    /* Again, since it names users and GPUs. */
    advise(gathering->profile);
}

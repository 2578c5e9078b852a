#include "command/job/folding.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "command/live/live_record.h"
#include "command/load/folded.h"
#include "command/load/gather.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"

/* A parent that has waited for a child notes the signal in its record within this time. */
#define NOTING_NS UINT64_C(2000000000)
/* A process stores the time of its end within this time of reading the clock. */
#define ENDING_NS INT64_C(100000000)
/* With no end for this long, a smaller batch will do. */
#define LULL_NS UINT64_C(200000000)

/*
 * Each batch rewrites the folded file, so it waits until it is BATCH_TIMES as large. That keeps the
 * work in proportion to the records. A job with less than FIRST_BATCH_BYTES is not folded at all.
 */
enum { FIRST_BATCH_BYTES = 1 << 20, BUSY_BATCH_BYTES = 4 << 20, BATCH_TIMES = 3 };

void folding_start(struct folding *folding, const struct setup *setup)
{
    *folding = (struct folding){.is_on = setup->dir && setup->dir_is_temporary &&
                                         folded_prepare(setup->dir)};
}

/*
 * By a zombie, as a rule. A process in another time namespace has another start time, so it would
 * pass for one that has reused the pid, and must not lose its record for that.
 */
static bool pid_is_in_use(const struct live_record *live)
{
    const struct record_file *file = live->file;
    pid_t pid = live->pid || !proc_shares_our_pids(&file->identity) ? live->pid : file->header.pid;
    return pid_exists(pid);
}

/* Whether the parent is past the call in which it waited: it is gone, or has forked since. */
static bool parent_has_moved_on(const struct watch *watch, const struct live_record *live)
{
    const struct record_process *identity = &live->file->identity;
    struct proc_state parent;
    if (!proc_shares_our_pids(identity))
        return false;
    if (!proc_read(identity->parent_pid, &parent))
        return !pid_exists(identity->parent_pid);
    uint64_t reaped_jiffies = live->reaped_ns / (uint64_t)(1000000000 / sysconf(_SC_CLK_TCK));
    for (size_t i = watch->all.count; parent.has_one_thread && i-- > 0;) {
        const struct record_process *other =
            &((const struct live_record *)watch->all.items[i])->file->identity;
        if (other->parent_pid == identity->parent_pid && other->start_jiffies > reaped_jiffies &&
            other->pid_namespace == identity->pid_namespace)
            return true;
    }
    return parent.has_ended;
}

static bool tells_its_end(const struct record_file *file)
{
    return file->header.end != RECORD_END_NONE || file->identity.signal != 0;
}

/* All that can still be written to the record of a process that is gone is how it died. */
static bool is_settled(struct pool *scratch, const struct watch *watch, struct live_record *live)
{
    uint64_t now_ns = monotonic_ns(), gone_ns = live->file->identity.seen_ns;
    if (tells_its_end(live->file))
        return true;
    if (now_ns < live->next_check_ns)
        return false;
    live->next_check_ns = now_ns + (gone_ns && gone_ns < now_ns ? (now_ns - gone_ns) / 2 : 0);
    if (tells_its_end(record_file_peek(scratch, live->file->path)))
        return true;
    if (!live->reaped_ns && pid_is_in_use(live))
        return false;
    uint64_t uptime_ns = clock_ns(CLOCK_BOOTTIME);
    live->reaped_ns = live->reaped_ns ? live->reaped_ns : uptime_ns;
    return uptime_ns > live->reaped_ns + NOTING_NS || parent_has_moved_on(watch, live);
}

/* Returns the size of the records that can be folded. */
static uint64_t settle(struct pool *scratch, const struct watch *watch)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < watch->all.count; i++) {
        struct live_record *live = watch->all.items[i];
        const struct record_process *identity = &live->file->identity;
        if (live->is_gone && live->fd < 0 && live->fate == LIVE_UNSETTLED) {
            /* Whoever gave it another run id, as a `gpuprof run` in the job does, will read it. */
            if (*identity->run_id && strcmp(identity->run_id, watch->setup->run_id) != 0)
                live->fate = LIVE_STAYS;
            else if (is_settled(scratch, watch, live))
                live->fate = LIVE_SETTLED;
        }
        if (live->fate == LIVE_SETTLED)
            bytes += live->file->header.size_bytes;
    }
    return bytes;
}

static bool is_due(const struct folding *folding, uint64_t bytes, uint64_t now_ns)
{
    uint64_t saved_bytes = folding->fold.saved_bytes;
    if (bytes <= 2 * folding->failed_bytes)
        return false;
    if (now_ns - folding->latest_end_ns > LULL_NS)
        return bytes >= (saved_bytes ? saved_bytes / 4 : FIRST_BATCH_BYTES);
    return bytes >= BUSY_BATCH_BYTES && bytes >= BATCH_TIMES * saved_bytes;
}

static void add_pid(struct pool *pool, struct index *pids, int64_t pid)
{
    if (!index_find(pids, (uint64_t)pid, NULL, NULL))
        index_add(pool, pids, (uint64_t)pid, pids);
}

static void look_out_for(struct pool *pool, struct outlook *outlook, struct live_record *live)
{
    struct record_file *file = live->file;
    add_pid(pool, &outlook->parents, file->header.pid);
    add_pid(pool, &outlook->wanted, file->identity.parent_pid);
    if (file->header.end != RECORD_END_NONE)
        list_append(pool, &outlook->ends, &file->header.end_ns);
    const struct record_sightings *ring =
        live->identity ? record_first(&live->record, RECORD_SIGHTINGS, sizeof *ring) : NULL;
    for (size_t i = 0; ring && i < SIGHTINGS_KEPT && i < ring->written; i++)
        add_pid(pool, &outlook->wanted, ring->sightings[i].pid);
}

static void fold_settled(struct pool *scratch, struct folding *folding, struct watch *watch,
                         uint64_t bytes)
{
    struct outlook outlook = {
        .horizon_ns = (int64_t)watch->look_ns - ENDING_NS,
        .undecided_ns = (int64_t)watch->look_ns - (int64_t)TEARDOWN_NS,
        .others_may_come = true,
    };
    struct list files = {0};
    for (size_t i = 0; i < watch->all.count; i++) {
        struct live_record *live = watch->all.items[i];
        /* A file that was removed is accounted for at the job's end. */
        if (live->fate == LIVE_SETTLED && access(live->file->path, R_OK) != 0)
            live->fate = LIVE_STAYS;
        if (live->fate == LIVE_SETTLED)
            list_append(scratch, &files, live->file);
        else
            look_out_for(scratch, &outlook, live);
    }
    folding->failed_bytes =
        fold_in(&folding->fold, watch->setup->dir, &files, &outlook) ? 0 : bytes;
    if (folding->failed_bytes)
        return;
    for (size_t i = 0; i < watch->all.count; i++) {
        struct live_record *live = watch->all.items[i];
        if (live->fate != LIVE_SETTLED)
            continue;
        live->fate = LIVE_FOLDED;
        /* The next folded file would no longer name this record, which would then count twice. */
        folding->has_stopped |= unlink(live->file->path) != 0 && errno != ENOENT;
    }
    watch_forget_folded(watch);
    /* Full traces take more room in a profile than in their records. */
    folding->folded_bytes += bytes;
    folding->has_stopped |= folding->fold.saved_bytes > folding->folded_bytes;
}

void folding_step(struct folding *folding, struct watch *watch)
{
    if (!folding->is_on || folding->has_stopped)
        return;
    if (watch->ended)
        folding->latest_end_ns = watch->look_ns;
    struct pool scratch = {0};
    uint64_t bytes = settle(&scratch, watch);
    int lock = is_due(folding, bytes, watch->look_ns) ? folded_try_lock(watch->setup->dir) : -1;
    if (lock >= 0) {
        fold_settled(&scratch, folding, watch, bytes);
        close(lock);
    }
    pool_free(&scratch);
}

void folding_dismiss(struct folding *folding)
{
    const struct profile *profile = folding->fold.whole.profile;
    uint64_t now_ns = monotonic_ns();
    for (size_t i = 0; profile && i < profile->job.processes.count; i++) {
        struct profile_process *row = profile->job.processes.items[i];
        /* Summed workers are judged by the earliest that any of them may have died. */
        int64_t death_ns = row->last_ns - (row->summed ? row->last_ns % OUTLOOK_STRETCH_NS : 0);
        row->dismissed |=
            process_is_unfinished(row) &&
            was_torn_down(row->signal > 0 ? row->signal : 0, (uint64_t)death_ns, now_ns);
    }
}

struct profile *folding_finish(struct folding *folding, struct pool *pool, struct list *files)
{
    if (folding->is_on)
        return fold_finish(&folding->fold, pool, files);
    struct gathering gathering = {.profile = profile_new(pool), .is_watched = true};
    gather_records(&gathering, files);
    return gathering.profile;
}

void folding_end(struct folding *folding)
{
    fold_free(&folding->fold);
}

#include "command/metrics/metrics.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "command/load/demangler.h"
#include "command/load/gather.h"
#include "command/metrics/exposition.h"
#include "command/metrics/gpus.h"
#include "command/metrics/labels.h"
#include "command/metrics/lives.h"
#include "command/metrics/saved.h"
#include "command/metrics/sharing.h"
#include "command/metrics/shelf.h"
#include "command/metrics/subjects.h"
#include "command/metrics/waits.h"
#include "command/metrics/work.h"
#include "command/os/clock.h"
#include "command/os/save.h"
#include "command/os/say.h"
#include "report/labels/helpers.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

/* What a record of the tally stands for. */
enum source { SOURCE_RECORD, SOURCE_REMARK, SOURCE_OUTSIDER, SOURCE_OVERLAPS };

struct member {
    struct metric_party *party;
    int64_t joint_id;
};

struct metrics {
    struct metrics_reader reader;
    struct counting counting;
    struct shelves shelves;
    struct profile *gpus;
    struct list members;
    struct list outsiders; /* of struct metric_party */
};

static int64_t now_s(const struct metrics *metrics)
{
    return metrics->counting.now_epoch_ns / SECOND_NS;
}

struct metrics *metrics_open(struct pool *pool, char *const *folders, size_t count,
                             struct metrics_reader reader)
{
    struct metrics *metrics = pool_alloc(pool, sizeof *metrics);
    *metrics = (struct metrics){reader, .counting.pool = pool, .gpus = profile_new(pool)};
    if (!shelves_open(&metrics->shelves, pool, folders, count, reader.run_id))
        return NULL;
    metrics->shelves.all[0].tally.is_served |= reader.is_service;
    metrics->counting.now_epoch_ns = (int64_t)clock_ns(CLOCK_REALTIME);
    return metrics;
}

static struct marks *present_marks(struct metrics *metrics, struct shelf *shelf, enum source source,
                                   int64_t uid, uint64_t key)
{
    struct marks *marks = marks_of(&shelf->tally.book, uid, hash_number(key, source));
    marks->is_present = true;
    marks->seen_s = now_s(metrics);
    return marks;
}

static struct metric_party *new_party(struct metrics *metrics, struct shelf *shelf, int64_t uid,
                                      const char *user, const char *program)
{
    struct pool *pool = metrics->counting.pool;
    struct metric_party *party = pool_alloc(pool, sizeof *party);
    /* A user with no name reads as in a profile. */
    bool has_name = user && strcmp(user, format_number(pool, uid)) != 0;
    user =
        process_user(pool, &(struct profile_process){.uid = uid, .user = has_name ? user : NULL});
    party->owner = (struct metric_owner){pool_text(pool, program ? program : METRICS_UNKNOWN),
                                         pool_text(pool, user), .uid = uid};
    party->groups = &shelf->tally.groups;
    return party;
}

/* The history of a killed process may show that it outlived the end that its row has. */
static int64_t wall_ns_of(const struct survey_member *member)
{
    const struct profile_process *process = profile_process(member->profile, 0);
    int64_t wall_ns = process->wall_ns;
    for (size_t i = 0; process_ended_by(process, END_SIGNAL) && i < member->histories.count; i++) {
        const struct list *steps = &((struct profile_history *)member->histories.items[i])->steps;
        const struct profile_history_step *last =
            steps->count ? steps->items[steps->count - 1] : NULL;
        if (last)
            wall_ns =
                higher(wall_ns, last->start_epoch_ns + last->duration_ns - process->start_epoch_ns);
    }
    return wall_ns;
}

/* Of a process that cannot be seen the gauges know nothing, so each sign of life is a loss. */
static void count_member_losses(struct metrics *metrics, struct metric_party *party,
                                const struct profile *profile, int64_t wall_ns)
{
    const struct profile_process *process = profile_process(profile, 0);
    int64_t losses = 0;
    if (process_ended_by(process, END_UNKNOWN))
        losses = profile_sum(profile_sum(process->launches, process->syncs), 1);
    for (size_t i = 0; i < profile->missed.count; i++) {
        const struct profile_missed *missed = profile->missed.items[i];
        losses = profile_sum(losses, missed->incomplete ? missed->count : 0);
    }
    int64_t now_ns = metrics->counting.now_epoch_ns;
    count_losses(party, losses,
                 party->is_final ? lower(profile_sum(process->start_epoch_ns, wall_ns), now_ns)
                                 : now_ns);
}

/* The service's file is public. A report on its tally would have only a part of others' kernels. */
static bool may_name(const struct metrics_tally *tally, int64_t uid)
{
    return !tally->is_served || uid == geteuid();
}

void metrics_visit(const struct survey_member *member, void *context)
{
    struct metrics *metrics = context;
    struct counting *counting = &metrics->counting;
    const struct profile *profile = member->profile;
    const struct profile_process *process = profile_process(profile, 0);
    struct shelf *shelf = shelf_of(&metrics->shelves, member->file->path);
    struct metric_party *party =
        new_party(metrics, shelf, member->uid, member->user, member->program);
    party->marks = present_marks(metrics, shelf, SOURCE_RECORD, member->uid, member->key);
    if (party->marks->is_closed)
        return;
    party->marks->has_ended = party->is_final = member->has_ended;
    party->is_living = member->is_running;
    struct member *kept = pool_alloc(counting->pool, sizeof *kept);
    *kept = (struct member){party, member->joint_id};
    list_append(counting->pool, &metrics->members, kept);
    for (size_t i = 0; i < profile->cuda.devices.count; i++)
        metric_gpus_add(metrics->gpus, profile->cuda.devices.items[i],
                        process->boot_id ? process->boot_id : process->host);

    struct cast cast = {counting, profile,
                        pool_array(profile->pool, profile->job.processes.count, sizeof party)};
    cast.parties[0] = party;
    lives_add(&cast, process, wall_ns_of(member), profile_is_simulated(profile));
    count_member_losses(metrics, party, profile, wall_ns_of(member));
    count_work(&cast, &member->histories);
    count_record_sharing(counting, party, profile, member->entries);
    if (!may_name(&shelf->tally, member->uid))
        return;
    count_kernels(counting, party, profile);
    count_regions(counting, party, profile);
}

void metrics_add_outsider(struct metrics *metrics, const struct survey_outsider *outsider,
                          int64_t held_ns)
{
    struct pool *pool = metrics->counting.pool;
    struct shelf *shelf = &metrics->shelves.all[0];
    struct metric_party *party =
        new_party(metrics, shelf, outsider->uid, outsider->user, outsider->program);
    struct metric_gpu *gpu = pool_alloc(pool, sizeof *gpu);
    *gpu = (struct metric_gpu){pool_text(pool, outsider->gpu_uuid), METRICS_UNKNOWN};
    party->marks = present_marks(metrics, shelf, SOURCE_OUTSIDER, outsider->uid,
                                 hash_text(outsider->key, gpu->uuid ? gpu->uuid : ""));
    party->is_living = true;
    list_append(pool, &party->gpus, gpu);
    list_append(pool, &metrics->outsiders, party);
    metric_gpus_add(metrics->gpus,
                    &(struct profile_device){.uuid = gpu->uuid, .number = outsider->gpu_number},
                    NULL);
    party_enter(party, GROUP_PROGRAM, NULL, NULL)[PROGRAM_UNPROFILED] = 1;
    int64_t *values = party_enter(party, GROUP_DEVICE, gpu, NULL);
    values[DEVICE_LIVE_BYTES] = outsider->bytes;
    values[DEVICE_HELD] =
        marks_rise(party->marks, figure_key(GROUP_DEVICE, DEVICE_HELD, 0), held_ns);
}

void metrics_add_advice(struct metrics *metrics, const struct profile *profile)
{
    saved_enter_advice(&metrics->counting, &metrics->shelves.all[0].tally.groups, profile);
}

void metrics_add_loss(struct metrics *metrics)
{
    count_lack(new_party(metrics, &metrics->shelves.all[0], PROFILE_NULL, NULL, NULL));
}

bool metrics_is_served(const struct metrics *metrics, const char *folder)
{
    return shelf_of(&metrics->shelves, folder)->tally.is_served;
}

bool metrics_have_past(const struct metrics *metrics)
{
    for (size_t i = 0; i < metrics->shelves.count; i++)
        if (metrics->shelves.all[i].tally.has_past)
            return true;
    return false;
}

static void count_survey_losses(struct metrics *metrics, const struct survey *survey)
{
    struct shelf *first = &metrics->shelves.all[0];
    if (survey->joint_is_partial)
        metrics_add_loss(metrics);
    for (size_t i = 0; i < survey->skipped.count; i++) {
        const struct survey_skip *skip = survey->skipped.items[i];
        count_lack(new_party(metrics, first, skip->uid, skip->user, NULL));
    }
    for (size_t i = 0; i < survey->remarks.count && !metrics->reader.run_id; i++) {
        const struct survey_remark *remark = survey->remarks.items[i];
        if (!remark->may_hide_work)
            continue;
        struct metric_party *party = new_party(metrics, first, remark->uid, remark->user, NULL);
        party->marks = present_marks(metrics, first, SOURCE_REMARK, remark->uid, remark->key);
        party->marks->has_ended = true;
        if (!party->marks->is_closed)
            count_losses(party, 1, lower(remark->epoch_ns, metrics->counting.now_epoch_ns));
    }
}

/* A helper such as `flock 9` may be known only by the script that started it, or by its child. */
static void name_helper(struct metric_party *party, struct job_names *jobs, int64_t id)
{
    const char *program = party->owner.program;
    struct profile_process own = {.command = {.items = (void **)&program, .count = 1}};
    const struct profile_process *job = process_is_helper(&own) ? job_of(jobs, id) : NULL;
    if (job && process_program(job) && !process_is_helper(job))
        party->owner.program = pool_text(party->groups->pool, process_program(job));
}

void metrics_count(struct metrics *metrics, const struct survey *survey)
{
    struct pool *pool = metrics->counting.pool;
    struct profile *joint = survey->joint;
    name_users(joint);
    struct cast cast = {
        &metrics->counting, joint,
        pool_array(pool, joint->job.processes.count, sizeof(struct metric_party *))};
    struct job_names *jobs = job_names(pool, joint);
    struct gpu_names gpus = gpu_names(pool, metrics->gpus);
    for (size_t i = 0; i < metrics->members.count; i++) {
        const struct member *member = metrics->members.items[i];
        if (profile_process(joint, member->joint_id))
            cast.parties[member->joint_id] = member->party;
        name_helper(member->party, jobs, member->joint_id);
        metric_gpus_label(&gpus, member->party);
    }
    for (size_t i = 0; i < metrics->outsiders.count; i++)
        metric_gpus_label(&gpus, metrics->outsiders.items[i]);
    count_waits(&cast, jobs, &gpus);
    bool is_whole = !metrics->reader.is_partial && survey->left_out_epoch_ns == PROFILE_NULL;
    count_overlaps(&cast, present_marks(metrics, &metrics->shelves.all[0], SOURCE_OVERLAPS, 0, 0),
                   is_whole && !survey->joint_is_partial && survey->skipped_count == 0);
    count_survey_losses(metrics, survey);
    lives_count(&metrics->counting);

    demangler_begin();
    for (size_t i = 0; i < metrics->shelves.count; i++) {
        struct metrics_tally *tally = &metrics->shelves.all[i].tally;
        metric_groups_settle(&tally->groups, now_s(metrics));
        if (is_whole)
            mark_book_tidy(&tally->book, survey->skipped_count + survey->private_count,
                           now_s(metrics));
    }
    demangler_end();
}

bool metrics_save(struct metrics *metrics)
{
    return shelves_save(&metrics->shelves, now_s(metrics));
}

static bool is_shown(const struct metrics_tally *tally, const struct group *group)
{
    return group->labels && !(group->kind == GROUP_ADVICE && tally->is_served) &&
           (!group_specs[group->kind].is_private || may_name(tally, group->uid));
}

void metrics_write(const struct metrics *metrics, struct text *out)
{
    struct exposition exposition = {.pool = out->pool};
    for (size_t i = 0; i < metrics->shelves.count; i++) {
        const struct metrics_tally *tally = &metrics->shelves.all[i].tally;
        /* What a new tally finds was done before, and must not pass for a rise of the moment. */
        bool starts_at_zero = metrics->reader.will_repeat && tally->has_past;
        for (size_t at = 0; at < tally->groups.all.count; at++) {
            const struct group *group = tally->groups.all.items[at];
            if (is_shown(tally, group))
                exposition_add(&exposition, group, starts_at_zero && group->is_new);
        }
    }
    exposition_write(&exposition, now_s(metrics), out);
    if (metrics->reader.is_service)
        exposition_write_gauge(
            "watch_timestamp_seconds", "When the service last read the folder, in Unix time.",
            metric_label(out->pool, "folder", metrics->shelves.all[0].folder), now_s(metrics), out);
}

bool metrics_publish(const struct metrics *metrics, const char *path)
{
    struct text text = {.pool = metrics->counting.pool};
    metrics_write(metrics, &text);
    if (save_public_file(path, &text))
        return true;
    say("cannot write %s: %s", path, strerror(errno));
    return false;
}

void metrics_close(struct metrics *metrics)
{
    shelves_close(&metrics->shelves);
}

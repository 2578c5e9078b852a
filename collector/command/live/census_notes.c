#include "command/live/census_notes.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "record/cuda.h"
#include "record/sharing.h"

enum { UUID_PREFIX = 4, SMALL_CHANGE = 16 };

struct writing {
    struct record_memory_sightings *entry;
    const struct census_occasion *occasion;
    uint64_t change_ns; /* when a change since the last census is taken to have come */
    bool is_confirmed[CENSUS_NOTES];
    bool has_changed;
};

static uint64_t latest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t reach_back_ns(uint64_t since_ns, uint64_t now_ns)
{
    return now_ns > CENSUS_REACH_NS ? latest(since_ns, now_ns - CENSUS_REACH_NS) : since_ns;
}

void census_note_verdict(struct record_memory_sightings *entry, enum census_verdict verdict,
                         uint64_t since_ns)
{
    entry->looked_ns = monotonic_ns();
    if (!entry->first_ns)
        entry->first_ns =
            verdict > CENSUS_LISTED ? since_ns : reach_back_ns(since_ns, entry->looked_ns);
    if (!entry->verdict || verdict < entry->verdict)
        entry->verdict = verdict;
}

/* A process that has used or asked about some GPUs is not short of the others. */
static bool is_of_interest(const struct record *record, const char *uuid)
{
    struct list devices =
        record_entries(record, RECORD_CUDA_DEVICE, sizeof(struct record_cuda_device));
    struct list waiters = record_entries(record, RECORD_WAITER, sizeof(struct record_waiter));
    for (size_t i = 0; i < waiters.count * WANT_MAX_GPUS; i++)
        if (((const struct record_waiter *)waiters.items[i / WANT_MAX_GPUS])
                ->answer.gpus[i % WANT_MAX_GPUS] == gpu_key(uuid))
            return true;
    for (size_t i = 0; i < devices.count; i++) {
        const char *own =
            record_name(record, ((const struct record_cuda_device *)devices.items[i])->uuid);
        if (!own || strlen(own) < UUID_PREFIX || strlen(uuid) < UUID_PREFIX ||
            strcmp(own + UUID_PREFIX, uuid + UUID_PREFIX) == 0)
            return true;
    }
    return devices.count == 0;
}

/* CENSUS_GPUS if there is no room. */
static uint16_t place_of(struct record_memory_sightings *entry, const char *uuid)
{
    uint16_t at = 0;
    while (at < CENSUS_GPUS && *entry->uuids[at] &&
           strncmp(entry->uuids[at], uuid, CENSUS_UUID_BYTES - 1) != 0)
        at++;
    if (at < CENSUS_GPUS && !*entry->uuids[at])
        snprintf(entry->uuids[at], CENSUS_UUID_BYTES, "%s", uuid);
    return at;
}

static void remember(struct record_memory_sightings *entry, const struct record_stranger *who,
                     uint64_t now_ns)
{
    struct record_stranger *place = entry->strangers;
    for (size_t i = 0; i < CENSUS_STRANGERS && place->pid != who->pid; i++)
        if (entry->strangers[i].pid == who->pid || entry->strangers[i].seen_ns < place->seen_ns)
            place = &entry->strangers[i];
    if (place->pid != who->pid || place->start_jiffies != who->start_jiffies)
        *place = *who;
    place->seen_ns = now_ns;
}

static struct record_census_note *open_note(struct record_memory_sightings *entry, uint16_t gpu,
                                            int32_t pid)
{
    for (size_t i = 0; i < CENSUS_NOTES && i < entry->written; i++)
        if (entry->notes[i].state == NOTE_OPEN && entry->notes[i].gpu == gpu &&
            entry->notes[i].pid == pid)
            return &entry->notes[i];
    return NULL;
}

/* The ring passes over the notes that are still open. */
static void store(struct writing *writing, struct record_census_note note)
{
    struct record_memory_sightings *entry = writing->entry;
    for (size_t tries = 0; tries < CENSUS_NOTES; tries++) {
        size_t at = entry->written++ % CENSUS_NOTES;
        struct record_census_note *slot = &entry->notes[at];
        if (slot->state == NOTE_OPEN)
            continue;
        if (slot->state != NOTE_NONE && slot->others_bytes) {
            entry->lost_ns = latest(entry->lost_ns, slot->last_ns);
            entry->lost_bytes = latest(entry->lost_bytes, slot->others_bytes);
        }
        *slot = note;
        /* Release: a report that is made meanwhile sees all of it or none. */
        __atomic_store_n(&slot->state, NOTE_OPEN, __ATOMIC_RELEASE);
        writing->is_confirmed[at] = true;
        return;
    }
}

/* Returns whether an open note said much the same, and now lasts longer. */
static bool extend(struct writing *writing, const struct record_census_note *note)
{
    struct record_census_note *open = open_note(writing->entry, note->gpu, note->pid);
    if (!open || open->last_ns < writing->change_ns)
        return false;
    uint64_t more = latest(open->others_bytes, note->others_bytes);
    uint64_t change = 2 * more - open->others_bytes - note->others_bytes;
    if (change > (writing->occasion->is_error ? 0 : more / SMALL_CHANGE))
        return false;
    open->last_ns = note->last_ns;
    writing->is_confirmed[open - writing->entry->notes] = true;
    return true;
}

static uint64_t start_of(const struct record_stranger *who, uint64_t now_ns)
{
    uint64_t age_ns = proc_age_ns(who->start_jiffies);
    return now_ns > age_ns ? now_ns - age_ns : 0;
}

static void note_gpu(struct writing *writing, const struct census_gpu *gpu, uint16_t place)
{
    uint64_t until_ns = writing->occasion->until_ns, used_bytes = (uint64_t)gpu->used_bytes;
    for (size_t i = 0; i < gpu->strangers.count; i++) {
        const struct census_user *user = gpu->strangers.items[i];
        remember(writing->entry, user->who, gpu->read_ns);
        struct record_census_note note = {
            .gpu = place,
            .pid = user->who->pid,
            .bytes = user->bytes,
            .others_bytes = user->bytes,
            .first_ns = latest(writing->change_ns, start_of(user->who, monotonic_ns())),
            .last_ns = until_ns,
        };
        if (extend(writing, &note))
            continue;
        store(writing, note);
        writing->has_changed = true;
    }
    if (gpu->used_bytes < 0)
        return;
    struct record_census_note note = {
        .gpu = place,
        .bytes = used_bytes,
        .others_bytes = used_bytes > gpu->listed_bytes ? used_bytes - gpu->listed_bytes : 0,
        .first_ns = gpu->read_ns,
        .last_ns = until_ns,
    };
    if (!extend(writing, &note))
        store(writing, note);
}

static void close_the_rest(struct writing *writing)
{
    for (size_t i = 0; i < CENSUS_NOTES && i < writing->entry->written; i++) {
        struct record_census_note *note = &writing->entry->notes[i];
        if (note->state != NOTE_OPEN || writing->is_confirmed[i])
            continue;
        note->state = NOTE_CLOSED;
        if (note->last_ns > writing->change_ns)
            note->last_ns = latest(note->first_ns, writing->change_ns);
        writing->has_changed |= note->pid != 0;
    }
}

bool census_note(struct record_memory_sightings *entry, const struct record *record,
                 const struct census *census, const struct census_occasion *occasion)
{
    if (census->failure) {
        census_note_verdict(entry, census->failure, occasion->since_ns);
        return false;
    }
    uint64_t now_ns = ((const struct census_gpu *)census->gpus.items[0])->read_ns;
    struct writing writing = {entry, occasion, .change_ns = occasion->since_ns};
    if (occasion->since_ns <= entry->read_ns)
        writing.change_ns = entry->read_ns + (latest(now_ns, entry->read_ns) - entry->read_ns) / 2;
    writing.change_ns = reach_back_ns(writing.change_ns, now_ns);
    struct stat pids;
    if (!entry->pid_namespace && stat("/proc/self/ns/pid", &pids) == 0)
        entry->pid_namespace = pids.st_ino;
    for (size_t i = 0; i < census->gpus.count; i++) {
        const struct census_gpu *gpu = census->gpus.items[i];
        uint16_t place =
            is_of_interest(record, gpu->uuid) ? place_of(entry, gpu->uuid) : CENSUS_GPUS;
        if (place == CENSUS_GPUS)
            continue;
        entry->number_keys[place] = gpu->number_key;
        note_gpu(&writing, gpu, place);
        census_note_verdict(entry, gpu->verdict, occasion->since_ns);
    }
    if (!entry->verdict)
        census_note_verdict(entry, CENSUS_REFUSED, occasion->since_ns);
    close_the_rest(&writing);
    entry->read_ns = now_ns;
    return writing.has_changed;
}

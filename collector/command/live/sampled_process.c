#include "command/live/sampled_process.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"

enum { LIFE_CHECK_NS = 10 * 1000 * 1000 };

static bool map_file(struct mapping *mapping, const char *path, size_t least_bytes)
{
    int fd = mapping_open(path);
    if (fd < 0)
        return false;
    bool is_mapped = mapping_update(mapping, fd, least_bytes);
    close(fd);
    return is_mapped;
}

void sampled_end(struct sampled_process *process)
{
    mapping_end(&process->mapping);
    mapping_end(&process->shared_window);
    pool_free(&process->pool);
    *process = (struct sampled_process){.path = process->path, .state = SAMPLED_OVER};
}

static struct record_region *find_region(void *context, uint32_t id)
{
    struct sampled_process *process = context;
    struct record_region *region = index_find(&process->regions, hash_number(0, id), NULL, NULL);
    process->is_behind |= !region;
    return region;
}

static void find_window(struct sampled_process *process, const struct record *record)
{
    const struct record_window *entry = record_first(record, RECORD_WINDOW, sizeof *entry);
    if (entry && entry->shared_file && !process->shared_window.bytes) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/" RECORD_WINDOW_FILE "%" PRIu64, process->folder,
                 entry->shared_file);
        map_file(&process->shared_window, path, sizeof(struct window_state));
    }
    process->window = process->shared_window.bytes;
    if (!process->window && entry)
        process->window = &entry->state;
}

static void index_entries(struct sampled_process *process, const struct record *record)
{
    struct list regions = record_entries(record, RECORD_REGION, sizeof(struct record_region));
    process->regions = (struct index){0};
    for (size_t i = 0; i < regions.count; i++) {
        struct record_region *region = regions.items[i];
        index_add(&process->pool, &process->regions, hash_number(0, region->id), region);
    }
    process->header = record->header;
    process->threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    process->sampling.find_region = find_region;
    process->sampling.context = process;
    process->is_behind = false;
    find_window(process, record);
}

/* A process that was killed leaves its threads marked as live. */
static bool is_gone(struct sampled_process *process, const struct record_process *identity,
                    pid_t own_pid)
{
    struct proc_state state;
    uint64_t now_ns = monotonic_ns();
    if (!process->checked_ns) {
        process->checked_ns = now_ns;
        return proc_locate(identity, own_pid, &process->pid) == PROCESS_GONE;
    }
    if (identity->flags & RECORD_PROCESS_GONE)
        return true;
    if (!process->pid || now_ns - process->checked_ns < LIFE_CHECK_NS)
        return false;
    process->checked_ns = now_ns;
    return !proc_read(process->pid, &state) || state.has_ended;
}

void sampled_refresh(struct sampled_process *process)
{
    if (process->state == SAMPLED_OVER)
        return;
    bool has_grown =
        process->state == SAMPLED_WAITING || process->header->size_bytes > process->mapping.length;
    process->state = SAMPLED_WAITING;
    pool_free(&process->pool);
    struct record record;
    if ((has_grown && !map_file(&process->mapping, process->path, sizeof(struct record_segment))) ||
        record_from_bytes(&record, &process->pool, process->mapping.bytes, process->mapping.length))
        return;

    const struct record_process *identity = record_first(&record, RECORD_PROCESS, sizeof *identity);
    if (!identity)
        return;
    if (strncmp(identity->run_id, process->run_id, sizeof identity->run_id - 1) != 0 ||
        !proc_is_local(identity) || record.header->end == RECORD_END_EXIT ||
        is_gone(process, identity, record.header->pid)) {
        sampled_end(process);
        return;
    }
    process->sampling.entry =
        (void *)record_first(&record, RECORD_SAMPLER, sizeof *process->sampling.entry);
    if (process->sampling.entry && process->sampling.entry->is_outside) {
        index_entries(process, &record);
        process->state = SAMPLED_SAMPLING;
    }
}

static bool knows_current_regions(struct sampled_process *process)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        const struct record_thread *thread = process->threads.items[i];
        uint32_t id = __atomic_load_n(&thread->region, __ATOMIC_RELAXED);
        if (id)
            find_region(process, id);
    }
    return !process->is_behind;
}

void sampled_sample(struct sampled_process *process, uint64_t elapsed_ns)
{
    if (process->state == SAMPLED_SAMPLING && !knows_current_regions(process))
        sampled_refresh(process);
    if (process->state != SAMPLED_SAMPLING || process->header->end != RECORD_END_NONE ||
        (process->window &&
         !window_word_is_open(__atomic_load_n(&process->window->word, __ATOMIC_RELAXED))))
        return;
    sampling_begin_round(&process->sampling, elapsed_ns);
    for (size_t i = 0; i < process->threads.count; i++)
        sampling_look(&process->sampling, process->threads.items[i]);
}

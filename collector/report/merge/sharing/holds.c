#include "report/merge/sharing/holds.h"

#include <string.h>

#include "base/hash.h"

bool processes_share_host(const struct profile_process *a, const struct profile_process *b)
{
    if (a->boot_id && b->boot_id)
        return strcmp(a->boot_id, b->boot_id) == 0;
    return a->host && b->host && strcmp(a->host, b->host) == 0;
}

static bool is_same_file(const void *item, const void *key)
{
    const struct locked_file *a = item, *b = key;
    return a->device == b->device && a->inode == b->inode &&
           processes_share_host(a->on_host_of, b->on_host_of);
}

struct locked_file *locked_file_of(struct locked_files *files, const struct profile_lock_span *span)
{
    struct locked_file key = {profile_process(files->profile, span->process), span->device,
                              .inode = span->inode};
    bool is_of_lock = !span->resource || strcmp(span->resource, RESOURCE_LOCK) == 0;
    if (!key.on_host_of || !is_of_lock || span->start_ns < 0 || span->duration_ns < 0)
        return NULL;
    uint64_t hash = hash_bytes((uint64_t)span->device, &span->inode, sizeof span->inode);
    struct locked_file *file = index_find(&files->index, hash, is_same_file, &key);
    if (!file) {
        file = memcpy(pool_alloc(files->scratch, sizeof key), &key, sizeof key);
        index_add(files->scratch, &files->index, hash, file);
    }
    return file;
}

static int by_start(const void *left, const void *right)
{
    const struct profile_lock_span *a = left, *b = right;
    return compare_numbers(a->start_ns, b->start_ns);
}

struct profile_lock *lock_of_span(const struct profile *profile,
                                  const struct profile_lock_span *span)
{
    return shape_find(&profile->sharing.locks, &lock_shape,
                      &(struct profile_lock){.path = span->path});
}

bool spans_share_bytes(const struct profile_lock_span *a, const struct profile_lock_span *b)
{
    return a->whole_file == b->whole_file &&
           (a->last_byte == PROFILE_NULL || a->last_byte >= b->first_byte) &&
           (b->last_byte == PROFILE_NULL || b->last_byte >= a->first_byte);
}

bool spans_conflict(const struct profile_lock_span *a, const struct profile_lock_span *b)
{
    return spans_share_bytes(a, b) && !(a->shared && b->shared);
}

bool hold_is_in_the_way(const struct profile_lock_span *hold, const struct profile_lock_span *wait)
{
    /* A thread that locks a file again, through another descriptor, waits for itself. */
    bool is_own = hold->process == wait->process && hold->tid == wait->tid;
    bool is_inside = hold->start_ns <= wait->start_ns && wait->start_ns < lock_span_end_ns(hold);
    return (!is_own || (wait->is_new_claim && is_inside)) && spans_conflict(hold, wait);
}

static void end_at_next_hold(struct locked_file *file, size_t index)
{
    struct profile_lock_span *hold = file->holds.items[index];
    int64_t end_ns = file->last_wait_ns;
    for (size_t i = index + 1; i < file->holds.count; i++) {
        const struct profile_lock_span *next = file->holds.items[i];
        if (hold_is_in_the_way(hold, next)) {
            end_ns = next->start_ns;
            break;
        }
    }
    if (end_ns > lock_span_end_ns(hold))
        hold->duration_ns = end_ns - hold->start_ns;
}

void locked_files_add(struct locked_files *files, const struct list *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        struct profile_lock_span *span = timeline->items[i];
        struct locked_file *file = locked_file_of(files, span);
        if (file && lock_span_is_hold(span))
            list_append(files->scratch, &file->holds, span);
        else if (file && lock_span_end_ns(span) > file->last_wait_ns)
            file->last_wait_ns = lock_span_end_ns(span);
    }
}

size_t first_hold_after(struct locked_files *files, struct locked_file *file, int64_t ns)
{
    if (!file->is_sorted)
        list_sort(files->scratch, &file->holds, by_start);
    file->is_sorted = true;
    size_t low = 0;
    for (size_t high = file->holds.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct profile_lock_span *)file->holds.items[middle])->start_ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t first_hold_reaching(struct locked_files *files, struct locked_file *file, int64_t ns)
{
    if (!file->latest_end_ns) {
        list_sort(files->scratch, &file->holds, by_start);
        file->latest_end_ns = pool_array(files->scratch, file->holds.count + 1, sizeof(int64_t));
        for (size_t i = 0; i < file->holds.count; i++) {
            if (((const struct profile_lock_span *)file->holds.items[i])->has_no_end)
                end_at_next_hold(file, i);
            int64_t end_ns = lock_span_end_ns(file->holds.items[i]);
            bool is_inside = i && file->latest_end_ns[i - 1] > end_ns;
            file->latest_end_ns[i] = is_inside ? file->latest_end_ns[i - 1] : end_ns;
        }
    }
    size_t low = 0;
    for (size_t high = file->holds.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (file->latest_end_ns[middle] < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#include "sharing/locks/lock_files.h"

#include <stdatomic.h>
#include <string.h>

#include "base/path.h"
#include "core/looks.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sys.h"
#include "sharing/infer/classify.h"

/* Each kind has its own share of the table, so that noise cannot crowd out a GPU lock. */
enum { MAX_NOISE = 32, MAX_UNDECIDED = 224, MAX_GPU = 512, SLOTS = 1024 };

struct lock_table {
    struct lock_file *_Atomic slots[SLOTS];
    atomic_uint noise;
    atomic_uint undecided;
    atomic_uint gpu;
    atomic_bool has_view;
};

static struct lock_table *_Atomic lock_table;
static struct lock_file overflow = {.class = LOCK_CLASS_NOISE};

static struct lock_table *get_table(void)
{
    struct lock_table *table = lock_table;
    if (table)
        return table;
    struct lock_table *made = private_alloc(sizeof *made);
    return atomic_compare_exchange_strong(&lock_table, &table, made) ? made : table;
}

static bool take_share(atomic_uint *used, unsigned limit)
{
    return *used < limit && (*used)++ < limit;
}

static struct lock_file *make_file(struct lock_table *table, const char *path,
                                   enum lock_class class)
{
    bool has_room = class == LOCK_CLASS_NOISE       ? take_share(&table->noise, MAX_NOISE)
                    : class == LOCK_CLASS_UNDECIDED ? take_share(&table->undecided, MAX_UNDECIDED)
                                                    : take_share(&table->gpu, MAX_GPU);
    size_t bytes = strlen(path) + 1;
    struct lock_file *lock = has_room ? private_alloc(sizeof *lock + bytes) : NULL;
    if (!lock)
        return NULL;
    lock->path = memcpy(lock + 1, path, bytes);
    lock->key = file_key_of(path_base_name(path));
    lock->class = class;
    return lock;
}

struct lock_file *lock_file_find(const char *path, enum lock_class class)
{
    struct lock_table *table = get_table();
    struct lock_file *made = NULL;
    for (uint32_t slot = text_hash(path); table; slot++) {
        struct lock_file *lock = table->slots[slot % SLOTS];
        if (!lock) {
            made = made ? made : make_file(table, path, class);
            if (!made)
                break;
            if (atomic_compare_exchange_strong(&table->slots[slot % SLOTS], &lock, made))
                return made;
        }
        if ((lock->class == LOCK_CLASS_NOISE) == (class == LOCK_CLASS_NOISE) &&
            strcmp(lock->path, path) == 0) {
            if (lock->class == LOCK_CLASS_UNDECIDED && lock_class_is_gpu(class))
                lock->class = class;
            return lock;
        }
    }
    if (lock_class_is_gpu(class))
        missed_add(RECORD_MISSED_COUNTS, "uses of GPU lock files beyond the first 512", 1);
    return &overflow;
}

/*
 * /proc gives a path with its symlinks resolved, but the user's may go through one, such as
 * /var/lock. So each glob is also tried as a literal path, and compared by inode.
 */
static bool is_named_by_other_path(const char *globs, const struct stat *info)
{
    unsigned length;
    char path[256];
    for (const char *glob; (glob = globs_next(&globs, &length));) {
        if (length >= sizeof path)
            continue;
        memcpy(path, glob, length);
        path[length] = '\0';
        struct stat named;
        if (sys_stat(path, &named) == 0 && named.st_dev == info->st_dev &&
            named.st_ino == info->st_ino)
            return true;
    }
    return false;
}

enum lock_class lock_class_of(const char *path, const struct stat *info)
{
    const char *locks = setting(OPTION_LOCKS)->text;
    if (globs_match(locks, path) || globs_match(setting(OPTION_LEDGER)->text, path) ||
        is_named_by_other_path(locks, info))
        return LOCK_CLASS_VARIABLE;
    if (path_is_noise(path))
        return LOCK_CLASS_NOISE;
    bool is_named = name_mentions_gpu(path_base_name(path)) || path_is_in_gpu_folder(path);
    return is_named ? LOCK_CLASS_NAME : LOCK_CLASS_UNDECIDED;
}

static void record_view(void)
{
    struct lock_table *table = lock_table;
    struct stat mounts, root;
    if (!table || atomic_exchange(&table->has_view, true) ||
        sys_stat("/proc/self/ns/mnt", &mounts) != 0 || sys_stat("/", &root) != 0)
        return;
    struct record_file_view *view = recorder_alloc(sizeof *view);
    if (!view)
        return;
    view->id = mounts.st_ino | (uint64_t)(root.st_ino & 0xfffff) << 32;
    recorder_publish(view, RECORD_FILE_VIEW, 0);
}

static struct record_lock *find_entry(struct lock_file *lock)
{
    struct record_lock *entry = lock->entry;
    if (entry)
        return entry;
    struct record_lock *made = recorder_alloc(sizeof *made);
    if (!made)
        return NULL;
    made->path = name_id(lock->path);
    made->class = lock->class;
    if (!atomic_compare_exchange_strong(&lock->entry, &entry, made))
        return entry;
    recorder_publish(made, RECORD_LOCK, offsetof(struct record_lock, attempts));
    record_view();
    return made;
}

struct record_lock *lock_file_entry(struct lock_file *lock)
{
    looks_keep_record();
    return find_entry(lock);
}

uint32_t lock_file_path_id(struct lock_file *lock)
{
    const struct record_lock *entry = lock ? find_entry(lock) : NULL;
    return entry ? entry->path : 0;
}

static void record_other(struct lock_file *lock)
{
    struct record_other_lock *entry = lock->other_entry;
    if (!entry) {
        struct record_other_lock *made = recorder_alloc(sizeof *made);
        if (!made)
            return;
        made->path = name_id(lock->path);
        made->class = lock->class;
        if (atomic_compare_exchange_strong(&lock->other_entry, &entry, made)) {
            recorder_publish(made, RECORD_OTHER_LOCK, offsetof(struct record_other_lock, attempts));
            entry = made;
        }
    }
    __atomic_fetch_add(&entry->attempts, atomic_exchange(&lock->unrecorded_attempts, 0),
                       __ATOMIC_RELAXED);
    __atomic_fetch_add(&entry->total_ns, atomic_exchange(&lock->unrecorded_ns, 0),
                       __ATOMIC_RELAXED);
    __atomic_fetch_add(&entry->polled_ns, atomic_exchange(&lock->unrecorded_polled_ns, 0),
                       __ATOMIC_RELAXED);
}

void lock_file_time_retry(struct lock_file *lock, const struct sharing_event *attempt)
{
    if (!lock->path || (attempt->kind == EVENT_WON && !lock->failed_ns))
        return;
    uint64_t failed_ns =
        atomic_exchange(&lock->failed_ns, attempt->kind == EVENT_LOST ? attempt->end_ns : 0);
    uint64_t gap_ns = ns_between(failed_ns, attempt->start_ns);
    if (failed_ns && gap_ns <= waiter_patience_ns(WAITER_BUSY))
        lock->unrecorded_polled_ns += gap_ns;
}

void lock_file_count_other(struct lock_file *lock, int64_t attempts, int64_t total_ns)
{
    lock->unrecorded_attempts += (uint64_t)attempts;
    lock->unrecorded_ns += (uint64_t)total_ns;
    if (!recorder_header())
        return;
    look_begin();
    record_other(lock);
    look_end();
}

void lock_files_record_opened(void)
{
    struct lock_table *table = lock_table;
    for (unsigned slot = 0; table && slot <= SLOTS; slot++) {
        struct lock_file *lock = slot < SLOTS ? table->slots[slot] : &overflow;
        if (lock && lock->unrecorded_attempts)
            record_other(lock);
    }
}

void lock_files_after_fork(void)
{
    if (!lock_table)
        return;
    lock_table = NULL;
    overflow.other_entry = NULL;
    overflow.unrecorded_attempts = 0;
    overflow.unrecorded_ns = 0;
}

#include "command/cli/top/folder.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/launchers.h"
#include "base/path.h"
#include "command/cli/top/trail.h"
#include "command/load/planted.h"
#include "command/machine/procfs.h"
#include "command/os/printf.h"
#include "command/records/run_ids.h"

enum {
    MOST_DEPTH = 3,
    /* For so long after an end, a parent may yet note its cause, or an exec fail. */
    SETTLING_S = 3,
    RETRY_S = 30,
    MOST_STALE_FILES = 2000,
};

struct listing {
    struct top_folder *folder;
    struct pool *pool;
    double now_s;
    struct top_files files;
    struct list all; /* of struct top_file */
};

double top_file_epoch_s(const struct record_file *file, uint64_t instant_ns)
{
    const struct record_clock *clock = &file->header.clock;
    return ((double)clock->origin_epoch_ns + ((double)instant_ns - (double)clock->origin_ns)) / 1e9;
}

static bool is_from_earlier_boot(const struct record_process *identity)
{
    struct utsname host;
    return *identity->boot_id && !proc_is_local(identity) && *proc_this_boot() &&
           uname(&host) == 0 && strcmp(host.nodename, identity->host) == 0;
}

/* Liveness comes before the record is read: a process that exits in between must not look killed.
 */
static void judge(struct top_file *entry, double written_s, double now_s)
{
    const struct record_file *file = entry->file;
    bool was_living = entry->kind == FILE_LIVING && entry->peeked_s;
    entry->kind = FILE_ENDED;
    entry->liveness = PROCESS_GONE;
    if (file->header.end != RECORD_END_NONE) {
        entry->end_s = top_file_epoch_s(file, file->header.end_ns);
    } else if (file->identity.flags & RECORD_PROCESS_GONE) {
        entry->end_s = top_file_epoch_s(file, file->identity.seen_ns);
    } else {
        if (!is_from_earlier_boot(&file->identity))
            entry->liveness = proc_locate(&file->identity, file->header.pid, &entry->pid);
        if (entry->liveness != PROCESS_GONE)
            entry->kind = FILE_LIVING;
        else
            entry->end_s = was_living ? now_s : fmax(entry->end_s, written_s);
    }
}

static void peek(struct listing *listing, struct top_file *entry)
{
    struct pool scratch = {0};
    const char *path = entry->file->path, *fault = entry->file->fault;
    struct stat info = {0};
    unsigned before = entry->kind;
    if (access(path, R_OK) != 0 && errno == EACCES) {
        entry->kind = FILE_PRIVATE;
    } else {
        *entry->file = *record_file_peek(&scratch, path);
        const char *found = entry->file->is_identified ? NULL
                            : entry->file->fault       ? entry->file->fault
                                                       : "names no process";
        entry->file->fault =
            compare_texts(found, fault) == 0 ? fault : pool_text(&listing->folder->pool, found);
        stat(path, &info);
        entry->owner = info.st_uid;
        if (is_remark(entry->file))
            entry->kind = FILE_REMARK;
        else if (found)
            entry->kind = FILE_FAULTY;
        else
            judge(entry, (double)info.st_mtime, listing->now_s);
    }
    if (entry->kind != before || !entry->peeked_s)
        entry->changed_s = entry->kind == FILE_ENDED && !entry->peeked_s
                               ? fmin(entry->end_s, listing->now_s)
                               : listing->now_s;
    entry->peeked_s = listing->now_s;
    pool_free(&scratch);
}

static bool is_due(const struct top_file *entry, double now_s)
{
    if (entry->kind == FILE_PRIVATE || entry->kind == FILE_REMARK)
        return false;
    return entry->kind == FILE_LIVING || entry->peeked_s < entry->changed_s + SETTLING_S ||
           (entry->kind == FILE_FAULTY && now_s > entry->peeked_s + RETRY_S);
}

static bool has_path(const void *entry, const void *path)
{
    return strcmp(((const struct top_file *)entry)->file->path, path) == 0;
}

static struct top_file *entry_of(struct listing *listing, const char *path)
{
    struct top_folder *folder = listing->folder;
    uint64_t hash = hash_text(0, path);
    struct top_file *entry = index_find(&folder->by_path, hash, has_path, path);
    if (!entry) {
        entry = pool_alloc(&folder->pool, sizeof *entry);
        entry->file = pool_alloc(&folder->pool, sizeof *entry->file);
        entry->file->path = pool_text(&folder->pool, path);
        index_add(&folder->pool, &folder->by_path, hash, entry);
    }
    if (is_due(entry, listing->now_s)) {
        peek(listing, entry);
        entry->is_settled = !is_due(entry, listing->now_s);
    }
    return entry;
}

/* It is replaced as the job goes on, so it is read at each look. */
static struct top_file *folded_entry(struct listing *listing, const char *path)
{
    struct top_file *entry = pool_alloc(listing->pool, sizeof *entry);
    entry->file = folded_peek(&listing->files.reader, path);
    entry->kind = entry->file->folded ? FILE_ENDED : FILE_FAULTY;
    return entry;
}

/* Its folders count too: one for each host, say. */
static void add_folder(struct listing *listing, const char *path, int depth)
{
    struct list inner = {0};
    DIR *entries = opendir(path);
    if (entries)
        folded_hold_still(&listing->files.reader, path);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char *name = pool_printf(listing->pool, "%s/%s", path, entry->d_name);
        if (strcmp(entry->d_name, FOLDED_FILE) == 0 && !has_record_magic(name))
            list_append(listing->pool, &listing->all, folded_entry(listing, name));
        else if (is_record_name(entry->d_name))
            list_append(listing->pool, &listing->all, entry_of(listing, name));
        else if (entry->d_name[0] != '.' && entry->d_type != DT_REG && depth < MOST_DEPTH &&
                 (entry->d_type == DT_DIR || !is_planted(name)))
            list_append(listing->pool, &inner, name);
    }
    if (entries)
        closedir(entries);
    for (size_t i = 0; i < inner.count; i++)
        add_folder(listing, inner.items[i], depth + 1);
}

/* `--run exp` finds exp@4711 too, unless a run has just that name: the latest, if several. */
static struct index chosen_files(struct pool *pool, const struct list *files, const char *run_id)
{
    struct list runs = recorded_runs(pool, files);
    const struct recorded_run *found = NULL;
    for (size_t i = 0; i < runs.count; i++) {
        const struct recorded_run *run = runs.items[i];
        if (run_id_is_within(run_id, *run->name ? run->name : "unnamed") ||
            (!found && launcher_job_extends(run->name, run_id)))
            found = run;
    }
    struct index chosen = {0};
    for (size_t i = 0; found && i < found->files.count; i++)
        index_add(pool, &chosen, (uintptr_t)found->files.items[i], found->files.items[i]);
    return chosen;
}

static uint64_t record_key(const struct record_file *file)
{
    uint64_t key = hash_number(hash_text(0, file->identity.boot_id), file->header.clock.origin_ns);
    return hash_number(key, (uint64_t)file->header.pid);
}

/* A stub gives way to the record that it stands for, and a copy to one that has ended. */
static bool is_better_copy(const struct top_file *a, const struct top_file *b)
{
    return is_stub(a->file) != is_stub(b->file) ? is_stub(b->file) : a->end_s > b->end_s;
}

static int latest_first(const void *left, const void *right)
{
    const struct top_file *a = left, *b = right;
    return (a->end_s < b->end_s) - (a->end_s > b->end_s);
}

static void sort_out(struct listing *listing)
{
    struct pool *pool = listing->pool;
    struct top_files *files = &listing->files;
    struct list records = {0};
    struct index best = {0}, by_file = {0};
    for (size_t i = 0; i < listing->all.count; i++) {
        struct top_file *entry = listing->all.items[i];
        files->private_count += entry->kind == FILE_PRIVATE;
        if (entry->kind == FILE_FAULTY)
            list_append(pool, &files->faulty, entry);
        if (entry->kind != FILE_LIVING && entry->kind != FILE_ENDED)
            continue;
        void **copy = index_find(&best, record_key(entry->file), NULL, NULL);
        if (!copy)
            index_add(pool, &best, record_key(entry->file), &listing->all.items[i]);
        else if (is_better_copy(entry, *copy))
            *copy = entry;
        if (copy)
            listing->all.items[i] = NULL;
    }
    for (size_t i = 0; i < listing->all.count; i++) {
        struct top_file *entry = listing->all.items[i];
        if (entry && (entry->kind == FILE_LIVING || entry->kind == FILE_ENDED)) {
            list_append(pool, &records, entry->file);
            index_add(pool, &by_file, (uintptr_t)entry->file, entry);
        }
    }
    folded_drop_leftovers(&files->reader, &records);
    const char *run_id = listing->folder->run_id;
    struct index chosen = run_id ? chosen_files(pool, &records, run_id) : (struct index){0};
    for (size_t i = 0; i < records.count; i++) {
        struct top_file *entry = index_find(&by_file, (uintptr_t)records.items[i], NULL, NULL);
        entry->is_chosen = !run_id || index_find(&chosen, (uintptr_t)entry->file, NULL, NULL);
        list_append(pool, entry->kind == FILE_LIVING ? &files->living : &files->ended, entry);
    }
    list_sort(pool, &files->ended, latest_first);
}

struct top_files top_folder_list(struct top_folder *folder, struct pool *pool, double now_s)
{
    if (folder->by_path.count > 2 * folder->last_count + MOST_STALE_FILES) {
        pool_free(&folder->pool);
        folder->by_path = (struct index){0};
    }
    struct listing listing = {folder, pool, now_s, .files.reader.pool = pool};
    for (size_t i = 0; i < folder->count; i++)
        add_folder(&listing, folder->paths[i], 0);
    folder->last_count = listing.all.count;
    sort_out(&listing);
    return listing.files;
}

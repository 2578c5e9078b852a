#include "command/job/watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/path.h"
#include "command/live/holders.h"
#include "command/live/keepers.h"
#include "command/live/live_record.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "command/records/run_ids.h"

#define COPY_INTERVAL_NS UINT64_C(10000000000)

/* A file that cannot be identified may still be in the making, so it gets several tries. */
enum { MAX_TRIES = 10 };

struct name {
    const char *text;
    int tries;
    ino_t stub;      /* the inode of the stub that has this name, or 0 */
    bool is_earlier; /* it was there before the job, or is otherwise not to be read */
    bool is_folded;  /* and removed */
    bool is_listed;  /* watch_files has found it */
};

struct status {
    int wait_status;
    uint64_t when_ns;
};

static bool has_text(const void *name, const void *text)
{
    return strcmp(((const struct name *)name)->text, text) == 0;
}

static struct name *name_of(struct watch *watch, const char *text)
{
    uint64_t hash = hash_text(0, text);
    struct name *name = index_find(&watch->names.by_key, hash, has_text, text);
    if (!name) {
        name = pool_alloc(&watch->pool, sizeof *name);
        name->text = pool_text(&watch->pool, text);
        index_add(&watch->pool, &watch->names.by_key, hash, name);
        list_append(&watch->pool, &watch->names, name);
    }
    return name;
}

void watch_start(struct watch *watch, const struct setup *setup)
{
    *watch = (struct watch){.setup = setup};
    /* Only there are workers summed, after which one that NVML listed could not be recognised. */
    if (setup->dir && setup->dir_is_temporary)
        watch->memory.own_folder = path_base_name(setup->spool ? setup->spool : setup->dir);
    struct list paths = {0};
    if (setup->dir)
        list_record_paths(&watch->pool, setup->dir, &paths);
    for (size_t i = 0; i < paths.count; i++)
        name_of(watch, path_base_name(paths.items[i]))->is_earlier = true;
    /* This job's own, or that of a `gpuprof run` around it. */
    name_of(watch, FOLDED_FILE)->is_earlier = true;
}

static bool is_ours(const struct watch *watch, const struct record_file *file)
{
    return watch->setup->dir_is_temporary ||
           run_id_belongs_to(file->identity.run_id, watch->setup->run_id);
}

/* A process of the job may have lost the run id. In a shared folder, most never had one. */
static bool may_be_ours(const struct watch *watch, const struct record_file *file)
{
    return !*file->identity.run_id && !watch->setup->dir_is_shared;
}

static bool copy(struct watch *watch, struct live_record *live)
{
    if (!live->identity)
        return false;
    /* A process whose file could not grow has delivered all of its record itself. */
    const struct record_header *header = live->record.header;
    if ((header->flags & RECORD_SPILLED) && (header->flags & RECORD_DELIVERED))
        return true;
    if (live_record_copy(live, watch->setup->dir))
        return true;
    if (!watch->copy_failed)
        say("cannot copy record files to %s: %s", watch->setup->dir, strerror(errno));
    watch->copy_failed = true;
    return false;
}

static int wait_status_of(const struct watch *watch, const struct live_record *live)
{
    const struct record_file *file = live->file;
    pid_t pid = live->pid ? live->pid : file->header.pid;
    const struct status *status = index_find(&watch->statuses, (uint64_t)pid, NULL, NULL);
    bool pid_is_ours = live->pid || proc_shares_our_pids(&file->identity);
    if (status && pid_is_ours && status->when_ns >= file->header.clock.origin_ns)
        return status->wait_status;
    return live_record_wait_status(live);
}

static void retire(struct watch *watch, struct live_record *live, uint64_t now_ns)
{
    live_record_mark_gone(live, wait_status_of(watch, live), now_ns);
    memory_watch_last_call(&watch->memory, live);
    /* Copy again if we ever did: our older copy may have overwritten the process's final one. */
    bool needs_copy = live->is_copied || access(live->file->path, F_OK) == 0;
    if (watch->setup->spool && needs_copy && copy(watch, live))
        unlink(live->file->path);
    live_record_close(live);
}

static void copy_all(struct watch *watch)
{
    for (size_t i = 0; watch->setup->spool && i < watch->open.count; i++)
        copy(watch, watch->open.items[i]);
    watch->next_copy_ns = monotonic_ns() + COPY_INTERVAL_NS;
}

/* Looks at one open record. False if nothing is left to note in it, and it has been closed. */
static bool follow(struct watch *watch, struct live_record *live)
{
    uint64_t now_ns = monotonic_ns();
    watch->gpu_calls -= live->gpu_calls;
    bool was_gone = live->is_gone, is_readable = live_record_look(live, now_ns);
    watch->gpu_calls += live->gpu_calls;
    if (live->is_gone && !was_gone && is_readable)
        keepers_find_heirs(live);
    if (live->is_gone && is_readable && keepers_watch(live)) {
        live_record_mark_gone(live, wait_status_of(watch, live), now_ns);
        /* What is noted from now on is not in the copy that the process made of its spool file. */
        live->is_copied = true;
        return true;
    }
    if (live->is_gone) {
        retire(watch, live, now_ns);
        watch->ended++;
        return false;
    }
    watch->is_blind |= live->file->header.flags & RECORD_SPILLED;
    watch->waiting += live->is_waiting && live->pid;
    if (is_readable)
        list_append(&watch->pool, &watch->running, live);
    return true;
}

static void meet(struct watch *watch, const char *folder, const struct dirent *entry)
{
    const char *text = entry->d_name;
    struct name *name = name_of(watch, text);
    /* A process with a spool of its own replaces its stub by the record as it exits. */
    if (name->stub && name->stub != entry->d_ino && watch->setup->dir_is_temporary)
        *name = (struct name){.text = name->text};
    if (name->is_earlier || name->tries >= MAX_TRIES)
        return;
    name->tries++;
    struct record_file *file =
        record_file_peek(&watch->pool, pool_printf(&watch->pool, "%s/%s", folder, text));
    if (!file->is_identified && !file->is_foreign) {
        watch->is_blind |= file->fault != NULL;
        return;
    }
    name->tries = MAX_TRIES;
    if (file->is_foreign)
        return;
    if (is_remark(file)) {
        watch->is_blind |= is_ours(watch, file) && (file->header.flags & RECORD_REMARK_OF_WORK);
        return;
    }
    name->stub = is_stub(file) ? entry->d_ino : 0;
    struct live_record *live =
        is_ours(watch, file) && !is_stub(file) ? live_record_open(&watch->pool, file) : NULL;
    watch->is_blind |= !live && (is_ours(watch, file) || may_be_ours(watch, file));
    if (live) {
        list_append(&watch->pool, &watch->all, live);
        if (follow(watch, live))
            list_append(&watch->pool, &watch->open, live);
    }
}

static void meet_new_files(struct watch *watch)
{
    const char *folder = watch->setup->spool ? watch->setup->spool : watch->setup->dir;
    DIR *entries = folder ? opendir(folder) : NULL;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (is_record_name(entry->d_name))
            meet(watch, folder, entry);
    if (entries)
        closedir(entries);
    else
        watch->is_blind = true;
}

void watch_look(struct watch *watch)
{
    watch->look_ns = monotonic_ns();
    size_t kept = 0;
    watch->running.count = watch->waiting = watch->ended = 0;
    for (size_t i = 0; i < watch->open.count; i++)
        if (follow(watch, watch->open.items[i]))
            watch->open.items[kept++] = watch->open.items[i];
    watch->open.count = kept;
    meet_new_files(watch);
    holders_watch(&watch->running);
    memory_watch_step(&watch->memory, &watch->running);
    if (watch->look_ns >= watch->next_copy_ns)
        copy_all(watch);
}

void watch_forget_folded(struct watch *watch)
{
    for (size_t i = 0; i < watch->all.count; i++) {
        const struct live_record *live = watch->all.items[i];
        if (live->fate != LIVE_FOLDED)
            continue;
        struct name *name = name_of(watch, path_base_name(live->file->path));
        name->is_earlier = true;
        name->is_folded = access(live->file->path, F_OK) != 0;
    }
    struct watch old = *watch;
    watch->pool = (struct pool){0};
    watch->names = watch->all = watch->open = watch->running = (struct list){0};
    watch->statuses = (struct index){0};
    for (size_t i = 0; i < old.names.count; i++) {
        struct name name = *(struct name *)old.names.items[i];
        if (name.is_folded)
            continue;
        struct name *moved = name_of(watch, name.text);
        name.text = moved->text;
        *moved = name;
    }
    for (size_t i = 0; i < old.all.count; i++) {
        if (((const struct live_record *)old.all.items[i])->fate == LIVE_FOLDED)
            continue;
        struct live_record *live = live_record_move(&watch->pool, old.all.items[i]);
        list_append(&watch->pool, &watch->all, live);
        if (live->fd >= 0)
            list_append(&watch->pool, &watch->open, live);
    }
    pool_free(&old.pool);
}

void watch_reaped(struct watch *watch, pid_t pid, int wait_status)
{
    struct status *status = index_find(&watch->statuses, (uint64_t)pid, NULL, NULL);
    if (!status) {
        status = pool_alloc(&watch->pool, sizeof *status);
        index_add(&watch->pool, &watch->statuses, (uint64_t)pid, status);
    }
    *status = (struct status){wait_status, monotonic_ns()};
}

bool was_torn_down(int64_t signal, uint64_t death_ns, uint64_t now_ns)
{
    if (signal == SIGKILL)
        return now_ns - death_ns < TEARDOWN_NS;
    return signal_may_dismiss(signal);
}

static void store_flags(struct watch *watch, const struct record_file *file)
{
    const char *path =
        pool_printf(&watch->pool, "%s/%s", watch->setup->dir, path_base_name(file->path));
    int fd = file->identity_offset ? open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (fd < 0)
        return;
    if (lseek(fd, (off_t)(file->identity_offset + offsetof(struct record_process, flags)),
              SEEK_SET) > 0)
        write_all(fd, &file->identity.flags, sizeof file->identity.flags);
    close(fd);
}

void watch_dismiss(struct watch *watch)
{
    uint64_t now_ns = monotonic_ns();
    for (size_t i = 0; i < watch->all.count; i++) {
        struct live_record *live = watch->all.items[i];
        struct record_file *file = live->file;
        if (file->header.end != RECORD_END_NONE)
            continue;
        if (live->identity) {
            live->identity->flags |= RECORD_PROCESS_DISMISSED;
        } else if (was_torn_down(file->identity.signal, file->identity.seen_ns, now_ns)) {
            file->identity.flags |= RECORD_PROCESS_DISMISSED;
            store_flags(watch, file);
        }
    }
}

static void add_files(struct watch *watch, struct pool *pool, const char *folder,
                      struct list *files)
{
    struct list paths = {0};
    if (folder && !list_record_paths(pool, folder, &paths))
        say("cannot read the folder %s: %s", folder, strerror(errno));
    for (size_t i = 0; i < paths.count; i++) {
        struct name *name = name_of(watch, path_base_name(paths.items[i]));
        if (name->is_earlier)
            continue;
        struct record_file *file = record_file_peek(pool, paths.items[i]);
        if (file->is_foreign)
            continue;
        name->is_listed = true;
        if (!file->is_identified || is_ours(watch, file))
            list_append(pool, files, file);
        else
            watch->unmarked += may_be_ours(watch, file);
    }
}

struct list watch_files(struct watch *watch, struct pool *pool)
{
    struct list files = {0};
    memory_watch_end(&watch->memory);
    copy_all(watch);
    add_files(watch, pool, watch->setup->dir, &files);
    if (watch->copy_failed)
        add_files(watch, pool, watch->setup->spool, &files);
    for (size_t i = 0; i < watch->all.count; i++) {
        const struct live_record *live = watch->all.items[i];
        watch->removed += !name_of(watch, path_base_name(live->file->path))->is_listed;
    }
    return files;
}

struct list watch_other_files(struct watch *watch, struct pool *pool)
{
    struct list paths = {0}, files = {0};
    if (watch->setup->dir && !watch->setup->dir_is_temporary)
        list_record_paths(pool, watch->setup->dir, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct record_file *file = record_file_peek(pool, paths.items[i]);
        if (name_of(watch, path_base_name(paths.items[i]))->is_earlier || !is_ours(watch, file))
            list_append(pool, &files, file);
    }
    return files;
}

void watch_end(struct watch *watch)
{
    memory_watch_end(&watch->memory);
    for (size_t i = 0; i < watch->open.count; i++) {
        struct live_record *live = watch->open.items[i];
        if (live->identity && watch->setup->dir_is_temporary)
            __atomic_fetch_or((uint32_t *)&live->record.header->flags, RECORD_RELEASED,
                              __ATOMIC_RELAXED);
        live_record_close(live);
    }
    pool_free(&watch->pool);
}

#include "command/load/folded.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/mappable.h"
#include "base/path.h"
#include "command/load/fields.h"
#include "command/load/planted.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/json/json.h"

#define FOLDED_FORMAT "gpuprof-folded"
#define LOCK_FILE ".folding"

/* A `gpuprof run` that holds the lock for longer than this is suspended, and changes nothing. */
enum { LOCK_TRIES = 5000, LOCK_PAUSE_US = 1000 };

struct folded {
    const char *format;
    struct list records; /* of const char *: the names of those that were taken in last */
    struct profile *profile;
};

/* A copy of the shape in which no field is hidden. */
static const struct shape *in_full(struct pool *pool, const struct shape *shape)
{
    size_t count = 0;
    while (shape->fields[count].key)
        count++;
    struct field *fields = pool_array(pool, count + 1, sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        fields[i] = shape->fields[i];
        fields[i].hidden = false;
        fields[i].shape = fields[i].shape ? in_full(pool, fields[i].shape) : NULL;
        /* A child may take back an op that its script's record has counted. */
        if (shape == &sharing_shape && fields[i].offset == offsetof(struct profile_sharing, ops))
            fields[i].kind = FIELD_NUMBER;
    }
    struct shape *copy = pool_alloc(pool, sizeof *copy);
    *copy = (struct shape){shape->name, shape->size, fields, shape->finish};
    return copy;
}

static const struct field folded_fields[] = {
    {"format", offsetof(struct folded, format), .kind = FIELD_TEXT},
    {"records", offsetof(struct folded, records), .kind = FIELD_TEXTS},
    {"profile", offsetof(struct folded, profile), FIELD_OPTIONAL, .shape = &profile_shape},
    {0},
};

static const struct shape folded_shape = {"folded", sizeof(struct folded), folded_fields, NULL};

static int open_lock(const char *folder, int flags)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/" LOCK_FILE, folder) >= PATH_MAX || is_planted(path))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags, 0600);
}

/* By system call, so that a reader which is itself profiled does not record the lock. */
static bool try_lock(int fd, int kind)
{
    return syscall(SYS_flock, fd, kind | LOCK_NB) == 0;
}

bool folded_prepare(const char *folder)
{
    int fd = open_lock(folder, O_CREAT);
    return fd >= 0 && close(fd) == 0;
}

int folded_try_lock(const char *folder)
{
    /* Whatever cleans TMPDIR may have removed the file. */
    int fd = open_lock(folder, O_CREAT);
    if (fd < 0 || try_lock(fd, LOCK_EX) || errno != EWOULDBLOCK)
        return fd;
    close(fd);
    return -1;
}

size_t folded_save(const char *folder, const struct profile *profile, const struct list *files)
{
    struct pool pool = {0};
    struct folded folded = {FOLDED_FORMAT, .profile = (struct profile *)profile};
    for (size_t i = 0; i < files->count; i++)
        list_append(&pool, &folded.records,
                    (void *)path_base_name(((const struct record_file *)files->items[i])->path));
    struct text json = {.pool = &pool};
    json_write(&json, in_full(&pool, &folded_shape), &folded);

    char *draft = pool_printf(&pool, "%s/.folded-XXXXXX", folder);
    int fd = mkostemp(draft, O_CLOEXEC);
    /* Without reserved blocks, ext4 would write the file to the disk at each rename. */
    bool is_saved = fd >= 0 && mappable_reserve(fd, 0, (off_t)json.length) == 0 &&
                    write_all(fd, json.bytes, json.length);
    is_saved &= fd >= 0 && close(fd) == 0;
    is_saved = is_saved && rename(draft, pool_printf(&pool, "%s/" FOLDED_FILE, folder)) == 0;
    if (fd >= 0 && !is_saved)
        unlink(draft);
    pool_free(&pool);
    return is_saved ? json.length : 0;
}

void folded_hold_still(struct folded_reader *reader, const char *folder)
{
    int *fd = pool_alloc(reader->pool, sizeof *fd);
    *fd = open_lock(folder, 0);
    if (*fd < 0)
        return;
    list_append(reader->pool, &reader->locks, fd);
    for (int i = 0; i < LOCK_TRIES && !try_lock(*fd, LOCK_SH) && errno == EWOULDBLOCK; i++)
        usleep(LOCK_PAUSE_US);
}

void folded_let_go(struct folded_reader *reader)
{
    while (reader->locks.count > 0)
        close(*(int *)reader->locks.items[--reader->locks.count]);
}

/* What finishing a profile takes for granted, since merging a record ensures it. */
static bool is_sound(const struct profile *profile)
{
    bool is_sound = profile->job.processes.count > 0;
    for (size_t i = 0; i < profile->job.processes.count; i++)
        is_sound &= profile_process(profile, (int64_t)i)->id == (int64_t)i;
    for (size_t i = 0; i < profile->annotations.backtraces.count; i++) {
        const struct profile_backtrace *backtrace = profile->annotations.backtraces.items[i];
        is_sound &= (uint64_t)backtrace->depth <= backtrace->frames.count;
        for (size_t at = 0; at < backtrace->frames.count; at++)
            is_sound &= ((const struct profile_frame *)backtrace->frames.items[at])->object != NULL;
    }
    for (size_t i = 0; i < profile->sharing.sightings.count; i++) {
        const struct profile_sighting *sighting = profile->sharing.sightings.items[i];
        is_sound &= sighting->first_ns >= 0 && sighting->last_ns >= sighting->first_ns;
    }
    return is_sound;
}

static const char *read_folded(struct pool *pool, const char *path, struct folded *folded)
{
    struct pool scratch = {0};
    struct text content = {.pool = &scratch};
    const char *fault = pool_text(pool, file_read(&content, path, RECORD_FILE_MAX_BYTES));
    json_t *root = fault ? NULL : json_loadb(text_string(&content), content.length, 0, NULL);
    json_t *processes = json_object_get(json_object_get(root, "profile"), "processes");
    struct field_reader reader = {pool, .process_count = (int64_t)json_array_size(processes)};
    bool is_read = root && read_fields(&reader, in_full(&scratch, &folded_shape), root, folded);
    json_decref(root);
    pool_free(&scratch);
    if (fault)
        return fault;
    if (!is_read || strcmp(folded->format, FOLDED_FORMAT) != 0 || !folded->profile ||
        !is_sound(folded->profile))
        return "is corrupt";
    folded->profile->pool = pool;
    return folded->profile->version > PROFILE_VERSION ? "is from a newer gpuprof" : NULL;
}

/* Enough for the file to be put with its run, and for a second copy of it to be known. */
static void identify(struct record_file *file)
{
    const struct profile_process *latest = profile_process(file->folded, 0);
    for (size_t i = 1; i < file->folded->job.processes.count; i++)
        if (profile_process(file->folded, (int64_t)i)->start_ns > latest->start_ns)
            latest = profile_process(file->folded, (int64_t)i);
    uint64_t start_ns = (uint64_t)latest->start_ns;
    file->header.clock.origin_ns = file->header.end_ns = file->identity.start_ns = start_ns;
    file->header.clock.origin_epoch_ns = (uint64_t)latest->start_epoch_ns;
    file->header.end = RECORD_END_EXIT;
    file->identity.rank = -1;
    snprintf(file->identity.run_id, sizeof file->identity.run_id, "%s",
             latest->run_id ? latest->run_id : "");
    file->is_identified = true;
}

struct record_file *folded_peek(struct folded_reader *reader, const char *path)
{
    struct pool *pool = reader->pool;
    if (strcmp(path_base_name(path), FOLDED_FILE) != 0 || is_planted(path) ||
        has_record_magic(path))
        return record_file_peek(pool, path);
    struct folded folded = {0};
    struct record_file *file = pool_alloc(pool, sizeof *file);
    file->path = path;
    file->fault = read_folded(pool, path, &folded);
    if (file->fault)
        return file;
    file->folded = folded.profile;
    identify(file);
    for (size_t i = 0; i < folded.records.count; i++)
        index_add(pool, &reader->taken_in, hash_text(0, folded.records.items[i]),
                  folded.records.items[i]);
    return file;
}

static bool is_text(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

void folded_drop_leftovers(const struct folded_reader *reader, struct list *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *name = path_base_name(((const struct record_file *)files->items[i])->path);
        if (!index_find(&reader->taken_in, hash_text(0, name), is_text, name))
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
}

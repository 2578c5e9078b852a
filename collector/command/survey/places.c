#include "command/survey/places.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/printf.h"

/* Linux has it from 5.8 on. A user's FUSE mount could give its files any owner, or never answer. */
#ifndef STATX_ATTR_MOUNT_ROOT
#define STATX_ATTR_MOUNT_ROOT 0x2000
#endif

enum { BLOCK_BYTES = 512 };

static int64_t epoch_ns(struct statx_timestamp time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

static bool describe(int fd, const char *name, struct survey_place *place)
{
    struct statx info;
    int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC;
    if (statx(fd, name, flags, STATX_BASIC_STATS, &info) != 0)
        return false;
    place->device = (uint64_t)info.stx_dev_major << 32 | info.stx_dev_minor;
    place->inode = info.stx_ino;
    place->size_bytes = info.stx_size;
    place->stored_bytes = info.stx_blocks * BLOCK_BYTES;
    place->written_epoch_ns = epoch_ns(info.stx_mtime);
    place->changed_epoch_ns = epoch_ns(info.stx_ctime);
    place->uid = info.stx_uid;
    place->kind = info.stx_attributes & STATX_ATTR_MOUNT_ROOT ? PLACE_MOUNT
                  : S_ISREG(info.stx_mode)                    ? PLACE_FILE
                  : S_ISDIR(info.stx_mode)                    ? PLACE_FOLDER
                                                              : PLACE_OTHER;
    return true;
}

static int fail(int fd, int error)
{
    if (fd >= 0)
        close(fd);
    errno = error;
    return -1;
}

struct folder *places_add_root(struct places *places, struct pool *pool, const char *path)
{
    struct folder *folder = pool_alloc(pool, sizeof *folder);
    folder->place.name = path;
    folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->fd < 0 || !describe(folder->fd, "", &folder->place)) {
        fail(folder->fd, errno);
        return NULL;
    }
    list_append(pool, &places->roots, folder);
    return folder;
}

static void close_inner(struct places *places)
{
    if (places->inner) {
        close(places->inner->fd);
        places->inner->fd = -1;
    }
    places->inner = NULL;
}

int folder_fd(struct places *places, struct folder *folder)
{
    if (folder->fd >= 0)
        return folder->fd;
    int outer = folder_fd(places, folder->place.folder);
    if (outer < 0)
        return -1;
    struct survey_place now;
    int fd = openat(outer, folder->place.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || !describe(fd, "", &now))
        return fail(fd, errno == ENOTDIR || errno == ELOOP ? ENOENT : errno);
    if (now.device != folder->place.device || now.inode != folder->place.inode)
        return fail(fd, ENOENT);
    close_inner(places);
    places->inner = folder;
    return folder->fd = fd;
}

DIR *folder_entries(struct places *places, struct folder *folder)
{
    int fd = folder_fd(places, folder);
    fd = fd < 0 ? fd : openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries)
        fail(fd, errno);
    return entries;
}

bool place_look(struct places *places, struct survey_place *place)
{
    int fd = folder_fd(places, place->folder);
    return fd >= 0 && describe(fd, place->name, place);
}

/* Where the name changes hands between the look and the opening, the flags keep that harmless. */
int place_open(struct places *places, struct survey_place *place)
{
    if (!place_look(places, place))
        return -1;
    if (place->kind != PLACE_FILE)
        return fail(-1, ENOENT);
    int fd = openat(place->folder->fd, place->name,
                    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || !describe(fd, "", place))
        return fail(fd, errno == ELOOP ? ENOENT : errno);
    return place->kind == PLACE_FILE ? fd : fail(fd, ENOENT);
}

const char *place_path(struct pool *pool, const struct survey_place *place)
{
    if (!place->folder)
        return place->name;
    const char *folder = place_path(pool, &place->folder->place);
    return pool_printf(pool, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                       place->name);
}

void places_end(struct places *places)
{
    close_inner(places);
    for (size_t i = 0; i < places->roots.count; i++)
        close(((const struct folder *)places->roots.items[i])->fd);
    *places = (struct places){0};
}

/*
 * Names in folders that others can write to. Each is reached from a descriptor of the folder that
 * was asked for, one name at a time, and never through a link or a mount point.
 */
#ifndef COMMAND_SURVEY_PLACES_H
#define COMMAND_SURVEY_PLACES_H

#include <dirent.h>
#include <sys/types.h>

#include "base/list.h"

/* A name, and what had it when it was last looked at. */
struct survey_place {
    struct folder *folder; /* NULL for a folder that was asked for, whose name is a path */
    const char *name;
    uint64_t device;
    uint64_t inode;
    uint64_t size_bytes;
    uint64_t stored_bytes; /* less than its size, if it has holes or is compressed */
    int64_t written_epoch_ns;
    int64_t changed_epoch_ns; /* unlike the other, this is never what its owner chose */
    uid_t uid;
    enum { PLACE_OTHER, PLACE_FILE, PLACE_FOLDER, PLACE_MOUNT } kind;
};

struct folder {
    struct survey_place place;
    int fd; /* -1 while it is closed */
    bool has_claims_read;
    struct index claims; /* kept by removal.c */
};

/* All zeroes is a start. */
struct places {
    struct list roots;    /* of struct folder; these stay open */
    struct folder *inner; /* the one subfolder that is open */
};

/* These three set errno where they fail. */
struct folder *places_add_root(struct places *places, struct pool *pool, const char *path);

/* The descriptor lasts until the next call for another folder. */
int folder_fd(struct places *places, struct folder *folder);
DIR *folder_entries(struct places *places, struct folder *folder);

/* Fills in the rest from `folder` and `name`, without opening it. False sets errno. */
bool place_look(struct places *places, struct survey_place *place);

/*
 * Opens a regular file for reading, without blocking, and fills in the place anew from the
 * descriptor. -1 sets errno, to ENOENT if the name is no longer that of a regular file.
 */
int place_open(struct places *places, struct survey_place *place);

const char *place_path(struct pool *pool, const struct survey_place *place);

void places_end(struct places *places);

#endif

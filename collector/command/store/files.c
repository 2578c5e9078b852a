#include "command/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "command/os/clock.h"
#include "command/os/files.h"
#include "command/os/say.h"
#include "command/survey/survey.h"

#define PRIVATE_FOLDER ".watch"
#define LOCK_FILE PRIVATE_FOLDER "/lock"

enum {
    PUBLIC_MODE = 0644,
    LONGEST_LOG_BYTES = 16 << 20,
    SHM_LOCKS_BYTE = 120, /* where SQLite's locks lie in the -shm file */
    SHM_LOCKS = 8,
    APPLICATION_ID_BYTE = 68,
};

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const struct store *store, const char *subfolder, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", store->folder, subfolder, name);
    return path;
}

static bool fail(struct store *store, const char *what)
{
    database_fail(store, SQLITE_IOERR, "cannot be %s: %s", what, strerror(errno));
    return false;
}

static struct stat look_at(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 ? info : (struct stat){0};
}

/*
 * Looks at one of our names. What another user has put there is not ours to remove, so it is
 * renamed, and the name is then free. False sets errno.
 */
static bool inspect(const struct store *store, const char *name, mode_t type, struct stat *info)
{
    struct stat folder;
    struct path path = path_in(store, "", name);
    *info = look_at(path.text);
    if (stat(store->folder, &folder) != 0)
        return false;
    bool is_ours = (info->st_mode & S_IFMT) == type && is_trusted_owner(info, &folder) &&
                   (info->st_nlink == 1 || type == S_IFDIR || strcmp(name, STORE_FILE) == 0);
    if (is_ours || !info->st_mode)
        return true;
    char aside[NAME_MAX];
    snprintf(aside, sizeof aside, "%s.untrusted-%" PRIu64, name, clock_ns(CLOCK_REALTIME));
    errno = EPERM;
    bool may_rename = geteuid() == 0 || geteuid() == folder.st_uid;
    bool is_renamed = may_rename && rename(path.text, path_in(store, "", aside).text) == 0;
    say("%s %s, so it cannot be trusted; %s%s", path.text,
        is_trusted_owner(info, &folder) ? "is a link or the wrong kind of file"
                                        : "belongs to another user",
        is_renamed ? "it is now " : "remove it, or run as the folder's owner",
        is_renamed ? aside : "");
    *info = (struct stat){0};
    return is_renamed;
}

/* What root makes must not lock out a service that runs as the folder's owner. */
static bool hand_over(const struct store *store, int fd, mode_t mode)
{
    struct stat folder;
    if (geteuid() == 0 && stat(store->folder, &folder) == 0 && folder.st_uid != 0 &&
        fchown(fd, folder.st_uid, folder.st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return false;
    return fchmod(fd, mode) == 0;
}

static int open_lock(const struct store *store)
{
    struct stat info, folder;
    struct path path = path_in(store, "", PRIVATE_FOLDER);
    if (!inspect(store, PRIVATE_FOLDER, S_IFDIR, &info) ||
        (!info.st_mode && mkdir(path.text, 0700) != 0 && errno != EEXIST))
        return -1;
    int private = open(path.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), fd = -1;
    if (private < 0)
        return -1;
    errno = EPERM;
    if (fstat(private, &info) == 0 && stat(store->folder, &folder) == 0 &&
        is_trusted_owner(&info, &folder) && hand_over(store, private, 0700))
        fd = openat(private, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    int error = errno;
    if (fd >= 0)
        hand_over(store, fd, 0600);
    close(private);
    errno = error;
    return fd;
}

/* A service takes in its subfolders, so a second one there would count their processes again. */
static bool is_watched_from_above(const struct store *store)
{
    char above[PATH_MAX], shm[PATH_MAX + NAME_MAX];
    struct stat own, folder;
    if (!realpath(store->folder, above) || stat(above, &own) != 0)
        return false;
    for (int up = 0; up < SURVEY_DEPTH; up++) {
        char *slash = strrchr(above, '/');
        if (slash == above || slash[1] == '.')
            return false;
        *slash = '\0';
        snprintf(shm, sizeof shm, "%s/%s", above, store_file_names[FILE_SHM]);
        struct stat file = look_at(shm);
        if (stat(above, &folder) != 0 || folder.st_dev != own.st_dev)
            return false;
        if (S_ISREG(file.st_mode) && is_trusted_owner(&file, &folder) && is_index_kept(shm)) {
            say("another 'gpuprof watch' is running on %s, and takes in %s", above, store->folder);
            return true;
        }
    }
    return false;
}

enum store_claim store_claim(struct store *store)
{
    if (is_watched_from_above(store))
        return STORE_TAKEN;
    struct stat held, named = look_at(path_in(store, "", LOCK_FILE).text);
    if (store->lock_fd >= 0 && fstat(store->lock_fd, &held) == 0 && is_same_inode(&held, &named))
        return STORE_CLAIMED;
    int fd = open_lock(store);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
        if (store->lock_fd >= 0)
            close(store->lock_fd);
        store->lock_fd = fd;
        return STORE_CLAIMED;
    }
    bool is_taken = fd >= 0 && errno == EWOULDBLOCK;
    if (is_taken)
        say("another 'gpuprof watch' is already running on %s", store->folder);
    else
        say("cannot keep a database in %s: %s", store->folder, strerror(errno));
    if (fd >= 0)
        close(fd);
    return is_taken ? STORE_TAKEN : STORE_OUT_OF_REACH;
}

static bool sync_folder(const struct store *store)
{
    int fd = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_synced = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    if (fd >= 0)
        close(fd);
    return is_synced;
}

static struct path draft_of(const struct store *store, enum store_file file)
{
    return path_in(store, PRIVATE_FOLDER "/", store_file_names[file]);
}

static void remove_drafts(const struct store *store)
{
    for (enum store_file file = 0; file < FILE_COUNT; file++)
        unlink(draft_of(store, file).text);
}

/* Puts the file's draft in its place, or an empty file if it has none. */
static bool publish(struct store *store, enum store_file file)
{
    if (store->failure)
        return false;
    struct path draft = draft_of(store, file);
    int fd = open(draft.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool is_done =
        (fd >= 0 && hand_over(store, fd, PUBLIC_MODE) && (file != FILE_MAIN || fsync(fd) == 0) &&
         rename(draft.text, store->paths[file]) == 0 && sync_folder(store)) ||
        fail(store, "written");
    if (fd >= 0)
        close(fd);
    return is_done;
}

/*
 * Writes the connected database, or an empty one, to new files. A copy may meet the old log, whose
 * pages it has already; so where the old database is still in place, it is replaced first.
 */
static void renew(struct store *store, bool is_in_place)
{
    remove_drafts(store);
    database_write_to(store, draft_of(store, FILE_MAIN).text);
    if (is_in_place)
        publish(store, FILE_MAIN);
    for (enum store_file file = FILE_SHM; file < FILE_COUNT; file++)
        publish(store, file);
    if (!is_in_place)
        publish(store, FILE_MAIN);
    remove_drafts(store);
    if (!store->failure)
        database_disconnect(store);
}

static void connect_to_files(struct store *store)
{
    if (store->failure || !database_connect(store, SQLITE_OPEN_READWRITE, ""))
        return;
    if (sqlite3_db_readonly(store->db, "main")) {
        database_disconnect(store);
        errno = EACCES;
        fail(store, "written");
        return;
    }
    /* Somebody may have changed the mode, and SQLite would then remove its journal. */
    sql_run(store, SQL(store, "PRAGMA journal_mode = WAL"));
    sql_run(store, SQL(store, "PRAGMA wal_autocheckpoint = 0"));
    for (enum store_file file = 0; file < FILE_COUNT; file++) {
        store->files[file] = look_at(store->paths[file]);
        if ((store->files[file].st_mode & 0777) != PUBLIC_MODE)
            chmod(store->paths[file], PUBLIC_MODE);
    }
    if (!store->files[FILE_JOURNAL].st_mode && publish(store, FILE_JOURNAL))
        store->files[FILE_JOURNAL] = look_at(store->paths[FILE_JOURNAL]);
}

/* So that another program's database gets no files beside it, and is never opened to write. */
static void check_header(struct store *store)
{
    static const char magic[] = "SQLite format 3", id[] = "gpuf";
    char header[APPLICATION_ID_BYTE + sizeof id] = "";
    if (read_start(store->paths[FILE_MAIN], header, sizeof header) < 0)
        fail(store, "read");
    else if (memcmp(header, magic, sizeof magic) != 0)
        database_fail(store, SQLITE_CORRUPT, "is not a database; move it away");
    else if (memcmp(header + APPLICATION_ID_BYTE, id, sizeof id) != 0)
        database_fail(store, SQLITE_CORRUPT, "is not gpuprof's database; move it away");
}

/* Lets go of the connected database if its files are no longer as it left them. */
static void review(struct store *store, struct stat now[FILE_COUNT])
{
    bool is_in_place = is_same_inode(&now[FILE_MAIN], &store->files[FILE_MAIN]), has_all = true;
    for (enum store_file file = FILE_SHM; file < FILE_COUNT; file++)
        has_all &= is_same_inode(&now[file], &store->files[file]);
    if (!now[FILE_MAIN].st_mode || (is_in_place && !has_all)) {
        say("%s%s was removed; the service writes it again", store->paths[FILE_MAIN],
            is_in_place ? "'s log" : "");
        renew(store, is_in_place);
    } else if (!is_unchanged(&now[FILE_MAIN], &store->files[FILE_MAIN])) {
        database_disconnect(store);
        /* The log is of the database that has gone. */
        if (!is_in_place && is_same_inode(&now[FILE_WAL], &store->files[FILE_WAL]) &&
            publish(store, FILE_SHM))
            publish(store, FILE_WAL);
    }
}

static bool inspect_all(struct store *store, struct stat now[FILE_COUNT])
{
    for (enum store_file file = 0; file < FILE_COUNT; file++)
        if (!inspect(store, store_file_names[file], S_IFREG, &now[file]))
            return fail(store, "used");
    return true;
}

void files_secure(struct store *store)
{
    struct stat now[FILE_COUNT];
    if (store->db && inspect_all(store, now))
        review(store, now);
    if (store->db || store->failure || !inspect_all(store, now))
        return;
    if (now[FILE_MAIN].st_size == 0 && (!now[FILE_MAIN].st_mode || now[FILE_WAL].st_size == 0)) {
        renew(store, false);
    } else {
        check_header(store);
        remove_drafts(store);
        for (enum store_file file = FILE_SHM; file < FILE_COUNT; file++)
            if (!now[file].st_mode)
                publish(store, file);
    }
    connect_to_files(store);
}

/* The readers keep the old files, which nobody writes any more. */
void files_leave_readers(struct store *store)
{
    database_disconnect(store);
    /* Only a user who may write the database can have such a lock. */
    if (has_lock_against(store->paths[FILE_SHM], F_RDLCK, SHM_LOCKS_BYTE, SHM_LOCKS))
        return;
    store->failure = 0;
    publish(store, FILE_SHM);
    connect_to_files(store);
    if (!store->failure)
        renew(store, true);
    connect_to_files(store);
    store->failed_checkpoints = 0;
}

void files_checkpoint(struct store *store)
{
    sqlite3_busy_timeout(store->db, 0);
    int result = sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->db, STORE_PATIENCE_MS);
    struct stat now = look_at(store->paths[FILE_MAIN]);
    if (is_same_inode(&now, &store->files[FILE_MAIN]))
        store->files[FILE_MAIN] = now;
    store->failed_checkpoints = result == SQLITE_BUSY ? store->failed_checkpoints + 1 : 0;
    if (store->failed_checkpoints > 2 &&
        look_at(store->paths[FILE_WAL]).st_size > LONGEST_LOG_BYTES)
        files_leave_readers(store);
}

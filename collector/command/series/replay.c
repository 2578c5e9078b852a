#include "command/series/replay.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/printf.h"
#include "command/series/feeder.h"

enum { FDS_TRIED_WITHOUT_PROC = 256 };

struct inherited {
    int fd;
    int access; /* O_RDONLY, O_WRONLY or O_RDWR */
    struct stat status;
    off_t start;
};

struct replayed_pipe {
    struct list ends; /* of struct inherited: the descriptors that read it */
    struct tape *tape;
    struct feeder feeder;
    bool is_fed;
    int64_t most_read_bytes;
};

static void add_if_inherited(struct pool *pool, struct list *all, int fd)
{
    struct inherited each = {.fd = fd, .access = fcntl(fd, F_GETFL) & O_ACCMODE};
    if (fcntl(fd, F_GETFD) == 0 && fstat(fd, &each.status) == 0)
        list_append(pool, all, memcpy(pool_alloc(pool, sizeof each), &each, sizeof each));
}

static struct list all_inherited(struct pool *pool)
{
    struct list all = {0};
    DIR *folder = opendir("/proc/self/fd");
    for (int fd = 0; !folder && fd < FDS_TRIED_WITHOUT_PROC; fd++)
        add_if_inherited(pool, &all, fd);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            add_if_inherited(pool, &all, (int)strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    return all;
}

static bool is_same_pipe(const struct inherited *a, const struct inherited *b)
{
    return a->status.st_ino == b->status.st_ino && a->status.st_dev == b->status.st_dev;
}

static bool is_connected_stream(int fd)
{
    int type = 0;
    struct sockaddr_storage peer;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           type == SOCK_STREAM &&
           getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
}

/*
 * Beside standard input, what the job can also write to is no input: make's jobserver passes tokens
 * round in a pipe, and mpirun talks to a rank over a socket.
 */
static bool brings_input(const struct inherited *end, const struct list *all)
{
    if (end->fd == STDIN_FILENO)
        return S_ISFIFO(end->status.st_mode) ? end->access != O_WRONLY
                                             : is_connected_stream(end->fd);
    if (!S_ISFIFO(end->status.st_mode))
        return false;
    for (size_t i = 0; i < all->count; i++) {
        const struct inherited *other = all->items[i];
        if (other->access != O_RDONLY && is_same_pipe(end, other))
            return false;
    }
    return true;
}

static void set_fault(struct replay *replay, const struct replayed_pipe *pipe, const char *why)
{
    int fd = ((const struct inherited *)pipe->ends.items[0])->fd;
    replay->fault = pool_printf(
        replay->pool, "the pipe on %s cannot be replayed: %s; save that input to a file",
        fd == STDIN_FILENO ? "standard input" : pool_printf(replay->pool, "/dev/fd/%d", fd), why);
}

static void add_pipe(struct replay *replay, struct inherited *end)
{
    for (size_t i = 0; i < replay->pipes.count; i++) {
        struct replayed_pipe *pipe = replay->pipes.items[i];
        if (is_same_pipe(end, pipe->ends.items[0])) {
            list_append(replay->pool, &pipe->ends, end);
            return;
        }
    }
    struct replayed_pipe *pipe = pool_alloc(replay->pool, sizeof *pipe);
    list_append(replay->pool, &pipe->ends, end);
    pipe->tape = tape_open(replay->pool, end->fd, S_ISSOCK(end->status.st_mode));
    if (pipe->tape)
        list_append(replay->pool, &replay->pipes, pipe);
    else
        set_fault(replay, pipe, strerror(errno));
}

void replay_open(struct replay *replay, struct pool *pool)
{
    *replay = (struct replay){.pool = pool};
    struct list all = all_inherited(pool);
    for (size_t i = 0; i < all.count; i++) {
        struct inherited *each = all.items[i];
        each->start = lseek(each->fd, 0, SEEK_CUR);
        if (each->start >= 0 &&
            (each->access == O_RDONLY || (each->access == O_RDWR && each->fd == STDIN_FILENO)))
            list_append(pool, &replay->files, each);
        else if (brings_input(each, &all))
            add_pipe(replay, each);
        else
            continue;
        replay->has_stdin |= each->fd == STDIN_FILENO;
    }
}

static void put_in_place(const struct replayed_pipe *pipe, int fd)
{
    for (size_t i = 0; i < pipe->ends.count; i++)
        dup2(fd, ((const struct inherited *)pipe->ends.items[i])->fd);
}

bool replay_start_run(struct replay *replay)
{
    for (size_t i = 0; i < replay->files.count; i++) {
        const struct inherited *file = replay->files.items[i];
        lseek(file->fd, file->start, SEEK_SET);
    }
    for (size_t i = 0; i < replay->pipes.count && !replay->fault; i++) {
        struct replayed_pipe *pipe = replay->pipes.items[i];
        pipe->is_fed = feeder_start(&pipe->feeder, pipe->tape);
        if (pipe->is_fed)
            put_in_place(pipe, pipe->feeder.output);
        else
            set_fault(replay, pipe, strerror(errno));
    }
    if (replay->fault)
        replay_end_run(replay);
    return !replay->fault;
}

int64_t replay_end_run(struct replay *replay)
{
    int64_t waited_ns = 0;
    for (size_t i = 0; i < replay->pipes.count; i++) {
        struct replayed_pipe *pipe = replay->pipes.items[i];
        if (!pipe->is_fed)
            continue;
        struct feeder_outcome outcome = feeder_stop(&pipe->feeder);
        pipe->is_fed = false;
        waited_ns += outcome.waited_ns;
        if (outcome.read_bytes > pipe->most_read_bytes)
            pipe->most_read_bytes = outcome.read_bytes;
        int error = pipe->tape->error;
        if (error == EFBIG)
            set_fault(replay, pipe, "the program read more than the limit of 1 GiB");
        else if (error == ENOSPC || error == EDQUOT)
            set_fault(replay, pipe, "TMPDIR has no room for a copy");
        else if (error)
            set_fault(replay, pipe, strerror(error));
    }
    return waited_ns;
}

void replay_close(struct replay *replay)
{
    for (size_t i = 0; i < replay->pipes.count; i++) {
        const struct replayed_pipe *pipe = replay->pipes.items[i];
        tape_take(pipe->tape, pipe->most_read_bytes);
        put_in_place(pipe, pipe->tape->source);
        tape_close(pipe->tape);
    }
}

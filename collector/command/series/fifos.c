#include "command/series/fifos.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/list.h"

enum { READER_WAIT_MS = 500, READER_POLL_MS = 5 };

struct named_fifo {
    const char *path;
    struct stat status;
    size_t mentions;
};

/* Such a path leads to the pipe that each run inherits. */
static bool names_a_descriptor(const char *path)
{
    static const char *const starts[] = {"/dev/fd/", "/dev/std", "/proc/self/"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool note_if_fifo(struct pool *pool, struct list *fifos, const char *path)
{
    struct stat status;
    if (names_a_descriptor(path) || stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return false;
    struct named_fifo *fifo = NULL;
    for (size_t i = 0; i < fifos->count; i++) {
        struct named_fifo *known = fifos->items[i];
        if (known->status.st_ino == status.st_ino && known->status.st_dev == status.st_dev)
            fifo = known;
    }
    if (!fifo) {
        fifo = pool_alloc(pool, sizeof *fifo);
        *fifo = (struct named_fifo){path, status, 0};
        list_append(pool, fifos, fifo);
    }
    fifo->mentions++;
    return true;
}

/* An argument may be a path, an option with one, or a shell script. */
static void note_fifos(struct pool *pool, struct list *fifos, const char *argument)
{
    if (note_if_fifo(pool, fifos, argument))
        return;
    char *rest = pool_text(pool, argument);
    for (const char *word; (word = strsep(&rest, " \t\n=,:@<>|&;()`'\""));)
        if (*word && strcmp(word, argument) != 0)
            note_if_fifo(pool, fifos, word);
}

/* A reader that the shell has just started in the background may not have opened it yet. */
static bool hold_for_reader(const char *path)
{
    for (int waited_ms = 0; open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC) < 0;
         waited_ms += READER_POLL_MS) {
        if (errno != ENXIO || waited_ms >= READER_WAIT_MS)
            return false;
        poll(NULL, 0, READER_POLL_MS);
    }
    return true;
}

const char *fifo_read_once(struct pool *pool, char *const *command, const char *reset)
{
    struct list fifos = {0};
    for (; *command; command++)
        note_fifos(pool, &fifos, *command);
    size_t in_command = fifos.count;
    if (reset)
        note_fifos(pool, &fifos, reset);
    for (size_t i = 0; i < in_command; i++) {
        const struct named_fifo *fifo = fifos.items[i];
        if (fifo->mentions == 1 && !hold_for_reader(fifo->path))
            return fifo->path;
    }
    return NULL;
}

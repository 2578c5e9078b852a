#include "command/series/tape.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "command/job/setup.h"
#include "command/os/files.h"
#include "command/os/folders.h"
#include "command/os/printf.h"

/* Input may be secret, so the file loses its name before it holds any. */
static void open_file(struct pool *pool, struct tape *tape)
{
    const char *folder = temporary_folder(pool, false);
    tape->file = -1;
    if (!folder)
        return;
    tape->file =
        open(pool_printf(pool, "%s/input", folder), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* The program may need that disk too. */
    tape->room_bytes = tape->file >= 0 ? (int64_t)(free_bytes(folder) / 2) : 0;
    remove_folder(folder);
}

struct tape *tape_open(struct pool *pool, int source, bool is_socket)
{
    struct tape *tape =
        mmap(NULL, sizeof *tape, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tape == MAP_FAILED)
        return NULL;
    tape->is_socket = is_socket;
    tape->window[0] = tape->window[1] = -1;
    open_file(pool, tape);
    tape->source = fcntl(source, F_DUPFD_CLOEXEC, 0);
    if (tape->source >= 0 && pipe2(tape->window, O_CLOEXEC) == 0)
        return tape;
    int error = errno;
    tape_close(tape);
    errno = error;
    return NULL;
}

void tape_close(struct tape *tape)
{
    const int fds[] = {tape->source, tape->window[0], tape->window[1], tape->file};
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    munmap(tape, sizeof *tape);
}

/* Never blocks. O_NONBLOCK would not do: it holds for all who share the source. */
static ssize_t receive(const struct tape *tape, char *bytes, size_t most, bool peeks)
{
    if (tape->is_socket)
        return recv(tape->source, bytes, most, MSG_DONTWAIT | (peeks ? MSG_PEEK : 0));
    ssize_t length =
        peeks ? tee(tape->source, tape->window[1], most, SPLICE_F_NONBLOCK)
              : splice(tape->source, NULL, tape->window[1], NULL, most, SPLICE_F_NONBLOCK);
    return length > 0 ? read(tape->window[0], bytes, (size_t)length) : length;
}

void tape_take(struct tape *tape, int64_t end)
{
    char bytes[TAPE_CHUNK_BYTES];
    for (ssize_t length = 1; tape->taken < end && length > 0;) {
        length = receive(tape, bytes, (size_t)(end - tape->taken), false);
        /* If they are gone, another reader of the source has taken them. */
        tape->taken = length > 0 ? tape->taken + length : end;
    }
}

static void store_chunk(struct tape *tape)
{
    size_t length = (size_t)(tape->fetched - tape->chunk_start);
    if (tape->error)
        return;
    if (tape->fetched >= TAPE_MAX_BYTES)
        tape->error = EFBIG;
    else if (tape->fetched > tape->room_bytes)
        tape->error = ENOSPC;
    else if (length > 0 && !write_all(tape->file, tape->chunk, length))
        tape->error = errno == EFBIG ? EDQUOT : errno;
}

bool tape_fetch(struct tape *tape)
{
    char bytes[TAPE_CHUNK_BYTES];
    tape_take(tape, tape->fetched);
    ssize_t length = receive(tape, bytes, sizeof bytes, true);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (length <= 0) {
        tape->has_ended = true;
        if (length < 0 && errno != ECONNRESET)
            tape->error = errno;
        return true;
    }
    store_chunk(tape);
    memcpy(tape->chunk, bytes, (size_t)length);
    tape->chunk_start = tape->fetched;
    tape->fetched += length;
    return true;
}

ssize_t tape_play(const struct tape *tape, int64_t start, int fd)
{
    if (start >= tape->chunk_start)
        return write(fd, tape->chunk + (start - tape->chunk_start),
                     (size_t)(tape->fetched - start));
    char bytes[TAPE_CHUNK_BYTES];
    ssize_t length = pread(tape->file, bytes, sizeof bytes, start);
    return length > 0 ? write(fd, bytes, (size_t)length) : length;
}

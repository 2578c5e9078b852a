#include "command/live/live_record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/machine/procfs.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "record/thread.h"

/* From Linux 6.15 on, a pidfd tells how a process ended even if another has reaped it. */
struct pidfd_answer {
    uint64_t mask;
    uint32_t others[13];
    int32_t wait_status;
};
enum { PIDFD_OPEN_CALL = 434, PIDFD_HAS_EXIT = 1 << 3 };
#define PIDFD_ASK _IOWR(0xFF, 11, struct pidfd_answer)

struct watched *watched_open(struct pool *pool, struct record_file *file)
{
    int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    struct watched *watched = pool_alloc(pool, sizeof *watched);
    *watched = (struct watched){.live.path = file->path, .file = file, .fd = fd, .pidfd = -1};
    return watched;
}

static void unmap(struct live_record *live)
{
    if (live->bytes)
        munmap(live->bytes, live->length);
    live->bytes = NULL;
    live->length = 0;
}

static bool map_and_index(struct watched *watched)
{
    struct live_record *live = &watched->live;
    struct stat info;
    live->identity = NULL;
    live->generation++;
    pool_free(&live->pool);
    if (fstat(watched->fd, &info) != 0)
        return false;
    if ((size_t)info.st_size != live->length) {
        unmap(live);
        void *bytes =
            mmap(NULL, (size_t)info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, watched->fd, 0);
        if (bytes == MAP_FAILED)
            return false;
        live->bytes = bytes;
        live->length = (size_t)info.st_size;
    }
    if (!live->bytes || record_from_bytes(&live->record, &live->pool, live->bytes, live->length))
        return false;
    live->identity = (void *)record_first(&live->record, RECORD_PROCESS, sizeof *live->identity);
    return live->identity != NULL;
}

static void read_threads(struct watched *watched)
{
    const struct record *record = &watched->live.record;
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    watched->gpu_calls = 0;
    watched->is_waiting = false;
    for (size_t i = 0; i < threads.count; i++) {
        const struct record_thread *thread = threads.items[i];
        watched->gpu_calls += thread->gpu_calls;
        watched->is_waiting |= thread->live && record->header->end == RECORD_END_NONE &&
                               thread->doing != record_doing(ACTIVITY_HOST, 0);
    }
}

static void locate(struct watched *watched)
{
    struct live_record *live = &watched->live;
    const struct record_file *file = watched->file;
    struct proc_state state;
    if (live->pid) {
        watched->is_gone = !proc_read(live->pid, &state) || state.has_ended ||
                           state.start_jiffies != file->identity.start_jiffies;
        return;
    }
    /* Where it could not be seen at first, another search would not find it either. */
    if (live->generation > 0)
        return;
    watched->is_gone = proc_locate(&file->identity, file->header.pid, &live->pid) == PROCESS_GONE;
    if (live->pid)
        watched->pidfd = (int)syscall(PIDFD_OPEN_CALL, live->pid, 0);
}

bool watched_look(struct watched *watched, uint64_t now_ns)
{
    struct live_record *live = &watched->live;
    locate(watched);
    /* The second try is for a file that grew during the first. */
    bool is_readable = map_and_index(watched);
    if (!is_readable && !map_and_index(watched))
        return false;
    read_threads(watched);
    if (live->pid && !watched->is_gone) {
        live->identity->seen_ns = now_ns;
        live->record.liveness = PROCESS_RUNNING;
        live->record.seen_ns = now_ns;
    }
    watched->file->header = *live->record.header;
    return true;
}

int watched_wait_status(const struct watched *watched)
{
    struct proc_state state;
    const struct record_file *file = watched->file;
    /* One that was first seen as a zombie has no live pid. */
    pid_t pid = watched->live.pid;
    if (!pid && proc_shares_our_pids(&file->identity))
        pid = file->header.pid;
    if (pid && proc_read(pid, &state) && state.has_ended &&
        state.start_jiffies == file->identity.start_jiffies && state.wait_status != 0)
        return state.wait_status;
    struct pidfd_answer answer = {.mask = PIDFD_HAS_EXIT};
    if (watched->pidfd >= 0 && ioctl(watched->pidfd, PIDFD_ASK, &answer) == 0 &&
        (answer.mask & PIDFD_HAS_EXIT))
        return answer.wait_status;
    return -1;
}

void watched_mark_gone(struct watched *watched, int wait_status, uint64_t now_ns)
{
    struct record_process *identity = watched->live.identity;
    if (!identity || watched->live.record.header->end == RECORD_END_EXEC)
        return;
    struct record_header *header = (struct record_header *)watched->live.record.header;
    if (wait_status >= 0 && WIFEXITED(wait_status)) {
        /* It may have left by a system call of its own, which the library does not see. */
        header->end_ns = header->end_ns ? header->end_ns : now_ns;
        header->end = RECORD_END_EXIT;
        header->exit_code = WEXITSTATUS(wait_status);
    } else if (wait_status >= 0) {
        identity->signal = WTERMSIG(wait_status);
    }
    /* Its parent may have noted the time already. */
    if (!(identity->flags & RECORD_PROCESS_GONE))
        identity->seen_ns = now_ns;
    identity->flags |= RECORD_PROCESS_GONE;
    watched->file->header = *header;
    watched->file->identity.seen_ns = identity->seen_ns;
    watched->file->identity.signal = identity->signal;
    watched->file->identity.flags = identity->flags;
}

bool watched_copy(struct watched *watched, const char *folder)
{
    struct live_record *live = &watched->live;
    const char *name = base_name(live->path);
    char *temporary = pool_printf(&live->pool, "%s/.copy-XXXXXX", folder);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = write_all(fd, live->bytes, live->length);
    is_written &= close(fd) == 0;
    if (is_written && rename(temporary, pool_printf(&live->pool, "%s/%s", folder, name)) == 0) {
        watched->is_copied = true;
        return true;
    }
    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

void watched_close(struct watched *watched)
{
    unmap(&watched->live);
    pool_free(&watched->live.pool);
    if (watched->fd >= 0)
        close(watched->fd);
    if (watched->pidfd >= 0)
        close(watched->pidfd);
    watched->fd = watched->pidfd = -1;
    watched->live.identity = NULL;
}

#include "command/live/live_record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "command/machine/procfs.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "record/thread.h"

/* A process that cannot be found in /proc is taken to be gone this long after it began to exit. */
#define EXIT_NS UINT64_C(500000000)

/* From Linux 6.15 on, a pidfd tells how a process ended even if another has reaped it. */
struct pidfd_answer {
    uint64_t mask;
    uint32_t others[13];
    int32_t wait_status;
};
enum { PIDFD_OPEN_CALL = 434, PIDFD_HAS_EXIT = 1 << 3 };
#define PIDFD_ASK _IOWR(0xFF, 11, struct pidfd_answer)

struct live_record *live_record_open(struct pool *pool, struct record_file *file)
{
    int fd = mapping_open(file->path);
    if (fd < 0)
        return NULL;
    struct live_record *live = pool_alloc(pool, sizeof *live);
    *live = (struct live_record){.file = file, .fd = fd, .pidfd = -1};
    return live;
}

struct live_record *live_record_move(struct pool *pool, const struct live_record *live)
{
    struct live_record *moved = memcpy(pool_alloc(pool, sizeof *live), live, sizeof *live);
    moved->record.pool = &moved->pool;
    moved->file = memcpy(pool_alloc(pool, sizeof *live->file), live->file, sizeof *live->file);
    moved->file->path = pool_text(pool, live->file->path);
    return moved;
}

static bool map_and_index(struct live_record *live)
{
    struct mapping *mapping = &live->mapping;
    live->identity = NULL;
    pool_free(&live->pool);
    if (!mapping_update(mapping, live->fd, sizeof(struct record_segment)) ||
        record_from_bytes(&live->record, &live->pool, mapping->bytes, mapping->length))
        return false;
    live->identity = (void *)record_first(&live->record, RECORD_PROCESS, sizeof *live->identity);
    return live->identity != NULL;
}

void live_record_read_threads(struct live_record *live)
{
    const struct record *record = &live->record;
    struct list threads = record_entries(record, RECORD_THREAD, sizeof(struct record_thread));
    live->gpu_calls = 0;
    live->is_waiting = false;
    for (size_t i = 0; i < threads.count; i++) {
        const struct record_thread *thread = threads.items[i];
        live->gpu_calls += thread->gpu_calls;
        live->is_waiting |= thread->live && record->header->end == RECORD_END_NONE &&
                            thread->doing != record_doing(ACTIVITY_HOST, 0);
    }
}

static void locate(struct live_record *live)
{
    const struct record_file *file = live->file;
    struct proc_state state;
    if (live->pid) {
        /* The read also fails for want of descriptors, or if the process has become hidden. */
        live->is_gone = proc_read(live->pid, &state)
                            ? state.has_ended || state.start_jiffies != file->identity.start_jiffies
                            : !pid_exists(live->pid);
        return;
    }
    /* If the first search of /proc did not find the process, another would not either. */
    if (live->was_sought)
        return;
    live->was_sought = true;
    live->is_gone = proc_locate(&file->identity, file->header.pid, &live->pid) == PROCESS_GONE;
    if (live->pid)
        live->pidfd = (int)syscall(PIDFD_OPEN_CALL, live->pid, 0);
}

bool live_record_look(struct live_record *live, uint64_t now_ns)
{
    locate(live);
    /* The second try is for a file that grew during the first. */
    bool is_readable = map_and_index(live);
    if (!is_readable && !map_and_index(live))
        return false;
    live_record_read_threads(live);
    if (live->pid && !live->is_gone) {
        live->identity->seen_ns = now_ns;
        live->record.liveness = PROCESS_RUNNING;
        live->record.seen_ns = now_ns;
    }
    const struct record_header *header = live->record.header;
    live->is_gone |= !live->pid && header->end == RECORD_END_EXIT &&
                     now_ns > header->end_ns + EXIT_NS && proc_is_local(&live->file->identity);
    live->file->header = *header;
    return true;
}

int live_record_wait_status(const struct live_record *live)
{
    struct proc_state state;
    const struct record_file *file = live->file;
    /* One that was first seen as a zombie has no live pid. */
    pid_t pid = live->pid;
    if (!pid && proc_shares_our_pids(&file->identity))
        pid = file->header.pid;
    if (pid && proc_read(pid, &state) && state.has_ended &&
        state.start_jiffies == file->identity.start_jiffies && state.wait_status != 0)
        return state.wait_status;
    struct pidfd_answer answer = {.mask = PIDFD_HAS_EXIT};
    if (live->pidfd >= 0 && ioctl(live->pidfd, PIDFD_ASK, &answer) == 0 &&
        (answer.mask & PIDFD_HAS_EXIT))
        return answer.wait_status;
    return -1;
}

void live_record_mark_gone(struct live_record *live, int wait_status, uint64_t now_ns)
{
    struct record_process *identity = live->identity;
    if (!identity || live->record.header->end == RECORD_END_EXEC)
        return;
    struct record_header *header = (struct record_header *)live->record.header;
    if (wait_status >= 0 && WIFEXITED(wait_status)) {
        /* It may have exited by a raw system call, which the library does not see. */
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
    live->file->header = *header;
    live->file->identity.seen_ns = identity->seen_ns;
    live->file->identity.signal = identity->signal;
    live->file->identity.flags = identity->flags;
}

bool live_record_copy(struct live_record *live, const char *folder)
{
    const char *name = path_base_name(live->file->path);
    char *temporary = pool_printf(&live->pool, "%s/.copy-XXXXXX", folder);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = write_all(fd, live->mapping.bytes, live->mapping.length);
    is_written &= close(fd) == 0;
    if (is_written && rename(temporary, pool_printf(&live->pool, "%s/%s", folder, name)) == 0) {
        live->is_copied = true;
        return true;
    }
    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

void live_record_close(struct live_record *live)
{
    mapping_end(&live->mapping);
    pool_free(&live->pool);
    if (live->fd >= 0)
        close(live->fd);
    if (live->pidfd >= 0)
        close(live->pidfd);
    live->fd = live->pidfd = -1;
    live->identity = NULL;
}

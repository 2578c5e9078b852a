#include "sharing/scripts/signs.h"

#include <string.h>
#include <time.h>

#include "core/clock.h"
#include "core/folders.h"
#include "core/record_file.h"
#include "core/recorder.h"
#include "core/sys.h"
#include "process/identity.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/notes.h"

#define SUFFIX ".waiter"

enum { MAX_DEPTH = 8 };

/* The file has this, and then the record's path. */
struct address {
    struct file_owner script;
    uint64_t offset; /* of the waiter in the record */
};

static const struct record_waiter *_Atomic invited;
static pid_t tried_for;

static uint64_t offset_in_record(const void *entry)
{
    size_t count;
    const struct record_segment *const *segments = recorder_segments(&count);
    for (size_t i = 0; i < count; i++) {
        uintptr_t offset = (uintptr_t)entry - (uintptr_t)segments[i];
        if (offset < segments[i]->size_bytes)
            return segments[i]->offset_bytes + offset;
    }
    return 0;
}

/* Of two threads that wait at once, the first keeps the place. */
bool signs_invite(struct actor *actor)
{
    const struct record_waiter *other = invited;
    const char *path = record_file_path();
    struct address address;
    if (!path || other == actor->waiter ||
        (other && __atomic_load_n(&other->state, __ATOMIC_RELAXED) != WAITER_IDLE) ||
        !atomic_compare_exchange_strong(&invited, &other, actor->waiter) ||
        !hidden_file_owner(actor, sys_getpid(), &address.script))
        return false;
    address.offset = offset_in_record(actor->waiter);
    int fd = hidden_file_open(actor, sys_getpid(), SUFFIX, O_WRONLY | O_CREAT);
    if (fd < 0)
        return false;
    if (sys_write_all(fd, &address, sizeof address) == 0)
        sys_write_all(fd, path, strlen(path) + 1);
    sys_close(fd);
    return true;
}

void signs_close(struct actor *actor)
{
    if (invited && atomic_exchange(&invited, NULL))
        hidden_file_remove(actor, SUFFIX);
}

/* A script's waiter, in its record file. */
struct target {
    int fd;
    uint64_t offset;
    const struct record_waiter *seen; /* a copy, in the actor's scratch space */
};

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return sys_call(SYS_pread64, fd, (long)bytes, (long)size, (long)offset) == (long)size;
}

static bool open_target(struct actor *actor, pid_t pid, struct target *target)
{
    int fd = hidden_file_open(actor, pid, SUFFIX, O_RDONLY);
    if (fd < 0)
        return false;
    struct address address = {0};
    struct stat_line script;
    char *path = actor->scratch;
    long length = proc_stat(actor, pid, &script) && read_at(fd, &address, sizeof address, 0) &&
                          address.script.start_jiffies == script.start_jiffies
                      ? sys_call(SYS_pread64, fd, (long)path, sizeof actor->scratch, sizeof address)
                      : 0;
    sys_close(fd);
    if (length <= 0 || !memchr(path, '\0', (size_t)length))
        return false;
    struct record_waiter *seen = (void *)actor->scratch;
    *target = (struct target){folders_open_own_file(path, O_RDWR), address.offset, seen};
    if (target->fd < 0)
        return false;
    if (read_at(target->fd, seen, sizeof *seen, address.offset) &&
        seen->entry.type == RECORD_WAITER && seen->entry.size_bytes >= sizeof *seen)
        return true;
    sys_close(target->fd);
    return false;
}

/* `field` is an offset in struct record_children. */
static void sign(const struct target *target, size_t field, uint64_t ns)
{
    uint64_t offset = target->offset + offsetof(struct record_waiter, children) + field;
    if (sys_call(SYS_lseek, target->fd, (long)offset, SEEK_SET, 0) > 0)
        sys_write_all(target->fd, &ns, sizeof ns);
}

static bool sign_script(struct actor *actor, pid_t script, size_t field, uint64_t ns)
{
    struct target target;
    if (!open_target(actor, script, &target))
        return false;
    sign(&target, field, ns);
    sys_close(target.fd);
    return true;
}

void signs_sleep(struct actor *actor, pid_t script, uint64_t start_ns)
{
    sign_script(actor, script, offsetof(struct record_children, sleeps_ns), start_ns);
}

/* The first attempt since the script's last event is the one that continues its op. */
uint64_t signs_try(struct actor *actor, uint64_t start_ns)
{
    struct stat_line above = {.parent = (pid_t)sys_call(SYS_getppid, 0, 0, 0, 0)};
    struct target target;
    for (unsigned depth = 0; !open_target(actor, above.parent, &target); depth++)
        if (depth == MAX_DEPTH || above.parent <= 0 || !proc_stat(actor, above.parent, &above))
            return 0;
    const struct record_waiter *seen = target.seen;
    bool is_waiting = seen->state != WAITER_IDLE;
    if (is_waiting && seen->children.tries_ns <= seen->last_event_ns) {
        sign(&target, offsetof(struct record_children, tries_ns), start_ns);
        tried_for = above.parent;
    }
    sys_close(target.fd);
    return is_waiting && (seen->span_kind == SPAN_BLOCKED || seen->span_kind == SPAN_POLLED)
               ? seen->claim.inode
               : 0;
}

void signs_withdraw_try(struct actor *actor)
{
    if (tried_for)
        sign_script(actor, tried_for, offsetof(struct record_children, tries_ns), 0);
    tried_for = 0;
}

/* Some sandboxes give no start times. */
static uint64_t started_ns(const struct stat_line *process)
{
    struct timespec now;
    if (!process->start_jiffies || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return identity_start_ns();
    uint64_t age_ns = ns_between(process->start_jiffies * CHILD_START_TICK_NS,
                                 (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    return ns_between(age_ns, clock_now_ns());
}

/* Each is told when its own child was started, be that a wrapper of this process. */
void signs_work(struct actor *actor)
{
    struct stat_line child;
    pid_t pid = sys_getpid();
    for (unsigned depth = 0; depth < MAX_DEPTH && pid > 0 && proc_stat(actor, pid, &child);
         depth++) {
        pid = child.parent;
        struct child_note note = {.kind = NOTE_TOOK_GPU, .start_ns = started_ns(&child)};
        if (!sign_script(actor, pid, offsetof(struct record_children, works_ns), note.start_ns) &&
            notes_exist(actor, pid))
            notes_post(actor, pid, &note);
    }
}

void signs_after_fork(void)
{
    if (invited || tried_for) {
        invited = NULL;
        tried_for = 0;
    }
}

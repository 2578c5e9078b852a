#include "sharing/scripts/notes.h"

#include <string.h>
#include <sys/utsname.h>

#include "core/line.h"
#include "core/settings.h"
#include "core/sys.h"
#include "sharing/infer/classify.h"
#include "sharing/locks/proc.h"

enum { NOTE_MAGIC = 0x4e6f7402 };

bool notes_are_possible(void)
{
    return setting(OPTION_DIR)->text != NULL;
}

/* The name has a hash of the host and the run: pids collide among those that share a folder. */
static const char *notes_path(struct actor *actor, pid_t pid, const char *suffix)
{
    struct utsname *names = (struct utsname *)actor->scratch;
    sys_call(SYS_uname, (long)names, 0, 0, 0);
    const char *run_id = setting(OPTION_RUN_ID)->text;
    uint32_t place = text_hash(names->nodename) ^ text_hash(run_id ? run_id : "");

    const char *spool = setting(OPTION_SPOOL)->text;
    struct line path = line_start(actor->scratch, sizeof actor->scratch);
    line_add(&path, spool ? spool : setting(OPTION_DIR)->text);
    line_add(&path, "/.notes-");
    line_add_number(&path, place);
    line_add(&path, "-");
    line_add_number(&path, (uint64_t)pid);
    line_add(&path, suffix);
    return path.cut ? "" : path.text;
}

int notes_open_own(const char *path, int flags)
{
    int fd = sys_open(path, flags | O_NOFOLLOW | O_NONBLOCK, 0600);
    struct stat info;
    if (fd < 0 || (sys_fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_nlink == 1 &&
                   info.st_uid == (uid_t)sys_call(SYS_geteuid, 0, 0, 0, 0)))
        return fd;
    sys_close(fd);
    return -1;
}

int notes_open_beside(struct actor *actor, pid_t pid, const char *suffix, int flags)
{
    return notes_open_own(notes_path(actor, pid, suffix), flags);
}

bool notes_exist(struct actor *actor, pid_t pid)
{
    struct stat info;
    return sys_stat(notes_path(actor, pid, ""), &info) == 0;
}

bool notes_post(struct actor *actor, pid_t pid, struct child_note *note)
{
    struct stat_line addressee;
    if (!proc_stat(actor, pid, &addressee))
        return false;
    int fd = notes_open_beside(actor, pid, "", O_WRONLY | O_APPEND | O_CREAT);
    if (fd < 0)
        return false;
    if (note) {
        note->magic = NOTE_MAGIC;
        note->start_jiffies = addressee.start_jiffies;
    }
    bool is_written = !note || sys_write_all(fd, note, sizeof *note) == 0;
    sys_close(fd);
    return is_written;
}

bool notes_open(struct actor *actor, struct note_reader *reader, uint64_t offset)
{
    pid_t pid = sys_getpid();
    struct stat_line self = {0};
    *reader = (struct note_reader){notes_open_beside(actor, pid, "", O_RDONLY), .offset = offset};
    if (reader->fd < 0)
        return false;
    proc_stat(actor, pid, &self);
    reader->start_jiffies = self.start_jiffies;
    return true;
}

bool notes_next(struct note_reader *reader, struct child_note *note)
{
    for (;;) {
        note->magic = 0;
        if (sys_call(SYS_pread64, reader->fd, (long)note, sizeof *note, (long)reader->offset) !=
            sizeof *note)
            return false;
        reader->offset += sizeof *note;
        note->path[NOTE_PATH_BYTES - 1] = '\0';
        if (note->magic == NOTE_MAGIC && note->start_jiffies == reader->start_jiffies)
            return true;
    }
}

void notes_remove_beside(struct actor *actor, const char *suffix)
{
    sys_unlink(notes_path(actor, sys_getpid(), suffix));
}

void notes_remove(struct actor *actor)
{
    notes_remove_beside(actor, "");
}

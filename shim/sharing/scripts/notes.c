#include "sharing/scripts/notes.h"

#include "core/looks.h"
#include "core/settings.h"
#include "core/sys.h"
#include "sharing/locks/proc.h"

/* Only there to open a file with its owner. */
#define NOTE_BLANK UINT32_MAX

/* The file of a process that never reads its notes stops growing at so many times the usual. */
enum { MAX_UNREAD = 16 };

static uint64_t usual_bytes(void)
{
    return (looks_leave_no_file() ? 8 : 512) * sizeof(struct child_note);
}

bool notes_are_possible(void)
{
    return setting(OPTION_DIR)->text != NULL;
}

bool notes_exist(struct actor *actor, pid_t pid)
{
    return hidden_file_exists(actor, pid, "");
}

static bool append(int fd, uint64_t size_bytes, const struct file_owner *addressee,
                   struct child_note *note, struct child_note *blank)
{
    if (!note && size_bytes)
        return true;
    if (!note)
        *(note = blank) = (struct child_note){.kind = NOTE_BLANK};
    note->addressee = *addressee;
    return size_bytes < MAX_UNREAD * usual_bytes() && sys_write_all(fd, note, sizeof *note) == 0;
}

bool notes_post(struct actor *actor, pid_t pid, struct child_note *note)
{
    struct file_owner addressee;
    int fd = hidden_file_owner(actor, pid, &addressee)
                 ? hidden_file_open(actor, pid, "", O_WRONLY | O_APPEND | O_CREAT)
                 : -1;
    if (fd < 0)
        return false;
    struct stat info;
    sys_fstat(fd, &info);
    bool is_written = append(fd, (uint64_t)info.st_size, &addressee, note, (void *)actor->scratch);
    sys_close(fd);
    if (!info.st_size)
        hidden_files_sweep(actor);
    return is_written;
}

bool notes_open(struct actor *actor, struct note_reader *reader)
{
    pid_t pid = sys_getpid();
    reader->fd = hidden_file_open(actor, pid, "", O_RDONLY);
    if (reader->fd < 0)
        return false;
    struct stat_line self = {0};
    struct file_owner first = {0};
    proc_stat(actor, pid, &self);
    sys_call(SYS_pread64, reader->fd, (long)&first, sizeof first, 0);
    reader->start_jiffies = self.start_jiffies;
    reader->offset = first.written_ns == reader->file_ns ? reader->offset : 0;
    reader->file_ns = first.written_ns;
    return true;
}

bool notes_next(struct note_reader *reader, struct child_note *note)
{
    while (reader->file_ns) {
        note->addressee.magic = 0;
        if (sys_call(SYS_pread64, reader->fd, (long)note, sizeof *note, (long)reader->offset) !=
            sizeof *note)
            return false;
        reader->offset += sizeof *note;
        note->path[NOTE_PATH_BYTES - 1] = '\0';
        if (note->addressee.magic == FILE_OWNER_MAGIC && note->kind != NOTE_BLANK &&
            note->addressee.start_jiffies == reader->start_jiffies)
            return true;
    }
    return false;
}

bool notes_are_spent(const struct note_reader *reader)
{
    return reader->offset >= usual_bytes();
}

void notes_remove(struct actor *actor)
{
    hidden_file_remove(actor, "");
}

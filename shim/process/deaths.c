#include "process/deaths.h"

#include <string.h>
#include <sys/wait.h>

#include "base/mappable.h"
#include "core/clock.h"
#include "core/folders.h"
#include "core/line.h"
#include "core/private.h"
#include "core/procfs.h"
#include "core/settings.h"
#include "core/sys.h"
#include "record/folder.h"
#include "record/process.h"

/* Too large for the stack of a hook. */
struct search {
    pid_t child;
    int signal;
    uint64_t pid_namespace;
    char boot_id[RECORD_BOOT_ID_BYTES];
    char name_part[24]; /* "-PID-" */
    char spool[DEFAULT_SPOOL_BYTES];
    uint64_t start[RECORD_IDENTITY_WITHIN_BYTES / sizeof(uint64_t)];
};

static bool is_the_child(const struct search *search, const struct record_process *identity)
{
    const struct record_header *header =
        (const void *)((const char *)search->start + RECORD_ENTRY_ALIGN);
    return header->pid == search->child && header->end == RECORD_END_NONE &&
           identity->signal == 0 && identity->parent_pid == sys_getpid() &&
           identity->pid_namespace == search->pid_namespace &&
           strncmp(identity->boot_id, search->boot_id, strlen(search->boot_id)) == 0;
}

static void mark(int folder, const char *name, void *context)
{
    struct search *search = context;
    if (!strstr(name, search->name_part) || !strstr(name, RECORD_SUFFIX))
        return;
    int fd = (int)sys_call(SYS_openat, folder, (long)name,
                           O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
    if (fd < 0)
        return;
    long length = sys_call(SYS_pread64, fd, (long)search->start, sizeof search->start, 0);
    size_t offset = length > 0 ? record_identity_offset(search->start, (size_t)length) : 0;
    struct record_process *identity = (void *)((char *)search->start + offset);
    if (offset && is_the_child(search, identity)) {
        if (!(identity->flags & RECORD_PROCESS_GONE))
            identity->seen_ns = clock_now_ns();
        identity->signal = search->signal;
        identity->flags |= RECORD_PROCESS_GONE;
        size_t from = offsetof(struct record_process, seen_ns);
        if (sys_call(SYS_lseek, fd, (long)(offset + from), SEEK_SET, 0) > 0)
            sys_write_all(fd, &identity->seen_ns, offsetof(struct record_process, host) - from);
    }
    sys_close(fd);
}

static void search_where_records_are_mapped(struct search *search)
{
    const char *spool = setting(OPTION_SPOOL)->text, *dir = setting(OPTION_DIR)->text;
    if (spool) {
        folders_visit(spool, mark, search);
        return;
    }
    if (!folder_is_on_network(dir))
        folders_visit(dir, mark, search);
    /* Records also go to the default spool from a local folder that cannot reserve blocks. */
    if (folders_find_default_spool(search->spool))
        folders_visit(search->spool, mark, search);
}

static bool note(pid_t child, int signal)
{
    /* Pipelines end by SIGPIPE all the time, and it is no crash. */
    if (signal == SIGPIPE || !shim_enabled() || !setting(OPTION_DIR)->text)
        return false;
    struct search *search = private_map(sizeof *search);
    if (!search)
        return false;
    search->child = child;
    search->signal = signal;
    struct line part = line_start(search->name_part, sizeof search->name_part);
    line_add(&part, "-");
    line_add_number(&part, (uint64_t)child);
    line_add(&part, "-");
    search->pid_namespace = proc_pid_namespace();
    proc_boot_id(search->boot_id, sizeof search->boot_id);
    search_where_records_are_mapped(search);
    private_unmap(search, sizeof *search);
    return true;
}

bool deaths_note_status(pid_t child, const int *status)
{
    return child > 0 && status && WIFSIGNALED(*status) && note(child, WTERMSIG(*status));
}

bool deaths_note_info(const siginfo_t *info)
{
    return info && info->si_pid > 0 &&
           (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED) &&
           note(info->si_pid, info->si_status);
}

#include "command/machine/lock_search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/secrets.h"
#include "command/os/printf.h"

enum { PROC_TEXT_BYTES = 4096, MAX_ANCESTORS = 64 };

enum answer { ANSWER_NO, ANSWER_YES, ANSWER_HIDDEN };

static size_t read_proc(const struct lock_list *locks, pid_t pid, const char *file,
                        char text[PROC_TEXT_BYTES])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d/%s", locks->proc, pid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, PROC_TEXT_BYTES - 1);
    if (fd >= 0)
        close(fd);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

/* `key` has its newline and colon: "\nUid:". -1 if it is absent. */
static long status_number(const struct lock_list *locks, pid_t pid, const char *key)
{
    char text[PROC_TEXT_BYTES];
    read_proc(locks, pid, "status", text);
    const char *at = strstr(text, key);
    return at ? strtol(at + strlen(key), NULL, 10) : -1;
}

static void read_list(struct lock_list *locks)
{
    if (locks->is_read)
        return;
    locks->is_read = true;
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/locks", locks->proc);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    locks->is_readable = true;
    for (struct lock_line line; fgets(text, sizeof text, file);)
        if (lock_line_parse(text, &line))
            list_append(locks->pool, &locks->lines,
                        memcpy(pool_alloc(locks->pool, sizeof line), &line, sizeof line));
    fclose(file);
}

/* Ignores the device, whose number on btrfs and overlayfs differs between /proc and stat. */
static bool is_in_the_way(const struct lock_list *locks, const struct lock_line *line,
                          const struct record_claim *claim)
{
    if (locks->converter && line->pid == locks->converter)
        return false;
    struct record_claim held = line->claim;
    held.device = claim->device;
    return !line->is_waiting && claims_conflict(&held, claim);
}

static bool descriptor_holds(const struct lock_list *locks, pid_t pid, int folder, const char *fd,
                             const struct record_claim *claim)
{
    char text[PROC_TEXT_BYTES];
    char file[NAME_MAX + sizeof "fdinfo/"];
    snprintf(file, sizeof file, "fdinfo/%s", fd);
    read_proc(locks, pid, file, text);
    struct lock_line line;
    struct stat info;
    /* Only a file that matches is looked at: stat on a dead NFS mount would hang. */
    for (const char *at = text; lock_line_next_in_fdinfo(&at, &line);)
        if (is_in_the_way(locks, &line, claim))
            return line.claim.device == claim->device ||
                   (fstatat(folder, fd, &info, 0) == 0 && info.st_dev == claim->device);
    return false;
}

/* Sets `fd` if the answer is yes. */
static enum answer find_descriptor(const struct lock_list *locks, pid_t pid,
                                   const struct record_claim *claim, int32_t *fd)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d/fd", locks->proc, pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return errno == EACCES || errno == EPERM ? ANSWER_HIDDEN : ANSWER_NO;
    enum answer answer = ANSWER_NO;
    for (struct dirent *entry; answer == ANSWER_NO && (entry = readdir(descriptors));)
        if (entry->d_name[0] != '.' &&
            descriptor_holds(locks, pid, dirfd(descriptors), entry->d_name, claim)) {
            answer = ANSWER_YES;
            *fd = (int32_t)strtol(entry->d_name, NULL, 10);
        }
    closedir(descriptors);
    return answer;
}

static enum answer process_holds(const struct lock_list *locks, pid_t pid,
                                 const struct record_claim *claim)
{
    return find_descriptor(locks, pid, claim, &(int32_t){0});
}

/* Whether descriptor `fd` has a lock that conflicts with the claim. If so, sets `line`. */
static bool holds_at(const struct lock_list *locks, pid_t pid, int fd,
                     const struct record_claim *claim, struct lock_line *line)
{
    char text[PROC_TEXT_BYTES];
    char file[32];
    snprintf(file, sizeof file, "fdinfo/%d", fd);
    read_proc(locks, pid, file, text);
    for (const char *at = text; lock_line_next_in_fdinfo(&at, line);)
        if (is_in_the_way(locks, line, claim))
            return true;
    return false;
}

bool lock_search_holds_at(const struct lock_list *locks, pid_t pid, int32_t *fd,
                          const struct record_claim *claim, int32_t *locker)
{
    struct lock_line line;
    if (!holds_at(locks, pid, *fd, claim, &line) &&
        (find_descriptor(locks, pid, claim, fd) != ANSWER_YES ||
         !holds_at(locks, pid, *fd, claim, &line)))
        return false;
    *locker = line.pid;
    return true;
}

bool lock_search_still_holds(const struct lock_list *locks, pid_t pid,
                             const struct record_claim *claim)
{
    return process_holds(locks, pid, claim) == ANSWER_YES;
}

bool lock_search_is_blocked(struct lock_list *locks, pid_t pid, struct record_claim *claim)
{
    read_list(locks);
    for (size_t i = 0; i < locks->lines.count; i++) {
        const struct lock_line *line = locks->lines.items[i];
        if (line->is_waiting && line->pid == pid && line->claim.inode == claim->inode) {
            claim->family = line->claim.family;
            return true;
        }
    }
    return false;
}

bool lock_search_is_listed(struct lock_list *locks, const struct record_claim *claim)
{
    read_list(locks);
    for (size_t i = 0; i < locks->lines.count; i++)
        if (is_in_the_way(locks, locks->lines.items[i], claim))
            return true;
    return false;
}

static void describe(struct lock_list *locks, pid_t pid, struct record_sighting *sighting)
{
    char text[PROC_TEXT_BYTES];
    size_t length = read_proc(locks, pid, "cmdline", text);
    size_t room = sizeof sighting->command - 1;
    memset(sighting->command, 0, sizeof sighting->command);
    if (locks->keeps_full_commands) {
        memcpy(sighting->command, text, length < room ? length : room);
    } else {
        struct path_probe *probe = pool_alloc(locks->pool, sizeof *probe);
        probe->process = pool_printf(locks->pool, "%s/%d", locks->proc, pid);
        secrets_hide(text, length, probe, sighting->command, room);
    }
    sighting->verdict = SIGHTING_FOUND;
    sighting->pid = pid;
    sighting->uid = status_number(locks, pid, "\nUid:");
}

/* Children inherit the descriptor. The eldest that has it is the job, and outlasts the rest. */
static pid_t eldest_holder(const struct lock_list *locks, pid_t pid,
                           const struct record_claim *claim)
{
    for (unsigned depth = 0; depth < MAX_ANCESTORS; depth++) {
        pid_t parent = (pid_t)status_number(locks, pid, "\nPPid:");
        if (parent <= 0 || process_holds(locks, parent, claim) != ANSWER_YES)
            break;
        pid = parent;
    }
    return pid;
}

/* Returns the holder's pid, or 0. Sets `any_hidden` if any process's descriptors are hidden. */
static pid_t search_all_processes(const struct lock_list *locks, const struct record_claim *claim,
                                  bool *any_hidden)
{
    DIR *processes = opendir(locks->proc);
    pid_t holder = 0;
    for (struct dirent *entry; processes && !holder && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        enum answer answer = pid > 0 ? process_holds(locks, pid, claim) : ANSWER_NO;
        *any_hidden |= answer == ANSWER_HIDDEN;
        if (answer == ANSWER_YES)
            holder = eldest_holder(locks, pid, claim);
    }
    if (processes)
        closedir(processes);
    return holder;
}

void lock_search_holder(struct lock_list *locks, const struct record_claim *claim,
                        struct record_sighting *sighting)
{
    bool is_listed = false;
    read_list(locks);
    for (size_t i = 0; i < locks->lines.count; i++) {
        const struct lock_line *line = locks->lines.items[i];
        if (!is_in_the_way(locks, line, claim))
            continue;
        bool is_certain = line->claim.device == claim->device;
        enum answer answer = line->pid > 0 ? process_holds(locks, line->pid, claim) : ANSWER_NO;
        if (answer == ANSWER_YES || (answer == ANSWER_HIDDEN && is_certain)) {
            describe(locks, line->pid, sighting);
            return;
        }
        is_listed |= is_certain;
    }
    /* The locker may be a flock(1) that has exited; in a container, its lock is not even listed. */
    bool any_hidden = false;
    pid_t holder = search_all_processes(locks, claim, &any_hidden);
    if (holder)
        describe(locks, holder, sighting);
    else if (!is_listed)
        sighting->verdict = locks->is_readable ? SIGHTING_NOT_LISTED : SIGHTING_NO_LIST;
    else
        sighting->verdict = any_hidden ? SIGHTING_NO_ACCESS : SIGHTING_NO_DESCRIPTOR;
}

/* The kernel may list no pid for a locker that has gone. */
static bool is_lockers(pid_t listed, const struct lock_line *held)
{
    return listed == held->pid || listed == 0;
}

bool lock_search_keeper(struct lock_list *locks, const struct lock_line *held, int32_t *fd,
                        pid_t taker, struct record_sighting *sighting)
{
    struct record_claim any = held->claim;
    any.shared = false;
    struct lock_line line;
    pid_t keeper = sighting->pid;
    if (!lock_search_holds_at(locks, keeper, fd, &any, &line.pid) || !is_lockers(line.pid, held))
        keeper = 0;
    DIR *processes = !keeper && taker ? opendir(locks->proc) : NULL;
    for (struct dirent *entry; processes && !keeper && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != taker && holds_at(locks, pid, *fd, &any, &line) &&
            is_lockers(line.pid, held))
            keeper = pid;
    }
    if (processes)
        closedir(processes);
    if (!keeper)
        return false;
    struct record_sighting seen = *sighting;
    describe(locks, keeper, &seen);
    /* One that is exiting has no command any more. */
    if (seen.command[0] || keeper != sighting->pid)
        *sighting = seen;
    return true;
}

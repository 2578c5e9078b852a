/* Hooks the exec family. glibc's calls between its members bypass hooks, so each needs its own. */
#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/export.h"
#include "core/line.h"
#include "core/private.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "process/life.h"

enum lookup { BY_PATH, BY_SEARCH, BY_DESCRIPTOR };

/* Newer than the oldest glibc that the library is built for. */
int execveat(int folder_fd, const char *path, char *const argv[], char *const envp[], int flags);

/* Whether an exec of `path` is sure to fail. False in doubt: an extra report beats none. */
static bool cannot_run(const char *path)
{
    struct stat info;
    int error = sys_stat(path, &info);
    if (error)
        return error == -ENOENT || error == -ENOTDIR || error == -EACCES || error == -EFAULT;
    return !S_ISREG(info.st_mode) || !(info.st_mode & 0111);
}

static bool is_nowhere_on_path(const char *name)
{
    const char *folders = getenv("PATH");
    char *path = folders ? private_map(PATH_MAX) : NULL;
    if (!path)
        return false;
    bool is_nowhere = true;
    for (bool more = true; more && is_nowhere; folders++) {
        size_t length = strcspn(folders, ":");
        struct line line = line_start(path, PATH_MAX);
        line_add_bytes(&line, folders, length);
        line_add(&line, length ? "/" : "");
        line_add(&line, name);
        is_nowhere = cannot_run(path);
        folders += length;
        more = *folders != '\0';
    }
    private_unmap(path, PATH_MAX);
    return is_nowhere;
}

static bool is_bound_to_fail(enum lookup lookup, const char *name)
{
    if (lookup == BY_DESCRIPTOR)
        return false;
    return lookup == BY_SEARCH && !strchr(name, '/') ? is_nowhere_on_path(name) : cannot_run(name);
}

/* Returns whether there is anything to undo if the exec fails. */
static bool before_exec(enum lookup lookup, const char *name)
{
    bool had_record = life_has_record();
    if ((had_record && is_bound_to_fail(lookup, name)) || !life_begin_end(RECORD_END_EXEC))
        return false;
    if (had_record || (life_has_record() && !is_bound_to_fail(lookup, name)))
        life_finish(RECORD_END_EXEC, EXIT_CODE_UNKNOWN, false);
    return true;
}

static int after_exec(bool has_ended, int result)
{
    int saved_errno = errno;
    if (has_ended)
        life_resume();
    errno = saved_errno;
    return result;
}

static int exec_path(const char *path, char *const argv[], char *const envp[])
{
    bool has_ended = before_exec(BY_PATH, path);
    return after_exec(has_ended, NEXT(execve)(path, argv, envp));
}

static int exec_search(const char *name, char *const argv[])
{
    bool has_ended = before_exec(BY_SEARCH, name);
    return after_exec(has_ended, NEXT(execvp)(name, argv));
}

SHIM_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return exec_path(path, argv, envp);
}

SHIM_EXPORT int execv(const char *path, char *const argv[])
{
    bool has_ended = before_exec(BY_PATH, path);
    return after_exec(has_ended, NEXT(execv)(path, argv));
}

SHIM_EXPORT int execvp(const char *name, char *const argv[])
{
    return exec_search(name, argv);
}

SHIM_EXPORT int execvpe(const char *name, char *const argv[], char *const envp[])
{
    bool has_ended = before_exec(BY_SEARCH, name);
    return after_exec(has_ended, NEXT(execvpe)(name, argv, envp));
}

SHIM_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    bool has_ended = before_exec(BY_DESCRIPTOR, NULL);
    return after_exec(has_ended, NEXT(fexecve)(fd, argv, envp));
}

SHIM_EXPORT int execveat(int folder_fd, const char *path, char *const argv[], char *const envp[],
                         int flags)
{
    bool has_ended = before_exec(folder_fd == AT_FDCWD ? BY_PATH : BY_DESCRIPTOR, path);
    __typeof__(execveat) *next = NEXT(execveat);
    return after_exec(has_ended,
                      next ? next(folder_fd, path, argv, envp, flags)
                           : (int)syscall(SYS_execveat, folder_fd, path, argv, envp, flags));
}

enum list_form { LIST_EXECL, LIST_EXECLE, LIST_EXECLP };

/* The vector is on the stack, as in glibc: a vfork child could not give other memory back. */
static int exec_list(enum list_form form, const char *name, const char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    while (va_arg(counted, char *))
        count++;
    va_end(counted);

    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    if (form == LIST_EXECLP)
        return exec_search(name, argv);
    return exec_path(name, argv, form == LIST_EXECLE ? va_arg(rest, char **) : environ);
}

#define LIST_HOOK(function, form)                                                                  \
    SHIM_EXPORT int function(const char *name, const char *first, ...)                             \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(form, name, first, rest);                                           \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_HOOK(execl, LIST_EXECL)
LIST_HOOK(execle, LIST_EXECLE)
LIST_HOOK(execlp, LIST_EXECLP)

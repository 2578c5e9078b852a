/* The hooks of flock, fcntl and lockf. */
#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/settings.h"
#include "sharing/hooks/file_calls.h"
#include "sharing/hooks/hook.h"
#include "sharing/hooks/lock_calls.h"

HOOK(int, flock, (int fd, int operation), (fd, operation), !shim_known_disabled())
{
    bool unlocks = operation & LOCK_UN;
    struct lock_call call = {fd, CLAIM_FLOCK, unlocks ? INTENT_UNLOCK : INTENT_LOCK,
                             .blocks = !unlocks && !(operation & LOCK_NB)};
    struct flock request = {.l_type = unlocks ? F_UNLCK : operation & LOCK_SH ? F_RDLCK : F_WRLCK};
    lock_call_begin(&call);
    int result = next(fd, operation);
    lock_call_end(&call, &request, result ? errno : 0);
    return result;
}

static int observe_lock_range(int (*next)(int, int, off_t), int fd, int command, off_t length)
{
    struct lock_call call = {fd, CLAIM_POSIX, command == F_ULOCK ? INTENT_UNLOCK : INTENT_LOCK,
                             .blocks = command == F_LOCK};
    struct flock request = {
        .l_type = command == F_ULOCK ? F_UNLCK : F_WRLCK, .l_whence = SEEK_CUR, .l_len = length};
    lock_call_begin(&call);
    int result = next(fd, command, length);
    lock_call_end(&call, &request, result ? errno : 0);
    return result;
}

#define LOCKF_HOOK(name)                                                                           \
    HOOK(int, name, (int fd, int command, off_t length), (fd, command, length),                    \
         command != F_TEST && !shim_known_disabled())                                              \
    {                                                                                              \
        return observe_lock_range(next, fd, command, length);                                      \
    }

LOCKF_HOOK(lockf)
LOCKF_HOOK(lockf64)

static inline bool is_duplication(int command)
{
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}

static inline bool is_fcntl_of_interest(int fd, int command)
{
    if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
        command == F_OFD_SETLKW)
        return !shim_known_disabled();
    return is_duplication(command) && fd_mark(fd);
}

static int observe_control(int (*next)(int, int, void *), int fd, int command, void *argument)
{
    if (is_duplication(command)) {
        int new_fd = next(fd, command, argument);
        if (new_fd >= 0)
            file_duplicated(fd, new_fd);
        return new_fd;
    }
    bool is_posix = command == F_SETLK || command == F_SETLKW;
    struct lock_call call = {fd, is_posix ? CLAIM_POSIX : CLAIM_OFD, INTENT_UNKNOWN,
                             .blocks = command == F_SETLKW || command == F_OFD_SETLKW};
    lock_call_begin(&call);
    int result = next(fd, command, argument);
    lock_call_end(&call, argument, result ? errno : 0);
    return result;
}

/* fcntl is variadic, but x86-64 and AArch64 pass its optional argument like a named one. */
#define FCNTL_HOOK(name)                                                                           \
    HOOK(int, name, (int fd, int command, void *argument), (fd, command, argument),                \
         is_fcntl_of_interest(fd, command))                                                        \
    {                                                                                              \
        return observe_control(next, fd, command, argument);                                       \
    }

FCNTL_HOOK(fcntl)
FCNTL_HOOK(fcntl64)

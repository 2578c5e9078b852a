/* Finds closefrom and close_range by name, where only the preloaded library has them. */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/prctl.h>

enum { CLOSE_RANGE_CALL = 436 };

static int take_lock(void)
{
    int fd = open("gpu.lock", O_RDWR | O_CREAT, 0600);
    assert(flock(fd, LOCK_EX | LOCK_NB) == 0);
    return fd;
}

/* As on Linux before 5.9. */
static void lose_close_range(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CLOSE_RANGE_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(void)
{
    void (*close_from)(int) = dlsym(RTLD_DEFAULT, "closefrom");
    int (*close_some)(unsigned, unsigned, int) = dlsym(RTLD_DEFAULT, "close_range");
    close_from(take_lock());
    int fd = take_lock();
    if (close_some(fd, fd, 0) != 0)
        close_from(fd);
    lose_close_range();
    fd = take_lock();
    assert(close_some(fd, fd, 0) == -1 && errno == ENOSYS);
    assert(fcntl(fd, F_DUPFD, 500) == 500);
    close_from(fd);
    assert(fcntl(fd, F_GETFD) == -1 && fcntl(500, F_GETFD) == -1 && fcntl(2, F_GETFD) == 0);
    return 0;
}

#include "command/records/claim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command/os/files.h"
#include "command/os/printf.h"
#include "record/process.h"

#define CLAIM_PREFIX ".run-"
#define CLAIM_MAGIC "gpuprof run "

/* By system call, so that a command which is itself profiled does not record the lock. */
static bool use_lock(int fd, int command, struct flock *lock)
{
    return syscall(SYS_fcntl, fd, command, lock) == 0;
}

/* Unlike flock's, this lock is not passed on to children. Until it is taken, the file is empty. */
struct run_claim claim_make(struct pool *pool, const char *folder, const char *run_id)
{
    char *path = pool_printf(pool, "%s/" CLAIM_PREFIX "XXXXXX", folder);
    const char *text = pool_printf(pool, CLAIM_MAGIC "%s", run_id);
    struct run_claim claim = {path, mkostemp(path, O_CLOEXEC)};
    if (claim.fd < 0)
        return (struct run_claim){0};
    if (use_lock(claim.fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) &&
        write_all(claim.fd, text, strlen(text)))
        return claim;
    claim_end(&claim);
    return (struct run_claim){0};
}

void claim_end(const struct run_claim *claim)
{
    if (!claim->path)
        return;
    close(claim->fd);
    unlink(claim->path);
}

bool is_claim_name(const char *name)
{
    return strncmp(name, CLAIM_PREFIX, strlen(CLAIM_PREFIX)) == 0;
}

const char *claim_read(struct pool *pool, int fd, bool *is_held)
{
    char text[sizeof CLAIM_MAGIC + RECORD_LABEL_BYTES] = "";
    if (pread(fd, text, sizeof text - 1, 0) <= 0 ||
        strncmp(text, CLAIM_MAGIC, strlen(CLAIM_MAGIC)) != 0)
        return NULL;
    struct flock lock = {.l_type = F_RDLCK};
    *is_held = use_lock(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;
    return pool_text(pool, text + strlen(CLAIM_MAGIC));
}

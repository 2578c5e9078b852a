#include "machine/vram.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "machine/machine.h"

/* Sequentially consistent: of two processes that take memory at once, one sees the other. */
struct account {
    atomic_int pid;
    _Atomic uint64_t bytes[MAX_DEVICES];
    _Atomic uint64_t works_until_ns[MAX_DEVICES];
};

static struct account *all, *own;

static void map_accounts(void)
{
    static struct account unshared[VRAM_MAX_TENANTS];
    const char *path = machine()->shared_file;
    all = path ? machine_map_file(path, 0, sizeof unshared) : unshared;
}

static struct account *accounts(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_accounts);
    return all;
}

static bool is_alive(int pid)
{
    int saved_errno = errno;
    bool alive = pid && (kill(pid, 0) == 0 || errno == EPERM);
    errno = saved_errno;
    return alive;
}

static void empty(struct account *account)
{
    for (int device = 0; device < MAX_DEVICES; device++)
        account->bytes[device] = account->works_until_ns[device] = 0;
}

void vram_join(void)
{
    for (struct account *each = accounts(); each < accounts() + VRAM_MAX_TENANTS; each++) {
        int pid = each->pid;
        /* An account with this process's id is from before an exec. */
        if (pid != getpid() && is_alive(pid))
            continue;
        if (!own && atomic_compare_exchange_strong(&each->pid, &pid, getpid()))
            own = each;
        if (each->pid == getpid())
            empty(each);
    }
    if (!own)
        machine_fail("more than 256 processes share", machine()->shared_file);
}

void vram_leave(void)
{
    empty(own);
    own->pid = 0;
}

bool vram_take(int device, uint64_t bytes)
{
    if (bytes > machine()->vram_bytes)
        return false;
    own->bytes[device] += bytes;
    if (vram_used(device) <= machine()->vram_bytes)
        return true;
    own->bytes[device] -= bytes;
    return false;
}

void vram_give_back(int device, uint64_t bytes)
{
    own->bytes[device] -= bytes;
}

void vram_work_until(int device, uint64_t ns)
{
    if (ns > own->works_until_ns[device])
        atomic_store_explicit(&own->works_until_ns[device], ns, memory_order_relaxed);
}

uint64_t vram_used(int device)
{
    uint64_t used = machine()->other_bytes;
    for (struct account *each = accounts(); each < all + VRAM_MAX_TENANTS; each++)
        if (each->bytes[device] && (each == own || is_alive(each->pid)))
            used += each->bytes[device];
    return used;
}

bool vram_has_work(int device)
{
    uint64_t now_ns = machine_now_ns();
    for (struct account *each = accounts(); each < all + VRAM_MAX_TENANTS; each++)
        if (each->works_until_ns[device] > now_ns && is_alive(each->pid))
            return true;
    return false;
}

unsigned vram_tenants(int device, struct vram_tenant tenants[VRAM_MAX_TENANTS])
{
    unsigned count = 0;
    for (struct account *each = accounts(); each < accounts() + VRAM_MAX_TENANTS; each++)
        if (each->bytes[device] && is_alive(each->pid))
            tenants[count++] = (struct vram_tenant){each->pid, each->bytes[device]};
    return count;
}

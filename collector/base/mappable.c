#include "base/mappable.h"

#include <errno.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/statfs.h>

#include "base/sys_call.h"

static bool is_network_type(uint64_t type)
{
    static const uint32_t types[] = {
        0x00006969, /* NFS */
        0x0000517b, /* SMB */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* Ceph */
        0x18031977, /* WekaFS */
        0xaad7aaea, /* PanFS */
        0x5346414f, /* OpenAFS */
        0x6b414653, /* kAFS */
        0x7461636f, /* OCFS2 */
        0x01161970, /* GFS2 */
        0x01021997, /* 9P */
        0x65735546, /* FUSE */
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if ((uint32_t)type == types[i])
            return true;
    return false;
}

bool folder_is_on_network(const char *path)
{
    struct statfs info = {0};
    sys_call(SYS_statfs, (long)path, (long)&info, 0, 0);
    return is_network_type((uint64_t)info.f_type);
}

int mappable_prepare(int fd)
{
    struct statfs info = {0};
    sys_call(SYS_fstatfs, fd, (long)&info, 0, 0);
    if (is_network_type((uint64_t)info.f_type))
        return -EOPNOTSUPP;
    /* Copy-on-write would need new blocks for each store, whatever has been reserved. */
    long flags = FS_NOCOW_FL;
    if ((uint32_t)info.f_type == BTRFS_SUPER_MAGIC &&
        sys_call(SYS_ioctl, fd, FS_IOC_SETFLAGS, (long)&flags, 0) != 0)
        return -EOPNOTSUPP;
    return 0;
}

int mappable_reserve(int fd, off_t offset, off_t length)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys_call(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, (long)&limit);
    if ((rlim_t)(offset + length) > limit.rlim_cur)
        return -EFBIG;
    long error;
    do
        error = sys_call(SYS_fallocate, fd, 0, offset, length);
    while (error == -EINTR);
    return (int)error;
}

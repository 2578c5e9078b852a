#include "cuda/driver/pass.h"

#include "core/hot.h"

/* Sequentially consistent: pass_renew sees a change, or else the epoch that comes after it. */
HOT_DATA uint64_t pass_epoch = 2;

void passes_revoke(void)
{
    __atomic_fetch_add(&pass_epoch, 2, __ATOMIC_SEQ_CST);
}

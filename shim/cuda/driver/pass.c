#include "cuda/driver/pass.h"

#include "core/hot.h"

/* Sequentially consistent: pass_renew either sees a change, or grants a pass that it revokes. */
HOT_DATA uint64_t pass_epoch = 2;

void passes_revoke(void)
{
    __atomic_fetch_add(&pass_epoch, 2, __ATOMIC_SEQ_CST);
}

/* What history does after a fork. The curves of devices and threads go with those. */
#include "core/sources.h"
#include "history/locked.h"
#include "history/spans.h"

static void after_fork(void)
{
    locked_after_fork();
    spans_after_fork();
}

const struct source history_source = {.after_fork = after_fork};

/* How long a run waited for other jobs. Only its own profile says who held each lock. */
#ifndef COMMAND_SERIES_TENANT_WAITS_H
#define COMMAND_SERIES_TENANT_WAITS_H

#include "report/profile/profile.h"

int64_t tenant_wait_ns(const struct profile *profile);

#endif

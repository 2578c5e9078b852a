/* How long a run waited for other jobs. Only its own profile says who was in the way. */
#ifndef COMMAND_GATE_TENANT_WAITS_H
#define COMMAND_GATE_TENANT_WAITS_H

#include "report/profile/profile.h"

int64_t tenant_wait_ns(const struct profile *profile);

#endif

/* This process's options, read once from the environment, at start or on a hook's first use. */
#ifndef SHIM_CORE_SETTINGS_H
#define SHIM_CORE_SETTINGS_H

#include <stdbool.h>

#include "record/options.h"

enum settings_state { SETTINGS_UNREAD, SETTINGS_ENABLED, SETTINGS_DISABLED };

/* An enum settings_state. Stored with release order once the values are in place. */
extern int settings_state __attribute__((visibility("hidden")));

/* The texts are copies, and paths among them are absolute. */
const struct option_value *setting(enum option_id id);

bool settings_read_enabled(void);

/* One load, for hot paths. It is also false while the settings are still unread. */
static inline bool shim_known_disabled(void)
{
    return __atomic_load_n(&settings_state, __ATOMIC_RELAXED) == SETTINGS_DISABLED;
}

static inline bool shim_enabled(void)
{
    int state = __atomic_load_n(&settings_state, __ATOMIC_ACQUIRE);
    return state == SETTINGS_UNREAD ? settings_read_enabled() : state == SETTINGS_ENABLED;
}

#endif

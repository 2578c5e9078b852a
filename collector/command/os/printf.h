/* printf into a pool. For the command alone: the library may not use stdio. */
#ifndef COMMAND_OS_PRINTF_H
#define COMMAND_OS_PRINTF_H

#include <stdarg.h>

#include "base/pool.h"

__attribute__((format(printf, 2, 3), returns_nonnull)) char *pool_printf(struct pool *pool,
                                                                         const char *format, ...);
__attribute__((format(printf, 2, 0), returns_nonnull)) char *
pool_vprintf(struct pool *pool, const char *format, va_list arguments);

#endif

#include "echo.h"

struct echo echo_heard;

/* The slots past a function's own arguments are anything on the caller's stack. */
#define ENTRY(id, name, abi, ...)                                                                  \
    int echo_##id(ECHO_PARAMETERS) __asm__(name abi);                                              \
    __attribute__((no_sanitize("address"))) int echo_##id(ECHO_PARAMETERS)                         \
    {                                                                                              \
        echo_heard = (struct echo){ECHO_NAME, name abi, {a, b, c, d, e, f, g, h, i, j, k}};        \
        return ECHO_RESULT;                                                                        \
    }
#include "cuda/driver/hooks.def"

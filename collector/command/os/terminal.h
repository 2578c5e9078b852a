/* What the terminal can do. */
#ifndef COMMAND_OS_TERMINAL_H
#define COMMAND_OS_TERMINAL_H

#include <stdbool.h>

/* Whether TERM says that it takes no escape sequences. */
bool terminal_is_dumb(void);

#endif

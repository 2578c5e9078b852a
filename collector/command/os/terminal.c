#include "command/os/terminal.h"

#include <stdlib.h>
#include <string.h>

bool terminal_is_dumb(void)
{
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") == 0;
}

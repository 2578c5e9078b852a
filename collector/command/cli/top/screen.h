/* The terminal under `gpuprof top`: taken over, drawn on, and always given back. */
#ifndef COMMAND_CLI_TOP_SCREEN_H
#define COMMAND_CLI_TOP_SCREEN_H

#include "base/text.h"

/* Any other key is its character. */
enum screen_event {
    SCREEN_TIME_UP = 256,
    SCREEN_REDRAW,
    SCREEN_QUIT,
    SCREEN_UP,
    SCREEN_DOWN,
    SCREEN_PAGE_UP,
    SCREEN_PAGE_DOWN,
    SCREEN_HOME,
    SCREEN_END,
};

void screen_open(void);
void screen_close(void);

size_t screen_lines(void);

/* Shows as many of the lines as fit. */
void screen_show(const struct text *lines);

/* Waits for a key or a signal until `deadline_ns` on CLOCK_MONOTONIC. */
int screen_wait(uint64_t deadline_ns);

#endif

/* Reads the text of /proc/PID/stat. */
#ifndef BASE_STAT_LINE_H
#define BASE_STAT_LINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct stat_line {
    char state; /* 'R', 'S', 'Z' and so on */
    pid_t parent;
    uint64_t threads;
    uint64_t start_jiffies;
    int wait_status; /* of a zombie; 0 if the reader lacks permission to see it */
};

/* False if `text` is no such line. The fields that it lacks are 0. */
bool stat_line_parse(const char *text, struct stat_line *line);

#endif

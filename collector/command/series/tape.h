/*
 * What has come from one pipe or socket, kept so that it can be played again. It is fetched only as
 * it is asked for, and by peeking: what no run reads stays there for whoever reads next.
 */
#ifndef COMMAND_SERIES_TAPE_H
#define COMMAND_SERIES_TAPE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/pool.h"

enum { TAPE_CHUNK_BYTES = 64 << 10 };

#define TAPE_MAX_BYTES (INT64_C(1) << 30)

/* It lies in shared memory, so that a forked child can go on with it. Offsets count from 0. */
struct tape {
    int source;
    bool is_socket;
    int window[2]; /* a pipe, through which one that is the source is peeked at */
    int file;      /* has no name, and holds all before `chunk_start`; or -1 */
    int64_t room_bytes;
    int64_t fetched;
    int64_t taken; /* out of the source; the rest was only peeked at */
    bool has_ended;
    int error; /* why the file lacks a part, as an errno; EFBIG at TAPE_MAX_BYTES; else 0 */
    int64_t chunk_start;
    char chunk[TAPE_CHUNK_BYTES];
};

/* Keeps a copy of the descriptor. NULL sets errno. */
struct tape *tape_open(struct pool *pool, int source, bool is_socket);
void tape_close(struct tape *tape);

/* Takes out all that was fetched, and peeks at what follows. False if nothing has come yet. */
bool tape_fetch(struct tape *tape);

/* Takes what lies before `end` out of the source. */
void tape_take(struct tape *tape, int64_t end);

/* Writes some of what was fetched, from `start` on, and returns as write does. */
ssize_t tape_play(const struct tape *tape, int64_t start, int fd);

#endif

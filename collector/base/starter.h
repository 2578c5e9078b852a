/*
 * The command of a worker that Python has spawned, or of a script's `flock 9`, does not say which
 * job it is part of. That of its *starter* does: the nearest ancestor that is no such helper, if
 * that is an interpreter.
 */
#ifndef BASE_STARTER_H
#define BASE_STARTER_H

#include <sys/types.h>

/* Enough of a command to name its script. */
enum { STARTER_BYTES = 512 };

/* Reads the start of a file, and ends it with a NUL. Returns the length, or less than 0. */
typedef long starter_reader(const char *path, char *text, size_t size);

/* Puts the starter's arguments, each with its NUL, in `text`. Returns their length; 0 for none. */
size_t starter_find(pid_t pid, starter_reader *read, char *text, size_t size);

#endif

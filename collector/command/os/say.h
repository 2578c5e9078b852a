/* The command's messages. */
#ifndef COMMAND_OS_SAY_H
#define COMMAND_OS_SAY_H

/* Writes "gpuprof: ", the message and a newline to stderr, with control characters masked. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

#endif

/* The command's messages. */
#ifndef COMMAND_OS_SAY_H
#define COMMAND_OS_SAY_H

/* Writes "gpuprof: ", the message and a newline to stderr, with control characters masked. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/*
 * For a command that works in rounds, and calls this between them. From the first call on, a
 * message is held back if it came in this round or the last. For one thread alone.
 */
void say_only_news(void);

#endif

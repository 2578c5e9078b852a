/*
 * The command's demangler. It takes names of any length, and runs in a child process, since a name
 * can be made to take for ever or to overflow any stack.
 */
#ifndef COMMAND_LOAD_DEMANGLER_H
#define COMMAND_LOAD_DEMANGLER_H

/* Between these two, `demangle` uses it. The child starts with the first C++ name. */
void demangler_begin(void);
void demangler_end(void);

#endif

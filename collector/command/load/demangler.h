/*
 * The command's demangler. It takes names of any length, and runs in a child process, since a name
 * can be made to take for ever or to overflow any stack.
 */
#ifndef COMMAND_LOAD_DEMANGLER_H
#define COMMAND_LOAD_DEMANGLER_H

#include "report/profile/profile.h"

/* Between these two, `demangle` uses it. The child starts with the first C++ name. */
void demangler_begin(void);
void demangler_end(void);

/* Demangles all that the writer of a saved profile left mangled, and labels its kernels. */
void name_saved_profile(struct profile *profile);

#endif

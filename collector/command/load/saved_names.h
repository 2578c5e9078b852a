/* A saved profile's names, which its writer may have left mangled and unlabelled. */
#ifndef COMMAND_LOAD_SAVED_NAMES_H
#define COMMAND_LOAD_SAVED_NAMES_H

#include "report/profile/profile.h"

/* Demangles its kernels and call sites, and labels the kernels anew. */
void name_saved_profile(struct profile *profile);

#endif

/* Records the processes above this one's parent: see record/ancestors.h. */
#ifndef SHIM_PROCESS_ANCESTORS_H
#define SHIM_PROCESS_ANCESTORS_H

#include <stddef.h>

void ancestors_record(char *scratch, size_t size);

#endif

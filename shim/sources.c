/* The sources of events (see core/sources.h), in the order in which their callbacks run. */
#include "core/sources.h"

#include <stddef.h>

extern const struct source identity_source;
extern const struct source trace_source;
extern const struct source history_source;
extern const struct source cuda_source;
extern const struct source loader_source;
extern const struct source sharing_source;
extern const struct source window_source;
extern const struct source python_source;
extern const struct source stacks_source;
extern const struct source regions_source;
extern const struct source api_source;

/* Identity comes first: readers look for it at the start of a record. */
const struct source *const shim_sources[] = {
    &identity_source, &trace_source,   &history_source, &cuda_source,
    &loader_source,   &sharing_source, &window_source,  &python_source,
    &stacks_source,   &regions_source, &api_source,     NULL,
};

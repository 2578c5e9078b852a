/* Matches the name that a user gives ("step") to a region whose number was folded ("step #"). */
#ifndef RECORD_REGIONS_NAMES_H
#define RECORD_REGIONS_NAMES_H

#include <stdbool.h>
#include <string.h>

#define REGION_COUNTER_SIGN '#'

/* The length of `name` without the counters at its end and the punctuation around them. */
static inline size_t region_name_stem_length(const char *name)
{
    size_t length = strlen(name);
    size_t stem = length;
    while (stem > 0 && strchr("# _-.,:=/()[]", name[stem - 1]))
        stem--;
    return stem > 0 && strchr(name + stem, REGION_COUNTER_SIGN) ? stem : length;
}

static inline bool region_name_answers_to(const char *name, const char *wanted)
{
    size_t stem = region_name_stem_length(name);
    return strcmp(name, wanted) == 0 || (strncmp(name, wanted, stem) == 0 && wanted[stem] == '\0');
}

/* Whether `wanted` names the last region of `path`, or is the whole path with "/" between parts. */
static inline bool region_path_answers_to(const char *const *path, size_t depth, const char *wanted)
{
    if (depth == 0 || region_name_answers_to(path[depth - 1], wanted))
        return depth > 0;
    for (size_t i = 0; i + 1 < depth; i++) {
        size_t length = strlen(path[i]);
        if (strncmp(path[i], wanted, length) != 0 || wanted[length] != '/')
            length = region_name_stem_length(path[i]);
        if (strncmp(path[i], wanted, length) != 0 || wanted[length] != '/')
            return false;
        wanted += length + 1;
    }
    return region_name_answers_to(path[depth - 1], wanted);
}

#endif

#include "report/profile/regions.h"

#include <string.h>

#include "record/regions_names.h"

bool region_is_called(const struct profile_region *region, const char *name)
{
    return region_path_answers_to((const char *const *)region->path.items, region->path.count,
                                  name);
}

bool region_is_inside(const struct profile_region *inner, const struct profile_region *outer)
{
    if (inner->path.count <= outer->path.count || strcmp(outer->kind, "region") != 0)
        return false;
    for (size_t i = 0; i < outer->path.count; i++)
        if (strcmp(inner->path.items[i], outer->path.items[i]) != 0)
            return false;
    return true;
}

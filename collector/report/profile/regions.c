#include "report/profile/regions.h"

#include <string.h>

#include "record/regions_names.h"

bool region_is_called(const struct profile_region *region, const char *name)
{
    return region_path_answers_to((const char *const *)region->path.items, region->path.count,
                                  name);
}

bool path_starts_with(const struct list *path, const struct list *start)
{
    for (size_t i = 0; i < start->count; i++)
        if (i == path->count || strcmp(path->items[i], start->items[i]) != 0)
            return false;
    return true;
}

bool region_is_inside(const struct profile_region *inner, const struct profile_region *outer)
{
    return inner->path.count > outer->path.count && strcmp(outer->kind, "region") == 0 &&
           path_starts_with(&inner->path, &outer->path);
}

#include "report/profile/profile.h"

static const struct field missed_fields[] = {
    {"what", offsetof(struct profile_missed, what), FIELD_TEXT,
     .doc = "What was dropped or could not be seen.", .merge = MERGE_KEY},
    {"count", offsetof(struct profile_missed, count), FIELD_COUNT, .doc = "How many of them."},
    {"incomplete", offsetof(struct profile_missed, incomplete), FIELD_BOOL,
     .doc = "Whether the profile's counts may be too low because of it.", .merge = MERGE_MAX},
    {0},
};

static const struct shape missed_shape = {"missed", sizeof(struct profile_missed), missed_fields,
                                          NULL};

static const struct field profile_fields[] = {
    {"format", offsetof(struct profile, format), FIELD_TEXT, .doc = "Always " PROFILE_FORMAT "."},
    {"version", offsetof(struct profile, version), FIELD_NUMBER,
     .doc = "The version of this format. New keys do not change it."},
    {"wall_ns", offsetof(struct profile, wall_ns), FIELD_NS, .doc = "How long the job ran.",
     .merge = MERGE_MAX},
    {"cuda", offsetof(struct profile, cuda), FIELD_INLINE, .shape = &cuda_shape},
    {"sharing", offsetof(struct profile, sharing), FIELD_OBJECT,
     .doc = "The time spent on sharing the GPU with other jobs.", .shape = &sharing_shape},
    {"annotations", offsetof(struct profile, annotations), FIELD_INLINE,
     .shape = &annotations_shape},
    {"job", offsetof(struct profile, job), FIELD_INLINE, .shape = &job_shape},
    {"series", offsetof(struct profile, series), FIELD_INLINE, .shape = &series_shape},
    {"timeline", offsetof(struct profile, timeline), FIELD_INLINE, .shape = &timeline_shape},
    {"advice", offsetof(struct profile, advice), FIELD_LIST,
     .doc = "What is worth mending, and how.", .shape = &advice_shape},
    {"missed", offsetof(struct profile, missed), FIELD_LIST,
     .doc = "All that was dropped or could not be seen.", .shape = &missed_shape},
    {0},
};

const struct shape profile_shape = {"profile", sizeof(struct profile), profile_fields, NULL};

struct profile *profile_new(struct pool *pool)
{
    struct profile *profile = shape_new(pool, &profile_shape);
    profile->pool = pool;
    profile->format = PROFILE_FORMAT;
    profile->version = PROFILE_VERSION;
    return profile;
}

static void shift_process_ids(const struct shape *shape, void *item, void *shift)
{
    for (const struct field *field = shape->fields; field->key; field++) {
        int64_t *id = field_in(field, item);
        if (field->kind == FIELD_PROCESS && *id != PROFILE_NULL)
            *id = profile_sum(*id, *(int64_t *)shift);
    }
}

void profile_merge(struct profile *into, struct profile *from)
{
    int64_t shift = (int64_t)into->job.processes.count;
    shape_walk(&profile_shape, from, shift_process_ids, &shift);
    shape_merge(into->pool, &profile_shape, into, from);
}

static void finish_item(const struct shape *shape, void *item, void *context)
{
    (void)context;
    if (shape->finish)
        shape->finish(item);
}

void profile_derive(struct profile *profile)
{
    shape_walk(&profile_shape, profile, finish_item, NULL);
}

void profile_miss(struct profile *profile, const char *what, int64_t count, bool incomplete)
{
    if (count > 0)
        shape_add(profile->pool, &profile->missed, &missed_shape,
                  &(struct profile_missed){what, count, incomplete});
}

bool profile_is_incomplete(const struct profile *profile)
{
    for (size_t i = 0; i < profile->missed.count; i++)
        if (((const struct profile_missed *)profile->missed.items[i])->incomplete)
            return true;
    return false;
}

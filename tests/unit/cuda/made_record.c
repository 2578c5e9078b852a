#include "made_record.h"

#include <criterion/criterion.h>
#include <string.h>

#include "command/load/load.h"
#include "report/json/json.h"
#include "report/merge/merge.h"

struct made_record made_record(struct pool *pool)
{
    struct made_record made = {pool, pool_alloc(pool, RECORD_SEGMENT_ALIGN), RECORD_ENTRY_ALIGN, 0};
    made.segment->size_bytes = RECORD_SEGMENT_ALIGN;
    MADE_ADD(&made, RECORD_HEADER, record_header, .end = RECORD_END_EXIT);
    MADE_ADD(&made, RECORD_CUDA_PROCESS, record_cuda_process, .device_time = 0);
    return made;
}

void made_add(struct made_record *made, unsigned type, const void *entry, size_t bytes)
{
    size_t size_bytes = (bytes / RECORD_ENTRY_ALIGN + 1) * RECORD_ENTRY_ALIGN;
    cr_assert_leq(made->used_bytes + size_bytes, RECORD_SEGMENT_ALIGN);
    struct record_entry *copy = memcpy((char *)made->segment + made->used_bytes, entry, bytes);
    *copy = (struct record_entry){(uint32_t)size_bytes, (uint16_t)type, 0};
    made->used_bytes += size_bytes;
}

uint32_t made_name(struct made_record *made, const char *text)
{
    size_t bytes = sizeof(struct record_name) + strlen(text) + 1;
    struct record_name *name = pool_alloc(made->pool, bytes);
    name->id = ++made->names;
    name->length = (uint32_t)strlen(text);
    memcpy(name->text, text, name->length);
    made_add(made, RECORD_NAME, name, bytes);
    return name->id;
}

void made_merge(struct profile *profile, const struct made_record *made)
{
    struct record record;
    const struct record_segment *segment = made->segment;
    cr_assert_null(record_from_segments(&record, made->pool, &segment, 1));
    merge_record(profile, &record);
}

struct profile *through_json(const struct profile *profile)
{
    struct text json = {.pool = profile->pool};
    json_write(&json, &profile_shape, profile);
    const char *error = "";
    struct profile *read =
        load_profile_bytes(profile->pool, json.bytes, json.length, ABSENT_IS_ZERO, &error);
    cr_assert_not_null(read, "%s", error);
    return read;
}

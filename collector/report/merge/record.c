#include "report/merge/record.h"

#include <string.h>

#include "report/profile/shape.h"

static const char truncated[] = "is truncated";
static const char corrupt[] = "is corrupt";

static const char *add_name(struct record *record, const struct record_entry *entry,
                            uint32_t size_bytes)
{
    const struct record_name *name = (const void *)entry;
    uint32_t id = name->id;
    if (name->length >= size_bytes - sizeof *name || name->text[name->length] != '\0')
        return corrupt;
    if (index_find(&record->names, id, NULL, NULL))
        return corrupt;
    index_add(record->pool, &record->names, id, (void *)name->text);
    return NULL;
}

static void add_entry(struct record *record, const struct record_entry *entry, unsigned type)
{
    struct list *entries = index_find(&record->by_type, type, NULL, NULL);
    if (!entries) {
        entries = pool_alloc(record->pool, sizeof *entries);
        index_add(record->pool, &record->by_type, type, entries);
    }
    list_append(record->pool, entries, (void *)entry);
}

static const char *read_entries(struct record *record, const char *segment, size_t segment_bytes)
{
    for (size_t at = RECORD_ENTRY_ALIGN; at < segment_bytes;) {
        const struct record_entry *entry = (const void *)(segment + at);
        /* Acquire: pairs with the store that publishes the entry, in a process that still runs. */
        unsigned type = __atomic_load_n(&entry->type, __ATOMIC_ACQUIRE);
        uint32_t size_bytes = __atomic_load_n(&entry->size_bytes, __ATOMIC_RELAXED);
        if (size_bytes == 0 && type == 0)
            break;
        if (size_bytes == 0 || size_bytes % RECORD_ENTRY_ALIGN || size_bytes > segment_bytes - at)
            return corrupt;
        const char *fault = type == RECORD_NAME ? add_name(record, entry, size_bytes) : NULL;
        if (fault)
            return fault;
        if (type && type != RECORD_NAME)
            add_entry(record, entry, type);
        at += size_bytes;
    }
    return NULL;
}

static const char *read_segment(struct record *record, const char *bytes, size_t offset_bytes,
                                size_t length)
{
    const struct record_segment *segment = (const void *)(bytes + offset_bytes);
    if (length - offset_bytes < RECORD_ENTRY_ALIGN)
        return truncated;
    if (memcmp(segment->magic, RECORD_MAGIC, RECORD_MAGIC_BYTES) != 0 ||
        segment->version != RECORD_VERSION || segment->offset_bytes != offset_bytes ||
        segment->size_bytes == 0 || segment->size_bytes % RECORD_SEGMENT_ALIGN)
        return corrupt;
    if (segment->size_bytes > length - offset_bytes)
        return truncated;
    return read_entries(record, (const char *)segment, segment->size_bytes);
}

static const char *check_kind(const void *bytes, size_t length)
{
    const struct record_segment *first = bytes;
    if (length == 0)
        return "is empty: its process could not write it";
    if (memcmp(bytes, RECORD_MAGIC, length < RECORD_MAGIC_BYTES ? length : RECORD_MAGIC_BYTES) != 0)
        return "is not a gpuprof record";
    if (length < sizeof *first)
        return truncated;
    return first->version > RECORD_VERSION ? "is from a newer gpuprof" : NULL;
}

const char *record_from_bytes(struct record *record, struct pool *pool, const void *bytes,
                              size_t length)
{
    *record = (struct record){.pool = pool};
    const char *fault = check_kind(bytes, length);
    if (!fault)
        fault = read_segment(record, bytes, 0, length);
    if (fault)
        return fault;
    record->header = record_first(record, RECORD_HEADER, sizeof *record->header);
    if (!record->header)
        return corrupt;
    if (record->header->flags & RECORD_STUB)
        return "is a stub: its process runs or was killed, and the record is in its host's spool "
               "folder";
    record->is_partial = record->header->flags & RECORD_SPILLED;

    uint64_t size_bytes = record->header->size_bytes;
    size_t at = ((const struct record_segment *)bytes)->size_bytes;
    while (at < size_bytes) {
        fault = read_segment(record, bytes, at, length);
        if (fault)
            return fault;
        at += ((const struct record_segment *)((const char *)bytes + at))->size_bytes;
    }
    return at == size_bytes ? NULL : corrupt;
}

const char *record_from_segments(struct record *record, struct pool *pool,
                                 const struct record_segment *const *segments, size_t count)
{
    *record = (struct record){.pool = pool};
    for (size_t i = 0; i < count; i++) {
        const char *fault =
            read_entries(record, (const char *)segments[i], segments[i]->size_bytes);
        if (fault)
            return fault;
    }
    record->header = record_first(record, RECORD_HEADER, sizeof *record->header);
    return record->header ? NULL : corrupt;
}

static void *padded(struct pool *pool, struct record_entry *entry, size_t bytes)
{
    if (entry->size_bytes >= bytes)
        return entry;
    struct record_entry *copy = memcpy(pool_alloc(pool, bytes), entry, entry->size_bytes);
    copy->size_bytes = (uint32_t)bytes;
    return copy;
}

struct list record_entries(const struct record *record, unsigned type, size_t bytes)
{
    const struct list *found = index_find(&record->by_type, type, NULL, NULL);
    struct list entries = {0};
    for (size_t i = 0; found && i < found->count; i++)
        list_append(record->pool, &entries, padded(record->pool, found->items[i], bytes));
    return entries;
}

const void *record_first(const struct record *record, unsigned type, size_t bytes)
{
    const struct list *found = index_find(&record->by_type, type, NULL, NULL);
    return found && found->count ? padded(record->pool, found->items[0], bytes) : NULL;
}

const char *record_name(const struct record *record, uint32_t id)
{
    return id ? index_find(&record->names, id, NULL, NULL) : NULL;
}

int64_t record_epoch_ns(const struct record *record, uint64_t instant_ns)
{
    const struct record_clock *clock = &record->header->clock;
    return profile_number(clock->origin_epoch_ns + (instant_ns - clock->origin_ns));
}

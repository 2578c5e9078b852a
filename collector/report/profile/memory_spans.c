#include "report/profile/memory_spans.h"

#include <string.h>

#include "record/waits.h"

#define SPAN(name) #name, offsetof(struct profile_memory_span, name)

static const struct field span_fields[] = {
    {SPAN(kind), FIELD_TEXT,
     .doc = "held (by its record), listed (by NVML), blurred (held for a part of the time), "
            "reserved (in a ledger), in_use (by all, as read for it), unlisted (in use by none "
            "that NVML listed) or census (NVML was asked)."},
    {SPAN(process), FIELD_PROCESS, .doc = "An id in processes."},
    {SPAN(device_uuid), FIELD_TEXT, .nullable = true, .doc = "The GPU, if that is known."},
    {SPAN(start_ns), FIELD_NUMBER, .doc = "Its start, by its host's CLOCK_MONOTONIC."},
    {SPAN(duration_ns), FIELD_NS, .doc = "Its length."},
    {SPAN(bytes), FIELD_BYTES, .nullable = true, .doc = "How much, if that is known."},
    {SPAN(has_no_end), FIELD_BOOL,
     .doc = "Whether its process died later, at a time that nobody saw."},
    {SPAN(path), FIELD_TEXT, .nullable = true, .doc = "For reserved, the ledger's lock."},
    {SPAN(reason), FIELD_TEXT, .nullable = true,
     .doc = "For census, why other memory has no known holder."},
    {0},
};

const struct shape memory_span_shape = {"memory_span", sizeof(struct profile_memory_span),
                                        span_fields, NULL};

#define SIGHTING(name) #name, offsetof(struct profile_memory_sighting, name)

static const struct field sighting_fields[] = {
    {SIGHTING(span), FIELD_OBJECT, .shape = &memory_span_shape, .hidden = true},
    {SIGHTING(pid), FIELD_NUMBER, .hidden = true},
    {SIGHTING(pid_namespace), FIELD_NUMBER, .nullable = true, .hidden = true},
    {SIGHTING(start_jiffies), FIELD_NUMBER, .nullable = true, .hidden = true},
    {SIGHTING(uid), FIELD_NUMBER, .nullable = true, .hidden = true},
    {SIGHTING(command), FIELD_TEXTS, .hidden = true},
    {0},
};

const struct shape memory_sighting_shape = {
    "memory_sighting", sizeof(struct profile_memory_sighting), sighting_fields, NULL};

static const struct field key_fields[] = {
    {"key", offsetof(struct profile_gpu_key, key), FIELD_NUMBER, .merge = MERGE_KEY,
     .hidden = true},
    {0},
};

const struct shape gpu_key_shape = {"gpu_key", sizeof(struct profile_gpu_key), key_fields, NULL};

bool memory_span_is(const struct profile_memory_span *span, const char *kind)
{
    return span->kind && strcmp(span->kind, kind) == 0;
}

uint32_t gpu_number_key(uint32_t number)
{
    char text[sizeof "4294967295"] = "", *digits = text + sizeof text - 1;
    do
        *--digits = (char)('0' + number % 10);
    while (number /= 10);
    return gpu_key(digits);
}

/*
 * The record: what one process has measured, as the shim writes it and the collector reads it.
 *
 * A record is a run of segments, and a segment is a run of entries. An entry never moves or
 * changes size: its counters are updated in place, so the record is whole at every instant.
 * Entries refer to each other by number, never by address. A later release may add entry types
 * and append fields to an entry; anything else needs a new RECORD_VERSION.
 */
#ifndef RECORD_FORMAT_H
#define RECORD_FORMAT_H

#include <stdint.h>

#define RECORD_MAGIC "GPUPROF\n"
#define RECORD_SUFFIX ".gpuprof"

enum {
    RECORD_VERSION = 1,
    RECORD_MAGIC_BYTES = 8,
    /* Entries start on cache lines of their own, so that threads never share one. */
    RECORD_ENTRY_ALIGN = 64,
    /* Segment sizes are multiples of the largest page size in use. */
    RECORD_SEGMENT_ALIGN = 64 * 1024,
    /* Longer names are cut, and counted under `missed`. */
    RECORD_NAME_MAX_BYTES = 1024 * 1024,
};

/* Opens every segment. Its first entry follows at RECORD_ENTRY_ALIGN. */
struct record_segment {
    char magic[RECORD_MAGIC_BYTES];
    uint32_t version;
    uint32_t size_bytes;
    uint64_t offset_bytes; /* from the start of the record */
};

/* Opens every entry. */
struct record_entry {
    uint32_t size_bytes; /* 0 ends the segment */
    uint16_t type;       /* stored last, with release order; 0 until the entry may be read */
    uint16_t reset_from; /* a reset zeroes the entry from this byte on; 0 keeps all of it */
};

/* Each source of events numbers its entry types, in its own header, from its base here. */
enum record_type {
    RECORD_HEADER = 1,
    RECORD_NAME = 2,
    RECORD_MISSED = 3,
    RECORD_THREAD = 4,
    RECORD_PROCESS_BASE = 0x100,
    RECORD_CUDA_BASE = 0x200,
    RECORD_SHARING_BASE = 0x300,
    RECORD_REGIONS_BASE = 0x400,
    RECORD_TRACE_BASE = 0x500,
    RECORD_PYTHON_BASE = 0x600,
    RECORD_HISTORY_BASE = 0x700,
};

/*
 * Durations are stored in nanoseconds. Instants are either CLOCK_MONOTONIC (`_ns`) or, on hot
 * paths, readings of the cycle counter (`_ticks`), which this converts.
 */
struct record_clock {
    uint64_t origin_ticks;
    uint64_t origin_ns;       /* CLOCK_MONOTONIC at origin_ticks */
    uint64_t origin_epoch_ns; /* CLOCK_REALTIME at origin_ticks */
    uint64_t ns_per_tick_q32; /* fixed point; refined as the process ages */
};

enum record_end {
    RECORD_END_NONE, /* still running, or killed */
    RECORD_END_EXIT,
    RECORD_END_EXEC,
};

enum record_flag {
    /* The file could not grow: entries made since then exist in the process's memory alone. */
    RECORD_SPILLED = 1 << 0,
    /* A placeholder in GPUPROF_DIR for a record that is in the spool, until that is copied. */
    RECORD_STUB = 1 << 1,
    /* No process's record: it only has a row for `missed`, on a program that was not followed. */
    RECORD_REMARK = 1 << 2,
    /* That program may have used the GPU. */
    RECORD_REMARK_OF_WORK = 1 << 3,
    /* `gpuprof run` has ended and removes its temporary folder: the file is not wanted back. */
    RECORD_RELEASED = 1 << 4,
    /* The process has written all of the record to GPUPROF_DIR, in another file than this. */
    RECORD_DELIVERED = 1 << 5,
};

/* The first entry of a record. */
struct record_header {
    struct record_entry entry;
    struct record_clock clock;
    uint64_t size_bytes; /* of all segments so far: a shorter file has been truncated */
    uint64_t end_ns;     /* CLOCK_MONOTONIC; 0 while `end` is RECORD_END_NONE */
    uint32_t end;        /* enum record_end */
    int32_t exit_code;   /* -1 where unknown */
    uint32_t flags;      /* enum record_flag */
    int32_t pid;
    uint64_t dropped_entries; /* entries that could not be allocated */
};

/* A string that other entries refer to. Ids count from 1, may have gaps, and 0 means no name. */
struct record_name {
    struct record_entry entry;
    uint32_t id;
    uint32_t length;
    char text[]; /* ends with a NUL */
};

enum record_missed_kind {
    RECORD_MISSED_DETAIL, /* a name, sample or attribution is lacking; counts are exact */
    RECORD_MISSED_COUNTS, /* counts may be too low: the profile is incomplete */
};

/* Something that was dropped or could not be seen. */
struct record_missed {
    struct record_entry entry;
    uint32_t what; /* name id */
    uint32_t kind; /* enum record_missed_kind */
    uint64_t count;
};

static inline uint64_t record_ticks_to_ns(uint64_t ticks, uint64_t ns_per_tick_q32)
{
    return (uint64_t)(((unsigned __int128)ticks * ns_per_tick_q32) >> 32);
}

/* The CLOCK_MONOTONIC time of a cycle-counter reading. */
static inline uint64_t record_instant_ns(const struct record_clock *clock, uint64_t ticks)
{
    if (ticks < clock->origin_ticks)
        return clock->origin_ns;
    /* Relaxed: another thread may be refining the rate, and either value will do. */
    uint64_t rate = __atomic_load_n(&clock->ns_per_tick_q32, __ATOMIC_RELAXED);
    return clock->origin_ns + record_ticks_to_ns(ticks - clock->origin_ticks, rate);
}

#endif

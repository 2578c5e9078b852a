/* Internal to the files that turn one record into histories. */
#ifndef REPORT_MERGE_HISTORY_RECORD_H
#define REPORT_MERGE_HISTORY_RECORD_H

#include "report/merge/history/canvas.h"
#include "report/merge/parts.h"

struct history_device {
    int64_t ordinal; /* null for one that the process only asked about, or for none */
    const char *uuid;
    uint32_t key; /* its gpu_key; 0 if it has no UUID */
    struct canvas canvas;
    int64_t last_call_ns; /* its latest launch or sync; 0 if that is not known */
    int64_t last_busy_ns;
    /* A thread has waited for it until then, or 0. The work began no sooner than the other. */
    int64_t blocked_until_ns;
    int64_t blocked_since_ns;
    bool is_locked; /* whether the process had a GPU lock then */
};

struct history_merge {
    struct profile *profile;
    const struct record *record;
    const struct profile_process *process;
    /* Of struct history_device, starting with the one that the process used first. */
    struct list devices;
    bool has_curves;
    bool was_reset;
    bool has_untimed_holds; /* it took locks, and nothing says when it was busy */
    /* From the record's first event to the latest that the process is known to have lived. */
    int64_t start_ns;
    int64_t end_ns;
};

/* The one with that gpu_key, or else the first. */
struct history_device *history_device_of_key(const struct history_merge *merge, uint32_t key);

/* Adds the waits and the memory that are not in curves. */
void history_paint_spans(struct history_merge *merge, struct added_spans spans);

/* Makes the strokes add up to the record's totals. */
void history_fit_totals(struct history_merge *merge);

#endif

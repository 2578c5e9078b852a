/*
 * Writes the JSON Trace Event Format. Slices on one track must nest, so whatever may overlap is
 * dealt out to lanes: tracks of made-up threads.
 */
#ifndef COMMAND_EXPORT_TRACKS_H
#define COMMAND_EXPORT_TRACKS_H

#include "base/list.h"
#include "base/text.h"

/* Above any pid or tid that Linux gives out. */
enum { MADE_UP_IDS = 1 << 22 };

/* A trace being written. `out` ends inside the open "traceEvents" array. */
struct trace_file {
    struct text *out;
    int64_t made_up_ids;
};

struct track {
    int64_t pid;
    int64_t tid;
    int64_t *ends; /* of the slices that are open, the innermost last */
    size_t depth;
};

struct lanes {
    int64_t pid;
    const char *name;
    bool may_nest;
    int64_t slack_ns; /* a slice may start this much later, to stay in the first lane */
    struct list tracks;
};

struct slice {
    const char *kind;
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    const char *arguments; /* members of a JSON object, each after a comma */
};

int64_t made_up_id(struct trace_file *file);

/* A JSON string that shows any bytes. */
const char *quoted(struct pool *pool, const char *name);

void name_process(struct trace_file *file, int64_t pid, const char *name);
struct track *track_new(struct trace_file *file, int64_t pid, int64_t tid, const char *name);

/*
 * Add slices in order of their start. track_add returns false, and adds nothing, if the slice would
 * not nest. lanes_add always finds or makes a lane for it.
 */
bool track_add(struct trace_file *file, struct track *track, const struct slice *slice);
void lanes_add(struct trace_file *file, struct lanes *lanes, const struct slice *slice);

void counter_add(struct trace_file *file, int64_t pid, const char *name, int64_t at_ns,
                 int64_t bytes);

/* A line across all the tracks of a process. */
void notice_add(struct trace_file *file, int64_t pid, const char *text, int64_t at_ns);

#endif

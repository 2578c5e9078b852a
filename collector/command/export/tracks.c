#include "command/export/tracks.h"

#include <string.h>

#include "command/export/escape.h"
#include "report/labels/display.h"
#include "report/labels/units.h"
#include "report/profile/shape.h"

enum { MOST_DEPTH = 128 };

int64_t made_up_id(struct trace_file *file)
{
    return MADE_UP_IDS + ++file->made_up_ids;
}

const char *quoted(struct pool *pool, const char *name)
{
    struct text text = {.pool = pool};
    quoted_add_text(&text, name);
    return text_string(&text);
}

static void add_microseconds(struct text *out, const char *key, int64_t ns)
{
    text_add(out, key);
    text_add_int(out, ns / 1000);
    text_add_char(out, '.');
    for (int64_t place = 100; place > 0; place /= 10)
        text_add_char(out, (char)('0' + ns / place % 10));
}

/* Leaves the event's object open. */
static void begin_event(struct text *out, const char *phase, const char *name, int64_t pid,
                        int64_t tid)
{
    text_add(out, out->bytes[out->length - 1] == '[' ? "\n{\"ph\":\"" : ",\n{\"ph\":\"");
    text_add(out, phase);
    text_add(out, "\",\"name\":");
    quoted_add_text(out, name);
    text_add(out, ",\"pid\":");
    text_add_int(out, pid);
    text_add(out, ",\"tid\":");
    text_add_int(out, tid);
}

static void add_label(struct text *out, const char *what, int64_t pid, int64_t tid,
                      const char *name)
{
    begin_event(out, "M", what, pid, tid);
    text_add(out, format_strings(out->pool, ",\"args\":{\"name\":%s}}", quoted(out->pool, name)));
}

void name_process(struct trace_file *file, int64_t pid, const char *name)
{
    add_label(file->out, "process_name", pid, pid, name);
}

struct track *track_new(struct trace_file *file, int64_t pid, int64_t tid, const char *name)
{
    struct pool *pool = file->out->pool;
    struct track *track = pool_alloc(pool, sizeof *track);
    *track = (struct track){pid, tid, .ends = pool_array(pool, MOST_DEPTH, sizeof *track->ends)};
    add_label(file->out, "thread_name", pid, tid, name);
    return track;
}

/* Slices arrive in order of start. One fits after the open ones or, if it may nest, inside. */
static bool track_take(struct track *track, const struct slice *slice, bool may_nest)
{
    while (track->depth > 0 && track->ends[track->depth - 1] <= slice->start_ns)
        track->depth--;
    if (track->depth > 0 &&
        (!may_nest || track->depth == MOST_DEPTH || slice->end_ns > track->ends[track->depth - 1]))
        return false;
    track->ends[track->depth++] = slice->end_ns;
    return true;
}

static struct track *lanes_take(struct trace_file *file, struct lanes *lanes,
                                const struct slice *slice)
{
    for (size_t i = 0; i < lanes->tracks.count; i++)
        if (track_take(lanes->tracks.items[i], slice, lanes->may_nest))
            return lanes->tracks.items[i];
    struct track *track = track_new(file, lanes->pid, made_up_id(file), lanes->name);
    list_append(file->out->pool, &lanes->tracks, track);
    track_take(track, slice, lanes->may_nest);
    return track;
}

static void add_slice(struct text *out, const struct track *track, const struct slice *slice)
{
    bool is_mark = strcmp(slice->kind, "mark") == 0;
    begin_event(out, is_mark ? "i" : "X", slice->name, track->pid, track->tid);
    text_add(out, ",\"cat\":");
    quoted_add_text(out, slice->kind);
    add_microseconds(out, ",\"ts\":", slice->start_ns);
    if (is_mark)
        text_add(out, ",\"s\":\"t\"");
    else
        add_microseconds(out, ",\"dur\":", slice->end_ns - slice->start_ns);
    if (*slice->arguments)
        text_add(out, format_strings(out->pool, ",\"args\":{%s}", slice->arguments + 1));
    text_add_char(out, '}');
}

bool track_add(struct trace_file *file, struct track *track, const struct slice *slice)
{
    bool fits = track_take(track, slice, true);
    if (fits)
        add_slice(file->out, track, slice);
    return fits;
}

void lanes_add(struct trace_file *file, struct lanes *lanes, const struct slice *slice)
{
    const struct track *first = lanes->tracks.count ? lanes->tracks.items[0] : NULL;
    int64_t overlap_ns = first && first->depth ? first->ends[0] - slice->start_ns : 0;
    struct slice moved = *slice;
    if (overlap_ns > 0 && overlap_ns <= lanes->slack_ns) {
        moved.start_ns += overlap_ns;
        moved.end_ns = profile_sum(moved.end_ns, overlap_ns);
    }
    add_slice(file->out, lanes_take(file, lanes, &moved), &moved);
}

void counter_add(struct trace_file *file, int64_t pid, const char *name, int64_t at_ns,
                 int64_t bytes)
{
    begin_event(file->out, "C", name, pid, pid);
    add_microseconds(file->out, ",\"ts\":", at_ns);
    text_add(file->out, ",\"args\":{\"bytes\":");
    text_add_int(file->out, bytes > 0 ? bytes : 0);
    text_add(file->out, "}}");
}

void notice_add(struct trace_file *file, int64_t pid, const char *text, int64_t at_ns)
{
    begin_event(file->out, "i", text, pid, pid);
    add_microseconds(file->out, ",\"cat\":\"notice\",\"s\":\"p\",\"ts\":", at_ns);
    text_add_char(file->out, '}');
}

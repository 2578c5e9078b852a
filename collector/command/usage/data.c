/* Usage for programs to read: JSON and CSV, which have the same keys. */
#include <math.h>
#include <string.h>

#include "command/usage/calendar.h"
#include "command/usage/formats.h"
#include "report/json/json.h"
#include "report/labels/display.h"

struct writer {
    struct text *out;
    enum { AS_JSON, AS_CSV_HEAD, AS_CSV } style;
    bool has_fields;
    int64_t step_epoch_ns; /* of the latest line, and as text */
    const char *step_text;
};

/* False if the value is not wanted. */
static bool open_field(struct writer *writer, const char *key)
{
    if (writer->has_fields)
        text_add(writer->out, writer->style == AS_JSON ? ", " : ",");
    writer->has_fields = true;
    if (writer->style == AS_CSV)
        return true;
    text_add(writer->out, writer->style == AS_JSON ? "\"" : "");
    text_add(writer->out, key);
    text_add(writer->out, writer->style == AS_JSON ? "\": " : "");
    return writer->style == AS_JSON;
}

static void add_null(struct writer *writer)
{
    text_add(writer->out, writer->style == AS_JSON ? "null" : "");
}

/* A spreadsheet takes a cell that starts with one of these for a formula. */
static void add_csv_text(struct text *out, const char *text)
{
    const char *safe = display_safe(out->pool, text), *first = safe + strspn(safe, " ");
    bool is_formula = *first && strchr("=+-@", *first);
    bool is_quoted = is_formula || strpbrk(safe, ",\";");
    text_add(out, is_formula ? "\"'" : is_quoted ? "\"" : "");
    for (; *safe; safe++) {
        text_add(out, *safe == '"' ? "\"" : "");
        text_add_char(out, *safe);
    }
    text_add(out, is_quoted ? "\"" : "");
}

static void add_text(struct writer *writer, const char *key, const char *text)
{
    if (!open_field(writer, key))
        return;
    if (!text)
        add_null(writer);
    else if (writer->style == AS_JSON)
        json_add_string(writer->out, text);
    else
        add_csv_text(writer->out, text);
}

static void add_number(struct writer *writer, const char *key, int64_t number)
{
    if (!open_field(writer, key))
        return;
    if (number == PROFILE_NULL)
        add_null(writer);
    else
        text_add_int(writer->out, number);
}

static void add_real(struct writer *writer, const char *key, double number)
{
    if (!open_field(writer, key))
        return;
    if (isfinite(number) && fabs(number) < 0x1p62)
        text_add_fixed(writer->out, number, 0);
    else
        add_null(writer);
}

static void add_sum(struct writer *writer, const struct usage_sum *sum)
{
    add_number(writer, "held_ns", sum->held_ns);
    add_number(writer, "busy_ns", sum->busy_ns);
    add_number(writer, "launches", sum->launches);
    add_number(writer, "peak_bytes", sum->peak_bytes);
    add_number(writer, "waited_ns", sum->waited_ns);
    add_number(writer, "blocked_others_ns", sum->blocked_others_ns);
    add_number(writer, "unlocked_busy_ns", sum->unlocked_busy_ns);
    add_real(writer, "byte_seconds", sum->byte_seconds);
    add_real(writer, "idle_byte_seconds", sum->idle_byte_seconds);
    add_number(writer, "unmeasured_ns", sum->unmeasured_ns);
}

static void add_key(struct writer *writer, enum usage_key key, const struct usage_line *line)
{
    const struct usage_group *group = line->group;
    const char *name = usage_key_names[key];
    if (key == USAGE_GPU) {
        add_number(writer, name, group->gpu ? group->gpu->number : PROFILE_NULL);
        add_text(writer, "gpu_uuid", group->gpu ? group->gpu->uuid : NULL);
        add_text(writer, "host", group->gpu ? group->gpu->host : NULL);
    } else if (key == USAGE_TIME) {
        if (!writer->step_text || writer->step_epoch_ns != line->step_epoch_ns)
            writer->step_text = calendar_iso(writer->out->pool, line->step_epoch_ns);
        writer->step_epoch_ns = line->step_epoch_ns;
        add_text(writer, name, writer->step_text);
        add_number(writer, "start_epoch_ns", line->start_epoch_ns);
        add_number(writer, "end_epoch_ns", line->end_epoch_ns);
    } else {
        add_text(writer, name, key == USAGE_USER ? group->user : group->program);
    }
}

static void add_line(struct writer *writer, const struct usage_query *query,
                     const struct usage_line *line)
{
    writer->has_fields = false;
    for (size_t i = 0; i < query->key_count; i++)
        add_key(writer, query->keys[i], line);
    add_sum(writer, &line->sum);
}

void usage_write_json(struct text *out, const struct usage_answer *answer,
                      const struct text_style *style)
{
    (void)style;
    struct writer writer = {out, .style = AS_JSON};
    text_add(out, "{\n  ");
    add_number(&writer, "start_epoch_ns", answer->start_epoch_ns);
    add_number(&writer, "end_epoch_ns", answer->end_epoch_ns);
    add_number(&writer, "step_ns", answer->step_ns);
    text_add(out, ",\n  \"rows\": [");
    for (size_t i = 0; i < answer->lines.count; i++) {
        text_add(out, i ? ",\n    {" : "\n    {");
        add_line(&writer, answer->query, answer->lines.items[i]);
        text_add(out, i + 1 < answer->lines.count ? "}" : "}\n  ");
    }
    text_add(out, "],\n  \"total\": {");
    writer.has_fields = false;
    add_sum(&writer, &answer->total);
    text_add(out, "},\n  \"notes\": [");
    for (size_t i = 0; i < answer->notes.count; i++) {
        text_add(out, i ? ", " : "");
        json_add_string(out, answer->notes.items[i]);
    }
    text_add(out, "]\n}\n");
}

void usage_write_csv(struct text *out, const struct usage_answer *answer,
                     const struct text_style *style)
{
    (void)style;
    struct writer writer = {out, .style = AS_CSV_HEAD};
    add_line(&writer, answer->query, &(struct usage_line){.group = &(struct usage_group){0}});
    text_add(out, "\r\n");
    writer.style = AS_CSV;
    for (size_t i = 0; i < answer->lines.count; i++) {
        add_line(&writer, answer->query, answer->lines.items[i]);
        text_add(out, "\r\n");
    }
}

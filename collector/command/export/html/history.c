/* What history.js draws: each process's busy share, launches, syncs and waiting on each GPU. */
#include <math.h>

#include "base/numbers.h"
#include "command/export/html/charts.h"
#include "report/labels/units.h"

static const char *gpu_of(const struct document *document, const struct name_sums *titles,
                          const struct profile_history *history)
{
    const struct name_sum *title =
        history->device_uuid ? name_sums_find(titles, history->device_uuid) : NULL;
    if (title)
        return title->items.items[0];
    return history->device == PROFILE_NULL
               ? "No GPU yet"
               : format_strings(document->pool, "GPU %s",
                                gpu_of_ordinal(&document->gpus, history->process, history->device));
}

static bool has_activity(const struct profile_history_step *step)
{
    return step->duration_ns > 0 &&
           (step->launches > 0 || step->syncs > 0 || step->busy_ns != 0 || step->waited_ns > 0);
}

/*
 * A process's first and last steps are spread over whole seconds, as the others are. Or one that
 * hands over to another within a second would seem to have run beside it.
 */
static void add_step(struct chart_writer *writer, const struct profile_history_step *step)
{
    int64_t first_ns = higher(step->start_epoch_ns, 0),
            last_ns = profile_sum(first_ns, step->duration_ns - 1);
    int64_t start_ns = job_span_offset(&writer->span, first_ns - first_ns % SECOND_NS);
    int64_t end_ns =
        job_span_offset(&writer->span, profile_sum(last_ns - last_ns % SECOND_NS, SECOND_NS));
    /* One call in a sliver at either end of the run would be a rate that dwarfs all others. */
    if (end_ns > start_ns && end_ns - start_ns < SECOND_NS / 50) {
        start_ns = higher(end_ns - SECOND_NS, 0);
        end_ns = start_ns + SECOND_NS;
    }
    double ns = (double)(end_ns - start_ns);
    const double values[] = {step->busy_ns < 0 ? NAN : (double)step->busy_ns / ns,
                             (double)higher(step->launches, 0) * 1e9 / ns,
                             (double)higher(step->syncs, 0) * 1e9 / ns,
                             (double)higher(step->waited_ns, 0) / ns};
    if (end_ns > start_ns)
        chart_step(&writer->json, start_ns, end_ns - start_ns, values,
                   sizeof values / sizeof *values);
}

/* Returns whether it has anything to draw. */
static bool add_history(struct chart_writer *writer, const struct name_sums *titles,
                        const struct profile_history *history)
{
    struct text *json = &writer->json;
    bool is_open = false;
    for (size_t i = 0; i < history->steps.count; i++) {
        const struct profile_history_step *step = history->steps.items[i];
        if (!has_activity(step))
            continue;
        if (!is_open) {
            chart_process(json, "{\"process\":", history->process);
            chart_name(json, "\"gpu\":", gpu_of(writer->document, titles, history));
            chart_open(json, "\"steps\":[");
            is_open = true;
        }
        add_step(writer, step);
    }
    text_add(json, is_open ? "]}" : "");
    return is_open;
}

void chart_history(struct chart_writer *writer)
{
    const struct profile *profile = writer->document->profile;
    struct name_sums titles = {.pool = writer->json.pool};
    /* A history is kept by the second, so it says nothing of a shorter run. */
    if (writer->span.length_ns < SECOND_NS)
        return;
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        if (device->uuid)
            name_sums_file(&titles, device->uuid, 0, (char *)chart_gpu_title(writer->document, i));
    }
    bool has_any = false;
    chart_open(&writer->json, "\"histories\":[");
    for (size_t i = 0; i < profile->timeline.history.count; i++)
        has_any |= add_history(writer, &titles, profile->timeline.history.items[i]);
    text_add_char(&writer->json, ']');
    if (has_any)
        html_add_chart(writer->page,
                       &(struct section){.id = "history",
                                         .title = "History",
                                         .subtitle = "drag to zoom; older steps are longer"},
                       "history", "");
}

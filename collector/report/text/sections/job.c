/* The report's first lines: what ran, on what, and what must be known to read the rest. */
#include <string.h>

#include "report/text/sections/sections.h"

static void add_part(struct text *line, const char *part)
{
    text_add(line, line->length ? ", " : "");
    text_add(line, part);
}

static void add_models(struct text *line, const struct list *devices)
{
    struct pool *pool = line->pool;
    struct name_sums models = {.pool = pool};
    for (size_t i = 0; i < devices->count; i++) {
        const struct profile_device *device = devices->items[i];
        name_sums_add(&models, device->name ? device->name : "unnamed GPU", 1);
    }
    for (size_t i = 0; i < models.entries.count; i++) {
        const struct name_sum *model = models.entries.items[i];
        add_part(line, model->sum == 1
                           ? model->name
                           : format_strings(pool, "%s × %s", format_count(pool, model->sum),
                                            model->name));
    }
}

/* "GPU 2 (NVIDIA H100)". Numbers mean nothing across hosts, so there the models stand alone. */
static void add_devices(struct text *line, const struct document *document)
{
    enum { MOST_LABEL_BYTES = 24 };
    struct pool *pool = line->pool;
    const struct list *devices = &document->profile->cuda.devices;
    if (devices->count == 0)
        return;
    struct text models = {.pool = pool};
    add_models(&models, devices);
    const char *gpus = gpus_of_job(pool, &document->gpus);
    if (document->has_many_hosts || strlen(gpus) > MOST_LABEL_BYTES || strchr(gpus, '?'))
        add_part(line, text_string(&models));
    else
        add_part(line, format_strings(pool, "%s %s (%s)", devices->count == 1 ? "GPU" : "GPUs",
                                      gpus, text_string(&models)));
}

static const char *summary_of(const struct document *document, size_t hosts)
{
    struct pool *pool = document->pool;
    const struct profile *profile = document->profile;
    int64_t count = document->process_count;
    struct text line = {.pool = pool};
    if (count == 1) {
        const struct profile_process *only = job_main_process(profile);
        if (only->rank != PROFILE_NULL)
            add_part(&line, process_label(pool, only, false));
        add_part(&line, format_strings(pool, "pid %s", format_number(pool, only->pid)));
        add_part(&line, process_ending(pool, only));
    } else {
        add_part(&line, format_counted(pool, count, "process", "processes"));
    }
    if (hosts > 1)
        add_part(&line, format_counted(pool, (int64_t)hosts, "host", "hosts"));
    if (profile->wall_ns != PROFILE_NULL)
        add_part(&line, format_ns(pool, profile->wall_ns));
    add_devices(&line, document);
    return text_string(&line);
}

static void alert_window(struct document *document, const struct profile_window *window)
{
    struct pool *pool = document->pool;
    const char *extent = format_strings(
        pool, "%s, %s", format_counted(pool, window->openings, "opening", "openings"),
        format_ns(pool, window->open_ns));
    const char *text;
    if (window->openings == 0)
        text = format_strings(pool, "\"%s\" never opened, so no GPU work was counted.",
                              window->setting);
    else if (window->setting && strcmp(window->setting, "all") == 0)
        text = format_strings(pool, "gpuprof_window_stop left a part of the run out (%s).", extent);
    else
        text = format_strings(pool, "GPU work counts only inside \"%s\" (%s).", window->setting,
                              extent);
    document_alert(document, TONE_WARNING, "Window", text);
}

void describe_job(struct document *document)
{
    const struct profile *profile = document->profile;
    size_t hosts = job_host_count(document->pool, profile);
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        if (process->profiled)
            document->process_count =
                profile_sum(document->process_count, processes_in_row(process));
    }
    document->has_many_hosts = hosts > 1;
    document->gpus = gpu_names(document->pool, profile);
    document->jobs = job_names(document->pool, profile);
    document->subject = process_command(document->pool, job_main_process(profile));
    document->summary = summary_of(document, hosts);
    document_figure(document, "Wall time", format_ns(document->pool, profile->wall_ns));
    if (profile_is_simulated(profile))
        document_alert(document, TONE_WARNING, "Note",
                       "the driver is simulated. No figure here comes from a real GPU.");
    if (profile->job.stopped)
        document_alert(document, TONE_BAD, "Stopped",
                       strcmp(profile->job.stopped, "stall") == 0
                           ? "the job stalled. This is how it stood before gpuprof ended it."
                           : "the job timed out. This is how it stood before gpuprof ended it.");
    if (profile->annotations.window)
        alert_window(document, profile->annotations.window);
}

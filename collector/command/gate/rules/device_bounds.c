#include "command/gate/rules/device_bounds.h"

#include <math.h>
#include <string.h>

#include "command/gate/rules/selection.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

/* The kernels and graphs that a time covers, added up. */
struct timed {
    double error_ns;
    bool has_unknown_error;
    bool is_sampled; /* some launches are only estimated */
    double untimed;  /* launches, as are the next two */
    double switched_off;
    double replayed;
};

struct survey {
    struct pool *pool;
    const struct metric *metric;
    const struct side *side;
    const struct profile_cuda *cuda;
    struct timed timed;
    double unowned_ns; /* measured time that may belong to what is covered */
    bool lacks_error;
    bool lacks_process;
};

static bool is_leaf(const struct metric *metric, const char *key)
{
    return strcmp(metric->steps[metric->length - 1].field->key, key) == 0;
}

bool metric_is_device_time(const struct metric *metric)
{
    const struct shape *holder =
        metric->length > 1 ? metric->steps[metric->length - 2].field->shape : NULL;
    if (holder == &totals_shape)
        return is_leaf(metric, "device_ns") || is_leaf(metric, "graph_device_ns") ||
               is_leaf(metric, "transfer_ns");
    return metric->unit == UNIT_NS && !is_leaf(metric, "error_ns") &&
           !is_leaf(metric, "disturbed_ns") &&
           (holder == &device_time_shape || holder == &busy_time_shape || holder == &gap_shape);
}

static void add_timed(struct timed *timed, const struct profile_device_time *time, int64_t launches)
{
    double all = profile_or_zero(launches);
    if (!time || time->total_ns == PROFILE_NULL) {
        bool is_off = time && compare_texts(time->method, "off") == 0;
        *(is_off ? &timed->switched_off : &timed->untimed) += all;
        return;
    }
    double covered = time->covered_launches == PROFILE_NULL ? all : (double)time->covered_launches;
    double unsampled = time->samples == PROFILE_NULL ? 0 : covered - (double)time->samples;
    timed->untimed += fmax(all - covered, 0);
    timed->is_sampled |= unsampled > 0;
    if (time->error_ns != PROFILE_NULL) {
        timed->error_ns += (double)time->error_ns;
    } else if (unsampled > 0) {
        /* As in the estimate itself, launches of unknown spread may be off by all of their time. */
        timed->error_ns += (double)time->total_ns * unsampled / covered;
        timed->has_unknown_error = true;
    }
}

static struct timed timed_in(const struct profile_cuda *cuda, bool with_kernels)
{
    struct timed timed = {0};
    for (size_t i = 0; with_kernels && i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        add_timed(&timed, &kernel->device, kernel->launches);
    }
    for (size_t i = 0; i < cuda->graphs.count; i++) {
        const struct profile_graph *graph = cuda->graphs.items[i];
        add_timed(&timed, graph->device, graph->launches);
    }
    return timed;
}

/* Runs list neither their processes nor what they missed, so the representative run speaks. */
static bool side_lacks_process(const struct side *side)
{
    for (size_t p = 0; p < side->profiles.count; p++) {
        const struct list *rows = &((struct profile *)side->profiles.items[p])->job.processes;
        for (size_t i = 0; i < rows->count; i++) {
            const struct profile_process *process = rows->items[i];
            if (!process->activity && (process->launches > 0 || process->copies > 0))
                return true;
        }
    }
    return false;
}

/* Marks measure a stream up to its last wait, whether or not the launches before it were sampled.
 */
static bool all_was_awaited(const struct side *side)
{
    return side_unawaited_launches(side) == 0 && !side_lacks_process(side);
}

/* As timed_in, for a figure of the whole job: that has unsampled launches as unattributed time. */
static struct timed timed_in_job(const struct survey *survey)
{
    struct timed timed = timed_in(survey->cuda, true);
    if (survey->cuda->totals.unattributed_ns != PROFILE_NULL && all_was_awaited(survey->side)) {
        timed.is_sampled |= timed.untimed > 0;
        timed.untimed = 0;
    }
    return timed;
}

static int64_t unfinished_launches(const struct side *side)
{
    for (size_t p = 0; p < side->profiles.count; p++) {
        const struct list *missed = &((struct profile *)side->profiles.items[p])->missed;
        for (size_t i = 0; i < missed->count; i++) {
            const struct profile_missed *one = missed->items[i];
            if (strcmp(one->what, UNFINISHED_LAUNCHES) == 0)
                return one->count;
        }
    }
    return 0;
}

static void add_error(struct survey *survey, int64_t error_ns)
{
    survey->timed.error_ns += profile_or_zero(error_ns);
    survey->lacks_error |= error_ns == PROFILE_NULL;
}

static void survey_totals(struct survey *survey)
{
    const struct profile_totals *totals = &survey->cuda->totals;
    if (is_leaf(survey->metric, "transfer_ns")) {
        add_error(survey, totals->transfer_error_ns);
        survey->lacks_process = side_lacks_process(survey->side);
        return;
    }
    bool is_whole = is_leaf(survey->metric, "device_ns");
    struct timed parts = is_whole ? timed_in_job(survey) : timed_in(survey->cuda, false);
    /* The whole is measured more closely than how it divides. */
    if (is_whole && totals->device_error_ns != PROFILE_NULL && !parts.has_unknown_error)
        parts.error_ns = (double)totals->device_error_ns;
    if (!is_whole && parts.is_sampled)
        survey->unowned_ns = profile_or_zero(totals->unattributed_ns);
    parts.error_ns += survey->timed.error_ns;
    parts.untimed += survey->timed.untimed;
    parts.switched_off += survey->timed.switched_off;
    survey->timed = parts;
}

static void survey_launched(struct survey *survey, const struct field *field, const void *owner)
{
    /* Only a kernel has its device time in place. */
    if (field->kind == FIELD_OBJECT) {
        const struct profile_kernel *kernel = owner;
        add_timed(&survey->timed, &kernel->device, kernel->launches);
        survey->timed.replayed += profile_or_zero(kernel->replayed_launches);
    } else {
        const struct profile_graph *graph = owner;
        add_timed(&survey->timed, graph->device, graph->launches);
    }
    if (survey->timed.is_sampled)
        survey->unowned_ns = profile_or_zero(survey->cuda->totals.unattributed_ns);
}

static void survey_activity(struct survey *survey, const void *owner)
{
    if (owner == survey->cuda) {
        struct timed all = timed_in_job(survey);
        survey->timed.untimed += all.untimed;
        survey->timed.switched_off += all.switched_off;
        survey->timed.is_sampled |= all.is_sampled;
        survey->lacks_process = side_lacks_process(survey->side);
    } else {
        const struct profile_process *process = owner;
        survey->timed.is_sampled |= process->unawaited_launches > 0;
        survey->lacks_process |= process_lacks_activity(process);
    }
}

static void survey_from(struct survey *survey, size_t index, const void *item)
{
    const struct metric_step *step = &survey->metric->steps[index];
    const struct shape *shape = step->field->shape;
    const void *member = field_in(step->field, item);
    if (shape == &cuda_shape)
        survey->cuda = member;
    if (shape == &activity_shape)
        survey_activity(survey, item);

    if (shape == &totals_shape) {
        survey_totals(survey);
    } else if (shape == &device_time_shape) {
        survey_launched(survey, step->field, item);
    } else if (shape == &busy_time_shape) {
        add_error(survey, ((const struct profile_busy_time *)member)->error_ns);
    } else if (shape == &gap_shape) {
        add_error(survey, ((const struct profile_activity *)item)->time.error_ns);
    } else if (step->field->kind == FIELD_LIST) {
        struct list items = step->pattern
                                ? items_matching(survey->pool, shape, member, step->pattern)
                                : *(const struct list *)member;
        for (size_t i = 0; i < items.count; i++)
            survey_from(survey, index + 1, items.items[i]);
    } else if (step->field->kind != FIELD_OPTIONAL) {
        survey_from(survey, index + 1, member);
    } else if (*(void *const *)member) {
        survey_from(survey, index + 1, *(void *const *)member);
    }
}

static const char *launches(struct pool *pool, double count)
{
    return format_counted(pool, (int64_t)fmin(count, 0x1p62), "launch", "launches");
}

/* What the time leaves out, or NULL. */
static const char *left_out(const struct survey *survey)
{
    struct pool *pool = survey->pool;
    const struct timed *timed = &survey->timed;
    if (timed->replayed > 0)
        return pool_printf(pool,
                           "it leaves out %s inside graphs; graphs are timed as a whole, so limit "
                           "graph_device or device instead",
                           launches(pool, timed->replayed));
    if (timed->switched_off > 0)
        return pool_printf(pool, "it leaves out %s of processes with GPUPROF_DEVICE_TIME=off",
                           launches(pool, timed->switched_off));
    if (timed->untimed > 0 && survey->cuda->totals.unattributed_ns > 0 &&
        all_was_awaited(survey->side))
        return pool_printf(pool,
                           "it leaves out %s with no sample; `gpuprof run --device-time all` times "
                           "every launch",
                           launches(pool, timed->untimed));
    if (timed->untimed > 0)
        return pool_printf(pool,
                           "it leaves out %s with no timing; have each process synchronize before "
                           "it ends, with GPUPROF_DEVICE_TIME not off",
                           launches(pool, timed->untimed));
    if (survey->lacks_process)
        return "it leaves out a process that timed none of its work; have each synchronize before "
               "it ends, with GPUPROF_DEVICE_TIME not off";
    int64_t unfinished = timed->is_sampled ? unfinished_launches(survey->side) : 0;
    if (unfinished > 0)
        return pool_printf(pool, "the end of %s was not seen; synchronize before the program ends",
                           launches(pool, (double)unfinished));
    return NULL;
}

/* The errors of many kernels add up to more than the job's, whose time holds them all. */
static double most_of_any_part(const struct survey *survey)
{
    const struct profile_totals *totals = &survey->cuda->totals;
    struct timed job = timed_in_job(survey);
    if (totals->device_ns == PROFILE_NULL || totals->device_error_ns == PROFILE_NULL ||
        job.has_unknown_error || job.untimed > 0)
        return INFINITY;
    return (double)totals->device_ns + (double)totals->device_error_ns;
}

struct bounds device_bounds(struct pool *pool, const struct metric *metric, const struct side *side,
                            const void *item, double value)
{
    const struct profile_cuda *cuda = metric->root == &profile_shape
                                          ? &((const struct profile *)item)->cuda
                                          : &((const struct profile_run *)item)->cuda;
    struct survey survey = {pool, metric, side, .cuda = cuda};
    survey_from(&survey, 0, item);
    double error_ns = survey.timed.error_ns;
    struct bounds bounds = {value, fmax(value - error_ns, 0),
                            value + fmax(error_ns, survey.unowned_ns), survey.lacks_error,
                            left_out(&survey)};
    if (is_leaf(metric, "total_ns"))
        bounds.high = fmin(bounds.high, fmax(value, most_of_any_part(&survey)));
    if (bounds.doubt)
        bounds.high = INFINITY;
    else if (survey.lacks_error)
        bounds.doubt = "the profile does not give its error; make a new one";
    else if (survey.unowned_ns > error_ns)
        bounds.doubt = pool_printf(pool,
                                   "%s of device time is unattributed, and may be part of it; "
                                   "`gpuprof run --device-time all` times every launch",
                                   quantity_format(pool, survey.unowned_ns, UNIT_NS));
    else if (error_ns > 0 && survey.timed.is_sampled)
        bounds.doubt = "it is an estimate, which more runs do not narrow; `gpuprof run "
                       "--device-time all` times every launch";
    else if (error_ns > 0)
        bounds.doubt = "that is the error of measuring, which more runs do not narrow; leave the "
                       "limit more room";
    return bounds;
}

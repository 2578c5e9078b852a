/* The sections on memory: how much was reserved, and whose it was when it ran short. */
#include "base/numbers.h"
#include "report/text/sections/sections.h"

static const char *device_label(const struct document *document, size_t index)
{
    const struct profile_process *user =
        gpu_first_user(document->profile, document->profile->cuda.devices.items[index]);
    const char *label = format_strings(document->pool, "gpu %s", document->gpus.labels[index]);
    return document->has_many_hosts && user && user->host
               ? format_strings(document->pool, "%s %s", user->host, label)
               : label;
}

static const char *peak_text(struct pool *pool, int64_t bytes, bool is_sum)
{
    return format_strings(pool, "%s%s", is_sum ? "≤ " : "", format_bytes(pool, bytes));
}

static void add_usage(struct table *table, int64_t peak_bytes, bool is_sum, int64_t live_bytes)
{
    struct cell *peak = table_bytes(table, peak_bytes);
    if (!peak->is_blank)
        peak->text = peak_text(table->pool, peak_bytes, is_sum);
    table_bytes(table, live_bytes);
}

static void add_turnover(struct table *table, int64_t allocs, int64_t frees, int64_t bytes)
{
    table_count(table, allocs);
    table_count(table, frees);
    table_bytes(table, bytes);
}

static void add_devices(const struct document *document, struct table *table)
{
    const struct profile_cuda *cuda = &document->profile->cuda;
    const struct profile_totals *totals = &cuda->totals;
    size_t count = cuda->devices.count, shown = rows_shown(document, count, 8);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_device *device = cuda->devices.items[i];
        table_text(table, device_label(document, i));
        add_usage(table, device->peak_bytes, device->peak_is_sum, device->live_bytes);
        table_bytes(table, device->total_bytes);
        if (count == 1)
            add_turnover(table, totals->allocs, totals->frees, totals->alloc_bytes);
        table_end_row(table, TONE_PLAIN);
    }
    if (shown < count) {
        table_start_rest(table, count - shown, "");
        table_end_row(table, TONE_FAINT);
    }
    if (count == 1)
        return;
    table_text(table, "all devices");
    add_usage(table, totals->peak_bytes, totals->peak_is_sum, totals->live_bytes);
    table_skip(table, 1);
    add_turnover(table, totals->allocs, totals->frees, totals->alloc_bytes);
}

/* Of the fullest device. */
static void remark_on_peak(struct document *document)
{
    struct pool *pool = document->pool;
    const struct list *devices = &document->profile->cuda.devices;
    const struct profile_device *fullest = NULL;
    for (size_t i = 0; i < devices->count; i++) {
        const struct profile_device *device = devices->items[i];
        if (device->peak_bytes > (fullest ? fullest->peak_bytes : 0))
            fullest = device;
    }
    if (!fullest)
        return;
    const char *where = devices->count > 1 ? ", on the fullest GPU" : "";
    if (fullest->peak_is_sum && fullest->total_bytes > 0 &&
        fullest->peak_bytes > fullest->total_bytes) {
        document_remark(
            document, format_strings(
                          pool, "The processes' peaks of memory add up to %s, where there is %s%s.",
                          format_bytes(pool, fullest->peak_bytes),
                          format_bytes(pool, fullest->total_bytes), where));
        return;
    }
    const char *capacity =
        fullest->total_bytes > 0
            ? format_strings(pool, " of %s", format_bytes(pool, fullest->total_bytes))
            : "";
    document_remark(document,
                    format_strings(pool, "Reserved memory peaked at %s%s%s%s.",
                                   fullest->peak_is_sum ? "no more than " : "",
                                   format_bytes(pool, fullest->peak_bytes), capacity, where));
}

static void describe_reserved(struct document *document)
{
    static const struct column columns[] = {
        {"where", .cut = CUT_MIDDLE}, {.title = "peak"},
        {.title = "live at end"},     {"capacity", .optional = 2, .if_used = true},
        {.title = "allocs"},          {.title = "frees"},
        {"allocated", .optional = 1}, {0},
    };
    const struct profile_cuda *cuda = &document->profile->cuda;
    const struct profile_pinned *pinned = &cuda->pinned;
    struct section *section =
        section_add(document, "memory", "Memory", "reserved from the driver", columns);
    section->keeps_order = true;
    section->weight = WEIGHT_BACKGROUND;
    bool has_sum = cuda->totals.peak_is_sum || pinned->peak_is_sum;
    for (size_t i = 0; i < cuda->devices.count; i++)
        has_sum |= ((const struct profile_device *)cuda->devices.items[i])->peak_is_sum;
    if (cuda->totals.allocs > 0 || cuda->totals.peak_bytes > 0) {
        add_devices(document, section->table);
        document_figure(
            document, "Peak memory",
            peak_text(document->pool, cuda->totals.peak_bytes, cuda->totals.peak_is_sum));
        section_note(section, "Tensors inside a caching allocator's blocks are not seen.");
    }
    if (pinned->allocs > 0 || pinned->peak_bytes > 0) {
        table_text(section->table, "pinned host");
        add_usage(section->table, pinned->peak_bytes, pinned->peak_is_sum, pinned->live_bytes);
        table_skip(section->table, 1);
        add_turnover(section->table, pinned->allocs, pinned->frees, pinned->alloc_bytes);
    }
    if (document->process_count > 1)
        section_note(section, "Live adds up what each process had at its own end.");
    if (has_sum)
        section_note(section,
                     "≤ marks a sum of per-process peaks, which may lie at different times.");
}

static int errors_then_tightest(const void *a, const void *b)
{
    const struct profile_vram_reading *left = a, *right = b;
    if (left->out_of_memory != right->out_of_memory)
        return right->out_of_memory - left->out_of_memory;
    if (left->tightest != right->tightest)
        return right->tightest - left->tightest;
    return larger_first(right->free_bytes, left->free_bytes);
}

static void add_reading(const struct document *document, struct table *table,
                        const struct profile_vram_reading *reading)
{
    const char *query = reading->tightest ? "tightest query" : "query";
    table_text(table, document_process(document, reading->process));
    table_text(table, reading->out_of_memory ? "out of memory" : query)->tone =
        reading->out_of_memory ? TONE_BAD : TONE_PLAIN;
    const struct profile_process *process = profile_process(document->profile, reading->process);
    bool is_dated = process && process->summed <= 0 && process->start_epoch_ns > 0 &&
                    reading->epoch_ns >= process->start_epoch_ns;
    table_ns(table, is_dated ? reading->epoch_ns - process->start_epoch_ns : PROFILE_NULL);
    const char *gpu = gpu_of_reading(&document->gpus, reading);
    table_text(table, document->profile->cuda.devices.count > 1 ? gpu : "");
    table_bytes_if_any(table, reading->requested_bytes);
    table_bytes(table, reading->own_bytes);
    table_bytes(table, reading->other_bytes);
    table_bytes(table, reading->free_bytes);
}

static bool is_repetition(const struct profile_vram_reading *a,
                          const struct profile_vram_reading *b)
{
    return a->process == b->process && a->device == b->device &&
           a->out_of_memory == b->out_of_memory && a->requested_bytes == b->requested_bytes &&
           a->own_bytes == b->own_bytes && a->free_bytes == b->free_bytes;
}

static void describe_readings(struct document *document)
{
    static const struct column columns[] = {
        {"process", .cut = CUT_MIDDLE},
        {"at", .left = true},
        {"after", .optional = 2},
        {"gpu", .cut = CUT_END, .optional = 1, .if_used = true},
        {"asked", .if_used = true},
        {.title = "own"},
        {.title = "others"},
        {.title = "free"},
        {0},
    };
    struct list readings =
        sorted_copy(document->pool, &document->profile->cuda.vram_readings, errors_then_tightest);
    size_t errors = 0, telling = 0;
    for (size_t i = 0; i < readings.count; i++) {
        const struct profile_vram_reading *reading = readings.items[i];
        errors += reading->out_of_memory;
        telling += reading->out_of_memory || reading->tightest;
    }
    struct section *section = section_add(document, "vram", "Whose memory", NULL, columns);
    section->weight = errors ? WEIGHT_VITAL : WEIGHT_BACKGROUND;
    size_t worth = errors ? errors : telling;
    size_t most = rows_shown(document, readings.count, worth < 8 ? worth : 8), shown = 0;
    for (size_t i = 0; i < most; i++) {
        if (document->detail == DETAIL_BRIEF && i > 0 &&
            is_repetition(readings.items[i - 1], readings.items[i]))
            continue;
        add_reading(document, section->table, readings.items[i]);
        shown++;
    }
    if (shown < readings.count) {
        table_start_rest(section->table, readings.count - shown, "");
        table_end_row(section->table, TONE_FAINT);
    }
    section_note(section,
                 "Others is all else in use, the process's own context and code included.");
}

void describe_memory(struct document *document)
{
    remark_on_peak(document);
    describe_reserved(document);
    describe_memory_holders(document);
    describe_readings(document);
    describe_live_memory(document);
}

/* What memory.js draws: each GPU's memory by process, and its out-of-memory errors. */
#include "base/numbers.h"
#include "command/export/html/charts.h"
#include "command/export/memory_stack.h"
#include "report/labels/units.h"

enum { MOST_GPUS = 64, MOST_ERRORS = 100, MOST_HOLDERS = 5 };

static void add_error(struct chart_writer *writer, const struct profile_vram_reading *error)
{
    struct text *json = &writer->json;
    int64_t unexplained = error->other_bytes, others = 0;
    chart_number(json, "{\"at\":", job_span_offset(&writer->span, error->epoch_ns));
    chart_process(json, "\"process\":", error->process);
    chart_number(json, "\"asked\":", error->requested_bytes);
    chart_number(json, "\"own\":", error->own_bytes);
    if (error->free_bytes >= 0)
        chart_number(json, "\"free\":", error->free_bytes);
    chart_open(json, "\"holders\":[");
    for (size_t i = 0; i < error->holders.count; i++) {
        const struct profile_memory_holder *holder = error->holders.items[i];
        unexplained = unexplained > holder->bytes ? profile_sum(unexplained, -holder->bytes) : 0;
        if (i >= MOST_HOLDERS) {
            others = profile_sum(others, holder->bytes);
            continue;
        }
        chart_process(json, "[", holder->process);
        chart_number(json, "", holder->bytes);
        text_add_char(json, ']');
    }
    text_add_char(json, ']');
    chart_number(json, "\"others\":", others);
    chart_number(json, "\"unexplained\":", unexplained);
    text_add_char(json, '}');
}

static void add_stack(struct chart_writer *writer, const struct memory_stack *stack)
{
    struct text *json = &writer->json;
    chart_name(json, "{\"name\":", chart_gpu_title(writer->document, stack->device));
    chart_number(json, "\"capacity\":", stack->capacity_bytes);
    chart_number(json, "\"peak\":", stack->peak_bytes);
    chart_open(json, "\"layers\":[");
    for (size_t i = 0; i < stack->layer_count; i++) {
        chart_process(json, "{\"process\":", stack->layers[i].process);
        chart_number(json, "\"processes\":", stack->layers[i].processes);
        chart_number(json, "\"peak\":", stack->layers[i].peak_bytes);
        text_add_char(json, '}');
    }
    text_add(json, "],\"steps\":[");
    for (size_t i = 0; i < stack->steps.count; i++) {
        const struct stack_step *step = stack->steps.items[i];
        chart_number(json, "[", step->offset_ns);
        for (size_t layer = 0; layer < stack->layer_count; layer++)
            chart_number(json, "", step->bytes[layer]);
        text_add_char(json, ']');
    }
    text_add(json, "],\"errors\":[");
    size_t errors = stack->errors.count;
    for (size_t i = errors > MOST_ERRORS ? errors - MOST_ERRORS : 0; i < errors; i++)
        add_error(writer, stack->errors.items[i]);
    text_add(json, "]}");
}

static int errors_then_fullest(const void *left, const void *right)
{
    const struct memory_stack *a = left, *b = right;
    int order = (b->errors.count > 0) - (a->errors.count > 0);
    return order ? order : larger_first(a->peak_bytes, b->peak_bytes);
}

void chart_memory(struct chart_writer *writer)
{
    struct pool *pool = writer->json.pool;
    const struct profile *profile = writer->document->profile;
    struct list stacks = memory_stacks(pool, profile, &writer->span);
    struct text note = {.pool = pool};
    text_add(&note, "Above the stack is what was free, or was not seen. A process with no record "
                    "is seen only during a wait for memory, and at an error.");
    if (stacks.count > MOST_GPUS) {
        list_sort(pool, &stacks, errors_then_fullest);
        text_add(&note, format_strings(pool, " Only the %s fullest of %s GPUs are shown.",
                                       format_count(pool, MOST_GPUS),
                                       format_count(pool, (int64_t)stacks.count)));
    }
    bool has_errors = false;
    chart_open(&writer->json, "\"gpus\":[");
    for (size_t i = 0; i < stacks.count && i < MOST_GPUS; i++) {
        const struct memory_stack *stack = stacks.items[i];
        add_stack(writer, stack);
        has_errors |= stack->errors.count > 0;
    }
    text_add_char(&writer->json, ']');

    struct section section = {.id = "memory-timeline",
                              .title = "Memory over time",
                              .subtitle = "reserved from the driver, by process"};
    chart_add_note(pool, &section, text_string(&note));
    if (stacks.count > 0)
        html_add_chart(writer->page, &section, "memory",
                       has_errors
                           ? "<div class=\"legend\"><span><i style=\"background:var(--bad)\">"
                             "</i>out of memory</span></div>\n"
                           : "");
}

/* Usage as one HTML file. */
#include <math.h>

#include "command/export/html/html.h"
#include "command/export/html/plots.h"
#include "command/usage/formats.h"
#include "command/usage/view.h"

enum { BRIEF_ROWS = 5000 };

static double rate_of(int64_t ns, const struct usage_line *line)
{
    return ns == PROFILE_NULL ? NAN
                              : (double)ns / (double)(line->end_epoch_ns - line->start_epoch_ns);
}

static struct plot_layer *layer_of(struct pool *pool, struct list *layers,
                                   const struct usage_query *query, const struct usage_group *group)
{
    struct plot_layer *layer = index_find(&layers->by_key, group->id, NULL, NULL);
    if (!layer) {
        const char *title = usage_group_title(pool, query, group);
        layer = pool_alloc(pool, sizeof *layer);
        layer->name = title ? title : "all";
        list_append(pool, layers, layer);
        index_add(pool, &layers->by_key, group->id, layer);
    }
    return layer;
}

static void add_chart(struct html_page *page, struct pool *pool, const struct usage_answer *answer)
{
    struct plot plots[] = {{"GPUs held", PLOT_NUMBER},
                           {"GPUs busy", PLOT_NUMBER},
                           {"Memory held", PLOT_BYTES},
                           {answer->total.waited_ns > 0 ? "Waiting" : NULL, PLOT_NUMBER},
                           {0}};
    struct list layers = {0};
    for (size_t i = 0; i < answer->lines.count; i++) {
        const struct usage_line *line = answer->lines.items[i];
        const struct usage_sum *sum = &line->sum;
        int64_t length_ns = line->end_epoch_ns - line->start_epoch_ns;
        struct plot_step *step = pool_alloc(pool, sizeof *step);
        *step = (struct plot_step){line->start_epoch_ns,
                                   length_ns,
                                   {rate_of(sum->held_ns, line), rate_of(sum->busy_ns, line),
                                    sum->byte_seconds * 1e9 / (double)length_ns,
                                    rate_of(sum->waited_ns, line)}};
        list_append(pool, &layer_of(pool, &layers, answer->query, line->group)->steps, step);
    }
    struct section section = {"time", "Over time", .subtitle = "the mean of each step"};
    struct note stacked = {.text = "The layers are stacked, so a GPU that two hold shows twice."};
    if (layers.count > 1 &&
        !(answer->query->key_count == 2 && usage_query_has(answer->query, USAGE_GPU)))
        list_append(pool, &section.notes, &stacked);
    html_add_plots(page, &section, plots, &layers);
}

void usage_write_html(struct text *out, const struct usage_answer *answer,
                      const struct text_style *style)
{
    struct pool *pool = out->pool;
    struct html_page page = html_page_start(pool, "GPU usage", usage_summary(pool, answer));
    for (size_t i = 0; i < answer->notes.count; i++)
        html_add_note(&page, "alert", &(struct note){TONE_WARNING, "Note", answer->notes.items[i]});
    struct list headlines = usage_headlines(pool, answer);
    for (size_t i = 0; i < headlines.count; i++)
        html_add_element(&page.body, "p class=\"headline\"", headlines.items[i]);
    if (answer->step_ns != PROFILE_NULL)
        add_chart(&page, pool, answer);
    const struct section *section =
        usage_section(pool, answer, USAGE_OF_GPUS | USAGE_OF_SHARING,
                      style->detail == DETAIL_FULL ? SIZE_MAX : BRIEF_ROWS);
    if (section)
        html_add_section(&page, section);
    html_page_write(out, &page);
}

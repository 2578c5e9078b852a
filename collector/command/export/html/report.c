/* The report as one HTML page. */
#include "command/export/escape.h"
#include "command/export/formats.h"
#include "command/export/html/charts.h"
#include "command/export/html/html.h"

static void add_headlines(struct html_page *page, const struct document *document)
{
    struct text *out = &page->body;
    for (size_t i = 0; i < document->alerts.count; i++)
        html_add_note(page, "alert", document->alerts.items[i]);
    if (document->wait_headline) {
        html_add_element(out, "p class=\"headline\"", document->wait_headline);
        html_add_element(out, "p class=\"remark\"", document->wait_holders);
    }
    for (size_t i = 0; i < document->headlines.count; i++)
        html_add_element(out, "p class=\"headline\"", document->headlines.items[i]);
    for (size_t i = 0; i < document->remarks.count; i++)
        html_add_element(out, "p class=\"remark\"", document->remarks.items[i]);
    html_add_figures(page, &document->figures);
}

static void add_advice(struct html_page *page, const struct list *all)
{
    struct text *out = &page->body;
    html_open_section(page, &(struct section){.id = "advice", .title = "Advice"});
    text_add(out, "<div class=\"advice\">\n");
    for (size_t i = 0; i < all->count; i++) {
        const struct profile_advice *advice = all->items[i];
        const char *stake = advice_stake(out->pool, advice);
        text_add(out, "<article><h3>");
        xml_add_text(out, advice->title ? advice->title : advice->rule);
        text_add_char(out, ' ');
        html_add_element(out, "small", stake ? stake : "");
        text_add(out, "</h3>");
        html_add_element(out, "p class=\"evidence\"",
                         advice->evidence ? advice->evidence : advice->text);
        if (advice->fix)
            html_add_note(page, "fix", &(struct note){TONE_PLAIN, "Fix", advice->fix});
        text_add(out, "</article>\n");
    }
    text_add(out, "</div>\n");
    html_close_section(page);
}

enum place { PLACE_OPENING, PLACE_MAIN, PLACE_REST };

static enum place place_of(const struct section *section)
{
    if (section->is_opening || section->weight == WEIGHT_VITAL)
        return PLACE_OPENING;
    return section->is_main ? PLACE_MAIN : PLACE_REST;
}

static void add_sections(struct html_page *page, const struct list *sections, enum place place)
{
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = sections->items[i];
        if (place_of(section) == place && table_rows(section->table) > 0)
            html_add_section(page, section);
    }
}

static bool ran_out_of_memory(const struct profile *profile)
{
    const struct list *readings = &profile->cuda.vram_readings;
    for (size_t i = 0; i < readings->count; i++)
        if (((const struct profile_vram_reading *)readings->items[i])->out_of_memory)
            return true;
    return false;
}

void html_write(struct text *out, const struct profile *profile, const struct text_style *style)
{
    (void)style;
    struct pool *pool = out->pool;
    const struct document *document = document_build(pool, profile, DETAIL_FULL);
    struct html_page page = html_page_start(
        pool, document->subject ? document->subject : "GPU profile", document->summary);
    add_headlines(&page, document);
    if (profile->advice.count > 0)
        add_advice(&page, &profile->advice);
    bool charts_lead =
        document->wait_headline || ran_out_of_memory(profile) || profile->wall_ns > 60 * SECOND_NS;
    if (charts_lead)
        html_add_charts(&page, document);
    add_sections(&page, &document->sections, PLACE_OPENING);
    if (!charts_lead)
        html_add_charts(&page, document);
    add_sections(&page, &document->sections, PLACE_MAIN);
    add_sections(&page, &document->sections, PLACE_REST);
    html_page_write(out, &page);
}

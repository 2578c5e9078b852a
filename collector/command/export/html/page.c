/* The report as one HTML file that loads nothing else. */
#include <string.h>

#include "command/export/escape.h"
#include "command/export/formats.h"
#include "command/export/html/html.h"
#include "report/labels/units.h"

enum { TITLE_COLUMNS = 160 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

/* The sections, and the links to them, are written side by side. */
struct page {
    struct text links;
    struct text body;
};

void html_add_element(struct text *out, const char *tag, const char *string)
{
    text_add_char(out, '<');
    text_add(out, tag);
    text_add_char(out, '>');
    xml_add_text(out, string);
    text_add(out, "</");
    text_add_bytes(out, tag, strcspn(tag, " "));
    text_add_char(out, '>');
}

static void add_note(struct text *out, const char *kind, const struct note *note)
{
    const char *tone = note->tone == TONE_BAD       ? " bad"
                       : note->tone == TONE_WARNING ? " warning"
                                                    : "";
    text_add(out, format_strings(out->pool, "<p class=\"%s%s\">", kind, tone));
    if (note->label)
        html_add_element(out, "b", format_strings(out->pool, "%s: ", note->label));
    xml_add_text(out, note->text);
    text_add(out, "</p>\n");
}

static void open_section(struct page *page, const struct section *section)
{
    struct pool *pool = page->body.pool;
    const char *link = format_strings(pool, "a href=\"#%s\"", section->id);
    bool is_first_of_its_kind = !strstr(text_string(&page->links), link);
    text_add(&page->body, "<section");
    if (is_first_of_its_kind) {
        html_add_element(&page->links, link, section->title);
        text_add(&page->body, format_strings(pool, " id=\"%s\"", section->id));
    }
    text_add(&page->body, section->table && !section->keeps_order ? " data-sortable>" : ">");
    text_add(&page->body, "\n<div class=\"heading\"><h2>");
    xml_add_text(&page->body, section->title);
    if (section->subtitle) {
        text_add_char(&page->body, ' ');
        html_add_element(&page->body, "small", section->subtitle);
    }
    text_add(&page->body, "</h2></div>\n");
}

static void add_header(struct text *out, const struct document *document, const char *title)
{
    text_add(out, "<header>");
    html_add_element(out, "h1", title);
    html_add_element(out, "p", document->summary);
    text_add(out, "</header>\n");
    for (size_t i = 0; i < document->alerts.count; i++)
        add_note(out, "alert", document->alerts.items[i]);
    if (document->wait_headline) {
        html_add_element(out, "p class=\"headline\"", document->wait_headline);
        html_add_element(out, "p class=\"remark\"", document->wait_holders);
    }
    for (size_t i = 0; i < document->headlines.count; i++)
        html_add_element(out, "p class=\"headline\"", document->headlines.items[i]);
    for (size_t i = 0; i < document->remarks.count; i++)
        html_add_element(out, "p class=\"remark\"", document->remarks.items[i]);
    text_add(out, "<dl class=\"figures\">\n");
    for (size_t i = 0; i < document->figures.count; i++) {
        const struct figure *figure = document->figures.items[i];
        text_add(out, "<div>");
        html_add_element(out, "dt", figure->label);
        html_add_element(out, "dd", figure->value);
        text_add(out, "</div>\n");
    }
    text_add(out, "</dl>\n");
}

static void add_advice(struct page *page, const struct list *all)
{
    struct text *out = &page->body;
    open_section(page, &(struct section){.id = "advice", .title = "Advice"});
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
            add_note(out, "fix", &(struct note){TONE_PLAIN, "Fix", advice->fix});
        text_add(out, "</article>\n");
    }
    text_add(out, "</div>\n</section>\n");
}

static void add_chart(struct page *page, const struct section *section, const char *legend,
                      const char *note)
{
    open_section(page, section);
    text_add(&page->body,
             "<div class=\"chart\"><noscript>This chart needs JavaScript.</noscript></div>\n");
    text_add(&page->body, legend);
    if (note)
        add_note(&page->body, "note", &(struct note){.text = note});
    text_add(&page->body, "</section>\n");
}

static void add_charts(struct page *page, struct chart_data data)
{
    if (data.has_lanes)
        add_chart(page,
                  &(struct section){.id = "lock-timeline",
                                    .title = "Holds and waits",
                                    .subtitle = "drag to zoom"},
                  "<div class=\"legend\"><span><i style=\"background:var(--hold)\"></i>holds</span>"
                  "<span><i style=\"background:var(--wait)\"></i>waits</span></div>\n",
                  data.lanes_note);
    if (data.has_memory)
        add_chart(page,
                  &(struct section){.id = "memory-timeline",
                                    .title = "Memory over time",
                                    .subtitle = "reserved from the driver, by process"},
                  data.has_errors
                      ? "<div class=\"legend\"><span><i style=\"background:var(--bad)\">"
                        "</i>out of memory</span></div>\n"
                      : "",
                  data.memory_note);
    text_add(&page->body, "<script type=\"application/json\" id=\"chart-data\">");
    text_add(&page->body, data.json);
    text_add(&page->body, "</script>\n");
}

static void add_section(struct page *page, const struct section *section)
{
    open_section(page, section);
    html_add_table(&page->body, section->table, section->is_main ? 25 : 10);
    for (size_t i = 0; i < section->notes.count; i++)
        add_note(&page->body, "note", section->notes.items[i]);
    text_add(&page->body, "</section>\n");
}

enum place { PLACE_OPENING, PLACE_MAIN, PLACE_REST };

static enum place place_of(const struct section *section)
{
    if (section->is_opening || section->weight == WEIGHT_VITAL)
        return PLACE_OPENING;
    return section->is_main ? PLACE_MAIN : PLACE_REST;
}

static void add_sections(struct page *page, const struct list *sections, enum place place)
{
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = sections->items[i];
        if (place_of(section) == place && table_rows(section->table) > 0)
            add_section(page, section);
    }
}

void html_write(struct text *out, const struct profile *profile, const struct text_style *style)
{
    (void)style;
    struct pool *pool = out->pool;
    const struct document *document = document_build(pool, profile, DETAIL_FULL);
    const char *title = display_safe(pool, document->subject ? document->subject : "GPU profile");
    title = display_cut(pool, title, TITLE_COLUMNS, CUT_END);

    struct page page = {{.pool = pool}, {.pool = pool}};
    add_header(&page.body, document, title);
    if (profile->advice.count > 0)
        add_advice(&page, &profile->advice);
    struct chart_data charts = chart_data_build(document);
    bool was_memory_short = document->wait_headline || charts.has_errors;
    if (was_memory_short)
        add_charts(&page, charts);
    add_sections(&page, &document->sections, PLACE_OPENING);
    if (!was_memory_short)
        add_charts(&page, charts);
    add_sections(&page, &document->sections, PLACE_MAIN);
    add_sections(&page, &document->sections, PLACE_REST);

    text_add(out, head);
    html_add_element(out, "title", format_strings(pool, "gpuprof: %s", title));
    text_add(out, format_strings(pool, "\n<style>\n%s</style>\n<script>\n%s</script>\n", html_style,
                                 html_script));
    text_add(out, format_strings(
                      pool, "</head>\n<body>\n<nav><b>gpuprof</b><div>%s</div></nav>\n<main>\n",
                      text_string(&page.links)));
    text_add(out, text_string(&page.body));
    text_add(out, "<footer>gpuprof " GPUPROF_RELEASE "</footer>\n</main>\n</body>\n</html>\n");
}

#include "command/export/html/page.h"

#include <string.h>

#include "command/export/escape.h"
#include "command/export/html/html.h"
#include "report/labels/units.h"

enum { TITLE_COLUMNS = 160 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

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

struct html_page html_page_start(struct pool *pool, const char *title, const char *summary)
{
    struct html_page page = {display_cut(pool, display_safe(pool, title), TITLE_COLUMNS, CUT_END),
                             {.pool = pool},
                             {.pool = pool}};
    text_add(&page.body, "<header>");
    html_add_element(&page.body, "h1", page.title);
    html_add_element(&page.body, "p", summary);
    text_add(&page.body, "</header>\n");
    return page;
}

void html_add_note(struct html_page *page, const char *kind, const struct note *note)
{
    struct text *out = &page->body;
    const char *tone = note->tone == TONE_BAD       ? " bad"
                       : note->tone == TONE_WARNING ? " warning"
                                                    : "";
    text_add(out, format_strings(out->pool, "<p class=\"%s%s\">", kind, tone));
    if (note->label)
        html_add_element(out, "b", format_strings(out->pool, "%s: ", note->label));
    xml_add_text(out, note->text);
    text_add(out, "</p>\n");
}

void html_add_figures(struct html_page *page, const struct list *figures)
{
    struct text *out = &page->body;
    text_add(out, "<dl class=\"figures\">\n");
    for (size_t i = 0; i < figures->count; i++) {
        const struct figure *figure = figures->items[i];
        text_add(out, "<div>");
        html_add_element(out, "dt", figure->label);
        html_add_element(out, "dd", figure->value);
        text_add(out, "</div>\n");
    }
    text_add(out, "</dl>\n");
}

void html_open_section(struct html_page *page, const struct section *section)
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

void html_close_section(struct html_page *page)
{
    text_add(&page->body, "</section>\n");
}

void html_add_section(struct html_page *page, const struct section *section)
{
    html_open_section(page, section);
    html_add_table(&page->body, section->table, section->is_main ? 25 : 10);
    for (size_t i = 0; i < section->notes.count; i++)
        html_add_note(page, "note", section->notes.items[i]);
    html_close_section(page);
}

void html_page_write(struct text *out, const struct html_page *page)
{
    struct pool *pool = out->pool;
    text_add(out, head);
    html_add_element(out, "title", format_strings(pool, "gpuprof: %s", page->title));
    text_add(out, format_strings(pool, "\n<style>\n%s</style>\n<script>\n%s</script>\n", html_style,
                                 html_script));
    text_add(out, format_strings(
                      pool, "</head>\n<body>\n<nav><b>gpuprof</b><div>%s</div></nav>\n<main>\n",
                      text_string(&page->links)));
    text_add(out, text_string(&page->body));
    text_add(out, "<footer>gpuprof " GPUPROF_RELEASE "</footer>\n</main>\n</body>\n</html>\n");
}

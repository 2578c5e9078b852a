/* The report as Markdown. */
#include "command/export/markdown.h"

#include "command/export/escape.h"
#include "command/export/formats.h"
#include "report/text/document.h"

static void add_heading(struct text *out, const char *marks, const char *title)
{
    text_add(out, marks);
    markdown_add_text(out, title);
    text_add(out, "\n\n");
}

static void add_strong(struct text *out, const char *string, const char *after)
{
    text_add(out, "**");
    markdown_add_text(out, string);
    text_add(out, after);
    text_add(out, "** ");
}

static void add_notes(struct text *out, const struct list *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        const struct note *note = notes->items[i];
        if (note->label) {
            text_add(out, "> ");
            add_strong(out, note->label, ":");
        }
        markdown_add_text(out, note->text);
        text_add(out, "\n\n");
    }
}

static void add_strong_paragraph(struct text *out, const char *string)
{
    text_add(out, "**");
    markdown_add_text(out, string);
    text_add(out, "**\n\n");
}

static void add_headline(struct text *out, const struct document *document)
{
    if (document->wait_headline) {
        add_strong_paragraph(out, document->wait_headline);
        add_heading(out, "", document->wait_holders);
    }
    for (size_t i = 0; i < document->headlines.count; i++)
        add_strong_paragraph(out, document->headlines.items[i]);
    for (size_t i = 0; i < document->remarks.count; i++)
        add_heading(out, "", document->remarks.items[i]);
}

static void add_figures(struct text *out, const struct list *figures)
{
    if (figures->count == 0)
        return;
    struct column *columns = pool_array(out->pool, figures->count + 1, sizeof *columns);
    for (size_t i = 0; i < figures->count; i++)
        columns[i].title = ((const struct figure *)figures->items[i])->label;
    struct table *table = table_new(out->pool, NULL, columns);
    for (size_t i = 0; i < figures->count; i++)
        table_text(table, ((const struct figure *)figures->items[i])->value);
    markdown_add_table(out, table);
}

static void add_advice(struct text *out, const struct profile_advice *advice)
{
    text_add(out, "- ");
    add_strong(out, advice->title ? advice->title : advice->rule, "");
    const char *stake = advice_stake(out->pool, advice);
    if (stake) {
        text_add_char(out, '(');
        markdown_add_text(out, stake);
        text_add_char(out, ')');
    }
    text_add(out, "\n\n  ");
    markdown_add_text(out, advice->evidence ? advice->evidence : advice->text);
    if (advice->fix) {
        text_add(out, "\n\n  **Fix:** ");
        markdown_add_text(out, advice->fix);
    }
    text_add(out, "\n\n");
}

void markdown_write(struct text *out, const struct profile *profile, const struct text_style *style)
{
    const struct document *document = document_build(out->pool, profile, style->detail);
    text_add(out, "## gpuprof");
    if (document->subject) {
        text_add(out, ": ");
        markdown_add_text(
            out, display_cut(out->pool, display_safe(out->pool, document->subject), 120, CUT_END));
    }
    text_add(out, "\n\n");
    add_heading(out, "", document->summary);
    add_notes(out, &document->alerts);
    add_headline(out, document);
    add_figures(out, &document->figures);
    if (profile->advice.count > 0)
        add_heading(out, "### ", "Advice");
    for (size_t i = 0; i < profile->advice.count; i++)
        add_advice(out, profile->advice.items[i]);
    for (size_t i = 0; i < document->sections.count; i++) {
        const struct section *section = document->sections.items[i];
        if (table_rows(section->table) == 0 ||
            (section->weight == WEIGHT_FULL_ONLY && style->detail == DETAIL_BRIEF))
            continue;
        add_heading(out, "### ", section->table->title);
        markdown_add_table(out, section->table);
        add_notes(out, &section->notes);
    }
}

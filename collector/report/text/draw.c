#include "report/text/draw.h"

#include "report/labels/units.h"
#include "report/text/phases.h"

static void draw_notes(struct text *out, const struct list *notes, const struct text_style *style)
{
    for (size_t i = 0; i < notes->count; i++) {
        const struct note *note = notes->items[i];
        if (note->label)
            text_add_paragraph(out, style, note->tone,
                               format_strings(out->pool, "%s: ", note->label), note->text);
        else
            text_add_wrapped(out, style, note->tone, 2, note->text);
    }
}

void draw_head(struct text *out, const struct document *document, const struct text_style *style)
{
    struct pool *pool = out->pool;
    const char *title = format_strings(pool, "gpuprof report%s%s", document->subject ? ": " : "",
                                       document->subject ? document->subject : "");
    text_add_char(out, '\n');
    text_add_toned(out, style, TONE_STRONG,
                   display_cut(pool, display_safe(pool, title), style_columns(style), CUT_END));
    text_add_char(out, '\n');
    text_add_wrapped(out, style, TONE_PLAIN, 0, document->summary);
    draw_notes(out, &document->alerts, style);

    if (document->wait_headline) {
        text_add_char(out, '\n');
        text_add_wrapped(out, style, TONE_STRONG, 0, document->wait_headline);
        text_add_wrapped(out, style, TONE_PLAIN, 0, document->wait_holders);
    }
    if (document->headlines.count + document->remarks.count > 0)
        text_add_char(out, '\n');
    for (size_t i = 0; i < document->headlines.count; i++)
        text_add_wrapped(out, style, TONE_STRONG, 0, document->headlines.items[i]);
    for (size_t i = 0; i < document->remarks.count; i++)
        text_add_wrapped(out, style, TONE_PLAIN, 0, document->remarks.items[i]);
}

void draw_advice_title(struct text *out, const struct profile_advice *advice,
                       const struct text_style *style)
{
    const char *title = advice->title ? advice->title : advice->rule;
    const char *stake = advice_stake(out->pool, advice);
    text_add_paragraph(out, style, TONE_WARNING, "Advice: ",
                       stake ? format_strings(out->pool, "%s (%s)", title, stake) : title);
}

void draw_advice(struct text *out, const struct profile_advice *advice,
                 const struct text_style *style)
{
    text_add_char(out, '\n');
    draw_advice_title(out, advice, style);
    text_add_wrapped(out, style, TONE_PLAIN, 2, advice->evidence ? advice->evidence : advice->text);
    if (advice->fix)
        text_add_paragraph(out, style, TONE_GOOD, "  Fix: ", advice->fix);
}

void draw_phases(struct text *out, const struct document *document, const struct text_style *style)
{
    phases_draw(out, &document->profile->sharing);
    draw_notes(out, &document->phases->notes, style);
}

bool draw_section(struct text *out, const struct section *section, const struct text_style *style,
                  bool with_second_box)
{
    text_add_char(out, '\n');
    bool lacks_columns = false;
    if (with_second_box)
        table_draw(out, section->table, style);
    else
        lacks_columns = table_draw_first_box(out, section->table, style);
    draw_notes(out, &section->notes, style);
    return lacks_columns;
}

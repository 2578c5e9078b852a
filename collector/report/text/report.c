#include "report/text/report.h"

#include "report/labels/units.h"
#include "report/text/document.h"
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

static void draw_heading(struct text *out, const struct document *document,
                         const struct text_style *style)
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
}

static void draw_headline(struct text *out, const struct document *document,
                          const struct text_style *style)
{
    if (document->headline || document->remarks.count > 0)
        text_add_char(out, '\n');
    if (document->headline)
        text_add_wrapped(out, style, TONE_STRONG, 0, document->headline);
    for (size_t i = 0; i < document->remarks.count; i++)
        text_add_wrapped(out, style, TONE_PLAIN, 0, document->remarks.items[i]);
}

static void draw_section(struct text *out, const struct profile *profile,
                         const struct section *section, const struct text_style *style)
{
    if (section->is_phases) {
        phases_draw(out, &profile->sharing);
    } else if (table_rows(section->table) > 0) {
        text_add_char(out, '\n');
        table_draw(out, section->table, style);
    } else {
        return;
    }
    draw_notes(out, &section->notes, style);
}

static void draw_advice(struct text *out, const struct profile_advice *advice,
                        const struct text_style *style)
{
    const char *title = advice->title ? advice->title : advice->rule;
    const char *stake = advice_stake(out->pool, advice);
    text_add_char(out, '\n');
    text_add_paragraph(out, style, TONE_WARNING, "Advice: ",
                       stake ? format_strings(out->pool, "%s (%s)", title, stake) : title);
    text_add_wrapped(out, style, TONE_PLAIN, 2, advice->evidence ? advice->evidence : advice->text);
    if (advice->fix)
        text_add_paragraph(out, style, TONE_GOOD, "  Fix: ", advice->fix);
}

void text_report(struct text *out, const struct profile *profile, const struct text_style *style)
{
    const struct document *document = document_build(out->pool, profile, style->detail);
    draw_heading(out, document, style);
    draw_headline(out, document, style);
    for (size_t i = 0; i < document->sections.count; i++)
        draw_section(out, profile, document->sections.items[i], style);
    for (size_t i = 0; i < profile->advice.count; i++)
        draw_advice(out, profile->advice.items[i], style);
}

bool profile_is_idle(const struct profile *profile)
{
    const struct profile_cuda *cuda = &profile->cuda;
    const struct profile_annotations *annotations = &profile->annotations;
    bool used_gpu = cuda->kernels.count > 0 || cuda->graphs.count > 0 || cuda->calls.count > 0 ||
                    cuda->errors.count > 0 || cuda->totals.peak_bytes > 0 ||
                    (annotations->window && cuda->devices.count > 0);
    bool used_api = annotations->regions.count > 0 || annotations->counters.count > 0;
    return !used_gpu && !used_api && sharing_is_idle(&profile->sharing) &&
           !profile_is_incomplete(profile);
}

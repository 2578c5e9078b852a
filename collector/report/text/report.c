#include "report/text/report.h"

#include "report/text/brief.h"
#include "report/text/draw.h"

static void full_report(struct text *out, const struct profile *profile,
                        const struct text_style *style)
{
    const struct document *document = document_build(out->pool, profile, DETAIL_FULL);
    draw_head(out, document, style);
    for (size_t i = 0; i < profile->advice.count; i++)
        draw_advice(out, profile->advice.items[i], style);
    draw_phases(out, document, style);
    for (size_t i = 0; i < document->sections.count; i++) {
        const struct section *section = document->sections.items[i];
        if (section != document->phases && table_rows(section->table) > 0)
            draw_section(out, section, style, true);
    }
}

void text_report(struct text *out, const struct profile *profile, const struct text_style *style)
{
    (style->detail == DETAIL_FULL ? full_report : brief_report)(out, profile, style);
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

/* Usage for a terminal. */
#include "command/usage/formats.h"
#include "command/usage/view.h"
#include "report/text/draw.h"

enum { BRIEF_ROWS = 30, BRIEF_ROWS_BY_TIME = 1000 };

void usage_write_text(struct text *out, const struct usage_answer *answer,
                      const struct text_style *style)
{
    struct pool *pool = out->pool;
    text_add_wrapped(out, style, TONE_STRONG, 0, "gpuprof usage");
    text_add_wrapped(out, style, TONE_PLAIN, 0, usage_summary(pool, answer));
    for (size_t i = 0; i < answer->notes.count; i++)
        text_add_paragraph(out, style, TONE_WARNING, "Note: ", answer->notes.items[i]);
    struct list headlines = usage_headlines(pool, answer);
    text_add(out, headlines.count ? "\n" : "");
    for (size_t i = 0; i < headlines.count; i++)
        text_add_wrapped(out, style, TONE_STRONG, 0, headlines.items[i]);
    size_t most_rows = style->detail == DETAIL_FULL      ? SIZE_MAX
                       : answer->step_ns == PROFILE_NULL ? BRIEF_ROWS
                                                         : BRIEF_ROWS_BY_TIME;
    for (unsigned columns = USAGE_OF_GPUS; columns <= USAGE_OF_SHARING; columns++) {
        const struct section *section = usage_section(pool, answer, columns, most_rows);
        if (section)
            draw_section(out, section, style, true);
    }
}

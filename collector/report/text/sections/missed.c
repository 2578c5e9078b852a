/* What was dropped or could not be seen. */
#include "report/text/sections/sections.h"

static int incomplete_first(const void *a, const void *b)
{
    return ((const struct profile_missed *)b)->incomplete -
           ((const struct profile_missed *)a)->incomplete;
}

void describe_missed(struct document *document)
{
    static const struct column columns[] = {{.title = "count"}, {"what", .wraps = true}, {0}};
    struct section *section = section_add(document, "missed", "Missed", NULL, columns);
    struct list all = sorted_copy(document->pool, &document->profile->missed, incomplete_first);
    size_t shown = rows_shown(document, all.count, 20);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_missed *missed = all.items[i];
        table_count(section->table, missed->count);
        table_text(section->table, missed->incomplete
                                       ? format_strings(document->pool, "%s *", missed->what)
                                       : missed->what);
        table_end_row(section->table, missed->incomplete ? TONE_WARNING : TONE_PLAIN);
    }
    if (shown < all.count) {
        table_text(section->table, "");
        table_start_rest(section->table, all.count - shown, "kinds");
    }
    if (!profile_is_incomplete(document->profile))
        return;
    section->weight = WEIGHT_VITAL;
    section_note(section, "* Counts may be too low because of this.");
    document_alert(document, TONE_WARNING, "Incomplete",
                   "counts may be too low. The table \"Missed\" says why.");
}

/* A verdict as JUnit XML: a test case for each finding. */
#include <math.h>
#include <string.h>

#include "command/export/escape.h"
#include "command/gate/verdict/culprits.h"
#include "command/gate/verdict/render.h"
#include "command/os/printf.h"

/* The element that tells a test case's outcome; NULL for one that passed. */
static const char *outcome_of(enum status status)
{
    static const char *const outcomes[STATUS_COUNT] = {
        [STATUS_ERROR] = "error",
        [STATUS_REGRESSION] = "failure",
        [STATUS_INCONCLUSIVE] = "skipped",
        [STATUS_NOT_JUDGED] = "skipped",
    };
    return outcomes[status];
}

/* Names must be unique: CI systems show one case per name, and findings may share a metric. */
static const char *case_name(struct pool *pool, const struct finding *finding)
{
    if (strcmp(finding->method, METHOD_INPUT) == 0)
        return finding->text;
    if (isnan(finding->limit))
        return finding->metric;
    return pool_printf(pool, "%s, limit %s", finding->metric,
                       quantity_format(pool, finding->limit, finding->unit));
}

static void add_sites(struct text *out, const struct list *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        const struct site_change *site = sites->items[i];
        text_add(out, site->uncertain ? "\nperhaps at " : "\nat ");
        xml_add_text(out, pool_printf(out->pool, "%s: %s", site_place(out->pool, site),
                                      site_calls(out->pool, site)));
    }
}

static void add_case(struct text *out, const struct finding *finding)
{
    const char *outcome = outcome_of(finding->status);
    text_add(out, pool_printf(out->pool, "    <testcase classname=\"gpuprof.%s\" name=\"",
                              finding->method));
    xml_add_text(out, case_name(out->pool, finding));
    text_add(out, "\">\n");
    if (outcome) {
        text_add(out,
                 pool_printf(out->pool, "      <%s message=\"%s: ", outcome, finding->status_name));
        xml_add_text(out, finding->text);
        text_add(out, "\">");
    } else {
        text_add(out, "      <system-out>");
    }
    xml_add_text(out, finding->text);
    add_sites(out, &finding->sites);
    text_add(out,
             pool_printf(out->pool, "</%s>\n    </testcase>\n", outcome ? outcome : "system-out"));
}

void verdict_write_junit(struct text *out, const struct verdict *verdict)
{
    size_t counts[STATUS_COUNT] = {0};
    for (size_t i = 0; i < verdict->findings.count; i++)
        counts[((struct finding *)verdict->findings.items[i])->status]++;
    const char *totals =
        pool_printf(out->pool, "name=\"gpuprof\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                    verdict->findings.count, counts[STATUS_REGRESSION], counts[STATUS_ERROR]);
    text_add(out,
             pool_printf(out->pool,
                         "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                         "<testsuites %s>\n  <testsuite %s skipped=\"%zu\">\n",
                         totals, totals, counts[STATUS_INCONCLUSIVE] + counts[STATUS_NOT_JUDGED]));
    for (size_t i = 0; i < verdict->findings.count; i++)
        add_case(out, verdict->findings.items[i]);

    text_add(out, pool_printf(out->pool, "    <system-out>%s: ", verdict->status_name));
    xml_add_text(out, verdict->summary);
    for (size_t i = 0; i < verdict->notes.count; i++) {
        text_add_char(out, '\n');
        xml_add_text(out, verdict->notes.items[i]);
    }
    text_add(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
}

/* A verdict as GitHub's workflow commands, which annotate the lines of a pull request. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command/gate/verdict/culprits.h"
#include "command/gate/verdict/render.h"
#include "command/gate/verdict/repository.h"
#include "command/os/printf.h"
#include "report/labels/display.h"
#include "report/labels/units.h"

/* GitHub shows ten errors and ten warnings of a step, and drops the rest without a word. */
enum { MAX_ANNOTATIONS = 10, MAX_FINDINGS_QUOTED = 8, MAX_MESSAGE_COLUMNS = 400 };

struct annotation {
    const struct culprit *culprit; /* or else: */
    struct list findings;          /* a rule's, or all that have no place */
};

static void add_escaped(struct text *out, const char *string, const char *special)
{
    for (const char *at = string; *at; at++)
        if (strchr(special, *at))
            text_add(out, pool_printf(out->pool, "%%%02X", (unsigned)*at));
        else
            text_add_char(out, *at);
}

static void add_message_line(struct text *out, const char *line)
{
    struct pool *pool = out->pool;
    add_escaped(out, display_cut(pool, display_safe(pool, line), MAX_MESSAGE_COLUMNS, CUT_MIDDLE),
                "%");
}

static void begin_command(struct text *out, const char *level, const char *file, int64_t line,
                          const char *title)
{
    text_add(out, pool_printf(out->pool, "::%s ", level));
    if (file && strcmp(display_safe(out->pool, file), file) == 0) {
        text_add(out, "file=");
        add_escaped(out, file, "%:,");
        text_add(out, pool_printf(out->pool, ",line=%" PRId64 ",", line));
    }
    text_add(out, pool_printf(out->pool, "title=gpuprof%%3A %s::", title));
}

/* A rule's origin is "FILE:LINE", or the flag that gave it. */
static void begin_at_rule(struct text *out, const struct repository *repository, const char *level,
                          const struct finding *finding)
{
    const char *colon = finding->origin ? strrchr(finding->origin, ':') : NULL;
    int64_t line = colon ? strtoll(colon + 1, NULL, 10) : 0;
    const char *file =
        line > 0 ? repository_path(repository, pool_text_bytes(out->pool, finding->origin,
                                                               (size_t)(colon - finding->origin)))
                 : NULL;
    begin_command(out, level, file, line, finding->status_name);
}

static void quote_findings(struct text *out, const struct list *findings, const char *first_break)
{
    for (size_t i = 0; i < findings->count && i < MAX_FINDINGS_QUOTED; i++) {
        text_add(out, i == 0 ? first_break : "%0A");
        add_message_line(out, ((const struct finding *)findings->items[i])->text);
    }
    if (findings->count > MAX_FINDINGS_QUOTED)
        text_add(out,
                 pool_printf(out->pool, "%%0Aand %zu more", findings->count - MAX_FINDINGS_QUOTED));
}

static void annotate_culprit(struct text *out, const struct repository *repository,
                             const char *level, const struct culprit *culprit)
{
    struct pool *pool = out->pool;
    const char *file = repository_path_of_site(repository, culprit->site);
    const struct list *findings = &culprit->findings;
    if (file)
        begin_command(out, level, file, culprit->site->python->line,
                      culprit->is_certain ? status_name(culprit->status) : "possible cause");
    else if (culprit->is_certain)
        begin_at_rule(out, repository, level, findings->items[findings->count - 1]);
    else
        begin_command(out, level, NULL, 0, "possible cause");
    add_message_line(out, culprit_sentence(pool, culprit));
    if (!culprit->is_certain)
        text_add(out, "%0AThis is a candidate: the profiles do not settle which is the cause.");
    quote_findings(out, findings, "%0A%0A");
}

static void write_level(struct text *out, const struct repository *repository, const char *level,
                        const struct list *annotations)
{
    size_t shown = annotations->count > MAX_ANNOTATIONS ? MAX_ANNOTATIONS - 1 : annotations->count;
    for (size_t i = 0; i < shown; i++) {
        const struct annotation *annotation = annotations->items[i];
        if (annotation->culprit) {
            annotate_culprit(out, repository, level, annotation->culprit);
        } else {
            begin_at_rule(out, repository, level, annotation->findings.items[0]);
            quote_findings(out, &annotation->findings, "");
        }
        text_add_char(out, '\n');
    }
    if (shown == annotations->count)
        return;
    begin_command(out, level, NULL, 0, "more");
    text_add(out, pool_printf(out->pool, "and %s more; --format json lists them all\n",
                              format_count(out->pool, (int64_t)(annotations->count - shown))));
}

static struct annotation *add_annotation(struct pool *pool, struct list *annotations)
{
    struct annotation *annotation = pool_alloc(pool, sizeof *annotation);
    list_append(pool, annotations, annotation);
    return annotation;
}

/* Of struct annotation: the errors, or else the warnings. */
static struct list annotations_of(struct pool *pool, const struct verdict *verdict,
                                  const struct list *culprits, bool inconclusive)
{
    struct list annotations = {0}, placeless = {0};
    for (size_t i = 0; i < culprits->count; i++) {
        const struct culprit *culprit = culprits->items[i];
        if ((culprit->status == STATUS_INCONCLUSIVE) == inconclusive)
            add_annotation(pool, &annotations)->culprit = culprit;
    }
    for (size_t i = 0; i < verdict->findings.count; i++) {
        struct finding *finding = verdict->findings.items[i];
        if (finding->status <= STATUS_INCONCLUSIVE && finding->sites.count == 0 &&
            (finding->status == STATUS_INCONCLUSIVE) == inconclusive)
            list_append(
                pool, finding->origin ? &add_annotation(pool, &annotations)->findings : &placeless,
                finding);
    }
    if (placeless.count > 0)
        add_annotation(pool, &annotations)->findings = placeless;
    return annotations;
}

void verdict_write_github(struct text *out, const struct verdict *verdict)
{
    struct pool *pool = out->pool;
    struct list culprits = culprits_of(pool, verdict);
    struct list errors = annotations_of(pool, verdict, &culprits, false);
    struct list warnings = annotations_of(pool, verdict, &culprits, true);
    struct repository repository = repository_find(pool);
    write_level(out, &repository, "error", &errors);
    write_level(out, &repository, "warning", &warnings);
    if (verdict->status == STATUS_INCONCLUSIVE && warnings.count == 0) {
        begin_command(out, "warning", NULL, 0, verdict->status_name);
        add_message_line(out, verdict->summary);
        text_add_char(out, '\n');
    }
}

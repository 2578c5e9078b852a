#include "command/metrics/labels.h"

#include <string.h>

#include "command/export/escape.h"
#include "command/os/printf.h"
#include "report/labels/demangle.h"
#include "report/labels/display.h"
#include "report/labels/symbol.h"

/* Combining characters take no column, so the bytes have a limit too. */
enum { LABEL_COLUMNS = 120, LABEL_BYTES = 4 * LABEL_COLUMNS };

static void add_label(struct text *labels, const char *key, const char *value, uint64_t suffix)
{
    struct pool *pool = labels->pool;
    const char *cut = display_cut(pool, display_safe(pool, value), LABEL_COLUMNS, CUT_MIDDLE);
    size_t length = 0;
    for (uint32_t character; cut[length] && length < LABEL_BYTES;)
        length += utf8_decode(cut + length, &character);
    cut = pool_text_bytes(pool, cut, length);
    text_add(labels, labels->length ? "," : "");
    text_add(labels, key);
    text_add_char(labels, '=');
    quoted_add_text(labels,
                    suffix ? pool_printf(pool, "%s #%06x", cut, (unsigned)(suffix >> 40)) : cut);
}

const char *metric_label(struct pool *pool, const char *key, const char *value)
{
    struct text label = {.pool = pool};
    add_label(&label, key, value, 0);
    return text_string(&label);
}

/* A name of the program's own must not take the place of the rest. */
static void add_name(struct text *labels, const char *key, const char *name, uint64_t suffix)
{
    add_label(labels, key, name, suffix || strcmp(name, METRICS_OTHER) != 0 ? suffix : 1);
}

static void add_subject(struct text *labels, const char *const *keys,
                        const struct metric_subject *subject, uint64_t suffix)
{
    struct pool *pool = labels->pool;
    for (size_t i = 0; i < SUBJECT_LABELS && keys[i]; i++) {
        const char *text = subject->texts[i];
        if (i == 0 && subject->is_symbol)
            text = symbol_cut(pool, display_safe(pool, demangle(pool, text)), LABEL_COLUMNS);
        if (text)
            add_name(labels, keys[i], text, i == 0 ? suffix : 0);
    }
}

const char *metric_labels(struct pool *pool, const struct metric_name *name, enum group_level level,
                          uint64_t suffix)
{
    const struct group_spec *spec = &group_specs[name->kind];
    struct text labels = {.pool = pool};
    if (level <= LEVEL_PROGRAM)
        add_name(&labels, "program", name->owner->program, level == LEVEL_SUBJECT ? 0 : suffix);
    else
        add_label(&labels, "program", METRICS_OTHER, suffix);
    add_label(&labels, "user", level <= LEVEL_USER ? name->owner->user : METRICS_OTHER, 0);
    if (spec->has_gpu)
        add_label(&labels, "gpu", level <= LEVEL_USER ? name->gpu->label : METRICS_OTHER, 0);
    if (level == LEVEL_SUBJECT)
        add_subject(&labels, spec->subject_keys, name->subject, suffix);
    /* A kernel's `part` is not always there, and so has no rest. */
    size_t keys = name->kind == GROUP_KERNEL_TIME ? 1 : SUBJECT_LABELS;
    for (size_t i = 0; level != LEVEL_SUBJECT && i < keys && spec->subject_keys[i]; i++)
        add_label(&labels, spec->subject_keys[i], METRICS_OTHER, 0);
    return text_string(&labels);
}

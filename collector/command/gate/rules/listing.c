/* What `gpuprof budget --list` prints. */
#include <string.h>

#include "command/gate/rules/budget.h"
#include "command/os/printf.h"

static void list_metric(struct text *out, const char *name, const struct field *field)
{
    const char *unit = field->kind == FIELD_NS      ? "time"
                       : field->kind == FIELD_BYTES ? "size"
                                                    : "count";
    text_add(out,
             pool_printf(out->pool, "%-44s %-5s %s\n", name, unit, field->doc ? field->doc : ""));
}

static void list_shape(struct text *out, const struct shape *shape, const char *prefix)
{
    struct pool *pool = out->pool;
    for (const struct field *field = shape->fields; field->key; field++) {
        const char *name = pool_printf(pool, "%s%s", prefix, field->key);
        if (field->hidden || field->shape == &run_shape)
            continue;
        if (field->kind <= FIELD_NS)
            list_metric(out, name, field);
        else if (field->kind == FIELD_DICT)
            list_metric(out, pool_printf(pool, "%s[NAME]", name), field);
        else if (field->kind == FIELD_INLINE || strcmp(name, "totals") == 0)
            list_shape(out, field->shape, prefix);
        else if (field->shape)
            list_shape(out, field->shape,
                       pool_printf(pool, "%s%s.", name, field->kind == FIELD_LIST ? "[*]" : ""));
    }
}

void budget_list_metrics(struct text *out)
{
    list_shape(out, &usage_shape, "");
    list_shape(out, &profile_shape, "");
}

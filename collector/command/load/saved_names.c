#include "command/load/saved_names.h"

#include <string.h>

#include "command/load/demangler.h"
#include "report/labels/demangle.h"
#include "report/labels/kernels/kernels.h"

/* Every kind of site has these two keys. A Python function's name may look mangled, but is not. */
static void demangle_site(const struct shape *shape, void *item, void *pool)
{
    if (shape == &python_line_shape)
        return;
    for (const struct field *field = shape->fields; field->key; field++) {
        if (field->kind == FIELD_TEXT && strcmp(field->key, "function") == 0) {
            const char **function = field_in(field, item);
            *function = *function ? demangle(pool, *function) : NULL;
        } else if (field->kind == FIELD_TEXTS && strcmp(field->key, "callers") == 0) {
            struct list *callers = field_in(field, item);
            for (size_t i = 0; i < callers->count; i++)
                callers->items[i] = (char *)demangle(pool, callers->items[i]);
        }
    }
}

void name_saved_profile(struct profile *profile)
{
    demangler_begin();
    name_kernels(profile, true);
    shape_walk(&profile_shape, profile, demangle_site, profile->pool);
    demangler_end();
}

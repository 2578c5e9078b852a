#include "command/gate/rules/selection.h"

#include <string.h>

#include "command/gate/identity/counters.h"
#include "command/gate/identity/marks.h"
#include "command/gate/identity/names.h"
#include "command/gate/rules/pattern.h"
#include "command/os/printf.h"
#include "report/labels/kernels/title.h"
#include "report/labels/units.h"

enum { MAX_PATTERN_BYTES = 120 };

struct selection {
    struct pool *pool;
    const char *text;
    struct pattern pattern;
    struct choice choice;
};

/* The better of `so_far` and the match of another of the item's names. */
static enum match or_by(struct selection *selection, enum match so_far, const char *name)
{
    enum match match = so_far == MATCH_EXACT ? so_far : pattern_match(&selection->pattern, name);
    return match > so_far ? match : so_far;
}

static void offer_kernel(struct selection *selection, struct profile_kernel *kernel)
{
    const char *bare = kernel_bare_name(selection->pool, kernel);
    enum match match = or_by(selection, MATCH_NONE, bare);
    /* A C kernel has only the one name. */
    if (compare_texts(kernel->name, bare) != 0)
        match = or_by(selection, match, kernel->name);
    const char *signature = kernel_signature(kernel, bare);
    if (compare_texts(signature, bare) != 0)
        match = or_by(selection, match, signature);
    const char *lasting = without_build_marks(selection->pool, bare);
    if (lasting != bare)
        match = or_by(selection, match, lasting);
    choice_offer(&selection->choice, kernel, bare, match);
}

/*
 * Only if no name matches, so that a rule on names never takes in a kernel by its label. A label
 * gains a note when a kernel like it appears, and still answers to what it was.
 */
static void offer_kernel_labels(struct selection *selection, const struct list *kernels)
{
    for (int alone = 0; alone < 2 && selection->choice.candidates.count == 0; alone++) {
        for (size_t i = 0; i < kernels->count; i++) {
            struct profile_kernel *kernel = kernels->items[i];
            const char *label = alone ? kernel->lone_label : kernel->label;
            choice_offer(&selection->choice, kernel, label, or_by(selection, MATCH_NONE, label));
        }
    }
}

/* "step #", which stands for "step 1" and so on, answers to "step" too. */
static enum match or_by_region_name(struct selection *selection, enum match so_far,
                                    const char *name)
{
    size_t length = strlen(name);
    so_far = or_by(selection, so_far, name);
    if (length == 0 || name[length - 1] != '#')
        return so_far;
    while (length > 0 && strchr("# _-:.=", name[length - 1]))
        length--;
    return or_by(selection, so_far, pool_text_bytes(selection->pool, name, length));
}

/* `name` with '#' for its numbers, in each part between slashes where the pattern has only that. */
static const char *numbered_as_pattern(const struct selection *selection, const char *name)
{
    struct pool *pool = selection->pool;
    struct text out = {.pool = pool};
    for (const char *pattern = selection->text; *name;) {
        size_t length = strcspn(name, "/"), asked = strcspn(pattern, "/");
        const char *part = pool_text_bytes(pool, name, length);
        bool is_folded = memchr(pattern, '#', asked) && strcspn(pattern, "0123456789") >= asked;
        text_add(&out, is_folded ? region_template(pool, part) : part);
        text_add(&out, name[length] ? "/" : "");
        name += length + (name[length] != '\0');
        pattern += asked + (pattern[asked] != '\0');
    }
    return text_string(&out);
}

static void offer_region(struct selection *selection, struct profile_region *region)
{
    enum match match = region_is_called(region, selection->text) ? MATCH_EXACT : MATCH_NONE;
    const char *name = region->name;
    match = or_by_region_name(selection, match, name);
    if (strchr(selection->text, '/')) {
        name = region_exact_path(selection->pool, region);
        match = or_by_region_name(selection, match, name);
    }
    if (match != MATCH_EXACT && strchr(selection->text, '#'))
        match = or_by(selection, match, numbered_as_pattern(selection, name));
    choice_offer(&selection->choice, region, name, match);
}

static bool is_label(const struct field *field)
{
    static const char *const keys[] = {"name", "lock",    "host",  "rank",
                                       "rule", "ordinal", "index", "waiting_for"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcmp(field->key, keys[i]) == 0)
            return true;
    return field->merge == MERGE_KEY && strcmp(field->key, "kernel_nodes") != 0;
}

/* NULL if the field is no label, or has no value. */
static const char *label_in(struct pool *pool, const struct field *field, const void *item)
{
    const void *member = field_in(field, item);
    if (field->kind == FIELD_TEXT && is_label(field))
        return *(const char *const *)member;
    if (field->kind == FIELD_NUMBER && is_label(field) && *(const int64_t *)member != PROFILE_NULL)
        return format_number(pool, *(const int64_t *)member);
    return NULL;
}

static void offer_by_labels(struct selection *selection, const struct shape *shape, void *item)
{
    enum match best = strcmp(selection->text, "*") == 0 ? MATCH_EXACT : MATCH_NONE;
    const char *best_label = "";
    for (const struct field *field = shape->fields; field->key; field++) {
        const char *label = label_in(selection->pool, field, item);
        enum match match = or_by(selection, best, label);
        best_label = match > best ? label : best_label;
        best = match;
    }
    choice_offer(&selection->choice, item, best_label, best);
}

/* A region's descendants come right after it. */
static struct list outermost(struct pool *pool, const struct list *regions)
{
    struct list outer = {0};
    for (size_t i = 0; i < regions->count; i++)
        if (outer.count == 0 || !region_is_inside(regions->items[i], outer.items[outer.count - 1]))
            list_append(pool, &outer, regions->items[i]);
    return outer;
}

struct list items_matching(struct pool *pool, const struct shape *shape, const struct list *items,
                           const char *pattern)
{
    struct selection selection = {pool, pattern, pattern_of(pool, pattern), {.pool = pool}};
    for (size_t i = 0; i < items->count; i++) {
        if (shape == &kernel_shape)
            offer_kernel(&selection, items->items[i]);
        else if (shape == &region_shape)
            offer_region(&selection, items->items[i]);
        else
            offer_by_labels(&selection, shape, items->items[i]);
    }
    if (shape == &kernel_shape)
        offer_kernel_labels(&selection, items);
    struct list matches = choice_items(&selection.choice);
    /* The rule may have been copied from another build's name. */
    const char *lasting = shape == &kernel_shape ? without_build_marks(pool, pattern) : pattern;
    if (matches.count == 0 && lasting != pattern)
        return items_matching(pool, shape, items, lasting);
    return shape == &region_shape ? outermost(pool, &matches) : matches;
}

static bool chooses(struct pool *pool, const char *pattern, const struct list *kernels,
                    const struct profile_kernel *kernel)
{
    struct list chosen = items_matching(pool, &kernel_shape, kernels, pattern);
    for (size_t i = 0; i < chosen.count; i++)
        if (chosen.items[i] == kernel)
            return true;
    return false;
}

/* Whether the kernel would have the same label in a build that numbers it otherwise. */
static bool label_lasts(struct pool *pool, const struct profile_kernel *kernel,
                        const struct kernel_identity *identity)
{
    if (!identity->may_change)
        return true;
    const char *other = template_filled(pool, kernel_template(pool, identity->whole), "987");
    struct kernel_title title =
        kernel_title(pool, &(struct profile_kernel){.name = other, .demangled = other});
    return strcmp(title_text(pool, &title, ""), kernel->lone_label) == 0;
}

static const char *pattern_with(struct pool *pool, const char *template, const char *for_counter)
{
    size_t length = strnlen(template, MAX_PATTERN_BYTES);
    while (length > 0 && (template[length] & 0xc0) == 0x80)
        length--;
    struct text out = {.pool = pool};
    for (size_t at = 0; at < length;) {
        const char *sign = memchr(template + at, COUNTER_SIGN, length - at);
        size_t plain = sign ? (size_t)(sign - template) - at : length - at;
        text_add(&out, pattern_quote(pool, pool_text_bytes(pool, template + at, plain)));
        at += plain + (sign != NULL);
        text_add(&out, sign ? for_counter : template[at] ? "*" : "");
    }
    return text_string(&out);
}

static size_t members_among(const struct list *kernels, const char *stem)
{
    struct pool scratch = {0};
    size_t count = 0;
    for (size_t i = 0; i < kernels->count; i++)
        count += strcmp(kernel_identity_of(&scratch, kernels->items[i]).stem, stem) == 0;
    pool_free(&scratch);
    return count;
}

/* With '*' for each counter, or something narrower if that leaves out just the other families. */
static const char *family_pattern(struct pool *pool, const struct list *kernels,
                                  const char *template, const char *stem)
{
    static const char *const narrower[] = {"[0-9]*", "?[0-9]*"};
    const char *wide = pattern_with(pool, template, "*");
    struct list taken = items_matching(pool, &kernel_shape, kernels, wide);
    size_t members = members_among(&taken, stem);
    for (size_t i = 0; members < taken.count && i < sizeof narrower / sizeof *narrower; i++) {
        const char *pattern = pattern_with(pool, template, narrower[i]);
        struct list chosen = items_matching(pool, &kernel_shape, &taken, pattern);
        if (chosen.count == members && members_among(&chosen, stem) == members)
            return pattern;
    }
    return wide;
}

/* The label, if it lasts and is more than the name cut short. Else a pattern for its family. */
const char *kernel_pattern(struct pool *pool, const struct list *kernels,
                           const struct profile_kernel *kernel)
{
    struct kernel_identity identity = kernel_identity_of(pool, kernel);
    const char *label = pattern_quote(pool, kernel->lone_label);
    if (label_lasts(pool, kernel, &identity) && !strstr(kernel->lone_label, "…") &&
        chooses(pool, label, kernels, kernel))
        return label;
    const char *name = without_build_marks(pool, kernel_bare_name(pool, kernel));
    return family_pattern(pool, kernels, kernel_template(pool, name), identity.stem);
}

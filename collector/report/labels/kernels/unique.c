/*
 * Makes labels differ. Kernels with one title each get a note of what their names have at the first
 * place where they part, and so on among those that are still alike. A hash is the last resort.
 */
#include "base/hash.h"
#include "report/labels/kernels/kernels.h"
#include "report/labels/kernels/terms.h"
#include "report/labels/kernels/title.h"
#include "report/labels/kernels/words.h"
#include "report/labels/units.h"

enum { MOST_PARTINGS = 12, SCRATCH_BYTES = 4 << 20 };

struct namesake {
    struct profile_kernel *kernel;
    struct kernel_title title;
    struct list traits; /* of const char *: what its name consists of, the most telling first */
    const char *trait;  /* the one that is being compared */
};

/* Each identifier ends with "", so that a longer one differs from it in just the further word. */
static struct list traits_of(struct pool *pool, const struct profile_kernel *kernel)
{
    struct list terms = kernel_terms(pool, kernel), traits = {0};
    for (size_t i = 0; i < terms.count; i++) {
        const char *text = term_at(&terms, i)->text;
        if (i == 1 && is_digit(*text) && starts_with(term_at(&terms, 0)->text, "vectorized_"))
            text = format_strings(pool, "vec%s", text);
        struct list words = identifier_words(pool, text);
        for (size_t k = 0; k < words.count; k++)
            if (!vocabulary_has(" kernel functor op ops impl t ", words.items[k]))
                list_append(pool, &traits, words.items[k]);
        list_append(pool, &traits, "");
    }
    for (size_t i = 0; i < terms.count; i++) {
        list_append(pool, &traits, (char *)term_at(&terms, i)->scope);
        list_append(pool, &traits, (char *)term_at(&terms, i)->root);
    }
    return traits;
}

/* Moves each to its trait at the first place from `place` on where they differ. */
static bool find_parting(const struct list *alike, size_t *place)
{
    for (bool has_more = true; has_more; ++*place) {
        const struct namesake *first = alike->items[0];
        bool differ = has_more = false;
        for (size_t i = 0; i < alike->count; i++) {
            struct namesake *one = alike->items[i];
            has_more |= *place < one->traits.count;
            one->trait = *place < one->traits.count ? one->traits.items[*place] : "";
            differ = differ || strcmp(one->trait, first->trait) != 0;
        }
        if (differ)
            return true;
    }
    return false;
}

static int by_trait(const void *a, const void *b)
{
    return strcmp(((const struct namesake *)a)->trait, ((const struct namesake *)b)->trait);
}

/* The items from `from` on that compare equal to the one there. */
static struct list run_from(const struct list *sorted, size_t from,
                            int (*compare)(const void *, const void *))
{
    struct list run = {.items = sorted->items + from, .count = 1};
    while (from + run.count < sorted->count && compare(run.items[0], run.items[run.count]) == 0)
        run.count++;
    return run;
}

static void note_trait(struct pool *pool, struct namesake *one)
{
    if (!*one->trait || strcmp(one->trait, one->title.operation) == 0)
        return;
    list_append(pool, &one->title.notes, (char *)one->trait);
    one->title.added_notes++;
}

static void tell_apart(struct pool *pool, struct list *alike, size_t place, unsigned partings)
{
    if (alike->count < 2 || partings == MOST_PARTINGS || !find_parting(alike, &place))
        return;
    list_sort(pool, alike, by_trait);
    for (size_t i = 0; i < alike->count; i++)
        note_trait(pool, alike->items[i]);
    for (size_t i = 0; i < alike->count;) {
        struct list run = run_from(alike, i, by_trait);
        i += run.count;
        tell_apart(pool, &run, place + 1, partings + 1);
    }
}

static void add_notes(struct pool *pool, struct pool *scratch, const struct list *kernels)
{
    struct list alike = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        struct namesake *one = pool_alloc(scratch, sizeof *one);
        one->kernel = kernels->items[i];
        one->title = kernel_title(scratch, one->kernel);
        one->traits = traits_of(scratch, one->kernel);
        list_append(scratch, &alike, one);
    }
    tell_apart(scratch, &alike, 0, 0);
    for (size_t i = 0; i < alike.count; i++) {
        struct namesake *one = alike.items[i];
        one->kernel->label = pool_text(pool, title_text(scratch, &one->title, ""));
    }
}

/* FNV-1a, which unlike base/hash.h must never change: people see it, and rules may name it. */
static const char *hash_suffix(struct pool *pool, const char *name, uint32_t salt, size_t digits)
{
    uint32_t hash = 2166136261u;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619u;
    hash = (hash ^ hash >> 16) + salt;
    char suffix[12] = " #";
    for (size_t i = 0; i < digits; i++)
        suffix[2 + i] = "0123456789abcdef"[hash >> 4 * i & 15];
    return pool_text(pool, suffix);
}

static bool has_label(const void *kernel, const void *label)
{
    return strcmp(((const struct profile_kernel *)kernel)->label, label) == 0;
}

/* `salt` only grows, so that even kernels with one name take few tries in all. */
static void add_suffix(struct pool *pool, struct pool *scratch, struct profile_kernel *kernel,
                       struct index *taken, uint32_t *salt)
{
    struct kernel_title title = kernel_title(scratch, kernel);
    const char *label = title_text(scratch, &title, hash_suffix(scratch, kernel->name, 0, 4));
    while (index_find(taken, hash_text(0, label), has_label, label))
        label = title_text(scratch, &title, hash_suffix(scratch, kernel->name, ++*salt, 8));
    kernel->label = pool_text(pool, label);
    index_add(pool, taken, hash_text(0, label), kernel);
}

static int by_label(const void *a, const void *b)
{
    return strcmp(((const struct profile_kernel *)a)->label,
                  ((const struct profile_kernel *)b)->label);
}

static int by_label_and_name(const void *a, const void *b)
{
    int order = by_label(a, b);
    return order ? order
                 : strcmp(((const struct profile_kernel *)a)->name,
                          ((const struct profile_kernel *)b)->name);
}

static void trim(struct pool *scratch)
{
    if (scratch->total_bytes > SCRATCH_BYTES)
        pool_free(scratch);
}

static void add_suffixes(struct pool *pool, struct pool *scratch, const struct list *sorted)
{
    struct index taken = {0};
    struct list alike = {0};
    for (size_t i = 0; i < sorted->count;) {
        struct list run = run_from(sorted, i, by_label);
        struct profile_kernel *first = run.items[0];
        if (run.count == 1)
            index_add(pool, &taken, hash_text(0, first->label), first);
        for (size_t k = 0; k < run.count && run.count > 1; k++)
            list_append(pool, &alike, run.items[k]);
        i += run.count;
    }
    uint32_t salt = 0;
    for (size_t i = 0; i < alike.count; i++, trim(scratch))
        add_suffix(pool, scratch, alike.items[i], &taken, &salt);
}

void label_kernels(struct pool *pool, const struct list *kernels)
{
    struct pool *scratch = pool_child(pool);
    struct list sorted = {0};
    for (size_t i = 0; i < kernels->count; i++, trim(scratch)) {
        struct profile_kernel *kernel = kernels->items[i];
        struct kernel_title title = kernel_title(scratch, kernel);
        kernel->label = kernel->lone_label = pool_text(pool, title_text(scratch, &title, ""));
        list_append(pool, &sorted, kernel);
    }
    list_sort(pool, &sorted, by_label);
    for (size_t i = 0; i < sorted.count; trim(scratch)) {
        struct list run = run_from(&sorted, i, by_label);
        if (run.count > 1)
            add_notes(pool, scratch, &run);
        i += run.count;
    }
    list_sort(pool, &sorted, by_label_and_name);
    add_suffixes(pool, scratch, &sorted);
    pool_free(scratch);
}

#include "report/labels/kernels/title.h"

#include "report/labels/demangle.h"
#include "report/labels/display.h"
#include "report/labels/kernels/kernels.h"
#include "report/labels/kernels/skim.h"
#include "report/labels/kernels/terms.h"
#include "report/labels/kernels/words.h"
#include "report/labels/symbol.h"
#include "report/labels/units.h"

enum { LEAST_OPERATION_CHARACTERS = 24 };

static size_t characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static const char *after_characters(const char *text, size_t count)
{
    for (uint32_t character; *text && count > 0; count--)
        text += utf8_decode(text, &character);
    return text;
}

/* Leaves out the middle: the end of a name is often a number that tells it from the next. */
static const char *cut_to(struct pool *pool, const char *text, size_t most)
{
    size_t count = characters(text), tail = (most - 1) / 3;
    if (count <= most)
        return text;
    size_t head_bytes = (size_t)(after_characters(text, most - 1 - tail) - text);
    return format_strings(pool, "%s…%s", pool_text_bytes(pool, text, head_bytes),
                          after_characters(text, count - tail));
}

static const char *source_name(struct pool *pool, const struct profile_kernel *kernel)
{
    const char *name = kernel->demangled ? kernel->demangled : kernel->name;
    const char *skimmed = is_demangled(kernel->name, name)
                              ? NULL
                              : skim_mangled(pool, without_static_prefix(kernel->name));
    return display_safe(pool, skimmed ? skimmed : name);
}

struct list kernel_terms(struct pool *pool, const struct profile_kernel *kernel)
{
    struct list terms = {0};
    const char *name = source_name(pool, kernel);
    const char *parameters = symbol_parameters(name);
    terms_read(pool, &terms, symbol_bare(pool, name));
    terms_read(pool, &terms, parameters + (*parameters == '('));
    return terms;
}

struct kernel_title kernel_title(struct pool *pool, const struct profile_kernel *kernel)
{
    const char *name = source_name(pool, kernel);
    const char *bare = symbol_bare(pool, name);
    struct kernel_title title = {0};
    if (!strpbrk(bare, "<: ") && title_of_generated(pool, bare, &title))
        return title;
    if (!*symbol_parameters(name) && !strstr(name, "::") && !strchr(name, '<'))
        return (struct kernel_title){.operation = *name ? name : UNNAMED_KERNEL};

    struct list terms = {0};
    terms_read(pool, &terms, bare);
    bool is_whole = characters(bare) <= KERNEL_LABEL_CHARACTERS && !strstr(bare, "(anonymous");
    title = (struct kernel_title){.operation = is_whole ? bare : symbol_unscoped(pool, bare)};
    bool fits = characters(title.operation) <= KERNEL_LABEL_CHARACTERS;
    if (terms.count > 0 && (is_of_library(&terms) || !fits))
        return title_of_template(pool, &terms);
    return title;
}

void title_note(struct pool *pool, struct kernel_title *title, const char *note)
{
    if (!note || !*note)
        return;
    for (size_t i = 0; i < title->notes.count; i++)
        if (strcmp(title->notes.items[i], note) == 0)
            return;
    list_append(pool, &title->notes, (char *)note);
}

static const char *after_operation(struct pool *pool, const struct kernel_title *title,
                                   size_t left_out, const char *suffix)
{
    const struct list *notes = &title->notes;
    size_t own = notes->count - title->added_notes, shown = 0;
    size_t spare = title->added_notes ? title->added_notes - 1 : 0;
    struct text out = {.pool = pool};
    if (title->type)
        text_add(&out, format_strings(pool, "<%s>", cut_to(pool, title->type, 10)));
    for (size_t i = 0; i < notes->count; i++) {
        size_t turn = i < own ? spare + i : i < own + spare ? i - own : i;
        if (turn < left_out)
            continue;
        text_add(&out, shown++ ? ", " : " (");
        text_add(&out, cut_to(pool, notes->items[i], 26));
    }
    text_add(&out, shown ? ")" : "");
    text_add(&out, suffix);
    return text_string(&out);
}

const char *title_text(struct pool *pool, const struct kernel_title *title, const char *suffix)
{
    size_t least = characters(title->operation);
    least = least < LEAST_OPERATION_CHARACTERS ? least : LEAST_OPERATION_CHARACTERS;
    for (size_t left_out = 0;; left_out++) {
        const char *rest = after_operation(pool, title, left_out, suffix);
        size_t taken = characters(rest);
        if (least + taken <= KERNEL_LABEL_CHARACTERS || left_out == title->notes.count)
            return format_strings(pool, "%s%s",
                                  cut_to(pool, title->operation, KERNEL_LABEL_CHARACTERS - taken),
                                  rest);
    }
}

#include "command/gate/rules/metric.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "command/os/printf.h"

enum { MAX_PARTS = 6, MAX_WORD_BYTES = 64 };

struct part {
    const char *word;
    const char *pattern;
};

struct search {
    struct part parts[MAX_PARTS];
    size_t count;
    struct metric *metric;
    /* The deepest struct that the path reached, and the part that failed there. */
    const struct shape *reached;
    size_t failed_part;
};

static const char *pattern_end(const char *at)
{
    for (size_t depth = 0; *at; at++) {
        if (at[0] == '\\' && at[1])
            at++;
        else if (*at == '[')
            depth++;
        else if (*at == ']' && --depth == 0)
            return at;
    }
    return NULL;
}

static const char *pattern_between(struct pool *pool, const char *start, const char *end)
{
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    bool quoted = end - start >= 2 && strchr("\"'", *start) && end[-1] == *start;
    return pool_text_bytes(pool, start + quoted, (size_t)(end - start) - (quoted ? 2 : 0));
}

/* False if `at` is not words with dots between them, each with at most one [pattern]. */
static bool split(struct pool *pool, const char *at, struct search *search)
{
    while (search->count < MAX_PARTS) {
        struct part *part = &search->parts[search->count++];
        at += strspn(at, " ");
        size_t length = strcspn(at, " .[");
        part->word = pool_text_bytes(pool, at, length);
        at += length + strspn(at + length, " ");
        if (*at == '[') {
            const char *end = pattern_end(at);
            if (!end)
                return false;
            part->pattern = pattern_between(pool, at + 1, end);
            at = end + 1 + strspn(end + 1, " ");
        }
        if (length == 0 || *at != '.')
            return length > 0 && !*at;
        at++;
    }
    return false;
}

static bool is_list(const struct field *field)
{
    return field->kind == FIELD_LIST || field->kind == FIELD_DICT;
}

static bool is_usable(const struct field *field)
{
    return !field->hidden && (field->kind <= FIELD_NS || field->shape);
}

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

/* A time may go without its "_ns", and a list by its singular. */
static bool is_called(const struct field *field, const char *word)
{
    size_t length = strlen(word);
    if (field->kind == FIELD_INLINE || strncasecmp(field->key, word, length) != 0)
        return false;
    const char *rest = field->key + length;
    return !*rest || (field->kind == FIELD_NS && strcmp(rest, "_ns") == 0) ||
           (is_list(field) && (strcmp(rest, "s") == 0 || strcmp(rest, "es") == 0));
}

/* Whether a path may leave this object out: `syncs` is totals.syncs. */
static bool is_see_through(const struct field *field)
{
    static const char *const keys[] = {"totals", "sharing", "phases", "copies"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (field->kind == FIELD_OBJECT && strcmp(field->key, keys[i]) == 0)
            return true;
    return field->kind == FIELD_INLINE;
}

static void end_at_counter(struct metric *metric, const char *name)
{
    struct metric_step *step = &metric->steps[metric->length - 1];
    step->pattern = name;
    metric->steps[metric->length++] = (struct metric_step){&step->field->shape->fields[1], NULL};
    metric->is_counter = true;
    metric->unit = ends_with(name, "bytes") ? UNIT_BYTES : UNIT_COUNT;
    if (ends_with(name, "_ns"))
        metric->unit = UNIT_NS;
}

static bool resolve(struct search *search, const struct shape *shape, size_t index);

/* Resolves the rest of the path from `field`, the latest step, which part `index` named. */
static bool follow(struct search *search, const struct field *field, size_t index)
{
    const struct part *part = &search->parts[index];
    struct metric *metric = search->metric;
    size_t left = search->count - index - 1;
    if (part->pattern && !is_list(field))
        return false;
    if (field->kind == FIELD_DICT) {
        bool named = part->pattern ? left == 0 : left == 1 && !part[1].pattern;
        if (named)
            end_at_counter(metric, part->pattern ? part->pattern : part[1].word);
        return named;
    }
    if (!field->shape) {
        metric->unit = field->kind == FIELD_NS      ? UNIT_NS
                       : field->kind == FIELD_BYTES ? UNIT_BYTES
                                                    : UNIT_COUNT;
        metric->names_its_unit = ends_with(part->word, "_ns");
        return left == 0;
    }
    /* A list's plural, alone, is the number of its items. */
    if (left == 0 && field->kind == FIELD_LIST && strcasecmp(field->key, part->word) == 0) {
        metric->unit = UNIT_COUNT;
        return true;
    }
    if (index + 1 > search->failed_part) {
        search->reached = field->shape;
        search->failed_part = index + 1;
    }
    return left > 0 && resolve(search, field->shape, index + 1);
}

static bool resolve(struct search *search, const struct shape *shape, size_t index)
{
    struct metric *metric = search->metric;
    size_t length = metric->length;
    if (length + 2 > METRIC_MAX_STEPS)
        return false;
    for (const struct field *field = shape->fields; field->key; field++) {
        metric->length = length + 1;
        metric->steps[length] = (struct metric_step){field, search->parts[index].pattern};
        if (is_usable(field) && is_called(field, search->parts[index].word) &&
            follow(search, field, index))
            return true;
        metric->length = length + 1;
        metric->steps[length].pattern = NULL;
        if (field->shape && is_see_through(field) && resolve(search, field->shape, index))
            return true;
    }
    return false;
}

static void list_words(struct pool *pool, const struct shape *shape, bool at_root,
                       struct list *words)
{
    for (const struct field *field = shape->fields; field->key; field++) {
        size_t length = strlen(field->key);
        if (field->kind == FIELD_NS && ends_with(field->key, "_ns"))
            length -= strlen("_ns");
        if (field->kind == FIELD_INLINE || (at_root && is_see_through(field)))
            list_words(pool, field->shape, at_root, words);
        else if (is_usable(field))
            list_append(pool, words, pool_text_bytes(pool, field->key, length));
    }
}

/* The Levenshtein distance. */
static size_t edits_between(const char *a, const char *b)
{
    size_t row[MAX_WORD_BYTES + 1];
    size_t length = strnlen(b, MAX_WORD_BYTES);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (tolower((unsigned char)*a) != b[j - 1]);
            size_t insert = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[length];
}

/* The word that `typed` is a typo of, or that is `typed` plus "_bytes"; or NULL. */
static const char *likely_word(const struct list *words, const char *typed)
{
    size_t length = strlen(typed);
    const char *nearest = NULL;
    size_t fewest = length > 4 ? 3 : 2;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (strncasecmp(word, typed, length) == 0 && strcmp(word + length, "_bytes") == 0)
            return word;
        size_t edits = edits_between(typed, word);
        if (edits > 0 && edits < fewest) {
            fewest = edits;
            nearest = word;
        }
    }
    return nearest;
}

static const char *hint(struct pool *pool, const struct search *search)
{
    struct list words = {0};
    list_words(pool, search->reached, search->failed_part == 0, &words);
    const char *likely = search->failed_part < search->count
                             ? likely_word(&words, search->parts[search->failed_part].word)
                             : NULL;
    if (likely)
        return pool_printf(pool, "did you mean '%s'?", likely);
    struct text all = {.pool = pool};
    for (size_t i = 0; i < words.count; i++) {
        text_add(&all, i > 0 ? ", " : "");
        text_add(&all, words.items[i]);
    }
    if (search->failed_part > 0)
        return pool_printf(pool, "after '%s' comes one of: %s",
                           search->parts[search->failed_part - 1].word, text_string(&all));
    if (search->reached == &region_shape)
        return pool_printf(pool, "it has: %s", text_string(&all));
    return "`gpuprof budget --list` names them all";
}

const char *metric_parse_in(struct pool *pool, const char *text, const struct shape *root,
                            struct metric *metric)
{
    *metric = (struct metric){.root = root};
    struct search search = {.metric = metric, .reached = root};
    if (!split(pool, text, &search))
        return pool_printf(pool, "unknown metric '%s'; write it as syncs or kernel[gemm*].launches",
                           text);
    if (resolve(&search, root, 0))
        return NULL;
    return pool_printf(pool, "unknown metric '%s'%s; %s", text,
                       root == &region_shape ? " for a region" : "", hint(pool, &search));
}

const char *metric_parse(struct pool *pool, const char *text, enum metric_scope scope,
                         struct metric *metric)
{
    const struct shape *root = scope == METRIC_OF_REGION ? &region_shape : &run_shape;
    const char *error = metric_parse_in(pool, text, root, metric);
    for (size_t i = 0; !error && i < metric->length; i++)
        if (runs_leave_out(metric->steps[i].field))
            return metric_parse_in(pool, text, &profile_shape, metric);
    if (!error || (scope == METRIC_OF_JOB && !metric_parse_in(pool, text, &profile_shape, metric)))
        return NULL;
    if (!*text || strpbrk(text, "[]*?\\") ||
        metric_parse_in(pool, pool_printf(pool, "counters[%s]", text), root, metric))
        return error;
    metric->if_absent = error;
    return NULL;
}

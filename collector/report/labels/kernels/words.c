#include "report/labels/kernels/words.h"

#include "base/text.h"

struct list identifier_parts(struct pool *pool, const char *identifier)
{
    struct list parts = {0};
    for (const char *at = identifier; *(at += strspn(at, "_"));) {
        size_t length = strcspn(at, "_");
        list_append(pool, &parts, pool_text_bytes(pool, at, length));
        at += length;
    }
    return parts;
}

/* `at` is not a word's first letter. Capitals after a digit go on with it, as in "1C11". */
static bool starts_word(const char *at)
{
    return is_upper(*at) && (is_lower(at[-1]) || is_lower(at[1]));
}

struct list identifier_words(struct pool *pool, const char *identifier)
{
    struct list words = {0};
    for (const char *at = identifier; *(at += strspn(at, "_"));) {
        size_t length = 1;
        while (at[length] && at[length] != '_' && !starts_word(at + length))
            length++;
        char *word = pool_text_bytes(pool, at, length);
        for (char *letter = word; *letter; letter++)
            *letter = is_upper(*letter) ? (char)(*letter - 'A' + 'a') : *letter;
        list_append(pool, &words, word);
        at += length;
    }
    return words;
}

const char *words_joined(struct pool *pool, const struct list *words, size_t from, size_t to,
                         const char *glue)
{
    struct text out = {.pool = pool};
    for (size_t i = from; i < to; i++) {
        text_add(&out, i > from ? glue : "");
        text_add(&out, words->items[i]);
    }
    return text_string(&out);
}

/* What follows the entry that is `word` and then `after`; NULL if there is none. */
static const char *find_entry(const char *vocabulary, const char *word, char after)
{
    size_t length = strlen(word);
    if (length == 0 || strchr(word, ' '))
        return NULL;
    for (const char *at = vocabulary + 1; (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[length] == after)
            return at + length + 1;
    return NULL;
}

bool vocabulary_has(const char *vocabulary, const char *word)
{
    return find_entry(vocabulary, word, ' ');
}

bool vocabulary_has_any(const char *vocabulary, const struct list *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (vocabulary_has(vocabulary, words->items[i]))
            return true;
    return false;
}

const char *vocabulary_meaning(struct pool *pool, const char *vocabulary, const char *word)
{
    const char *meaning = find_entry(vocabulary, word, '=');
    return meaning ? pool_text_bytes(pool, meaning, strcspn(meaning, " ")) : NULL;
}

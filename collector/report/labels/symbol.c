#include "report/labels/symbol.h"

#include <stdbool.h>
#include <string.h>

#include "report/labels/display.h"
#include "report/labels/units.h"

enum { MOST_PEERS = 64 };

static const char anonymous[] = "(anonymous namespace)::";

/* Where the parameters start, or the end of the name if it has none. */
static size_t parameters_start(const char *name)
{
    size_t length = strlen(name);
    size_t end = length;
    if (end > 6 && strcmp(name + end - 6, " const") == 0)
        end -= 6;
    if (end == 0 || name[end - 1] != ')')
        return length;
    for (size_t depth = 0; end-- > 1;) {
        depth += name[end] == ')';
        if (name[end] == '(' && --depth == 0)
            return name[end - 1] == ' ' ? length : end;
    }
    return length;
}

const char *symbol_parameters(const char *name)
{
    return name + parameters_start(name);
}

const char *symbol_bare(struct pool *pool, const char *name)
{
    size_t end = parameters_start(name);
    if (name[end] == '\0')
        return name;
    size_t start = 0;
    long depth = 0;
    for (size_t i = 0; i < end && strncmp(name + i, "operator ", 9) != 0; i++) {
        depth += (name[i] == '<' || name[i] == '(') - (name[i] == '>' || name[i] == ')');
        if (name[i] == ' ' && depth == 0)
            start = i + 1;
    }
    return pool_text_bytes(pool, name + start, end - start);
}

static size_t identifier_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

const char *symbol_unscoped(struct pool *pool, const char *name)
{
    struct text result = {.pool = pool};
    while (*name) {
        size_t length = identifier_length(name);
        if (strncmp(name, anonymous, sizeof anonymous - 1) == 0) {
            name += sizeof anonymous - 1;
        } else if (length > 0 && strncmp(name + length, "::", 2) == 0) {
            name += length + 2;
        } else if (name[0] == ' ' && name[1] == '>') {
            name++;
        } else {
            length += length == 0;
            text_add_bytes(&result, name, length);
            name += length;
        }
    }
    return text_string(&result);
}

/* Puts an ellipsis for the template arguments that are nested more than `levels` deep. */
static const char *to_depth(struct pool *pool, const char *name, size_t levels)
{
    struct text result = {.pool = pool};
    for (size_t depth = 0; *name; name++) {
        if (*name == '>' && depth > 0)
            depth--;
        if (depth <= levels)
            text_add_char(&result, *name);
        if (*name == '<' && depth++ == levels)
            text_add(&result, "…");
    }
    return text_string(&result);
}

static const char *without_ornament(struct pool *pool, const char *name)
{
    return symbol_unscoped(pool, symbol_bare(pool, name));
}

void symbol_peers_add(struct pool *pool, struct list *peers, const char *name)
{
    if (peers->count < MOST_PEERS && strchr(name, '<'))
        list_append(pool, peers, (char *)without_ornament(pool, name));
}

/*
 * The end of the template argument in which `name` differs from its most similar peer. With no such
 * peer, the end of its first argument that is not a number.
 */
static const char *telling_end(const char *name, const char *arguments, const struct list *peers)
{
    const char *telling = arguments + strspn(arguments, "<, 0123456789");
    for (size_t i = 0; i < peers->count; i++) {
        const char *peer = peers->items[i], *at = name;
        for (; *at && *at == *peer; at++)
            peer++;
        if (*at && at > telling)
            telling = at;
    }
    telling += identifier_length(telling);
    while ((*telling & 0xc0) == 0x80)
        telling++;
    return telling;
}

static size_t depth_at(const char *name, const char *place)
{
    size_t depth = 0;
    for (; name < place; name++)
        depth += *name == '<' ? 1 : *name == '>' && depth > 0 ? (size_t)-1 : 0;
    return depth;
}

/*
 * Divides `columns` between the name and its template arguments. Libraries have a few generic
 * kernels that differ only in their arguments, so both need room.
 */
static const char *share_with_arguments(struct pool *pool, const char *name, const char *arguments,
                                        const char *telling, size_t columns)
{
    size_t width = display_width(arguments);
    size_t base_columns = width < columns * 3 / 5 ? columns - width : columns * 2 / 5;
    const char *base = pool_text_bytes(pool, name, (size_t)(arguments - name));
    base = display_cut(pool, base, base_columns, CUT_END);
    size_t room = columns - display_width(base);
    const char *needed = pool_text_bytes(pool, arguments + 1, (size_t)(telling - arguments - 1));
    if (width <= room || display_width(needed) + 2 <= room)
        return format_strings(pool, "%s%s", base, display_cut(pool, arguments, room, CUT_END));
    return format_strings(pool, "%s<%s…", base, display_cut(pool, needed, room - 2, CUT_START));
}

const char *symbol_cut_among(struct pool *pool, const char *name, size_t columns,
                             const struct list *peers)
{
    name = symbol_bare(pool, name);
    if (display_width(name) <= columns)
        return name;
    name = symbol_unscoped(pool, name);
    const char *arguments = strchr(name, '<');
    if (display_width(name) <= columns || !arguments || arguments == name || columns < 16)
        return display_cut(pool, name, columns, CUT_MIDDLE);
    const char *telling = telling_end(name, arguments, peers);
    for (size_t levels = 3; levels >= 2 && levels >= depth_at(name, telling); levels--) {
        const char *shallow = to_depth(pool, name, levels);
        if (display_width(shallow) <= columns)
            return shallow;
    }
    return share_with_arguments(pool, name, arguments, telling, columns);
}

const char *symbol_cut(struct pool *pool, const char *name, size_t columns)
{
    return symbol_cut_among(pool, name, columns, &(struct list){0});
}

#include "report/labels/python.h"

#include <string.h>

#include "base/text.h"
#include "report/labels/display.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"

enum { MOST_FOLDERS = 64 };

/* The end of `path`: its base name, and so many folders before it. */
static const char *path_tail(const char *path, unsigned folders)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && folders-- == 0)
            return at;
    return path;
}

static void file_line(const struct shape *shape, void *item, void *files)
{
    struct profile_python_line *line = item;
    if (shape == &python_line_shape && line->file)
        name_sums_file(files, line->file, 1, line);
}

/* Every package has an __init__.py, so that name alone says nothing. */
static bool names_a_module(const char *tail)
{
    return strncmp(tail, "__", 2) != 0;
}

/* Gives `folders` to the lines of these files, and returns the files that need more. */
static struct list files_still_alike(struct pool *pool, const struct list *files, unsigned folders)
{
    struct name_sums tails = {.pool = pool};
    for (size_t i = 0; i < files->count; i++)
        name_sums_add(&tails, path_tail(((struct name_sum *)files->items[i])->name, folders), 1);
    struct list alike = {0};
    for (size_t i = 0; i < files->count; i++) {
        struct name_sum *file = files->items[i];
        const char *tail = path_tail(file->name, folders);
        for (size_t k = 0; k < file->items.count; k++)
            ((struct profile_python_line *)file->items.items[k])->folders = folders;
        if (name_sums_find(&tails, tail)->sum > 1 || (folders == 0 && !names_a_module(tail)))
            list_append(pool, &alike, file);
    }
    return alike;
}

void python_files_tell_apart(struct profile *profile)
{
    struct name_sums all = {.pool = profile->pool};
    shape_walk(&profile_shape, profile, file_line, &all);
    struct list files = all.entries;
    for (unsigned folders = 0; files.count > 0 && folders <= MOST_FOLDERS; folders++)
        files = files_still_alike(profile->pool, &files, folders);
}

static const char *at_line(struct pool *pool, const char *file, int64_t line)
{
    return format_strings(pool, "%s:%s", file, format_number(pool, line));
}

static const char *in_function(struct pool *pool, const char *place, const char *function)
{
    if (!function || !*function || strcmp(function, "<module>") == 0)
        return place;
    return format_strings(pool, "%s, in %s", place, function);
}

/* Generated code may have names of any length, and a sentence has no column to cut them to. */
static const char *within_a_line(struct pool *pool, const char *name, enum cut cut)
{
    enum { MOST_COLUMNS = 120 };
    return name && strlen(name) > MOST_COLUMNS
               ? display_cut(pool, display_safe(pool, name), MOST_COLUMNS, cut)
               : name;
}

const char *python_line_label(struct pool *pool, const struct profile_python_line *line)
{
    const char *file = line->file ? path_tail(line->file, line->folders) : NULL;
    return at_line(pool, within_a_line(pool, file, CUT_MIDDLE), line->line);
}

const char *python_line_phrase(struct pool *pool, const struct profile_python_line *line)
{
    return in_function(pool, python_line_label(pool, line),
                       within_a_line(pool, line->function, CUT_END));
}

const char *python_line_in_full(struct pool *pool, const struct profile_python_line *line)
{
    return in_function(pool, at_line(pool, line->file, line->line), line->function);
}

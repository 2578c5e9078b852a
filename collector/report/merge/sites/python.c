#include "report/merge/sites/python.h"

#include <string.h>

#include "base/hash.h"
#include "record/python_outside.h"

static void *find_by_id(const struct index *index, uint32_t id)
{
    return id ? index_find(index, hash_number(0, id), NULL, NULL) : NULL;
}

struct profile_python_line *python_line_by_id(const struct python_reader *reader, uint32_t id)
{
    return find_by_id(&reader->lines, id);
}

struct profile_python_line *python_line_of_stack(const struct python_reader *reader, uint32_t stack)
{
    return find_by_id(&reader->of_stack, stack);
}

/* A line that both the process and the command have found has two ids, and is one line. */
static void add_line(struct python_reader *reader, struct pool *pool, uint32_t id,
                     struct profile_python_line line)
{
    if (!line.file || !line.function)
        return;
    uint64_t hash = python_line_hash(&line);
    struct profile_python_line *kept = index_find(&reader->by_place, hash, NULL, NULL);
    if (!kept) {
        kept = memcpy(pool_alloc(pool, sizeof line), &line, sizeof line);
        index_add(pool, &reader->by_place, hash, kept);
    }
    index_add(pool, &reader->lines, hash_number(0, id), kept);
}

static void read_lines(struct python_reader *reader, const struct record *record)
{
    struct list entries =
        record_entries(record, RECORD_PYTHON_LINE, sizeof(struct record_python_line));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_python_line *entry = entries.items[i];
        add_line(reader, record->pool, entry->id,
                 (struct profile_python_line){record_name(record, entry->file), entry->line,
                                              .function = record_name(record, entry->function)});
    }
}

static const char *outside_text(struct pool *pool, const struct record_python_outside *outside,
                                size_t offset)
{
    if (offset >= OUTSIDE_TEXT_BYTES)
        return NULL;
    const char *text = outside->text + offset;
    return pool_text_bytes(pool, text, strnlen(text, OUTSIDE_TEXT_BYTES - offset));
}

static void read_outside_lines(struct python_reader *reader, const struct record *record)
{
    struct pool *pool = record->pool;
    const struct record_python_outside *outside =
        record_first(record, RECORD_PYTHON_OUTSIDE, sizeof *outside);
    /* Acquire: the command may be adding one. */
    uint32_t count = outside ? __atomic_load_n(&outside->line_count, __ATOMIC_ACQUIRE) : 0;
    for (uint32_t i = 0; i < count && i < OUTSIDE_LINES; i++) {
        struct record_outside_line line = outside->lines[i];
        add_line(
            reader, pool, OUTSIDE_FIRST_LINE + i,
            (struct profile_python_line){outside_text(pool, outside, line.file), line.line,
                                         .function = outside_text(pool, outside, line.function)});
    }
}

struct python_reader python_reader_of(const struct record *record)
{
    struct python_reader reader = {0};
    const struct record_python *python = record_first(record, RECORD_PYTHON, sizeof *python);
    if (!python || python->is_refuted)
        return reader;
    read_lines(&reader, record);
    read_outside_lines(&reader, record);
    struct list sites =
        record_entries(record, RECORD_PYTHON_SITE, sizeof(struct record_python_site));
    for (size_t i = 0; i < sites.count; i++) {
        const struct record_python_site *site = sites.items[i];
        struct profile_python_line *line = python_line_by_id(&reader, site->line);
        if (line)
            index_add(record->pool, &reader.of_stack, hash_number(0, site->stack), line);
    }
    return reader;
}

#include "report/merge/sites/python.h"

#include "base/hash.h"
#include "record/python.h"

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

static void read_lines(struct python_reader *reader, const struct record *record)
{
    struct list entries =
        record_entries(record, RECORD_PYTHON_LINE, sizeof(struct record_python_line));
    struct profile_python_line *lines = pool_array(record->pool, entries.count, sizeof *lines);
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_python_line *entry = entries.items[i];
        lines[i] = (struct profile_python_line){record_name(record, entry->file), entry->line,
                                                .function = record_name(record, entry->function)};
        if (lines[i].file && lines[i].function)
            index_add(record->pool, &reader->lines, hash_number(0, entry->id), &lines[i]);
    }
}

struct python_reader python_reader_of(const struct record *record)
{
    struct python_reader reader = {0};
    const struct record_python *python = record_first(record, RECORD_PYTHON, sizeof *python);
    if (!python || python->is_refuted)
        return reader;
    read_lines(&reader, record);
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

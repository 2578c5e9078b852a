#include "report/profile/python.h"

#include "base/hash.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field python_line_fields[] = {
    {MEMBER(profile_python_line, file), FIELD_TEXT, .merge = MERGE_KEY, .doc = "The source file."},
    {MEMBER(profile_python_line, line), FIELD_NUMBER, .merge = MERGE_KEY, .doc = "The line in it."},
    {MEMBER(profile_python_line, function), FIELD_TEXT, .merge = MERGE_KEY,
     .doc = "The function that it is in."},
    {0},
};

const struct shape python_line_shape = {"python_line", sizeof(struct profile_python_line),
                                        python_line_fields, NULL};

uint64_t python_line_hash(const struct profile_python_line *line)
{
    uint64_t hash = hash_text((uint64_t)line->line, line->file ? line->file : "");
    return hash_text(hash, line->function ? line->function : "");
}

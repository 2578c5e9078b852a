#include "report/profile/python.h"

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

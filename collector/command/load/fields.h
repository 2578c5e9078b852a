/* Fills a struct from parsed JSON, as its shape describes, and validates each value. */
#ifndef COMMAND_LOAD_FIELDS_H
#define COMMAND_LOAD_FIELDS_H

#include <jansson.h>

#include "command/load/load.h"

struct field_reader {
    struct pool *pool;
    enum load_absent absent;
    int64_t process_count; /* process ids lie below it */
    const char *place;     /* after a failure, the value at fault: ".kernels[3].launches" */
    const char *fault;     /* and what is wrong with it: "is negative" */
};

/* Fills an item that shape_init has prepared. Keys that the shape lacks are ignored. */
bool read_fields(struct field_reader *reader, const struct shape *shape, json_t *object,
                 void *item);

/* The member under `key` in any letter case, or NULL. */
json_t *member_of(json_t *object, const char *key);

#endif

/* Prints the JSON Schema of the profile, as docs/profile.schema.json should have it. */
#include <stdio.h>

#include "command/load/schema.h"
#include "report/profile/profile.h"

int main(void)
{
    struct pool pool = {0};
    struct text out = {.pool = &pool};
    schema_write(&out, &profile_shape);
    return fputs(text_string(&out), stdout) < 0;
}

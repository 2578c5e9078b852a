/* Stands in for libFuzzer: runs a target once on each file that is named, or is in a named folder.
 */
#include <ftw.h>
#include <stdio.h>

#include "command/load/load.h"
#include "command/os/files.h"
#include "exercise.h"

static int replayed;

static int replay(const char *path, const struct stat *status, int kind)
{
    (void)status;
    if (kind != FTW_F)
        return 0;
    struct pool pool = {0};
    struct text input = {.pool = &pool};
    const char *error = file_read(&input, path, LOAD_MAX_BYTES);
    fprintf(stderr, "%s %s\n", path, error ? error : "");
    if (!error)
        LLVMFuzzerTestOneInput((const uint8_t *)text_string(&input), input.length);
    pool_free(&pool);
    replayed++;
    return error != NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (ftw(argv[i], replay, 1) != 0)
            return 1;
    return replayed == 0;
}

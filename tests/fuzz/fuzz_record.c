/* The record reader, through merging and every view, and through a survey to pieces of usage. */
#include <stdlib.h>
#include <string.h>

#include "exercise.h"
#include "exercise_survey.h"
#include "report/finish.h"
#include "report/merge/merge.h"

/* A record is mostly zeroes. In an input, these bytes and a third, N, stand for N blocks. */
static const uint8_t zeroes_mark[] = {0xfe, 0xed};

enum { BLOCK_BYTES = 64, MAX_RECORD_BYTES = 1 << 20 };

static struct text expand(struct pool *pool, const uint8_t *data, size_t size)
{
    static const char zeroes[UINT8_MAX * BLOCK_BYTES];
    struct text record = {.pool = pool};
    for (size_t at = 0; at < size && record.length < MAX_RECORD_BYTES;) {
        const uint8_t *mark = memmem(data + at, size - at - 1, zeroes_mark, sizeof zeroes_mark);
        size_t plain = mark ? (size_t)(mark - data) - at : size - at;
        text_add_bytes(&record, (const char *)data + at, plain);
        if (mark)
            text_add_bytes(&record, zeroes, mark[sizeof zeroes_mark] * BLOCK_BYTES);
        at += plain + sizeof zeroes_mark + 1;
    }
    return record;
}

/* Twice, as two processes, for the code that spans them. False if the record is refused. */
static bool merge_twice(struct profile *profile, const struct text *input)
{
    /* On the heap, where a sanitizer sees a read past its end, or after the merge. */
    void *bytes = malloc(input->length);
    if (!bytes)
        return false;
    memcpy(bytes, input->bytes, input->length);
    struct pool scratch = {0};
    struct record record;
    bool readable = !record_from_bytes(&record, &scratch, bytes, input->length);
    for (int copy = 0; readable && copy < 2; copy++) {
        record.liveness = copy ? PROCESS_RUNNING : PROCESS_GONE;
        merge_record(profile, &record);
    }
    pool_free(&scratch);
    free(bytes);
    return readable;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pool pool = {0};
    struct profile *profile = profile_new(&pool);
    struct text input = expand(&pool, data, size);
    if (input.length > 0 && merge_twice(profile, &input)) {
        /* As in a signal handler, so that no file that the input names is opened. */
        finish_profile(profile, false);
        exercise_views(&pool, profile);
    }
    exercise_survey(&pool, &input);
    pool_free(&pool);
    return 0;
}

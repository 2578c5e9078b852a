/* What the fuzz targets share. A broken promise aborts, as a sanitizer's finding does. */
#ifndef TESTS_FUZZ_EXERCISE_H
#define TESTS_FUZZ_EXERCISE_H

#include "command/gate/side.h"
#include "command/gate/verdict/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

__attribute__((noreturn)) void broken(const char *promise, const char *detail);

/* Writes every format. The text is inert on a terminal, and the JSON can be read again. */
void exercise_views(struct pool *pool, const struct profile *profile);

/* Finishes the verdict, and writes every format. */
void exercise_verdict(struct verdict *verdict);

#endif

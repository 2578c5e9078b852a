/* Strings in the record. Each is stored once, and entries refer to it by id. Lock-free. */
#ifndef SHIM_CORE_NAMES_H
#define SHIM_CORE_NAMES_H

#include <stddef.h>
#include <stdint.h>

#include "record/format.h"

/* The stored copy of `length` bytes, which lasts until a fork. NULL if there is no room. */
const struct record_name *name_store(const char *text, size_t length);

/* The id of a string; 0 for NULL, or if there is no room. */
uint32_t name_id(const char *text);

void names_after_fork(void);

#endif

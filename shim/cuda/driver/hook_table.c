#include "cuda/driver/hook_table.h"

const struct hook hooks[HOOK_COUNT] = {
#define ENTRY(id, name, abi, type, per_thread, kind, ...) [id] = {name, name abi, kind},
#include "cuda/driver/hooks.def"
};

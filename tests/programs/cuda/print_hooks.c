/* Prints hooks.def: each function's ABI name, plain name, typedef and kind. */
#include <stdio.h>

int main(void)
{
#define ENTRY(id, name, abi, type, per_thread, kind, ...)                                          \
    puts(name abi " " name " " #type " " #kind);
#include "cuda/driver/hooks.def"
    return 0;
}

/* Writes the PTX of an empty kernel, with the comment from which the simulated driver takes its
 * duration. A byte that PTX forbids in a name is written \xx, which only that driver reads. */
#ifndef TESTS_SIM_PTX_H
#define TESTS_SIM_PTX_H

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline char *ptx_write(const char *name, const char *duration, const char *parameters)
{
    char *ptx = (char *)malloc(3 * strlen(name) + 200);
    if (!ptx)
        abort();
    char *end = ptx + sprintf(ptx,
                              ".version 7.0\n.target sm_75\n.address_size 64\n"
                              "// simcuda: %s\n.visible .entry ",
                              duration);
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        end +=
            sprintf(end, (*byte < 128 && isalnum(*byte)) || *byte == '_' ? "%c" : "\\%02x", *byte);
    sprintf(end, "(%s)\n{\n    ret;\n}\n", parameters);
    return ptx;
}

/* The caller frees the text. */
static inline char *ptx_with_kernel(const char *name, unsigned long long block_ns)
{
    char duration[40];
    snprintf(duration, sizeof duration, "%llu ns per block", block_ns);
    return ptx_write(name, duration, "");
}

/* The same, for a kernel whose one argument is its time in ns, whatever its grid. */
static inline char *ptx_with_argument(const char *name)
{
    return ptx_write(name, "ns in argument", ".param .u64 ns");
}

#endif

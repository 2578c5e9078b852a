/* nvidia-smi's --query-gpu and --query-compute-apps, which print CSV. */
#ifndef SIM_SMI_QUERY_H
#define SIM_SMI_QUERY_H

#include <stdbool.h>

struct query {
    const char *fields; /* with commas between them */
    bool is_of_processes;
    bool has_units;
};

/* Says which field is unknown, if one is. */
bool query_is_valid(const struct query *query);
void query_print_header(const struct query *query);
void query_print_rows(const struct query *query, int gpu);

#endif

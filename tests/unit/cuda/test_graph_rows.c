/* The rows of graphs whose records have no sizes, and the bound on a job's rows. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "made_record.h"
#include "report/finish.h"

static void add_graph(struct made_record *made, uint32_t number, const char *kernel)
{
    struct record_graph_kernel node = {made_name(made, kernel), 2};
    struct record_cuda_graph *graph = pool_alloc(made->pool, sizeof *graph + sizeof node);
    graph->number = number;
    graph->kernel_count = 1;
    graph->kernels[0] = node;
    made_add(made, RECORD_CUDA_GRAPH, graph, sizeof *graph + sizeof node);
    MADE_ADD(made, RECORD_CUDA_TALLY, record_cuda_tally, .id = number + 1, .subject = number,
             .kind = TALLY_GRAPH, .launches = 1);
}

Test(graph_rows, without_sizes_the_same_kernels_are_told_apart_by_their_order)
{
    static const char *const kernels[2][3] = {{"a", "a", "b"}, {"c", "b", "a"}};
    static const int64_t launches[] = {2, 1, 2, 1};
    struct pool pool = {0};
    struct profile *profile = profile_new(&pool);
    for (size_t process = 0; process < 2; process++) {
        struct made_record made = made_record(&pool);
        for (uint32_t i = 0; i < 3; i++)
            add_graph(&made, i, kernels[process][i]);
        made_merge(profile, &made);
    }
    finish_profile(profile, true);
    cr_assert_eq(profile->cuda.graphs.count, 4);
    for (int64_t id = 0; id < 4; id++) {
        const struct profile_graph *row = profile->cuda.graphs.items[id];
        cr_assert(row->id == id && row->launches == launches[id]);
        cr_assert_eq(((struct profile_graph_kernel *)row->kernels.items[0])->name[0], "aabc"[id]);
    }
    pool_free(&pool);
}

Test(graph_rows, workers_with_ever_new_graphs_come_to_share_a_row_and_their_kernels_stay_exact)
{
    enum { WORKERS = 70, GRAPHS = 60, ROWS = 4096 };
    struct pool pool = {0};
    struct profile *profile = profile_new(&pool);
    for (int worker = 0; worker < WORKERS; worker++) {
        struct made_record made = made_record(&pool);
        for (uint32_t i = 0; i < GRAPHS; i++) {
            char name[32];
            snprintf(name, sizeof name, "%d.%u", worker, i);
            add_graph(&made, i, name);
        }
        made_merge(profile, &made);
    }
    finish_profile(profile, false);
    const struct profile_graph *mixed = profile->cuda.graphs.items[0];
    cr_assert_eq(profile->cuda.graphs.count, ROWS + 1);
    cr_assert(mixed->id == MIXED_GRAPH_ID && mixed->launches == WORKERS * GRAPHS - ROWS);
    cr_assert_eq(profile->cuda.totals.replayed_launches, 2 * WORKERS * GRAPHS);
    pool_free(&pool);
}

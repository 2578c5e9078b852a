/* The rule parser, through judging and every format of the verdict. */
#include <string.h>

#include "command/gate/rules/budget.h"
#include "command/load/load.h"
#include "exercise.h"
#include "report/labels/kernels/kernels.h"

static const char profile_json[] =
    "{\"format\": \"gpuprof-profile\", \"version\": 1, \"wall_ns\": 900,"
    " \"totals\": {\"launches\": 12, \"syncs\": 3, \"peak_bytes\": 4096},"
    " \"kernels\": [{\"name\": \"_Z4gemmIfEvPT_\", \"demangled\": \"void gemm<float>(float*)\","
    "   \"launches\": 10, \"host\": {\"count\": 10, \"p99_ns\": 9, \"histogram\": [[8, 10]]},"
    "   \"device\": {\"total_ns\": 500}}, {\"name\": \"add_1\", \"launches\": 2}],"
    " \"graphs\": [{\"id\": 0, \"device\": null}], \"counters\": {\"hits\": 4, \"most\": 2},"
    " \"peaks\": {\"most\": 2}, \"processes\": [{\"id\": 0, \"rank\": 0}],"
    " \"call_sites\": [{\"kind\": \"sync\", \"count\": 1, \"python\": {\"file\": \"a/train.py\","
    "   \"line\": 7, \"function\": \"log_loss\"}}, {\"kind\": \"sync\", \"function\": "
    "\"at::wait()\","
    "   \"library\": \"libtorch.so\", \"count\": 2, \"samples\": 1, \"estimated\": true}],"
    " \"regions\": [{\"name\": \"train\", \"path\": [\"train\"], \"calls\": 1},"
    "   {\"name\": \"step #\", \"path\": [\"train\", \"step #\"], \"calls\": 3, \"launches\": 12,"
    "    \"counters\": {\"hits\": 4}}]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct pool lasting;
    static struct side side;
    if (side.runs.count == 0) {
        const char *error;
        struct profile *profile = load_profile_bytes(&lasting, profile_json, strlen(profile_json),
                                                     ABSENT_IS_NULL, &error);
        if (!profile)
            broken("the built-in profile can be read", error);
        name_kernels(profile, false);
        side_add(&lasting, &side, profile);
    }

    struct pool pool = {0};
    struct budget budget = {0};
    budget_add_bytes(&pool, &budget, data, size, "budget");
    if (budget.rules.count + budget.errors.count == 0)
        broken("a budget has a rule or an error", "it has neither");
    struct verdict *verdict = verdict_new(&pool);
    for (size_t i = 0; i < budget.errors.count; i++)
        verdict_add_error(verdict, budget.errors.items[i]);
    budget_judge(verdict, &budget, &side);
    exercise_verdict(verdict);
    pool_free(&pool);
    return 0;
}

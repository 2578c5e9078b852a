/* The same steps as `gpuprof report`, on this process's record alone. */
#include "report/self_report.h"
#include "report/finish.h"
#include "report/json/json.h"
#include "report/merge/merge.h"
#include "report/text/report.h"

static bool report(struct pool *pool, const struct self_report_request *request)
{
    struct profile *profile = profile_new(pool);
    if (request->segment_count) {
        struct record record;
        if (record_from_segments(&record, pool, request->segments, request->segment_count))
            return false;
        record.liveness = PROCESS_RUNNING;
        record.seen_ns = request->now_ns;
        record.may_allocate = request->may_allocate;
        merge_record(profile, &record);
    }
    finish_profile(profile, request->may_allocate);
    if (!request->even_if_idle && profile_is_idle(profile))
        return true;

    struct text out = {.pool = pool};
    if (request->format == FORMAT_JSON)
        json_write(&out, &profile_shape, profile);
    else
        text_report(&out, profile,
                    &(struct text_style){.columns = request->columns,
                                         .colour = request->colour,
                                         .detail = request->detail,
                                         .is_from_library = true});
    request->deliver(text_string(&out), out.length, request->context);
    return true;
}

static bool report_unless_out_of_memory(struct pool *pool,
                                        const struct self_report_request *request)
{
    if (sigsetjmp(*pool->out_of_memory, 0))
        return false;
    return report(pool, request);
}

bool self_report(const struct self_report_request *request)
{
    sigjmp_buf out_of_memory;
    struct pool pool = {.out_of_memory = &out_of_memory};
    bool done = report_unless_out_of_memory(&pool, request);
    pool_free(&pool);
    return done;
}

#include "command/fold/fold.h"

#include "command/fold/shed.h"
#include "command/fold/sum.h"
#include "command/load/folded.h"
#include "command/load/gather.h"
#include "command/load/renumber.h"
#include "report/merge/history/history.h"
#include "report/merge/memory/memory.h"

/* The memory spans that are kept for a process and GPU, and for summed workers and a GPU. */
enum { BRIEF_SPANS = 16, BRIEF_SUMMED_SPANS = 64, WHOLE_SUMMED_SPANS = 2048 };

/* The steps that the histories in the folded file share. */
enum { BRIEF_STEPS = 256 };

struct profile *fold_copy(const struct profile *profile, struct pool *pool)
{
    if (!profile)
        return profile_new(pool);
    struct profile *copy = shape_copy(pool, &profile_shape, profile);
    copy->pool = pool;
    index_lists(copy);
    return copy;
}

/* Working on a copy sheds the memory of the rows that were summed the last time. */
static struct profile *next_copy(struct folded *folded)
{
    bool is_in_first = folded->profile && folded->profile->pool == &folded->pools[0];
    return fold_copy(folded->profile, &folded->pools[is_in_first]);
}

static void replace(struct folded *folded, struct profile *copy)
{
    if (folded->profile)
        pool_free(folded->profile->pool);
    folded->profile = copy;
}

static size_t add_records(struct profile *profile, struct list *files, bool quiet)
{
    return gather_records(
        &(struct gathering){.profile = profile, .is_watched = true, .quiet = quiet}, files);
}

/* Rows that cannot be summed may be many, so it is tried again only once they have doubled. */
static void add_to_whole(struct fold *fold, struct list *files, const struct outlook *outlook)
{
    if (!fold->whole.profile)
        replace(&fold->whole, next_copy(&fold->whole));
    add_records(fold->whole.profile, files, true);
    size_t rows = fold->whole.profile->job.processes.count;
    if (rows <= FOLD_MAX_ROWS || rows <= 2 * fold->rows_after_sum)
        return;
    sum_workers(fold->whole.profile, outlook);
    memory_thin(fold->whole.profile, SIZE_MAX, WHOLE_SUMMED_SPANS);
    history_thin(fold->whole.profile, HISTORY_JOB_STEPS);
    fold->rows_after_sum = fold->whole.profile->job.processes.count;
    replace(&fold->whole, next_copy(&fold->whole));
}

bool fold_in(struct fold *fold, const char *folder, struct list *files,
             const struct outlook *outlook)
{
    struct profile *brief = next_copy(&fold->brief);
    bool has_any = add_records(brief, files, false) > 0 || fold->brief.profile;
    shed_lock_details(brief);
    sum_workers(brief, outlook);
    shed_gaps(brief);
    memory_thin(brief, BRIEF_SPANS, BRIEF_SUMMED_SPANS);
    history_thin(brief, BRIEF_STEPS);
    size_t bytes = has_any ? folded_save(folder, brief, files) : 0;
    if (!bytes) {
        pool_free(brief->pool);
        return false;
    }
    replace(&fold->brief, brief);
    fold->saved_bytes = bytes;
    add_to_whole(fold, files, outlook);
    return true;
}

struct profile *fold_finish(const struct fold *fold, struct pool *pool, struct list *files)
{
    struct profile *profile = fold_copy(fold->whole.profile, pool);
    add_records(profile, files, false);
    bool is_summed = processes_in_rows(&profile->job.processes) > FOLD_MAX_ROWS &&
                     sum_workers(profile, &OUTLOOK_NONE);
    if (is_summed || fold->whole.profile)
        order_processes(profile);
    return profile;
}

void fold_free(struct fold *fold)
{
    replace(&fold->whole, NULL);
    replace(&fold->brief, NULL);
    *fold = (struct fold){0};
}

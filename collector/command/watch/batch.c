#include "command/watch/batch.h"

#include <errno.h>
#include <string.h>

#include "base/numbers.h"
#include "command/metrics/metrics.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "command/watch/fates.h"

enum { BATCH_RECORDS = 2048 };

struct batch {
    const struct batch_request *request;
    struct pool pool;
    int64_t start_epoch_ns;
    struct survey survey;
    struct usage_gathering *gathering;
    struct metrics *metrics;
    struct fates fates;
};

static void visit(const struct survey_member *member, void *context)
{
    struct batch *batch = context;
    struct store *store = batch->request->store;
    struct fate *fate = fates_add(&batch->pool, &batch->fates, member);
    struct usage_record record = usage_record_of(member);
    record.last_epoch_ns = fate->last_epoch_ns;
    enum store_memory memory = store_recall(store, &record);
    if (memory == STORE_FOLDED || member->is_abandoned)
        fate->kind = FATE_REMOVED;
    if (memory == STORE_FORGOTTEN)
        say("%s has records of %s that are too old to be told from copies of folded ones; they are "
            "neither counted nor removed",
            batch->request->folder, member->user);
    usage_gather(member, batch->gathering);
    /* The tally forgets a record that has gone, and would count a copy anew. */
    bool is_counted =
        memory == STORE_FOLDED ? store_meet_again(store, &record) : memory != STORE_FORGOTTEN;
    if (is_counted && batch->metrics)
        metrics_visit(member, batch->metrics);
}

/* Whether others may have met the process after the survey read them, or are in a later batch. */
static bool outlasts(const struct batch *batch, const struct fate *fate)
{
    int64_t left_out_ns = batch->survey.left_out_epoch_ns;
    return (left_out_ns != PROFILE_NULL && fate->last_epoch_ns >= left_out_ns) ||
           (fate->last_epoch_ns > batch->start_epoch_ns && fate->last_epoch_ns <= epoch_now_ns());
}

static bool recall(struct usage_record *record, void *context)
{
    struct batch *batch = context;
    if (store_recall(batch->request->store, record) >= STORE_FOLDED)
        return true;
    struct fate *fate = fates_find(&batch->fates, record->uid, record->key);
    if (fate->has_ended && outlasts(batch, fate))
        record->has_ended = false;
    else if (fate->has_ended)
        fate->kind = record->has_ended ? FATE_REMOVED : FATE_HIDDEN;
    return false;
}

static void put_records(struct batch *batch)
{
    struct list records = usage_gathering_finish(batch->gathering, &batch->survey, recall, batch);
    for (size_t i = 0; i < records.count; i++) {
        const struct usage_record *record = records.items[i];
        struct fate *fate = fates_find(&batch->fates, record->uid, record->key);
        fate->settled_epoch_ns = record->settled_epoch_ns;
        store_put(batch->request->store, record, !fate->is_holder);
    }
}

static void put_outsiders(struct batch *batch)
{
    const struct survey *survey = &batch->survey;
    for (size_t i = 0; i < survey->outsiders.count; i++) {
        struct survey_outsider *it = survey->outsiders.items[i];
        int64_t held_ns = store_put_outsider(batch->request->store, it, batch->start_epoch_ns);
        /* The metrics know a MIG slice as a record has it. */
        if (strncmp(it->gpu_uuid, "MIG-", 4) == 0) {
            it->gpu_uuid = pool_printf(&batch->pool, "GPU-%s", it->gpu_uuid + 4);
            it->gpu_number = PROFILE_NULL;
        }
        if (batch->metrics)
            metrics_add_outsider(batch->metrics, it, held_ns);
    }
    if (survey->outsiders_fault)
        say("processes without the preload may be left out: %s", survey->outsiders_fault);
}

static bool check_removal(const struct batch *batch, enum survey_removal removal)
{
    if (removal == SURVEY_NOT_REMOVED)
        say("cannot remove some finished records from %s: %s; each counts once all the same",
            batch->request->folder, strerror(errno));
    return removal != SURVEY_NOT_REMOVED;
}

static bool remove_files(struct batch *batch)
{
    struct survey *survey = &batch->survey;
    bool is_done = true;
    fates_spare_holders(&batch->pool, &batch->fates);
    for (size_t i = 0; i < batch->fates.all.count; i++) {
        const struct fate *fate = batch->fates.all.items[i];
        if (fate->kind == FATE_HIDDEN)
            is_done &= check_removal(batch, survey_hide(survey, fate->file));
        else if (fate->kind == FATE_REMOVED)
            is_done &= check_removal(batch, survey_remove(survey, fate->file));
    }
    for (size_t i = 0; i < survey->leftovers.count; i++)
        is_done &= check_removal(batch, survey_remove(survey, survey->leftovers.items[i]));
    return is_done;
}

/* The metrics go on without the database, and the database without them. */
static bool use_survey(struct batch *batch, bool is_last)
{
    const struct batch_request *request = batch->request;
    survey_tell_skipped(&batch->survey);
    if (batch->survey.joint_is_partial)
        say("some records have too many holds and waits to be matched with the others, so who "
            "blocked whom is known only in part");
    put_records(batch);
    if (is_last) {
        put_outsiders(batch);
        store_end_round(request->store, !batch->survey.outsiders_fault);
    }
    if (batch->metrics)
        metrics_count(batch->metrics, &batch->survey);
    bool is_saved = batch->metrics && metrics_save(batch->metrics);
    bool is_done = store_commit(request->store) && is_saved && remove_files(batch);
    if (is_last && is_saved && request->textfile)
        is_done &= metrics_publish(batch->metrics, request->textfile);
    return is_done;
}

bool batch_run(struct batch_request *request)
{
    struct batch batch = {request, .survey.left_out_epoch_ns = PROFILE_NULL};
    batch.gathering = usage_gathering_new(&batch.pool);
    batch.metrics = metrics_open(&batch.pool, &request->folder, 1,
                                 (struct metrics_reader){
                                     .is_service = true,
                                     .will_repeat = request->clock.every_ns != PROFILE_NULL,
                                     .is_partial = request->from_epoch_ns != 0,
                                 });
    store_begin(request->store, &batch.pool, request->clock);
    batch.start_epoch_ns = epoch_now_ns();
    const struct survey_request asked = {
        .folders = &request->folder,
        .folder_count = 1,
        .parts = METRICS_SURVEY_PARTS | SURVEY_OWN_NAMES, /* which has all that usage needs */
        .visit = visit,
        .context = &batch,
        .outsiders = request->outsiders,
        .patience_ns = request->patience_ns,
        .from_epoch_ns = request->from_epoch_ns,
        .most_records = BATCH_RECORDS,
    };
    bool is_done = survey_take(&batch.survey, &batch.pool, &asked);
    request->from_epoch_ns = is_done ? batch.survey.left_out_epoch_ns : PROFILE_NULL;
    if (is_done) {
        is_done = use_survey(&batch, request->from_epoch_ns == PROFILE_NULL);
        survey_end(&batch.survey);
    } else {
        store_commit(request->store);
    }
    request->met_count += batch.fates.all.count;
    if (batch.metrics)
        metrics_close(batch.metrics);
    pool_free(&batch.pool);
    return is_done;
}

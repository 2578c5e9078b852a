#include "command/survey/survey.h"

#include "base/numbers.h"
#include "command/os/say.h"
#include "command/survey/joint.h"
#include "command/survey/listing.h"
#include "command/survey/member.h"
#include "command/survey/outsiders.h"

enum { MAX_TOLD_SKIPS = 10, MAX_MET_AGAIN = 1024 };

/*
 * Whether a record of an earlier part may have lived on into this one. A flood of records with no
 * end must not be read anew for each part, so past a limit their pids must at least be in use.
 */
static bool is_met_again(const struct survey_file *file, int64_t from_epoch_ns)
{
    int64_t life_ns = profile_number(ns_between(file->origin_ns, file->latest_ns));
    if (file->is_closed && profile_sum((int64_t)file->start_epoch_ns, life_ns) < from_epoch_ns)
        return false;
    size_t *met = &file->owner->met_again;
    bool is_met = *met < MAX_MET_AGAIN || (*met < 4 * MAX_MET_AGAIN && pid_exists(file->pid));
    *met += is_met;
    return is_met;
}

/* Records with the same start are never parted, so the next survey always gets further. */
static void visit_records(struct survey_state *state, const struct list *records)
{
    const struct survey_request *request = state->request;
    size_t visited = 0;
    int64_t latest_ns = 0;
    for (size_t i = 0; i < records->count; i++) {
        struct survey_record *record = records->items[i];
        const struct survey_file *file = record->files.items[0];
        int64_t start_ns = (int64_t)file->start_epoch_ns;
        if (request->from_epoch_ns && start_ns < request->from_epoch_ns &&
            !is_met_again(file, request->from_epoch_ns))
            continue;
        if (request->most_records && visited >= request->most_records && start_ns > latest_ns) {
            state->survey->left_out_epoch_ns = start_ns;
            state->survey->outsiders.count = 0;
            return;
        }
        visited += start_ns >= request->from_epoch_ns;
        latest_ns = start_ns;
        visit_record(state, record);
    }
}

bool survey_take(struct survey *survey, struct pool *pool, const struct survey_request *request)
{
    struct survey_state *state = pool_alloc(pool, sizeof *state);
    *state = (struct survey_state){
        .survey = survey, .callers_pool = pool, .request = request, .scan.pool = &state->pool};
    *survey = (struct survey){
        .joint = profile_new(&state->pool), .left_out_epoch_ns = PROFILE_NULL, .state = state};
    if (request->outsiders)
        outsiders_ask(state);
    struct list records = {0};
    if (!list_records(state, &records)) {
        survey_end(survey);
        return false;
    }
    visit_records(state, &records);
    joint_match_waits(state);
    state->request = NULL;
    record_buffer_free(&state->buffer);
    pool_free(&state->scratch);
    return true;
}

void survey_tell_skipped(const struct survey *survey)
{
    for (size_t i = 0; i < survey->skipped.count && i < MAX_TOLD_SKIPS; i++) {
        const struct survey_skip *skip = survey->skipped.items[i];
        say("%s %s; skipped", skip->path, skip->fault);
    }
    if (survey->skipped_count > MAX_TOLD_SKIPS)
        say("%zu more files were skipped", survey->skipped_count - MAX_TOLD_SKIPS);
}

void survey_end(struct survey *survey)
{
    struct survey_state *state = survey->state;
    if (!state)
        return;
    places_end(&state->places);
    pool_free(&state->scratch);
    pool_free(&state->pool);
    survey->state = NULL;
    survey->joint = NULL;
    survey->leftovers = (struct list){0};
}

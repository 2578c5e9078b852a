#include "cuda/timeline/lane.h"

enum {
    RESOLUTION_NS = 500, /* of cuEventElapsedTime, by NVIDIA's manual */
    /* A mark that completes later than this after it was recorded has waited for something. */
    LAG_NS = 2000,
    /* A sample whose second mark came this late, and found the queue dry, says nothing. */
    LATE_NS = 20000,
    FIRST_LONGEST_WAKE_NS = 100000,
};

static bool sees_idle(const struct model *model)
{
    return model->idle != IDLE_IS_LEFT_OUT;
}

static double allowance_ns(const struct step *step)
{
    enum { LONGEST_CALL_NS = 50000 };
    return later_of(DISTURBANCE_NS, earlier_of(step->end_ns - step->start_ns, LONGEST_CALL_NS) / 2);
}

static void end_trial(struct lane *lane, struct findings *findings)
{
    struct trial *trial = &lane->trial;
    if (!trial->tally)
        return;
    double seen_ns = trial->course.found_ns - lane->course.found_ns;
    double hidden_ns = trial->error_ns - seen_ns;
    /* The variance of a Horvitz-Thompson term, for a chance of 1 / (weight + 1). */
    double factor = trial->weight * (trial->weight + 1);
    struct record_placed *placed = &trial->tally->placed;
    estimate_add(&placed->own, trial->weight * hidden_ns, factor * hidden_ns * hidden_ns);
    if (!trial->is_sole || !members_are_only(&lane->members, trial->tally))
        estimate_add(&placed->claim, trial->weight * seen_ns, factor * seen_ns * seen_ns);
    if (!lane->stretch.is_barred) {
        hidden_ns -= trial->course.copying_ns - lane->course.copying_ns;
        findings->hidden_ns += trial->weight * hidden_ns;
        findings->variance += factor * hidden_ns * hidden_ns;
    }
    trial->tally = NULL;
}

/* The model has the queue idle for `ns`. Untimed work before that may have filled it. */
static void add_slack(const struct model *model, struct lane *lane, double ns)
{
    if (ns <= 0 || !lane->course.is_unsure || !sees_idle(model))
        return;
    lane->stretch.slack_ns += ns;
    if (lane->members.count)
        lane->members.latest->placed.loose++;
}

static void run(struct course *course, double arrival_ns, double ns)
{
    course->finish_ns = later_of(course->finish_ns, arrival_ns) + ns;
    course->is_unsure = true;
}

static double expected_ns(const struct lane *lane, const struct record_cuda_tally *tally)
{
    if (forecast_is_known(tally))
        return forecast_ns(tally);
    return tally->kind >= TALLY_COPY ? earlier_of(lane->guess_ns, record_transfer_most_ns(tally->size_class))
                                     : lane->guess_ns;
}

/* Counts work that the course has already run as untimed. */
static void place(struct model *model, struct lane *lane, const struct step *step, double ns,
                  bool found_dry, struct findings *findings)
{
    struct record_cuda_tally *tally = step->tally;
    share_place(model->stretches, &lane->members, tally, ns);
    lane->stretch.modelled_ns += ns;
    if (tally->plan.is_collective)
        findings->collective_ns += ns;
    if (lane->stretch.is_barred)
        tally->placed.loose++;
    if (sees_idle(model) && found_dry)
        tally->placed.own.doubt_ns += allowance_ns(step);
    else if (sees_idle(model))
        tally->placed.claim.doubt_ns += RESOLUTION_NS;
}

/* Something has come between timed work and its second mark. */
static void give_up_timed(struct model *model, struct lane *lane, struct findings *findings)
{
    if (!lane->timed.tally)
        return;
    place(model, lane, &lane->timed, lane->course.finish_ns - lane->stretch.run_start_ns, true,
          findings);
    lane->timed.tally = NULL;
}

static void copy_until(struct course *course, const struct step *step)
{
    double start_ns = later_of(course->finish_ns, step_arrival_ns(step));
    double ns = earlier_of(later_of(step->end_ns - start_ns, 0), record_transfer_most_ns(step->tally->size_class));
    course->finish_ns = start_ns + ns;
    course->copying_ns += ns;
}

/* It needs no event: the call returns when the copy ends. */
static void blocking_copy(struct model *model, struct lane *lane, const struct step *step,
                          struct findings *findings)
{
    double before_ns = lane->course.copying_ns;
    copy_until(&lane->course, step);
    copy_until(&lane->trial.course, step);
    double ns = lane->course.copying_ns - before_ns;
    struct record_placed *placed = &step->tally->placed;
    placed->forecast++;
    placed->own.ns += ns;
    placed->own.doubt_ns += DISTURBANCE_NS;
    lane->stretch.modelled_ns += ns;
    lane_wait(model, lane, step, findings);
}

void lane_work(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    struct stretch *stretch = &lane->stretch;
    give_up_timed(model, lane, findings);
    double arrival_ns = step_arrival_ns(step);
    bool is_dry = lane->course.finish_ns < arrival_ns;
    add_slack(model, lane, arrival_ns - lane->course.finish_ns);
    if (is_dry || stretch->submissions == 0) {
        stretch->run_start_ns = later_of(lane->course.finish_ns, arrival_ns);
        stretch->run_submissions = 0;
    }
    stretch->submissions++;
    stretch->run_submissions++;
    lane->is_empty = false;
    if (step->flags & STEP_CONFIRMS) {
        blocking_copy(model, lane, step, findings);
        return;
    }
    lane->arrival_ns = arrival_ns;
    double ns = expected_ns(lane, step->tally);
    run(&lane->course, arrival_ns, ns);
    run(&lane->trial.course, arrival_ns, ns);
    if (step->flags & STEP_TIMED && stretch->submissions == 1 && !stretch->is_barred)
        lane->timed = *step;
    else
        place(model, lane, step, ns, is_dry, findings);
}

/* Whether the stretch's residual is the time of its members. */
static bool is_measurable(const struct lane *lane)
{
    return !lane->stretch.is_barred && !lane->stretch.has_loss;
}

/* Returns by how much the course's work turns out longer. */
static double correct(const struct lane *lane, struct course *course, double finish_ns)
{
    double ns = finish_ns - course->finish_ns;
    course->finish_ns = finish_ns;
    course->is_unsure = false;
    if (is_measurable(lane))
        course->found_ns += ns;
    return ns;
}

/* A wait that outlasts the model by more than any wake-up has done was waiting for work. */
static double finish_by_wait(const struct model *model, const struct course *course,
                             const struct step *step)
{
    double longest_ns = model->longest_wake_ns ? model->longest_wake_ns : FIRST_LONGEST_WAKE_NS;
    double late_ns = step->end_ns - later_of(course->finish_ns, step->start_ns);
    if (course->is_unsure && step->flags & STEP_IS_ALONE && late_ns > 2 * longest_ns + LATE_NS)
        return step->end_ns - model->wake_ns;
    return earlier_of(course->finish_ns, step->end_ns);
}

static void learn_wake(struct model *model, double ns)
{
    double longest_ns = model->longest_wake_ns ? model->longest_wake_ns : FIRST_LONGEST_WAKE_NS;
    model->longest_wake_ns = later_of(ns, longest_ns * (127.0 / 128));
    model->wake_ns += (earlier_of(ns, 2 * model->wake_ns + LAG_NS) - model->wake_ns) / 4;
}

static void end_slack(struct model *model, struct lane *lane, struct findings *findings)
{
    double slack_ns = lane->stretch.slack_ns;
    lane->stretch.slack_ns = 0;
    if (slack_ns <= 0)
        return;
    findings->slack_ns += slack_ns;
    model->stretches->slack_ns += slack_ns;
    model->stretches->slack_stretches++;
    if (lane->members.has_blind) {
        model->stretches->mixed.doubt_ns += slack_ns;
        findings->doubt_ns += slack_ns;
    }
}

void lane_wait(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    struct course *course = &lane->course;
    if (lane->is_empty || lane->arrival_ns > step->start_ns)
        return;
    give_up_timed(model, lane, findings);
    lane->is_empty = true;
    lane->stretch.began_empty |= lane->stretch.submissions == 0;
    if (!sees_idle(model)) {
        course->finish_ns = earlier_of(course->finish_ns, step->end_ns);
        return;
    }
    if (!course->is_unsure && step->flags & STEP_IS_ALONE && course->finish_ns > step->start_ns)
        learn_wake(model, later_of(step->end_ns - course->finish_ns, 0));
    if (lane->stretch.has_loss) {
        course->finish_ns = earlier_of(course->finish_ns, step->end_ns);
        return;
    }

    double finish_ns = finish_by_wait(model, course, step);
    add_slack(model, lane, step->end_ns - finish_ns);
    bool was_unsure = course->is_unsure;
    double ns = correct(lane, course, finish_ns);
    correct(lane, &lane->trial.course, finish_by_wait(model, &lane->trial.course, step));
    /* The host may just have been slow to wake. */
    double variance = ns > 0 ? ns * ns / 4 : 0;
    if (ns != 0 && was_unsure && is_measurable(lane))
        share_residual(model->stretches, &lane->members, ns, variance, &model->surprises);
    findings->variance += variance;
    findings->was_busy = ns > 0;
    end_trial(lane, findings);
    end_slack(model, lane, findings);
    share_close(&lane->members);
    lane->stretch.is_barred = lane->stretch.is_opaque = false;
}

void lane_barrier(struct model *model, struct lane *lane, const struct step *step,
                  struct findings *findings)
{
    give_up_timed(model, lane, findings);
    lane->is_empty = false;
    lane->stretch.is_barred = true;
    lane->stretch.is_opaque |= (step->flags & STEP_IS_OPAQUE) != 0;
    lane->course.finish_ns = later_of(lane->course.finish_ns, step->until_ns);
    lane->trial.course.finish_ns = later_of(lane->trial.course.finish_ns, step->until_ns);
}

void lane_loss(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    give_up_timed(model, lane, findings);
    model->stretches->unbounded_losses += !lane->stretch.has_loss;
    lane->stretch.has_loss = true;
    lane->is_empty = false;
    double unknown_ns = later_of(step->end_ns - lane->course.finish_ns, 0);
    lane->stretch.slack_ns += unknown_ns;
    findings->doubt_ns += unknown_ns;
    run(&lane->course, step->end_ns, 0);
}

/* Makes the timed work a sample, and starts its trial. False if the marks do not tell its time. */
static bool take_sample(struct model *model, struct lane *lane, const struct step *mark,
                        const struct mark_reading *reading, struct findings *findings)
{
    const struct step *work = &lane->timed;
    struct record_cuda_tally *tally = work->tally;
    double arrival_ns = step_arrival_ns(work), ns = reading->elapsed_ns, doubt_ns = 0;
    double end_ns = lane->alignment.mark_ns, first_ns = end_ns - reading->elapsed_ns;
    double start_ns = later_of(first_ns, arrival_ns);
    if (sees_idle(model)) {
        ns = end_ns - start_ns;
        doubt_ns = first_ns < work->end_ns ? allowance_ns(work) : RESOLUTION_NS;
        double most_ns = end_ns - later_of(first_ns, work->start_ns);
        bool ran_dry = end_ns < mark->end_ns + RESOLUTION_NS;
        if (ran_dry && tally->kind >= TALLY_COPY) {
            ns = earlier_of(ns, record_transfer_most_ns(tally->size_class));
        } else if (ran_dry && most_ns > LATE_NS) {
            if (forecast_is_known(tally))
                return false;
            ns = earlier_of(ns, DISTURBANCE_NS);
            doubt_ns = most_ns;
            findings->doubt_ns += most_ns;
        }
    } else {
        start_ns = lane->stretch.run_start_ns;
    }
    ns = later_of(ns, 0);

    double error_ns = forecast_is_known(tally) ? ns - forecast_ns(tally) : 0;
    lane->course = (struct course){.finish_ns = start_ns + ns};
    if (work->weight > 0 && error_ns != 0)
        lane->trial = (struct trial){
            .tally = tally,
            .course = {.finish_ns = start_ns + ns - error_ns, .is_unsure = true},
            .weight = work->weight,
            .error_ns = error_ns,
            .is_sole = lane->members_before == 0 ||
                       (lane->members_before == 1 && lane->first_before == tally),
        };
    share_sample(tally, ns, work->weight);
    tally->placed.own.doubt_ns += doubt_ns;
    lane->guess_ns += (ns - lane->guess_ns) / 4;
    if (tally->plan.is_collective)
        findings->collective_ns += ns + work->weight * error_ns;
    findings->measured.tally = tally;
    findings->measured.submissions = 1;
    findings->measured.start_ns = start_ns;
    findings->measured.end_ns = start_ns + ns;
    lane->timed.tally = NULL;
    return true;
}

/*
 * A mark that had to wait tells when the work ended. The further the model is from that, the longer
 * it must have waited to be believed, or a slow event would turn a whole gap into work.
 */
static double finish_by_mark(const struct lane *lane, const struct course *course,
                             const struct step *mark)
{
    double mark_ns = lane->alignment.mark_ns, unexplained_ns = mark->end_ns - course->finish_ns;
    bool may_be_busy = course->is_unsure || lane->stretch.is_barred;
    if (unexplained_ns <= 0 ||
        (may_be_busy && mark_ns - mark->end_ns > LAG_NS + unexplained_ns / 4))
        return mark_ns;
    return earlier_of(course->finish_ns, mark_ns);
}

static void bound_loss(struct model *model, struct lane *lane, double found_ns)
{
    if (lane->stretch.is_barred)
        return;
    model->stretches->unbounded_losses--;
    model->stretches->lost_least_ns += found_ns;
    model->stretches->lost_most_ns += found_ns + lane->stretch.slack_ns;
    lane->stretch.slack_ns = 0;
}

static void measure_stretch(struct model *model, struct lane *lane, const struct step *mark,
                            const struct mark_reading *reading, struct findings *findings)
{
    struct stretch *stretch = &lane->stretch;
    struct course *course = &lane->course, *tried = &lane->trial.course;
    double finish_ns = course->finish_ns + reading->elapsed_ns - stretch->modelled_ns;
    double tried_ns = tried->finish_ns + finish_ns - course->finish_ns + lane->trial.error_ns;
    bool has_waited = true;
    if (sees_idle(model)) {
        finish_ns = finish_by_mark(lane, course, mark);
        tried_ns = finish_by_mark(lane, tried, mark);
        has_waited = finish_ns > mark->end_ns + LAG_NS;
        add_slack(model, lane, lane->alignment.mark_ns - finish_ns);
    } else {
        stretch->slack_ns = 0;
    }
    double ns = correct(lane, course, finish_ns);
    correct(lane, tried, tried_ns);

    if (stretch->has_loss) {
        bound_loss(model, lane, ns);
    } else if (stretch->is_barred) {
        findings->doubt_ns += stretch->is_opaque ? later_of(ns, 0) : 0;
    } else if (lane->members.count || ns * ns > (double)LATE_NS * LATE_NS) {
        /* Where one long launch was met, others may have come and gone within the slack. */
        double variance =
            members_are_surprised(&lane->members, ns) ? stretch->slack_ns * stretch->slack_ns : 0;
        share_residual(model->stretches, &lane->members, ns, variance, &model->surprises);
        findings->variance += variance;
    }
    if (has_waited && !stretch->is_barred && stretch->submissions) {
        findings->was_busy = sees_idle(model);
        findings->measured.submissions = stretch->run_submissions;
        findings->measured.start_ns = earlier_of(stretch->run_start_ns, finish_ns);
        findings->measured.end_ns = finish_ns;
    }
}

/* Two marks on an empty queue show whether the device's clock runs while it is idle. */
static void probe(struct model *model, const struct lane *lane, const struct mark_reading *reading)
{
    const struct stretch *stretch = &lane->stretch;
    if (model->idle != IDLE_IS_SEEN && stretch->began_empty && lane->is_empty &&
        stretch->submissions == 0 && is_measurable(lane))
        model->idle = reading->elapsed_ns > 0 ? IDLE_IS_SEEN : IDLE_IS_LEFT_OUT;
}

void lane_mark(struct model *model, struct lane *lane, const struct step *step,
               const struct mark_reading *reading, struct findings *findings)
{
    if (step->flags & STEP_IS_LOSING && !lane->stretch.has_loss)
        lane_loss(model, lane, step, findings);
    lane->stretch.is_barred |= !reading->is_chained || !reading->is_same_stream;
    probe(model, lane, reading);
    double shift_ns = alignment_advance(&lane->alignment, step, reading, lane->is_empty);
    if (sees_idle(model) && !lane->is_empty) {
        lane->course.finish_ns += shift_ns;
        lane->trial.course.finish_ns += shift_ns;
        lane->stretch.run_start_ns += shift_ns;
    }

    if (!lane->timed.tally || !is_measurable(lane) ||
        !take_sample(model, lane, step, reading, findings)) {
        give_up_timed(model, lane, findings);
        measure_stretch(model, lane, step, reading, findings);
        end_trial(lane, findings);
        end_slack(model, lane, findings);
        lane->course = (struct course){.finish_ns = lane->course.finish_ns};
    }
    lane->members_before = lane->members.count;
    lane->first_before = lane->members.tallies[0];
    share_close(&lane->members);
    lane->stretch = (struct stretch){.began_empty = lane->is_empty};
}

void lane_disown(struct lane *lane)
{
    lane->timed.tally = lane->trial.tally = NULL;
    lane->stretch.is_barred |= !lane->is_empty || lane->stretch.submissions;
    lane->stretch.has_loss = false;
    lane->stretch.slack_ns = 0;
    members_clear(&lane->members);
}

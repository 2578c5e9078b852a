/* What a mark tells a lane: the time of a sample, or the residual of a stretch. */
#include "cuda/timeline/course.h"

struct sample {
    double start_ns;
    double ns;
    double doubt_ns;
};

/*
 * The work ran from the first mark or its own arrival, whichever came later, to the second. False
 * if that came so late that the marks do not tell.
 */
static bool time_work(const struct lane *lane, const struct step *mark, double elapsed_ns,
                      struct sample *sample)
{
    const struct step *work = &lane->timed;
    double end_ns = lane->alignment.mark_ns, first_ns = end_ns - elapsed_ns;
    double most_ns = end_ns - later_of(first_ns, work->start_ns);
    bool is_staged = work->flags & STEP_IS_STAGED;
    bool ran_dry = end_ns < mark->end_ns + RESOLUTION_NS;
    sample->start_ns = later_of(first_ns, step_arrival_ns(work));
    sample->ns = later_of(end_ns - sample->start_ns, 0);
    if (is_staged && first_ns < work->end_ns)
        sample->ns =
            earlier_of(sample->ns, later_of(record_transfer_most_ns(work->tally->size_class),
                                            ran_dry ? 0 : end_ns - work->end_ns));
    sample->doubt_ns = first_ns < work->end_ns ? allowance_ns(work, sample->ns) : RESOLUTION_NS;
    if (is_staged || !ran_dry || most_ns <= LATE_NS)
        return true;
    sample->ns = earlier_of(sample->ns, DISTURBANCE_NS);
    sample->doubt_ns = most_ns;
    return !forecast_is_known(work->tally);
}

static void take_sample(struct model *model, struct lane *lane, const struct step *mark,
                        struct sample sample, struct findings *findings)
{
    const struct step *work = &lane->timed;
    struct record_cuda_tally *tally = work->tally;
    double end_ns = sample.start_ns + sample.ns;
    double error_ns = forecast_is_known(tally) ? sample.ns - forecast_ns(tally) : 0;
    lane->course = (struct course){.finish_ns = end_ns};
    if (work->weight > 0 && error_ns != 0)
        lane->trial = (struct rerun){
            .tally = tally,
            .course = {.finish_ns = end_ns - error_ns, .is_unsure = true},
            .weight = work->weight,
            .sample_ns = sample.ns,
            .error_ns = error_ns,
            .delay_ns = sees_idle(model) ? mark->end_ns - step_arrival_ns(work) : 0,
            .is_sole = !lane->had_members || lane->sole_before == tally,
        };
    else
        share_learn(tally, sample.ns);
    lane->had_members = false;
    model->stretches->slack.samples++;
    note_residual(model, error_ns);
    share_sample(tally, sample.ns, work->weight);
    tally->placed.own.doubt_ns += sample.doubt_ns;
    lane->guess_ns += (sample.ns - lane->guess_ns) / 4;
    if (tally->is_collective)
        findings->collective_ns += sample.ns + work->weight * error_ns;
    findings->doubt_ns += later_of(sample.doubt_ns - DISTURBANCE_NS, 0);
    findings->measured = (struct measured){tally, 1, sample.start_ns, end_ns};
    lane->timed.tally = NULL;
}

/*
 * A mark that had to wait tells when the work ended. The further the model is from that, the longer
 * it must have waited to be believed, or a slow event would turn a whole gap into work.
 */
bool mark_shows_work(const struct lane *lane, const struct course *course, const struct step *mark,
                     double until_ns)
{
    double unexplained_ns = mark->end_ns - course->finish_ns;
    bool may_be_busy = course->is_unsure || lane->stretch.is_barred;
    return unexplained_ns <= 0 ||
           (may_be_busy && until_ns - mark->end_ns > LAG_NS + unexplained_ns / 4);
}

static double finish_by_mark(const struct lane *lane, const struct course *course,
                             const struct step *mark)
{
    double mark_ns = lane->alignment.mark_ns;
    return mark_shows_work(lane, course, mark, mark_ns) ? mark_ns
                                                        : earlier_of(course->finish_ns, mark_ns);
}

static void take_residual(struct model *model, struct lane *lane, const struct step *mark,
                          double ns, struct findings *findings)
{
    struct stretch *stretch = &lane->stretch;
    if (stretch->is_barred) {
        doubt_blind(model, lane, ns);
        if (stretch->may_be_free && ns > LATE_NS)
            share_doubt(model->stretches, &lane->members, ns, &model->surprises);
        double held_ns = later_of(ns, lane->alignment.mark_ns - mark->end_ns);
        findings->doubt_ns += stretch->is_opaque ? later_of(held_ns, 0) : 0;
    } else if (stretch->has_loss) {
        model->stretches->unbounded_losses--;
        model->stretches->lost_least_ns += ns;
        model->stretches->lost_most_ns += ns + stretch->slack_ns;
        stretch->slack_ns = 0;
    } else if (lane->members.count || ns > LATE_NS || ns < -LATE_NS) {
        /* Where one long launch was met, others may have come and gone within the slack. */
        double variance =
            members_are_surprised(&lane->members, ns) ? stretch->slack_ns * stretch->slack_ns : 0;
        share_residual(model->stretches, &lane->members, ns, variance, &model->surprises);
        findings->variance += variance;
        note_residual(model, ns);
    }
}

static void measure_stretch(struct model *model, struct lane *lane, const struct step *mark,
                            double elapsed_ns, struct findings *findings)
{
    const struct stretch *stretch = &lane->stretch;
    struct course *course = &lane->course, *tried = &lane->trial.course;
    double ns = elapsed_ns - stretch->modelled_ns;
    double finish_ns = course->finish_ns + ns;
    double tried_ns = tried->finish_ns + ns + lane->trial.error_ns;
    if (sees_idle(model)) {
        finish_ns = finish_by_mark(lane, course, mark);
        tried_ns = finish_by_mark(lane, tried, mark);
        slack_add(model, lane, lane->alignment.mark_ns - finish_ns);
    }
    lane->check = (struct check){0};
    if (course->is_unsure && is_measurable(lane))
        lane->check = (struct check){mark->weight, mark->start_ns, course->finish_ns,
                                     members_sole(&lane->members)};
    course_correct(lane, tried, tried_ns);
    ns = course_correct(lane, course, finish_ns);
    take_residual(model, lane, mark, ns, findings);
    if (!stretch->submissions || (sees_idle(model) && finish_ns <= mark->end_ns + LAG_NS))
        return;
    if (sees_idle(model) && !stretch->is_opaque)
        note_busy(lane, ns, findings);
    if (stretch->is_barred)
        return;
    findings->measured = (struct measured){NULL, stretch->run_submissions,
                                           earlier_of(stretch->run_start_ns, finish_ns), finish_ns};
}

/* Two marks on an empty queue show whether the device's clock runs while it is idle. */
static void probe(struct model *model, const struct lane *lane, double elapsed_ns)
{
    if (model->idle != IDLE_IS_SEEN && lane->stretch.began_empty && lane->is_empty &&
        lane->stretch.submissions == 0 && is_measurable(lane))
        model->idle = elapsed_ns > 0 ? IDLE_IS_SEEN : IDLE_IS_LEFT_OUT;
}

void lane_mark(struct model *model, struct lane *lane, const struct step *step,
               const struct mark_reading *reading, struct findings *findings)
{
    model->stretches->mixed.doubt_ns -= lane->stretch.unmeasured_ns;
    if (step->flags & STEP_IS_LOSING && !lane->stretch.has_loss)
        lane_loss(model, lane, step, findings);
    lane->stretch.is_barred |= !reading->is_chained || !reading->is_same_stream;
    probe(model, lane, reading->elapsed_ns);
    double shift_ns = alignment_advance(&lane->alignment, step, reading, lane->is_empty);
    if (sees_idle(model) && !lane->is_empty) {
        lane->course.finish_ns += shift_ns;
        lane->trial.course.finish_ns += shift_ns;
        lane->stretch.run_start_ns += shift_ns;
    }

    struct sample sample = {lane->stretch.run_start_ns, later_of(reading->elapsed_ns, 0), 0};
    if (lane->timed.tally && is_measurable(lane) &&
        (!sees_idle(model) || time_work(lane, step, reading->elapsed_ns, &sample))) {
        take_sample(model, lane, step, sample, findings);
    } else {
        timed_give_up(model, lane, findings);
        measure_stretch(model, lane, step, reading->elapsed_ns, findings);
        members_end(model, lane, findings);
        lane->course = (struct course){.finish_ns = lane->course.finish_ns};
    }
    bool was_held = lane->stretch.is_barred && sees_idle(model);
    lane->stretch = (struct stretch){.began_empty = lane->is_empty,
                                     .held_ns = was_held ? lane->alignment.mark_ns : 0};
}

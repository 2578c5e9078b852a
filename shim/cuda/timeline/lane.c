/* Work, and what else enters a lane. */
#include "cuda/timeline/course.h"

double allowance_ns(const struct step *step, double ns)
{
    enum { LONGEST_CALL_NS = 50000 };
    double call_ns = step->end_ns - step->start_ns;
    /* It may also have run only after the call. */
    if (step_runs_in_call(step))
        return later_of(DISTURBANCE_NS, earlier_of(call_ns, ns));
    return later_of(DISTURBANCE_NS, earlier_of(call_ns, LONGEST_CALL_NS) / 2);
}

double course_correct(const struct lane *lane, struct course *course, double finish_ns)
{
    double ns = finish_ns - course->finish_ns;
    course->finish_ns = finish_ns;
    course->is_unsure = false;
    course->moved_ns += ns;
    if (is_measurable(lane))
        course->found_ns += ns;
    return ns;
}

void slack_add(const struct model *model, struct lane *lane, double ns)
{
    if (ns <= 0 || !lane->course.is_unsure || !sees_idle(model))
        return;
    lane->stretch.slack_ns += ns;
    if (lane->members.count)
        lane->members.latest->placed.loose++;
}

static void end_trial(struct lane *lane, struct findings *findings)
{
    struct rerun *trial = &lane->trial;
    double weight = trial->weight, seen_ns = trial->course.found_ns - lane->course.found_ns;
    double hidden_ns = trial->error_ns - seen_ns;
    struct record_placed *placed = &trial->tally->placed;
    estimate_add(&placed->own, weight * hidden_ns, term_variance(weight, hidden_ns));
    if (!trial->is_sole || !members_are_only(&lane->members, trial->tally))
        estimate_add(&placed->claim, weight * seen_ns, term_variance(weight, seen_ns));

    hidden_ns = trial->error_ns - (trial->course.moved_ns - lane->course.moved_ns);
    findings->hidden_ns += weight * hidden_ns;
    findings->variance += term_variance(weight, hidden_ns);
    share_learn(trial->tally, trial->sample_ns);
    trial->tally = NULL;
}

void members_end(struct model *model, struct lane *lane, struct findings *findings)
{
    if (lane->trial.tally)
        end_trial(lane, findings);
    double slack_ns = lane->stretch.slack_ns;
    if (slack_ns > 0) {
        findings->slack_ns += slack_ns;
        model->stretches->slack.ns += slack_ns;
        model->stretches->slack.stretches++;
    }
    if (lane->members.has_blind) {
        model->stretches->mixed.doubt_ns += slack_ns;
        findings->doubt_ns += slack_ns;
    }
    lane->stretch.slack_ns = 0;
    lane->sole_before = members_sole(&lane->members);
    lane->had_members = lane->members.count > 0;
    share_close(&lane->members);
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
    if (tally->kind >= TALLY_COPY)
        return earlier_of(lane->guess_ns, record_transfer_most_ns(tally->size_class));
    return lane->guess_ns;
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
    if (!sees_idle(model))
        return;
    if (found_dry) {
        tally->placed.own.doubt_ns += allowance_ns(step, ns);
        findings->doubt_ns += allowance_ns(step, ns) - DISTURBANCE_NS;
    } else {
        tally->placed.claim.doubt_ns += RESOLUTION_NS;
    }
}

void timed_give_up(struct model *model, struct lane *lane, struct findings *findings)
{
    if (!lane->timed.tally)
        return;
    place(model, lane, &lane->timed, lane->course.finish_ns - lane->stretch.run_start_ns, true,
          findings);
    lane->timed.tally = NULL;
}

void lane_work(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    struct stretch *stretch = &lane->stretch;
    timed_give_up(model, lane, findings);
    if (step->flags & STEP_CONFIRMS) {
        lane_copy(model, lane, step, findings);
        return;
    }
    double arrival_ns = step_arrival_ns(step);
    bool is_dry = lane->course.finish_ns < arrival_ns;
    slack_add(model, lane, arrival_ns - lane->course.finish_ns);
    if (is_dry || stretch->submissions == 0) {
        stretch->run_start_ns = later_of(lane->course.finish_ns, arrival_ns);
        stretch->run_submissions = 0;
    }
    stretch->submissions++;
    stretch->run_submissions++;
    lane->is_empty = false;
    lane->check.weight = 0;
    lane->arrival_ns = arrival_ns;
    double ns = expected_ns(lane, step->tally);
    /* Behind an untimed launch, this work would have come sooner. */
    double sooner_ns = arrival_ns - lane->trial.delay_ns;
    double lead_ns = later_of(lane->trial.course.finish_ns, sooner_ns) -
                     later_of(lane->course.finish_ns, sooner_ns);
    run(&lane->course, arrival_ns, ns);
    lane->trial.course.finish_ns = lane->course.finish_ns + lead_ns;
    lane->trial.course.is_unsure = true;
    lane->trial.delay_ns = 0;
    if (step->flags & STEP_TIMED && stretch->submissions == 1 && !stretch->is_barred)
        lane->timed = *step;
    else
        place(model, lane, step, ns, is_dry, findings);
}

void lane_barrier(struct model *model, struct lane *lane, const struct step *step,
                  struct findings *findings)
{
    timed_give_up(model, lane, findings);
    lane->is_empty = false;
    lane->stretch.is_barred = true;
    lane->stretch.is_opaque |= (step->flags & STEP_IS_OPAQUE) != 0;
    lane->course.finish_ns = later_of(lane->course.finish_ns, step->until_ns);
    lane->trial.course.finish_ns = later_of(lane->trial.course.finish_ns, step->until_ns);
}

void lane_loss(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    timed_give_up(model, lane, findings);
    model->stretches->unbounded_losses += !lane->stretch.has_loss;
    lane->stretch.has_loss = true;
    lane->is_empty = false;
    double unknown_ns = later_of(step->end_ns - lane->course.finish_ns, 0);
    lane->stretch.slack_ns += sees_idle(model) ? unknown_ns : 0;
    findings->doubt_ns += unknown_ns;
    run(&lane->course, step->end_ns, 0);
    run(&lane->trial.course, step->end_ns, 0);
}

void lane_disown(struct lane *lane)
{
    lane->timed.tally = lane->trial.tally = NULL;
    lane->check.weight = 0;
    lane->stretch.is_barred |= !lane->is_empty || lane->stretch.submissions;
    lane->stretch.has_loss = false;
    lane->stretch.slack_ns = 0;
    members_clear(&lane->members);
}

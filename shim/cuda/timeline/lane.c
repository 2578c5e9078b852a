/* Work, and what else enters a lane. */
#include "cuda/timeline/course.h"

#include "core/hot.h"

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

static inline double expected_ns(const struct lane *lane, const struct record_cuda_tally *tally)
{
    if (forecast_is_known(tally))
        return forecast_ns(tally);
    if (tally->kind >= TALLY_COPY)
        return earlier_of(lane->guess_ns, record_transfer_most_ns(tally->size_class));
    return lane->guess_ns;
}

/* Counts work that the course has already run as untimed. `doubt_ns` is 0 behind other work. */
ALWAYS_INLINE void place(struct model *model, struct lane *lane, struct record_cuda_tally *tally,
                         double ns, double doubt_ns, struct findings *findings)
{
    lane->stretch.modelled_ns += ns;
    /* Nothing will measure it and nothing foretells it, so it is left to its tally's samples. */
    if (lane->stretch.is_barred && !forecast_is_known(tally)) {
        model->stretches->lost++;
        model->stretches->unbounded_losses++;
        return;
    }
    share_place(model->stretches, &lane->members, tally, ns);
    if (tally->is_collective)
        findings->collective_ns += ns;
    if (lane->stretch.is_barred)
        tally->placed.loose++;
    if (!sees_idle(model))
        return;
    if (doubt_ns > 0)
        tally->placed.own.doubt_ns += doubt_ns;
    else
        tally->placed.claim.doubt_ns += RESOLUTION_NS;
}

static void place_step(struct model *model, struct lane *lane, const struct step *step, double ns,
                       bool found_dry, struct findings *findings)
{
    double doubt_ns = found_dry ? allowance_ns(step, ns) : 0;
    place(model, lane, step->tally, ns, doubt_ns, findings);
    if (sees_idle(model))
        findings->doubt_ns += later_of(doubt_ns - DISTURBANCE_NS, 0);
}

void timed_give_up(struct model *model, struct lane *lane, struct findings *findings)
{
    if (!lane->timed.tally)
        return;
    place_step(model, lane, &lane->timed, lane->course.finish_ns - lane->stretch.run_start_ns, true,
               findings);
    lane->timed.tally = NULL;
}

/* Runs both courses on. True if the work finds the queue dry. */
ALWAYS_INLINE bool advance(const struct model *model, struct lane *lane, double arrival_ns,
                           double ns)
{
    struct stretch *stretch = &lane->stretch;
    lane->arrival_ns = arrival_ns;
    arrival_ns = later_of(arrival_ns, stretch->held_ns);
    double finish_ns = lane->course.finish_ns;
    bool is_dry = finish_ns < arrival_ns;
    slack_add(model, lane, arrival_ns - finish_ns);
    if (is_dry || stretch->submissions == 0) {
        stretch->run_start_ns = later_of(finish_ns, arrival_ns);
        stretch->run_submissions = 0;
    }
    stretch->ends_in_barrier = false;
    stretch->submissions++;
    stretch->run_submissions++;
    run(&lane->course, arrival_ns, ns);
    if (lane->trial.tally) {
        /* Behind an untimed launch, this work would have come sooner. */
        double sooner_ns = arrival_ns - lane->trial.delay_ns;
        lane->trial.course.finish_ns = lane->course.finish_ns - later_of(finish_ns, sooner_ns) +
                                       later_of(lane->trial.course.finish_ns, sooner_ns);
        lane->trial.course.is_unsure = true;
        lane->trial.delay_ns = 0;
    }
    return is_dry;
}

void lane_work(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    timed_give_up(model, lane, findings);
    if (step->flags & STEP_CONFIRMS) {
        lane_copy(model, lane, step, findings);
        return;
    }
    lane->is_empty = false;
    lane->check.weight = 0;
    double ns = expected_ns(lane, step->tally);
    bool is_dry = advance(model, lane, step_arrival_ns(step), ns);
    if (step->flags & STEP_TIMED && lane->stretch.submissions == 1 && !lane->stretch.is_barred)
        lane->timed = *step;
    else
        place_step(model, lane, step, ns, is_dry, findings);
}

void lane_launches(struct model *model, struct lane *lane, const struct launch_run *run,
                   double busy_ns, struct short_gaps gaps[TALLY_KINDS], struct findings *findings)
{
    for (uint32_t i = run->first; i < run->count; i++) {
        struct record_cuda_tally *tally = run->tallies[i];
        double arrival_ns = run->end_ns[i] - RETURNING_NS, ns = expected_ns(lane, tally);
        double idle_ns = arrival_ns - later_of(lane->course.finish_ns, busy_ns);
        if (idle_ns >= 1) {
            struct short_gaps *own = &gaps[tally->kind];
            own->count++;
            own->idle_ns += idle_ns;
            own->longest_ns = later_of(own->longest_ns, idle_ns);
        }
        bool is_dry = advance(model, lane, arrival_ns, ns);
        place(model, lane, tally, ns, is_dry ? DISTURBANCE_NS : 0, findings);
    }
}

void lane_barrier(struct model *model, struct lane *lane, const struct step *step,
                  struct findings *findings)
{
    timed_give_up(model, lane, findings);
    lane->is_empty = false;
    lane->arrival_ns = later_of(lane->arrival_ns, step->end_ns);
    lane->stretch.may_be_free =
        step->flags & STEP_IS_POSSIBLE && (lane->stretch.may_be_free || !lane->stretch.is_barred);
    lane->stretch.is_barred = lane->stretch.ends_in_barrier = true;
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
    double unknown_ns =
        later_of(step->end_ns - later_of(lane->course.finish_ns, model->first_ns), 0);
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
    lane->stretch.slack_ns = lane->stretch.unmeasured_ns = 0;
    members_clear(&lane->members);
}

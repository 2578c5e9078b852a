/*
 * What a wait tells a lane. It returns soon after the work ends, unless the host is slow to wake,
 * so it gives only a guess. Some waits, by a known chance, have a mark before them. Such a check
 * shows how far off the guess would have been, and that makes the guesses of the others unbiased.
 */
#include "cuda/timeline/course.h"

#include "base/numbers.h"

/*
 * How late a wait must be for the host not to be the cause. Until many wake-ups have been seen, and
 * on a host where some were slow, the next may well take many of the scheduler's slices.
 */
static double latest_wake_ns(const struct model *model)
{
    enum { SLICES_NS = 50 * 1000 * 1000, WAKES_TO_HALVE = 16, MOST_HALVINGS = 8 };
    uint64_t halvings = model->wakes / WAKES_TO_HALVE;
    double seen_ns = 4 * model->longest_wake_ns;
    double feared_ns = later_of(seen_ns * model->longest_wake_ns / LATE_NS,
                                SLICES_NS >> (halvings < MOST_HALVINGS ? halvings : MOST_HALVINGS));
    return later_of(seen_ns, earlier_of(feared_ns, SLICES_NS));
}

/* `wake_ns` tends to the median. */
static void learn_wake(struct model *model, double ns)
{
    double stride_ns = model->wake_ns / 8 + 100;
    model->wakes++;
    model->longest_wake_ns = later_of(ns, model->longest_wake_ns * (4095.0 / 4096));
    model->wake_ns += earlier_of(later_of(ns - model->wake_ns, -stride_ns), stride_ns);
}

struct guess {
    double finish_ns;
    double unexplained_ns; /* the wait returned so much later still */
    bool is_beyond_belief; /* no mark has found work so late, nor the host so slow */
};

/* `tail_ns` is how long the call goes on after the earlier work has ended. */
static struct guess guess_finish(const struct model *model, const struct step *step,
                                 double forecast_ns, double tail_ns)
{
    double returned_ns = step->end_ns - tail_ns;
    double usual_ns = 2 * model->usual_residual_ns;
    bool has_blocked = returned_ns > step->start_ns + LAG_NS;
    if (!has_blocked || !(step->flags & STEP_IS_ALONE) || returned_ns <= forecast_ns) {
        double latest_ns =
            later_of(has_blocked ? returned_ns : step->start_ns, forecast_ns - usual_ns);
        return (struct guess){.finish_ns =
                                  earlier_of(earlier_of(forecast_ns, latest_ns), step->end_ns)};
    }
    double most_ns =
        returned_ns - forecast_ns < SLOW_WAKE_NS ? usual_ns : model->longest_residual_ns;
    double finish_ns = earlier_of(returned_ns, forecast_ns + most_ns);
    if (finish_ns < step->start_ns)
        finish_ns = forecast_ns;
    double late_ns = returned_ns - later_of(finish_ns, step->start_ns);
    if (late_ns > latest_wake_ns(model))
        return (struct guess){returned_ns, late_ns, true};
    return (struct guess){.finish_ns = finish_ns, .unexplained_ns = late_ns};
}

static void take_check(struct model *model, struct lane *lane, const struct step *step,
                       double tail_ns, struct findings *findings)
{
    const struct check *check = &lane->check;
    struct step sooner = *step;
    sooner.start_ns = check->start_ns;
    /* Work that was over while the mark was being recorded would have let the wait return then. */
    if (step->start_ns > lane->course.finish_ns)
        sooner.end_ns -= step->start_ns - later_of(lane->course.finish_ns, check->start_ns);
    struct guess guess = guess_finish(model, &sooner, check->forecast_ns, tail_ns);
    /* Such a guess has its own allowance, and this one will not be believed again. */
    if (guess.is_beyond_belief && guess.finish_ns > lane->course.finish_ns)
        return;
    double ns = lane->course.finish_ns - guess.finish_ns;
    double variance = term_variance(check->weight, ns) * (model->other_checks + 1);
    estimate_add(check->sole ? &check->sole->placed.own : &model->stretches->mixed,
                 check->weight * ns, variance);
    findings->hidden_ns += check->weight * ns;
    findings->variance += variance;
}

static void take_guess(struct model *model, struct lane *lane, const struct step *step,
                       double tail_ns, struct findings *findings)
{
    struct guess guess = guess_finish(model, step, lane->course.finish_ns, tail_ns);
    double variance = guess.is_beyond_belief ? guess.unexplained_ns * guess.unexplained_ns / 4 : 0;
    /* Work that was over before the wait began may have lasted until then. */
    slack_add(model, lane, step->start_ns - guess.finish_ns);
    lane->stretch.slack_ns += guess.is_beyond_belief ? 0 : guess.unexplained_ns;
    /* Later than any wake-up so far, yet not believed. */
    if (!guess.is_beyond_belief && guess.unexplained_ns > 2 * model->longest_wake_ns)
        variance = guess.unexplained_ns * guess.unexplained_ns / 4;
    if (!is_measurable(lane) || !(step->flags & STEP_IS_ALONE))
        doubt_blind(model, lane, step->end_ns - tail_ns - lane->course.finish_ns);
    /* Any of the queues that the wait covers may have made it late. */
    double late_ns = step->end_ns - later_of(step->until_ns, step->start_ns);
    if (step->until_ns > 0 && late_ns > 2 * model->longest_wake_ns + SLOW_WAKE_NS)
        share_doubt(model->stretches, &lane->members, late_ns, &model->surprises);
    double ns = course_correct(lane, &lane->course, guess.finish_ns);
    if (is_measurable(lane))
        share_residual(model->stretches, &lane->members, ns, variance, &model->surprises);
    findings->doubt_ns += lane->stretch.is_opaque ? later_of(ns, 0) : 0;
    findings->variance += variance;
    if (ns > 0)
        note_busy(lane, ns, findings);
}

/* Where there are checks, they cover all that a mark before the wait would have found. */
static void end_trial_course(const struct model *model, struct lane *lane, const struct step *step,
                             double tail_ns, double forecast_ns)
{
    struct course *tried = &lane->trial.course;
    double finish_ns = guess_finish(model, step, tried->finish_ns, tail_ns).finish_ns;
    if (step->flags & STEP_IS_DRAWN && is_measurable(lane)) {
        bool is_busy = forecast_ns > step->start_ns;
        finish_ns = is_busy ? lane->course.finish_ns : earlier_of(tried->finish_ns, step->start_ns);
    }
    course_correct(lane, tried, finish_ns);
}

/* Ends the work that came before the call. */
static void end_work(struct model *model, struct lane *lane, const struct step *step,
                     double tail_ns, struct findings *findings)
{
    struct course *course = &lane->course;
    double forecast_ns = course->finish_ns;
    timed_give_up(model, lane, findings);
    if (!sees_idle(model) || lane->stretch.has_loss) {
        /* This wait tells nothing of the forecasts, and no later mark may come. */
        double doubt_ns = 2 * square_root(lane->members.variance * lane->members.launches);
        model->stretches->mixed.doubt_ns += doubt_ns - lane->stretch.unmeasured_ns;
        lane->stretch.unmeasured_ns = doubt_ns;
        course->finish_ns = earlier_of(course->finish_ns, step->end_ns);
        return;
    }
    if (lane->check.weight > 0)
        take_check(model, lane, step, tail_ns, findings);
    if (course->is_unsure)
        take_guess(model, lane, step, tail_ns, findings);
    if (lane->trial.tally && lane->trial.course.is_unsure)
        end_trial_course(model, lane, step, tail_ns, forecast_ns);
    course->finish_ns = earlier_of(course->finish_ns, step->end_ns);
    members_end(model, lane, findings);
    lane->check.weight = 0;
    lane->stretch.is_barred = lane->stretch.is_opaque = lane->stretch.ends_in_barrier = false;
}

void lane_wait(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    if (lane->is_empty || lane->arrival_ns > step->start_ns)
        return;
    bool shows_wake = !lane->course.is_unsure && step->flags & STEP_IS_ALONE && sees_idle(model) &&
                      lane->course.finish_ns > step->start_ns;
    end_work(model, lane, step, model->wake_ns, findings);
    if (shows_wake)
        learn_wake(model, step->end_ns - lane->course.finish_ns);
    lane->is_empty = true;
    lane->stretch.began_empty |= lane->stretch.submissions == 0;
}

void lane_copy(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings)
{
    enum { LEAST_WAKE_NS = 5000, SHORTEST_COPY_NS = 1000 }; /* assumed, both */
    struct record_cuda_tally *tally = step->tally;
    double most_ns = record_transfer_most_ns(tally->size_class);
    double call_ns = step->end_ns - step->start_ns;
    bool is_known = !lane->course.is_unsure;
    end_work(model, lane, step,
             forecast_is_known(tally) ? forecast_ns(tally) : earlier_of(most_ns, call_ns),
             findings);

    double start_ns = later_of(lane->course.finish_ns, step_arrival_ns(step));
    double tail_ns = later_of(step->end_ns - start_ns, 0), ns = earlier_of(tail_ns, most_ns);
    ns = later_of(earlier_of(ns, tail_ns - later_of(model->wake_ns, LEAST_WAKE_NS)),
                  earlier_of(ns, SHORTEST_COPY_NS));
    if (is_known)
        share_learn(tally, step->end_ns - later_of(lane->course.finish_ns, step->start_ns));
    /* The driver stages pageable memory, and the device may wait for that meanwhile. */
    double doubt_ns = step->flags & STEP_IS_STAGED ? ns : 0;
    tally->placed.forecast++;
    tally->placed.own.ns += ns;
    tally->placed.own.doubt_ns += DISTURBANCE_NS + doubt_ns;
    findings->doubt_ns += doubt_ns;
    lane->course.finish_ns = start_ns + ns;
    lane->stretch.modelled_ns += ns;
    lane->stretch.submissions++;
    lane->is_empty = true;
}

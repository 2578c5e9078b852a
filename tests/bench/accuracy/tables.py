"""Sums up the runs of a shape as a table's row, and judges them against the targets."""

from collections import defaultdict
from math import ceil, inf, isinf
from statistics import mean, median
from typing import NamedTuple

MEDIAN_ERROR, RUN_ERROR, IDLE_ERROR = 0.02, 0.05, 0.03
RUNS_WITHIN, RUNS_HELD = 0.95, 0.90

MEDIAN = "The total is within 2% in the median run"
MOST = "The total is within 5% in 95 runs of 100"
HELD = "Each kernel's truth lies in its interval in 90 runs of 100"
IDLE = "The idle share is within 3 points in 95 runs of 100"
COST = "Events cost at most 0.5% of the span plus 2 ms"


class Row(NamedTuple):
    cells: dict  # by heading
    targets: dict  # whether each is met


def percent(share, form=".1%"):
    return "unknown" if share is None or isinf(share) else format(share, form)


def points(share, form=".1f"):
    return percent(share and share * 100, form)


def median_stated(figures):
    return median(inf if each.stated is None else each.stated for each in figures)


def kernel_coverage(runs):
    """For each kernel, the share of its runs in which its interval held the truth."""
    held = defaultdict(list)
    for run in runs:
        for name, figure in run.kernels.items():
            held[name].append(figure.is_held)
    return [mean(each) for each in held.values()]


def device_time_row(runs):
    totals = [run.total.over(run.total.truth) for run in runs]
    errors = sorted(abs(total.off) for total in totals)
    most, coverage = errors[ceil(RUNS_WITHIN * len(runs)) - 1], kernel_coverage(runs)
    cost = max(run.cost for run in runs)
    cells = {
        "Launches": f"{median(run.launches for run in runs):,.0f}",
        "Median error": percent(median(errors)),
        "95th percentile": percent(most),
        "Over 5%": sum(error > RUN_ERROR for error in errors),
        "Total held": sum(run.total.is_held for run in runs),
        "Worst kernel held": f"{min(coverage) * len(runs):.0f}",
        "Stated error": percent(median_stated(totals)),
        "Unattributed": percent(median(run.unattributed for run in runs)),
        "Event cost": percent(cost, ".0%"),
    }
    targets = {
        MEDIAN: median(errors) <= MEDIAN_ERROR,
        MOST: most <= RUN_ERROR,
        HELD: min(coverage) >= RUNS_HELD,
        COST: cost <= 1,
    }
    return Row(cells, targets)


def idle_time_row(runs):
    errors = [abs(run.idle.off) for run in runs]
    within, cost = sum(error <= IDLE_ERROR for error in errors), max(run.cost for run in runs)
    cells = {
        "True idle": percent(median(run.idle.truth for run in runs)),
        "Median error": points(median(errors)),
        "Worst": points(max(errors)),
        "Within 3": within,
        "Held": sum(run.busy.is_held for run in runs),
        "Stated error": points(median_stated(run.idle for run in runs)),
        "Event cost": percent(cost, ".0%"),
    }
    return Row(cells, {IDLE: within / len(runs) >= RUNS_WITHIN, COST: cost <= 1})


def in_ms(figure):
    truth, estimate, stated = (percent(part, ".3f") for part in figure.over(1e6))
    off = percent(figure.off / figure.truth, "+.2%")
    return f"{truth} ms, found {estimate} ± {stated} ({off}{'' if figure.is_held else ', OUTSIDE'})"


def device_time_line(run):
    missed = [name for name, figure in run.kernels.items() if not figure.is_held]
    some = "".join(f"; {name[:40]} {in_ms(run.kernels[name])}" for name in missed[:3])
    return (
        f"total {in_ms(run.total)}; unattributed {run.unattributed:.1%}; "
        f"{len(missed)} of {len(run.kernels)} kernels outside{some}"
    )


def idle_time_line(run):
    return (
        f"idle {run.idle.truth:.1%}, found {percent(run.idle.estimate)} "
        f"({points(run.idle.off, '+.2f')}); busy {in_ms(run.busy)}; "
        f"span {run.span.truth / 1e6:.3f} ms ({percent(run.span.off / run.span.truth, '+.2%')})"
    )

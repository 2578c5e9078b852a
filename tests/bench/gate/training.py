"""The training loop of train.py, in a window."""

import itertools
import statistics
import sys
from pathlib import Path

from pool import drawn, line_number, recorded, with_line, with_lines_moved
from trials import IS_ALWAYS_CAUGHT, IS_CAUGHT, PASSES, Trial, check

SOURCE = Path(__file__).with_name("train.py").read_text()
GEMM = "kernel[stand_in_gemm_float].device.total"
RUNS = 5  # in a series; a side pools two
ITEM = "scores.sum().item()"
ITEM_PLACES = ("loss.backward()", "optimizer.zero_grad()", "loss.item()", "norm.item()")

# Each of two workers loads every other batch. They start a little ahead, which costs the 0.01.
LOADING_IN_STEPS = 2 * 1.21

SAME = "Lines moved"
LOADER = "A loader makes the step 20% longer"
THIRD = "A kernel is 20% slower in 1 launch of 3"
RARE = "A kernel is 20% slower in all, through 1 launch in 13"
TIMED = {
    SAME: (PASSES, ("window.open", "activity.idle", GEMM)),
    LOADER: (IS_CAUGHT, ("window.open", "activity.idle")),
    THIRD: (IS_CAUGHT, (GEMM,)),
    RARE: (IS_CAUGHT, (GEMM,)),
}


def record(folder, name, source, runs=1, env=None):
    flags = ["--window=profiler", f"--repeat={runs}"]
    return recorded(folder, f"train-{name}", flags, ["train.py"], {"train.py": source}, env)


def step_seconds(profiles):
    """By the program's own clock."""
    printed = [word for each in profiles for word in each.with_name("stdout").read_text().split()]
    return statistics.median(map(float, printed))


def slowed(factor, one_in):
    return {"SIMCUDA_SLOW": f"stand_in_gemm_float={factor}", "SIMCUDA_SLOW_ONE_IN": str(one_in)}


def record_series(folder, count):
    baseline, changed = [], {name: [] for name in TIMED}
    for i in range(count):
        baseline.append(record(folder, f"base-{i}", SOURCE, RUNS))
        loading = {"LOAD_S": str(LOADING_IN_STEPS * step_seconds(baseline))}
        for name, key, env in (
            (SAME, "moved", None),
            (LOADER, "loader", loading),
            (THIRD, "third", slowed(1.2, 3)),
            (RARE, "rare", slowed(1 + 0.2 * 13, 13)),
        ):
            source = with_lines_moved(SOURCE, key)
            changed[name].append(record(folder, f"{key}-{i}", source, RUNS, env))
    longer = step_seconds(changed[LOADER]) / step_seconds(baseline) - 1
    print(f"The slow loader made the step {longer:.1%} longer.", file=sys.stderr)
    return baseline, changed


def item_trials(folder, count, baselines):
    news = []
    for i in range(min(count, 3 * len(ITEM_PLACES))):
        source = with_lines_moved(with_line(SOURCE, ITEM_PLACES[i % len(ITEM_PLACES)], ITEM), i)
        news.append((record(folder, f"item-{i}", source), line_number(source, ITEM)))
    row = ("Training", "check", "One more `.item()`, and lines moved")
    for old, (new, line) in drawn(count, baselines, news):
        yield Trial(row, IS_ALWAYS_CAUGHT, check(old, [new]), ("syncs",), ("train.py", line))


def trials(folder, options):
    if options.quick:
        yield from item_trials(folder, 1, [[record(folder, "quick", SOURCE)]])
        return
    baseline, changed = record_series(folder, options.series)
    baselines = list(itertools.combinations(baseline, 2))
    for name, (target, grounds) in TIMED.items():
        for old, new in drawn(options.trials, baselines, itertools.combinations(changed[name], 2)):
            yield Trial(("Training", "check", name), target, check(old, new), grounds)
    yield from item_trials(folder, options.trials, baselines)

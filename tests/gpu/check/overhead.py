"""Measures the time that gpuprof adds to a program's loop."""

import statistics

from .results import FAILED, MEASURED, Outcome, Row, Stop

PAIRS = 5


def _loop_ns(machine, program, gpuprof):
    run = machine.run(program, "alone" if gpuprof else "bare", gpuprof=gpuprof)
    # A library that was not loaded would seem to cost nothing.
    problem = run.problem or (gpuprof and not run.profile and "left no profile")
    if problem:
        raise Stop(FAILED, f"{'under gpuprof' if gpuprof else 'with no profiler'} it {problem}")
    return run.statements["loop_ns"]


def check_overhead(check, machine, results):
    """The runs of a pair are neighbours in time, and take turns to go first, so drift cancels."""
    results.heading("bare", "gpuprof")
    added = []
    for pair in range(PAIRS):
        order = (False, True) if pair % 2 == 0 else (True, False)
        loop_ns = {gpuprof: _loop_ns(machine, check.program, gpuprof) for gpuprof in order}
        added.append(loop_ns[True] / loop_ns[False] - 1)
        results.add([Row("loop ns", loop_ns[False], loop_ns[True], MEASURED, f"{added[-1]:+.2%}")])
    spread = f"{min(added):+.2%} to {max(added):+.2%}"
    return Outcome(MEASURED, f"gpuprof adds {statistics.median(added):+.2%} ({spread})")

"""Checks that gpuprof's account of a program is true, and that the program is not harmed.

The program runs three times:
bare      shows that it works here at all, and what it computes
alone     under gpuprof, as a user would run it: for device times, which CUPTI would disturb
together  under gpuprof and the witness: for counts and idle time, which differ from run to run
"""

import re

from . import compare
from .account import Account, BadAccount
from .results import FAILED, INCOMPLETE, OK, WRONG, Outcome, Stop


def _profiled(machine, program, way, witness=False):
    run = machine.run(program, way, gpuprof=True, witness=witness)
    return run._replace(problem="left no profile") if not run.problem and not run.profile else run


def _account_of(machine, run):
    try:
        if run.account is None:
            raise BadAccount("was never written")
        return Account(run.account)
    except BadAccount as fault:
        raise Stop(INCOMPLETE, f"the account of {machine.witness_name} {fault}") from None


def _against_witness(check, machine, results, alone):
    together = _profiled(machine, check.program, "together", witness=True)
    witnessed = together
    if together.problem:
        # That may be a fault of the two together, and the run alone can still be compared.
        witnessed = machine.run(check.program, "witness", witness=True)
        if witnessed.problem:
            raise Stop(INCOMPLETE, f"under {machine.witness_name} it {witnessed.problem}")
    account = _account_of(machine, witnessed)
    results.heading(machine.witness_name, "gpuprof")
    results.add(compare.compare_counts(account, together.profile or alone.profile))
    if check.timed:
        results.add(compare.compare_times(account, alone.profile))
    if together.problem:
        raise Stop(FAILED, f"under gpuprof and {machine.witness_name} it {together.problem}")
    if check.timed:
        results.add(compare.compare_activity(account, together.profile))
    results.add(compare.compare_runs(account, alone.profile) + compare.losses(together.profile))


def judge(rows, shows):
    """A check is ok only if it has an ok row for each thing that it is there to show."""
    agreed = [row.what for row in rows if row.verdict == OK]
    unshown = [kind for kind in shows if not any(re.match(kind, what) for what in agreed)]
    if unshown or not agreed:
        return Outcome(INCOMPLETE, f"nothing was compared for: {', '.join(unshown) or 'anything'}")
    unjudged = sum(row.verdict not in (OK, WRONG) for row in rows)
    return Outcome(OK, f"{len(agreed)} figures agree" + f", {unjudged} not judged" * bool(unjudged))


def check_agreement(check, machine, results):
    machine.command(check.program)
    machine.library()
    bare = machine.run(check.program, "bare")
    if bare.problem:
        raise Stop(FAILED, f"with no profiler it {bare.problem}")
    alone = _profiled(machine, check.program, "alone")
    if alone.problem:
        raise Stop(FAILED, f"under gpuprof it {alone.problem}")

    results.heading("program", "gpuprof")
    unfit = bare.statements.get("unfit")
    if "result" in bare.statements and not unfit:
        both = (run.statements.get("result") for run in (bare, alone))
        results.add([compare.exact("result, without and with gpuprof", *both)])
    results.add(compare.compare_statements(alone.statements, alone.profile))
    results.add(compare.losses(alone.profile))
    if check.witnessed:
        _against_witness(check, machine, results, alone)
    if unfit:
        raise Stop(INCOMPLETE, f"with no profiler, {unfit}")
    return judge(results.rows, check.shows)

"""One visit to a machine: each check in turn, whatever became of the one before, then a summary."""

import shutil
import sys
import time
import traceback

from .build import LIBRARY_SOURCES, ROOT, fingerprint
from .machine import Machine
from .process import OutOfTime
from .results import (
    DISAGREES,
    FAILED,
    MISSING,
    NO_GPU,
    NOT_RUN,
    WRONG,
    Outcome,
    Results,
    Stop,
    exit_status,
    last_word,
)

OUT_OF_TIME = Outcome(NOT_RUN, "the budget was spent")
INTERRUPTED = Outcome(NOT_RUN, "the run was interrupted")
ANY_DRIVER = 99


def complain(text):
    print(f"gpu-check: {text}", file=sys.stderr, flush=True)


def _machine_for(options):
    if not options.rehearse:
        return Machine(options)
    try:
        from .rehearsal import Rehearsal
    except (ImportError, RuntimeError) as error:
        raise OSError(f"a rehearsal needs what scripts/test builds and installs: {error}") from None
    return Rehearsal(options)


def _attempt(check, machine, results):
    try:
        return check.method(check, machine, results)
    except Stop as stop:
        return stop.outcome
    except OutOfTime:
        return OUT_OF_TIME
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        # Whatever a real machine gives that this code did not expect must not end the visit.
        results.say(traceback.format_exc().rstrip())
        return Outcome(FAILED, f"the check itself failed: {error!r}")


def run_check(check, machine, results):
    """Gives its outcome, and that of all later checks if the visit cannot go on."""
    started = time.monotonic()
    results.say(f"\n== {check.name}: {check.about}")
    shutil.rmtree(machine.runs, ignore_errors=True)
    ending = outcome = _attempt(check, machine, results)
    wrong = [row.what for row in results.rows if row.verdict == WRONG]
    # A wrong figure stands, even if the check then stopped for a lesser reason.
    if wrong and outcome.verdict != FAILED:
        more = f", and {len(wrong) - 1} more" if wrong[1:] else ""
        outcome = Outcome(WRONG, f"{wrong[0]:.90}{more}")
    results.finish(check.name, outcome, time.monotonic() - started)
    accounts = [*machine.runs.glob("*/profile.*"), *machine.runs.glob("*/witness.*")]
    if accounts:
        results.keep(check.name, accounts)
    return outcome, (ending if ending.verdict == NOT_RUN else None)


def run_checks(checks, machine, results, settled):
    outcomes, stopped = {}, None
    for check in checks:
        if check.name in settled:
            outcomes[check.name] = Outcome(settled[check.name], "in an earlier run")
        elif stopped:
            outcomes[check.name] = stopped
        else:
            outcomes[check.name], stopped = run_check(check, machine, results)
    return outcomes


def check_machine(machine, options):
    driver = machine.driver
    library = [options.library] if options.library else LIBRARY_SOURCES
    setting = {
        "simulated": machine.simulated,
        "device": driver["device"],
        "driver": driver["version"],
        "sources": fingerprint(ROOT / "tests/gpu", *library),
    }
    results = Results(machine.out, setting)
    when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    results.say(f"{when}: checking on {driver['device']}, driver API {driver['version']}")
    results.say(f"Results go to {machine.out}")
    machine.find_tools(results.say)
    settled = results.settled() if options.resume else {}
    outcomes = run_checks(options.checks, machine, results, settled)

    results.say("\n== summary")
    for name, outcome in outcomes.items():
        results.say(f"  {name:<24} {outcome.verdict:<11} {outcome.why}".rstrip())
    verdicts = {outcome.verdict for outcome in outcomes.values()}
    status = exit_status(verdicts, machine.simulated, chosen_by_name=bool(options.only))
    results.say(last_word(status, verdicts, machine.simulated))
    return status


def check_if_gpu(machine, options):
    machine.find_driver()
    no_gpu = machine.driver.get("no_gpu")
    if not no_gpu and machine.driver["simulated"] and not machine.simulated:
        no_gpu = "the driver is the simulated one"
    if no_gpu:
        complain(f"no GPU, so nothing was checked: {no_gpu}")
        return NO_GPU
    return check_machine(machine, options)


def compile_only(machine, options):
    machine.find_tools(complain)
    sources = {check.program.source for check in options.checks if not check.program.frameworks}
    pieces = [lambda source=source: machine.builder.program(source) for source in sorted(sources)]
    pieces += [lambda: machine.builder.witness(ANY_DRIVER), machine.library]
    status = 0
    for piece in pieces:
        try:
            complain(f"ready: {piece()}")
        except Stop as stop:
            complain(stop)
            status = MISSING
    return status


def visit(options):
    """Does what the options ask, and gives the exit status."""
    machine = _machine_for(options)
    try:
        return (compile_only if options.compile_only else check_if_gpu)(machine, options)
    except Stop as stop:
        complain(stop)
        return DISAGREES
    except OutOfTime:
        complain(OUT_OF_TIME.why)
        return MISSING

"""Puts what calibrate.c and process_list.c measure beside what the simulated driver assumes."""

from .results import FAILED, INCOMPLETE, MEASURED, NOT_RUN, Outcome, Row, Stop

# The defaults in docs/simulator.md, which a test holds these to.
ASSUMED = {
    "SIMCUDA_LAUNCH_NS": 4000,
    "SIMCUDA_RECORD_NS": 1500,
    "SIMCUDA_LATENCY_NS": 5000,
    "SIMCUDA_QUEUE": 1024,
}
LENGTHS_US = (2, 5, 10, 20, 50, 100, 200)


def figures():
    """What the program calls each figure, what it is, and the simulated driver's value."""

    def settable(key, what, variable):
        return key, f"{what} ({variable})", ASSUMED[variable]

    yield settable("launch_host_ns", "host ns of a launch", "SIMCUDA_LAUNCH_NS")
    yield settable("record_host_ns", "host ns of an event record", "SIMCUDA_RECORD_NS")
    yield "collect_host_ns", "host ns to query and read a finished pair", 0
    yield "record_device_ns", "device ns of an event record", 0
    yield settable("latency_ns", "ns of launch latency, out and back", "SIMCUDA_LATENCY_NS")
    yield settable("queue_depth", "launches that a stream holds", "SIMCUDA_QUEUE")
    yield (
        "empty_pair_ns/idle",
        "ns of an empty pair on an idle stream",
        ASSUMED["SIMCUDA_RECORD_NS"],
    )
    yield "empty_pair_ns/busy", "ns of an empty pair on a busy stream", 0
    yield "after_submission_ns", "host ns of a launch after its work is submitted", 0
    yield "drift_ppm", "ppm that the events' clock gains on the host's (gpuprof allows 100)", 0
    for key, what, assumed in (
        # On an idle stream the first event passes while the host is still in the launch call.
        ("idle_pair_ns", "ns that a pair adds on an idle stream", ASSUMED["SIMCUDA_LAUNCH_NS"]),
        ("queued_pair_ns", "ns that a pair adds on a busy stream", 0),
        ("untimed_ns", "ns between kernels with no events", 0),
    ):
        for length_us in LENGTHS_US:
            yield f"{key}/{length_us}", f"{what}, {length_us} us kernel", assumed


PROCESS_LIST_FIGURES = (
    ("is_listed", "whether NVML lists a process by the pid that it has here", 1),
    ("context_bytes", "bytes that a context adds to the list", 0),
    ("allocated_bytes", "bytes that an allocation of 256 MiB adds", 256 << 20),
    ("freed_bytes", "bytes that its free takes away", 256 << 20),
    ("unlisted_bytes", "bytes in use that are no listed process's", 0),
    ("list_host_ns", "host ns to get the list", 0),
)


def check_calibration(check, machine, results):
    return _measure(check, machine, results, figures())


def check_process_list(check, machine, results):
    return _measure(check, machine, results, PROCESS_LIST_FIGURES)


def _measure(check, machine, results, wanted):
    run = machine.run(check.program, "bare")
    results.heading("assumed", "measured")
    for key, what, assumed in wanted:
        figure = run.statements.get(key)
        results.add([Row(what, assumed, figure, NOT_RUN if figure is None else MEASURED)])
    if run.problem:
        raise Stop(FAILED, f"it {run.problem}")
    unmeasured = [row.what for row in results.rows if row.verdict == NOT_RUN]
    if unmeasured:
        raise Stop(INCOMPLETE, f"not measured: {unmeasured[0]}")
    return Outcome(MEASURED, "")

"""Runs a shape once, and sets its profile beside the simulated driver's log."""

import functools
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness import LIBRARY, SIM, frameworks, workload
from harness.truth import Activity

EVENT_NS, FREE_NS, SHARE_OF_SPAN = 2500, 2_000_000, 0.005
GRAPHS = "(graphs)"

# harness.Truth parses every line, which would take longer than the run.
NAME = re.compile(rb"\nname id=(\d+) hex=(\w*)")
LAUNCH = re.compile(rb"\nlaunch how=(direct|replayed) kernel=(\d+) ns=(\d+)")
BUSY = re.compile(rb"\nbusy device=(\d+) \S+ \S+ from=(\d+) to=(\d+)")


class Figure(NamedTuple):
    """What the profile does not know is None, and is as wrong as can be."""

    truth: float
    estimate: float | None
    stated: float | None

    @property
    def off(self):
        return float("inf") if self.estimate is None else self.estimate - self.truth

    @property
    def is_held(self):
        return self.stated is not None and abs(self.off) <= self.stated

    def over(self, whole):
        return Figure(*(None if part is None else part / whole for part in self))


class Run(NamedTuple):
    seed: int
    launches: int
    events: int  # gpuprof's own
    total: Figure
    kernels: dict  # name -> Figure
    unattributed: float  # as a share of the true total
    span: Figure
    busy: Figure
    idle: Figure  # as a share of the span

    @property
    def cost(self):
        """The events' cost, as a share of what they may cost."""
        return self.events * EVENT_NS / (self.span.truth * SHARE_OF_SPAN + FREE_NS)


def true_kernel_times(log):
    names = {number: bytes.fromhex(text.decode()).decode() for number, text in NAME.findall(log)}
    times = Counter()
    for how, number, ns in LAUNCH.findall(log):
        times[names[number] if how == b"direct" else GRAPHS] += int(ns)
    return times


def true_span_and_busy(log):
    stretches = {}
    for device, start, end in BUSY.findall(log):
        stretches.setdefault(device, []).append((int(start), int(end)))
    devices = [Activity.of(each) for each in stretches.values()]
    return sum(each.span_ns for each in devices), sum(each.busy_ns for each in devices)


def device_time(true_ns, rows):
    def summed(key):
        parts = [(row["device"] or {}).get(key) for row in rows]
        return sum(parts) if parts and None not in parts else None

    return Figure(true_ns, summed("total_ns"), summed("error_ns"))


def compare(seed, profile, log):
    totals, times = profile["totals"], true_kernel_times(log)
    launches = log.count(b"\nlaunch how=direct")
    if totals["launches"] != launches or b"\nviolation " in log:
        raise RuntimeError(f"seed {seed}: launches were miscounted, or a driver's rule was broken")
    rows = {kernel["name"]: [kernel] for kernel in profile["kernels"]}
    rows[GRAPHS] = [graph for graph in profile["graphs"] if graph["launches"]]
    span_ns, busy_ns = true_span_and_busy(log)
    idle, found = Figure(1 - busy_ns / span_ns, None, None), profile["activity"] or {}
    if found.get("span_ns"):
        idle = Figure(0, found["idle_ns"], found["error_ns"]).over(found["span_ns"])
        idle = idle._replace(truth=1 - busy_ns / span_ns)
    return Run(
        seed,
        launches + totals["graph_launches"],
        # The programs' own events only order work, so they keep no time.
        log.count(b"\ncall api=cuEventRecord") - log.count(b"\nuntimed_event"),
        Figure(times.total(), totals["device_ns"], totals["device_error_ns"]),
        {name: device_time(ns, rows[name]) for name, ns in times.items()},
        (totals["unattributed_ns"] or 0) / times.total(),
        Figure(span_ns, found.get("span_ns"), None),
        Figure(busy_ns, found.get("busy_ns"), found.get("error_ns")),
        idle,
    )


def variables(folder):
    settings = {k: v for k, v in os.environ.items() if k.startswith(("GPUPROF_", "SIMCUDA_"))}
    return settings | {
        "LD_PRELOAD": LIBRARY,
        "LD_LIBRARY_PATH": SIM,
        "SIMCUDA_LOG": folder,
        "GPUPROF_FORMAT": "json",
        "GPUPROF_OUTPUT": folder / "%p.json",
    }


def run_script(script, folder):
    with subprocess.Popen(workload(script), env=variables(folder)) as process:
        if process.wait():
            raise RuntimeError(f"the workload ended with {process.returncode}: {script}")
    return process.pid


@functools.cache
def pytorch_server(folder):
    """It ends with this process, which holds its input."""
    env = variables(folder) | frameworks.variables(folder) | {"PYTHONWARNINGS": "ignore"}
    env["LD_PRELOAD"] += f" {LIBRARY}"
    command = [frameworks.PYTHON, Path(__file__).with_name("loader.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=env, **pipes)


def run_pytorch(mode, seed, folder):
    server = pytorch_server(folder)
    print(mode, seed, file=server.stdin, flush=True)
    if not (answer := server.stdout.readline()):
        raise RuntimeError(f"loader.py ended with {server.wait()}")
    return int(answer)


def measure(shape, folder, keep, seed):
    """`keep` is a folder for the run's profile and log, or None."""
    if shape.pytorch:
        pid = run_pytorch(shape.pytorch, seed, folder)
    else:
        pid = run_script(f"seed {seed}; {shape.script}; sync", folder)
    profile, (log,) = folder / f"{pid}.json", folder.glob(f"{pid}-*.log")
    if keep:
        kept = keep / re.sub(r"\W+", "-", shape.name.lower()) / str(seed)
        shutil.rmtree(kept, ignore_errors=True)
        kept.mkdir(parents=True)
        shutil.copy(profile, kept / "profile.json")
        shutil.copy(log, kept)
    run = compare(seed, json.loads(profile.read_text()), log.read_bytes())
    profile.unlink()
    log.unlink()
    return run

"""A model of a PyTorch test suite, which gives the profile that any order of its tests would."""

import zlib
from collections import Counter
from dataclasses import dataclass, field

from .made_up import MS, one_run, region

KIB = 1024
WORK = ("launches", "syncs", "copies", "allocs", "alloc_bytes")
FIXTURES = "(fixtures)"


@dataclass(frozen=True)
class Case:
    """One test."""

    name: str
    launches: int
    reads: int  # on a line of its own
    checks: int  # through a helper that all tests share
    reduces: int  # launches in a library's range, on a helper thread
    tensor: int
    needs: frozenset[str]  # what is built on first use, and then kept
    module: int  # its fixture is set up again after another module's tests
    leaves_garbage: bool


def random_case(draw, name):
    return Case(
        f"t.py::{name}",
        *(draw.randrange(most) for most in (20, 3, 3, 3)),
        draw.randrange(1, 200) * KIB,
        frozenset(each for each in ("model", "workspace") if draw.random() < 0.5),
        draw.randrange(2),
        draw.random() < 0.3,
    )


@dataclass
class Process:
    built: set[str] = field(default_factory=set)
    before: list[str] = field(default_factory=list)
    module: int | None = None
    cached: int = 0
    live: int = 0
    garbage: int = 0


class Session:
    def __init__(self, draw):
        self.draw = draw
        self.rows = {FIXTURES: Counter(), "ncclAllReduce": Counter()}
        self.extras = {}
        self.sites = {}

    def sync(self, name, function, count):
        self.rows[name].update(syncs=count, copies=count)
        self.sites.setdefault(function, Counter())[name] += count

    def run(self, process, case):
        if process.module != case.module:
            process.module = case.module
            self.rows[FIXTURES].update(launches=2 + case.module)
            self.sync(FIXTURES, f"fixture{case.module}", 1)
        row = self.rows[case.name] = Counter(launches=case.launches)
        self.sync(case.name, case.name, case.reads)
        self.sync(case.name, "check", case.checks)
        self.rows["ncclAllReduce"].update(launches=case.reduces)

        new = case.needs - process.built
        process.built |= new
        kept = 300 * KIB * ("model" in new) + 1024 * KIB * ("workspace" in new)
        if "model" in new:
            row.update(launches=7)
            self.sync(case.name, "build", 4)
        released = process.garbage if self.draw.random() < 0.5 else 0
        start, peak = process.live, process.live - released + kept + case.tensor
        garbage = case.tensor if case.leaves_garbage and self.draw.random() < 0.7 else 0
        process.garbage += garbage - released
        process.live += kept + garbage - released
        if peak > process.cached:
            row.update(allocs=1, alloc_bytes=kept + case.tensor)
            process.cached += kept + case.tensor
        tensors = {
            "peak": max(start, peak),
            "rise": max(0, peak - start),
            "requested": kept + case.tensor + 500 * KIB * ("model" in new),
            "kept": kept + garbage,
            "released": released,
        }
        self.extras[case.name] = {
            "history": zlib.crc32(" ".join(sorted(process.before)).encode()),
            "other_threads": dict.fromkeys(WORK, 0) | {"launches": case.reduces},
            "counters": {f"torch_tensor_{key}_bytes": size for key, size in tensors.items()},
            "total_ns": (10 + 900 * len(new)) * MS,
        }
        process.before.append(case.name)

    def profile(self, gemm_ns):
        totals = {key: sum(row[key] for row in self.rows.values()) for key in WORK}
        totals["peak_bytes"] = totals["live_bytes"] = totals["alloc_bytes"]
        gemms = self.rows["ncclAllReduce"]["launches"] + 1
        totals["launches"] += 1
        kernels = {"gemm": (gemms, gemms * gemm_ns), "fill": (totals["launches"] - gemms, MS)}
        regions = [
            region(name, **{key: row[key] for key in WORK}) | self.extras.get(name, {})
            for name, row in self.rows.items()
        ]
        sites = [
            {
                "kind": "sync",
                "python": {"file": "t.py", "line": self.draw.randrange(1, 99), "function": name},
                "count": sum(calls.values()),
                "tests": [{"test": test, "count": count} for test, count in (+calls).items()],
            }
            for name, calls in self.sites.items()
            if +calls
        ]
        return one_run(kernels, regions=regions, totals=totals, call_sites=sites)


def run_of(draw, cases, workers=1, gemm_ns=MS):
    """With several workers, each test goes to any of them, as under pytest-xdist."""
    session, processes = Session(draw), [Process() for _ in range(workers)]
    for number, case in enumerate(cases):
        session.run(processes[number] if number < workers else draw.choice(processes), case)
    return session.profile(gemm_ns)

"""Reads the simulated driver's logs: what really happened, to compare a profile with."""

import functools
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

DIRECTIONS = ("h2d", "d2h", "d2d", "h2h", "peer")
TOTALS = (
    *("launches", "captured_launches", "replayed_launches", "graph_launches"),
    *("syncs", "implicit_syncs", "pageable_copies", "memsets"),
    *("allocs", "frees", "alloc_bytes", "peak_bytes", "live_bytes"),
)
TIMELINE = ("busy ", "context_end ", "shutdown ")


def _pid(path):
    return int(path.name.partition("-")[0])


def _lines(path):
    """A log ends in zero bytes, and after a kill in a line that was never finished."""
    return path.read_bytes().partition(b"\0")[0].decode("ascii").split("\n")[:-1]


def _events(lines):
    names = {}

    # Most lines are repeats.
    @functools.lru_cache(maxsize=256)
    def parse(line):
        what, *pairs = line.split()
        event = SimpleNamespace(what=what)
        for pair in pairs:
            key, _, value = pair.partition("=")
            value = int(value) if value.isdigit() and key != "hex" else value
            setattr(event, key, names[value] if key == "kernel" else value)
        return event

    for event in map(parse, lines):
        if event.what == "name":
            names[event.id] = bytes.fromhex(event.hex).decode(errors="replace")
        else:
            yield event


def _busy_stretches(lines, device, read_ns):
    """(from, to) for each piece of work. What is queued ends with its context, or the driver."""
    events = list(_events(lines))
    last_ns = min((each.at for each in events if each.what == "shutdown"), default=read_ns)
    ends = {}
    for each in events:
        if each.what == "context_end":
            ends.setdefault(each.context, each.at)
    for each in events:
        if each.what == "busy" and each.device == device:
            yield getattr(each, "from"), min(each.to, ends.get(each.context, last_ns))


@dataclass
class Activity:
    """A device's time, as one process used it. Instants are those of time.monotonic_ns()."""

    since_ns: int
    until_ns: int
    gaps: list  # (from, to) for each stretch in which no stream was busy, in order

    @classmethod
    def of(cls, stretches, since_ns=None, until_ns=None):
        stretches = sorted((start, end) for start, end in stretches if start < end)
        assert stretches or None not in (since_ns, until_ns), "no work took any time there"
        since_ns = stretches[0][0] if since_ns is None else since_ns
        until_ns = max(end for _, end in stretches) if until_ns is None else until_ns
        assert since_ns <= until_ns, "the span ends before it begins"
        gaps, reached_ns = [], since_ns
        for start, end in [*stretches, (until_ns, until_ns)]:
            if reached_ns < min(start, until_ns):
                gaps.append((reached_ns, min(start, until_ns)))
            reached_ns = max(reached_ns, end)
        return cls(since_ns, until_ns, gaps)

    @property
    def span_ns(self):
        return self.until_ns - self.since_ns

    @property
    def idle_ns(self):
        return sum(end - start for start, end in self.gaps)

    @property
    def busy_ns(self):
        return self.span_ns - self.idle_ns


class Truth:
    """The sum of some logs, each of one process.

    totals      as the profile's, but for peak_bytes, which is that of the largest process
    kernels     name -> Counter of launches, captured_launches, replayed_launches, device_ns
    copies      direction -> {"count", "bytes"}
    calls       ABI name -> number of calls, the profiler's own included
    errors      (ABI name, code) -> number of failed calls
    violations  (rule, ABI name) for each call that broke a rule of the driver's
    pids        the processes that called the driver; NVML alone does not count
    events      every line but those of the timeline, in order within a process
    """

    def __init__(self, paths):
        self.paths = sorted(paths)
        self.totals = dict.fromkeys(TOTALS, 0)
        self.kernels = defaultdict(Counter)
        self.copies = {direction: {"count": 0, "bytes": 0} for direction in DIRECTIONS}
        self.calls = Counter()
        self.errors = Counter()
        self.violations = []
        self.events = []
        self.pids = []
        self._timelines = []
        self.summed_peak_bytes = 0
        for path in self.paths:
            self._add_log(path)
        self.pids = sorted(set(self.pids))
        self.kernels = dict(self.kernels)

    @classmethod
    def read(cls, folder):
        return cls(Path(folder).glob("*.log"))

    def of(self, pid):
        """The truth about one process."""
        return Truth(path for path in self.paths if _pid(path) == pid)

    def select(self, what):
        return [event for event in self.events if event.what == what]

    def activity(self, device=0, since_ns=None, until_ns=None):
        """Busy and idle time over all streams, by default from the first work to the last.

        A log cannot say when its process was killed, so what was then queued runs on until the
        log is read. Give the instant of the kill as `until_ns`.
        """
        return Activity.of(self.busy_stretches(device), since_ns, until_ns)

    def busy_stretches(self, device=0):
        """(from, to) for each piece of work."""
        assert len(self.pids) == 1, f"{len(self.pids)} processes: choose one with of(pid)"
        return [
            stretch
            for lines, read_ns in self._timelines
            for stretch in _busy_stretches(lines, device, read_ns)
        ]

    def _add_log(self, path):
        self._held_bytes = self._peak_bytes = 0
        calls_before = self.calls.total()
        lines = _lines(path)
        # No two lines of the timeline are alike, so they are slow to parse. Few tests need them.
        timeline = [line for line in lines if line.startswith(TIMELINE)]
        self._timelines.append((timeline, time.monotonic_ns()))
        for event in _events(line for line in lines if not line.startswith(TIMELINE)):
            self.events.append(event)
            if handle := getattr(self, "_on_" + event.what, None):
                handle(event)
        if self.calls.total() > calls_before:
            self.pids.append(_pid(path))
        self.totals["live_bytes"] += self._held_bytes
        self.totals["peak_bytes"] = max(self.totals["peak_bytes"], self._peak_bytes)
        self.summed_peak_bytes += self._peak_bytes

    def _on_call(self, call):
        self.calls[call.api] += 1
        if call.result:
            self.errors[call.api, call.result] += 1

    def _on_violation(self, violation):
        self.violations.append((violation.rule, violation.api))

    def _on_launch(self, launch):
        key = "launches" if launch.how == "direct" else f"{launch.how}_launches"
        self.totals[key] += 1
        self.kernels[launch.kernel][key] += 1
        if launch.how == "direct":
            self.kernels[launch.kernel]["device_ns"] += launch.ns

    def _on_graph(self, _):
        self.totals["graph_launches"] += 1

    def _on_sync(self, _):
        self.totals["syncs"] += 1

    def _on_implicit_sync(self, _):
        self.totals["implicit_syncs"] += 1

    def _on_memset(self, _):
        self.totals["memsets"] += 1

    def _on_copy(self, copy):
        self.copies[copy.direction]["count"] += 1
        self.copies[copy.direction]["bytes"] += copy.bytes
        self.totals["pageable_copies"] += copy.pageable

    def _on_alloc(self, alloc):
        self.totals["allocs"] += 1
        self.totals["alloc_bytes"] += alloc.bytes
        self._held_bytes += alloc.bytes
        self._peak_bytes = max(self._peak_bytes, self._held_bytes)

    def _on_free(self, free):
        self.totals["frees"] += free.by == "program"
        self._held_bytes -= free.bytes

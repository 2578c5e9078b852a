"""Reads a witness's account of one process. These are its lines:

kernel|copy|memset START_NS END_NS REPLAY BYTES NAME
                REPLAY is 0, or a number that all the work of one graph launch shares.
                A copy's NAME is its direction.
busy START_NS END_NS REPLAY DEVICE
                where that work lay in time. A witness that knows only lengths has no such lines.
sync, graph     a synchronize call; a launch of a graph
alloc ID BYTES, free ID
error TEXT      the witness failed, or lost records
end             nothing is missing after this
"""

import re
from collections import Counter, defaultdict, namedtuple

# The driver may do a graph's copies and memsets with kernels of its own. CUPTI shows only those.
DRIVERS_KERNEL = re.compile(r"(memcpy|memset)\d+(_post)?")


# A launch of a graph counts as busy throughout, since gpuprof cannot see into it.
Timeline = namedtuple("Timeline", "span_ns busy_ns idle_in_graphs_ns")


def _covered_ns(stretches):
    total_ns = reached_ns = 0
    for start, end in sorted(stretches):
        total_ns += max(0, end - max(start, reached_ns))
        reached_ns = max(reached_ns, end)
    return total_ns


def _widen(spans, key, start_ns, end_ns):
    first, last = spans.get(key, (start_ns, end_ns))
    spans[key] = min(first, start_ns), max(last, end_ns)


def _timeline(work):
    stretches, graphs = [(start, end) for start, end, _ in work], {}
    for start, end, replay in work:
        if replay:
            _widen(graphs, replay, start, end)
    span_ns = max(end for _, end in stretches) - min(start for start, _ in stretches)
    busy_ns = _covered_ns([*stretches, *graphs.values()])
    return Timeline(span_ns, busy_ns, busy_ns - _covered_ns(stretches))


class BadAccount(Exception):
    """Nothing can be concluded from this account."""


class Account:
    def __init__(self, text):
        self.launched_ns = defaultdict(list)  # by kernel
        self.replays = Counter()  # by kernel
        self.copied_bytes = defaultdict(list)  # by direction
        self.memset_bytes = []
        self.transfer_ns = 0  # outside graphs
        self.drivers_kernels = Counter()  # "memcpy" and "memset"
        self.calls = Counter()  # "sync" and "graph"
        self.peak_bytes = 0
        self._live_bytes = 0
        self._blocks = defaultdict(list)
        self._graph_spans = {}
        self._work = defaultdict(list)  # by device
        for line in text.splitlines():
            try:
                self._add(*line.split(" ", 5))
            except (ValueError, TypeError):
                raise BadAccount(f"has the line {line[:80]!r}") from None
        if not self.calls["end"]:
            raise BadAccount("breaks off")

    @property
    def graph_ns(self):
        """Each launch of a graph lasts from its first work to its last, gaps included."""
        return sum(end - start for start, end in self._graph_spans.values())

    def timelines(self):
        """By device, over all its streams."""
        return {device: _timeline(work) for device, work in sorted(self._work.items())}

    def _add(self, what, *words):
        if what == "error":
            raise BadAccount("says: " + " ".join(words))
        if what in ("kernel", "copy", "memset"):
            self._add_work(what, *map(int, words[:4]), *words[4:])
        elif what == "busy":
            start_ns, end_ns, replay, device = map(int, words)
            self._work[device].append((start_ns, end_ns, replay))
        elif what == "alloc":
            self._reserve(*map(int, words))
        elif what == "free":
            self._free(*map(int, words))
        elif what in ("sync", "graph", "end"):
            self.calls[what] += 1
        else:
            raise ValueError(what)

    def _add_work(self, what, start_ns, end_ns, replay, size, name):
        # CUPTI gives 0 for an instant that it could not take.
        if not 0 < start_ns <= end_ns:
            raise BadAccount(f"has no time for a {what} ({name[:80]})")
        if replay:
            _widen(self._graph_spans, replay, start_ns, end_ns)
        elif what != "kernel":
            self.transfer_ns += end_ns - start_ns
        drivers = DRIVERS_KERNEL.fullmatch(name)
        if what == "copy":
            self.copied_bytes[name].append(size)
        elif what == "memset":
            self.memset_bytes.append(size)
        elif replay and drivers:
            self.drivers_kernels[drivers.group(1)] += 1
        elif replay:
            self.replays[name] += 1
        else:
            self.launched_ns[name].append(end_ns - start_ns)

    def _reserve(self, block, size):
        self._blocks[block].append(size)
        self._live_bytes += size
        self.peak_bytes = max(self.peak_bytes, self._live_bytes)

    def _free(self, block):
        # A program may free a null pointer, or a block of a kind that the witness leaves out.
        if self._blocks[block]:
            self._live_bytes -= self._blocks[block].pop()

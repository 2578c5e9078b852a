"""What is measured, and how.

The tools take turns in rounds of a millisecond or so, in a shuffled order. A figure is the median
over the rounds of the tool's time less the bare time of the same round, so drift and other load
cancel. The workers are started again several times, since address layout shifts a figure a little.
"""

import os
import random
from collections import defaultdict
from contextlib import ExitStack
from statistics import median
from typing import NamedTuple

import tools


class Workload(NamedTuple):
    label: str
    operation: str
    count: int
    size: int = 1
    threads: int = 1
    calls: int = 1  # in a step; a figure is for one of them
    ranges: int = 0  # among those calls, a push with its pop being one

    def calls_seen_by(self, tool):
        return self.calls - (self.ranges if tool in tools.BLIND_TO_RANGES else 0)


def shape(label, operation, size, calls, **others):
    return Workload(label, operation, 20_000 // calls, size, calls=calls, **others)


TRAINING = shape("a training step", "train", 128, calls=4 + 2 + 2 * 128 + 16 + 1 + 1, ranges=4)
SYNC_EVERY_256 = shape("a sync every 256 launches", "sync-every", 256, calls=257)
TWICE_A_STEP = shape("128 kernels twice a step", "twice-a-step", 128, calls=257)
PACED = Workload("128 kernels twice a step, paced", "paced", 20, 128, calls=257)
TWO_STREAMS = shape("two streams in turn", "two-streams", 256, calls=258)
SYNC_EVERY_4 = shape("a sync every 4 launches", "sync-every", 4, calls=5)
EVENT_EVERY_4 = shape("an event every 4 launches", "event-every", 4, calls=5)
REQUEST = shape("a copy, 8 launches and a sync", "serve", 8, calls=10)
RANGE_AROUND_8 = shape("a range around every 8", "range-around", 8, calls=9, ranges=1)
TWO_TRAINERS = TRAINING._replace(label="a training step, 2 threads", threads=2)

LAUNCH = Workload("launch, 8 kernels", "launch", 20_000, 8)
LAUNCH_TWO_THREADS = Workload("launch, 8 kernels, 2 threads", "launch", 20_000, 8, 2)
MANY_KERNELS = Workload("launch, 10,000 kernels", "launch", 20_000, 10_000)
MANY_KERNELS_TWO_THREADS = Workload(
    "launch, 10,000 kernels, 2 threads", "launch", 20_000, 10_000, 2
)
COPY = Workload("pageable copy", "copy", 20_000)
LOCK = Workload("lock + unlock", "lock", 1_000)
FEW_BLOCKS = Workload("free + alloc, 1,000 live", "replace-one", 10_000, 1_000)
FEW_BLOCKS_IN_TURN = Workload("free + alloc, 1,000 live, in turn", "replace-every", 10_000, 1_000)
MANY_BLOCKS = Workload("free + alloc, 10^6 live", "replace-one", 10_000, 1_000_000)
MANY_BLOCKS_IN_TURN = Workload(
    "free + alloc, 10^6 live, in turn", "replace-every", 10_000, 1_000_000
)
KERNEL_OF_FEW = Workload("set a graph's kernel, 500 nodes", "update-kernels", 10_000, 500)
CHILD_OF_FEW = Workload("set a graph's child, 500 nodes", "update-children", 5_000, 500)
KERNEL_OF_MANY = Workload("set a graph's kernel, 20,000 nodes", "update-kernels", 10_000, 20_000)
CHILD_OF_MANY = Workload("set a graph's child, 20,000 nodes", "update-children", 5_000, 20_000)
UNTRACKED = [Workload(f"untracked {call}", call, 20_000) for call in ("read", "write", "close")]

# A group has workers of its own, so that a large table does not slow the workloads with small ones.
GROUPS = {
    "step": [TRAINING, TWO_TRAINERS],
    "waits": [SYNC_EVERY_256, TWICE_A_STEP, TWO_STREAMS, SYNC_EVERY_4, EVENT_EVERY_4],
    "paced": [PACED],
    "requests": [REQUEST],
    "ranges": [RANGE_AROUND_8],
    "launch": [LAUNCH, LAUNCH_TWO_THREADS],
    "kernels": [MANY_KERNELS, MANY_KERNELS_TWO_THREADS],
    "graph": [KERNEL_OF_FEW, CHILD_OF_FEW],
    "nodes": [KERNEL_OF_MANY, CHILD_OF_MANY],
    "calls": [COPY, LOCK, *UNTRACKED],
    "alloc": [FEW_BLOCKS, FEW_BLOCKS_IN_TURN],
    "blocks": [MANY_BLOCKS, MANY_BLOCKS_IN_TURN],
}
MEMORY_THREADS = 16
MEMORY_KERNELS = 100


def time_groups(groups, names, starts, rounds):
    """Returns {workload: {tool: [ns of each round]}}: the bare time, and what each tool adds."""
    samples = defaultdict(lambda: defaultdict(list))
    for _ in range(starts):
        with ExitStack() as running:
            workers = {
                (group, name): running.enter_context(tools.start(name))
                for group in groups
                for name in names
            }
            turns = [(group, workload) for group in groups for workload in GROUPS[group]]
            # The first rounds meet each kernel for the first time, and are not kept.
            for round_number in range(-3, rounds):
                for group, workload in turns:
                    ns = {
                        name: workers[group, name].ask("time", *workload[1:5])
                        for name in random.sample(names, len(names))
                    }
                    for name in names if round_number >= 0 else []:
                        added_ns = ns[name] - (ns["bare"] if name != "bare" else 0)
                        samples[workload][name].append(added_ns / workload.calls_seen_by(name))
    return samples


def medians(by_tool, rounds=None):
    return {
        name: median(values[each] for each in rounds or range(len(values)))
        for name, values in by_tool.items()
    }


def extremes(by_tool):
    """The medians of the tenth of the rounds with the least bare time, and with the most."""
    order = sorted(range(len(by_tool["bare"])), key=by_tool["bare"].__getitem__)
    tenth = max(len(order) // 10, 1)
    return medians(by_tool, order[:tenth]), medians(by_tool, order[-tenth:])


def time_process_start(rounds):
    """Returns the median CPU time of an idle process, with an empty preload and with gpuprof."""
    # Short names of one length, since the loader's work depends on the path.
    links = {"idle": "idle", "a.so": "libempty.so", "b.so": tools.LIBRARY}
    with tools.start("bare") as worker:
        for link, target in links.items():
            os.symlink(tools.PROGRAMS / target, worker.folder / link)
        pairs = [
            (worker.ask("start", "./idle", "./a.so"), worker.ask("start", "./idle", "./b.so"))
            for _ in range(rounds)
        ]
    empty_ns = median(empty for empty, _ in pairs)
    return empty_ns, empty_ns + median(profiled - empty for empty, profiled in pairs)


def bytes_per_thread():
    """What gpuprof adds to resident memory for each further thread of an ordinary job."""

    def growth(name):
        with tools.start(name) as worker:
            worker.ask("time", "train", 1_000, MEMORY_KERNELS, 1)
            before = worker.ask("resident")
            worker.ask("time", "train", 1_000, MEMORY_KERNELS, 1 + MEMORY_THREADS)
            return worker.ask("resident") - before

    return (growth("gpuprof") - growth("bare")) / MEMORY_THREADS


def resident_as_launches_grow(launches):
    """Returns resident bytes under gpuprof after some launches, and after ten times as many."""
    with tools.start("gpuprof") as worker:
        worker.ask("resident")  # The first answer pages in the code that gives it.
        resident = []
        for count in (launches, 9 * launches):
            worker.ask("time", "launch", count, LAUNCH.size, 1)
            resident.append(worker.ask("resident"))
    return resident

"""The programs, as scripts of the workload. `launch-for` hides each kernel's time from gpuprof."""

from typing import NamedTuple


class Shape(NamedTuple):
    name: str
    script: str = ""
    pytorch: str = ""  # instead of a script: a mode of loader.py
    judged: bool = True  # whether the targets apply to it


def loop(count, *statements):
    return f"repeat {count} {{ {'; '.join(statements)} }}"


LONG_IN_32 = "launch-for a 20us 31; launch-for a 600us"
THREE_KERNELS = "launch-for a 10us..30us; launch-for b 20us..120us; launch-for c 5us..15us"
# Means of 9 to 75 µs, each kernel within a quarter of its own.
MANY_KERNELS = [f"launch-for k{n} {7000 + n * 390}..{11000 + n * 650}" for n in range(128)]
# A block over 16 MiB holds no bytes, so that later copies into it cost the host nothing.
BUFFERS = "h2d 17M pinned async"

DEVICE_TIME = [
    Shape("Steady", loop(80, "launch-for a 40us 50", "sync")),
    Shape("1 in 32 is 30 times longer, a sync each step", loop(200, LONG_IN_32, "sync")),
    Shape("1 in 32 is 30 times longer, no sync", loop(200, LONG_IN_32)),
    Shape(
        "1 in 32 is 30 times longer, at random, among 3 kernels",
        loop(
            60,
            loop(
                32,
                "launch-for a 20us; one-in 31 { launch-for a 600us }",
                "launch-for b 30us..50us; launch-for c 15us",
            ),
            "sync",
        ),
    ),
    Shape(
        "1 in 2,000 is 1,000 times longer",
        loop(
            3,
            loop("10..30", "launch-for a 20us 50", "sync"),
            "launch-for a 20us 0..50; launch-for a 20ms",
            loop("10..30", "launch-for a 20us 50", "sync"),
        ),
    ),
    Shape("10 small launches, then 20 real ones", "launch-for a 10us 10; launch-for a 4ms 20"),
    Shape(
        "Long phases",
        "; ".join(loop("20..40", f"launch-for a {us}us 50", "sync") for us in (15, 90, 30, 10)),
    ),
    Shape("Growing, a sync after each launch", loop(2000, "launch-for a %i00ns", "sync")),
    Shape("Growing, in a deep queue", loop(1000, "launch-for a %i00ns 4")),
    Shape("A short run", loop(5, loop(4, THREE_KERNELS), "sync")),
    Shape("A short run of long kernels", "launch-for a 200us..2ms 40"),
    Shape("Deep queue, random times", "launch-for a 10us..70us 6000"),
    Shape("Deep queues, random times, 3 kernels", loop(4, loop(600, THREE_KERNELS), "sync")),
    Shape(
        "Steps of 900 launches queued at once, new kernels at the end",
        loop(
            10,
            loop(400, "launch-for a 50us..150us; launch-for b 20us..60us"),
            "launch-for c 100us..300us 80; launch-for d 30us..50us 20; sync",
        ),
    ),
    Shape(
        "A module for each request",
        loop(200, "launch-for a 5us 8", "launch-for a 30us..70us 20", "sync", "unload"),
    ),
    Shape("128 kernels", loop(60, *MANY_KERNELS, "sync")),
    Shape(
        "Graphs, and kernels between them",
        loop(
            10,
            "capture { launch-for g 2us..18us 8 }",
            loop(20, loop(10, "replay", "launch-for a 10us..40us"), "sync"),
        ),
    ),
    Shape("Host-bound, random times", loop(4000, "launch-for a 10us..40us", "busy 50us")),
    Shape("A sync after each launch, random times", loop(3000, "launch-for a 20us..100us", "sync")),
    Shape(
        "Copies in between",
        f"{BUFFERS}; "
        + loop(
            150,
            loop(4, "h2d 1M..4M pinned async", "launch-for a 20us..40us 8", "memset 4M"),
            "d2h 64K",
        ),
    ),
    Shape("Settled, host-bound", loop(32000, "launch-for a 10us..40us", "busy 50us")),
]


def variants(name, steps, turns, turn, between="", judged=True):
    """A loop of steps, with and without syncs, on one stream and on two that take turns."""
    one = loop(turns, turn)
    two = loop(turns // 2, "stream 0", turn, "stream 1", turn)
    return [
        Shape(f"{name}{suffix}", loop(steps, between, step, sync), judged=judged)
        for suffix, step, sync in (
            ("", one, ""),
            (", syncs", one, "sync"),
            (", two streams", two, ""),
            (", two streams, syncs", two, "sync"),
        )
    ]


def with_copy_stream(name, steps, between):
    """Each batch is copied on a stream of its own, for which the kernels' stream waits."""
    step = "stream 1; h2d 8M pinned async; stream 0; after 1; launch-for a 20us..60us 50"
    return Shape(f"{name}, a copy stream", f"{BUFFERS}; {loop(steps, between, step)}")


IDLE_TIME = [
    *variants("GPU-bound", 80, 50, "launch-for a 30us..70us"),
    with_copy_stream("GPU-bound", 80, ""),
    # The launch call takes the rest of each period.
    *variants("Host-bound, 20 µs every 50", 80, 50, "launch-for a 20us; busy 45us"),
    *variants("Host-bound, 8 µs every 20", 80, 100, "launch-for a 8us; busy 15us"),
    *variants("Starved", 50, 50, "launch-for a 20us..60us", "sleep 3ms..5ms"),
    with_copy_stream("Starved", 50, "sleep 3ms..5ms"),
    Shape(
        "Starved, blocking copies",
        "h2d 17M; " + loop(50, "sleep 3ms..5ms", "h2d 4M", "launch-for a 20us..60us 50"),
    ),
    Shape(
        "Starved, one stream waits for the other",
        loop(
            40,
            "sleep 1ms..2ms; stream 0; launch-for a 2ms..4ms",
            "stream 1; after 0; launch-for b 10us..30us 50; sync",
        ),
    ),
    Shape(
        "Rare pauses of 30 ms",
        loop(2, loop("20..40", "launch-for a 30us..70us 50", "sync"), "sleep 30ms")
        + "; launch-for a 30us..70us 500",
    ),
    Shape("Settled, starved", loop(350, "sleep 3ms..5ms", "launch-for a 20us..60us 50")),
    Shape(
        "Settled, brief pauses",
        loop(1800, "launch-for a 20us..60us 10", "launch-for b 100us..300us", "busy 900us"),
    ),
    Shape("Launch-bound, 3 µs kernels", "launch-for a 3us 20000", judged=False),
    Shape(
        "Launch-bound, 3 µs kernels, syncs", loop(100, "launch-for a 3us 200", "sync"), judged=False
    ),
    Shape("PyTorch, a slow loader", pytorch="no-syncs"),
    Shape("PyTorch, a slow loader, syncs", pytorch="syncs"),
]

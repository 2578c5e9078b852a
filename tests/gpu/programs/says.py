"""How a program tells the check what it did. check/statements.py reads these lines."""

import sys
import time


def say(key, value):
    print("says", key, value, flush=True)


def leave_out(reason):
    """For a framework that is installed, but not for a GPU."""
    say("absent", reason)
    sys.exit(0)


def repeat(step, count, wait):
    """Runs the steps and waits for the GPU. Gives the last one's value, and the nanoseconds."""
    start = time.perf_counter()
    for _ in range(count):
        value = step()
    wait()
    return value, round((time.perf_counter() - start) * 1e9)


def finish(value, loop_ns):
    """The result is rounded, since a GPU may add in another order each time."""
    say("result", f"{float(value):.3g}")
    say("loop_ns", loop_ns)

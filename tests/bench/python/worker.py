"""For each number of library frames on stdin, prints the CPU ns of a sync under them."""

import ctypes
import sys
import time

CALLS = 2000
FOLDER = "/home/someone/miniforge3/envs/training/lib/python3.12/site-packages/torch"
PARTS = ("nn/modules", "autograd", "distributed/fsdp", "_dynamo", "utils/data", "optim")
PASS_ON = "def call(rest): return rest[0](rest[1:])"
LOOP = """
def call(_):
    start = clock()
    for _ in range(CALLS):
        sync(None)
    return (clock() - start) / CALLS
"""

driver = ctypes.PyDLL("libcuda.so.1")


def function_in(file, source):
    scope = {"sync": driver.cuStreamSynchronize, "clock": time.thread_time_ns, "CALLS": CALLS}
    exec(compile(source, file, "exec"), scope)
    return scope["call"]


def stack_of(depth):
    """The user's frame, then `depth` of a framework's, each in a file of its own."""
    names = (f"{FOLDER}/{PARTS[n % len(PARTS)]}/_implementation_{n}.py" for n in range(depth))
    files = ["/home/someone/project/train.py", *names]
    return [function_in(file, LOOP if file is files[-1] else PASS_ON) for file in files]


stacks = {}
for line in sys.stdin:
    if line not in stacks:
        stacks[line] = stack_of(int(line))
    print(stacks[line][0](stacks[line][1:]), flush=True)

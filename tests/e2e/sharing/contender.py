"""Takes turns at a GPU's memory, by a ledger or by polling, and prints when it waited."""

import argparse
import ctypes
import fcntl
import json
import os
import random
import sys
import time

GIB = 1 << 30
CAPACITY = 16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("way", choices=["ledger", "poll", "reserve"])
parser.add_argument("gib", type=int)
parser.add_argument("--turns", type=int, default=1)
parser.add_argument("--hold", type=float, help="in seconds; else until a line on stdin")
parser.add_argument("--load", action="store_true", help="waits for a line before it allocates")
parser.add_argument("--gate", action="store_true", help="waits for a line before it starts")
options = parser.parse_args()
gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
cuda = ctypes.CDLL("libcuda.so.1")
block, size = ctypes.c_uint64(), ctypes.c_size_t(options.gib * GIB)
# Pairs that bound the waiting for memory. Between two pairs is a call that takes the lock.
instants = []
locking_ns = []


def say(*words):
    print(*words, flush=True)


def enter_context():
    context = ctypes.c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0


def change_ledger(gib):
    with open("gpu.lock", "a") as lock:
        instants.append(time.monotonic_ns())
        fcntl.flock(lock, fcntl.LOCK_EX)
        instants.append(time.monotonic_ns())
        locking_ns.append(instants[-1] - instants[-2])
        with open("gpu.json") as file:
            ledger = json.load(file)
        ledger[gpu] = ledger.get(gpu, 0) + gib
        if ledger[gpu] > CAPACITY:
            return False
        with open("gpu.json", "r+") as file:
            file.write(json.dumps(ledger).ljust(40))
        return True


def allocate():
    enter_context()
    return cuda.cuMemAlloc_v2(ctypes.byref(block), size) == 0


def attempt():
    if options.way != "poll":
        return change_ledger(options.gib)
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return free.value >= size.value and allocate()


def take_turn(draw):
    instants[:], tries = [time.monotonic_ns()], 0
    while not attempt():
        tries += 1
        if tries == 3:
            say("waiting")
        time.sleep(0.005)
    if tries:
        instants.append(time.monotonic_ns())
        say("waited", *instants)
    if options.load:
        say("loading")
        sys.stdin.readline()
    assert options.way != "ledger" or allocate()
    say("holding", os.getpid())
    if options.hold:
        time.sleep(options.hold * draw.uniform(0.7, 1.3))
    else:
        sys.stdin.readline()
    if options.way != "reserve":
        cuda.cuMemFree_v2(block)
    if options.way != "poll":
        change_ledger(-options.gib)


if options.way == "poll" or options.gate:
    enter_context()
if options.gate:
    say("ready")
    sys.stdin.readline()
draw = random.Random(options.gib)
for _ in range(options.turns):
    take_turn(draw)
    if options.turns > 1:
        time.sleep(0.02)
say("locked", sum(locking_ns))

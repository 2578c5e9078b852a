"""Hangs in the way that its argument names."""

import ctypes
import fcntl
import os
import signal
import sys
import threading
import time

import cuda

PR_SET_DUMPABLE = 4


def ready():
    """For the line that hangs, among its arguments."""
    os.write(1, f"ready {os.getpid()} {sys.argv[1]}\n".encode())


def sleeps():
    time.sleep(ready() or 1000)  # sleeps


def waits():
    threading.Event().wait(ready())  # waits


def syncs():
    cuda.launch()
    cuda.driver.cuCtxSynchronize(ready())  # syncs


def syncs_elsewhere():
    cuda.launch()
    cuda.driver.cuCtxSynchronize(ready())  # syncs elsewhere


def locks():
    with open("gpu.lock", "w") as held, open("gpu.lock", "w") as wanted:
        fcntl.flock(held, fcntl.LOCK_EX)
        fcntl.flock(wanted, ready() or fcntl.LOCK_EX)  # locks


def descend(depth):
    return depth and sum(descend(depth - 1) for _ in range(2))  # descends


def climb(depth):
    return depth and sum(climb(depth - 1) for _ in range(2))  # climbs


def spins():
    ready()
    while True:  # spins from
        descend(3)
        climb(3)  # spins to


def recurses(depth=3000):
    sys.setrecursionlimit(5000)
    return recurses(depth - 1) if depth else sleeps()  # recurses


def hides():
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    syncs()


def exits_on_sigterm():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    sleeps()


def becomes_another_program():
    """By a system call that the library does not see, so the record stays open."""
    words = [sys.executable, "-S", "-c", "import time; print('ready', flush=True); time.sleep(999)"]
    arguments = (ctypes.c_char_p * 5)(*map(os.fsencode, words))
    execve = {"x86_64": 59, "aarch64": 221}[os.uname().machine]
    ctypes.CDLL(None).syscall(execve, arguments[0], arguments, None)


def work(way):
    cuda.start()
    cuda.sync()  # last seen
    globals()[way]()  # work


def main(way):
    if way != "threads":
        return work(way)  # main
    thread = threading.Thread(target=work, args=["syncs"])
    thread.start()
    return thread.join()  # joins


main(sys.argv[1])  # module
